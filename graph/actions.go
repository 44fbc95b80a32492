package graph

import (
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// Trigger is an action_trigger block.
type Trigger struct {
	// Before and After say on which sides of an operation it has events.
	Before, After bool
	Actions       []addrs.Resource
	// References are those of its condition.
	References []Reference
	Place      Place
}

// TriggerSite is one element of the actions of one trigger, in all instances of its resource.
type TriggerSite struct {
	Resource addrs.ConfigResource
	// Trigger and Index are positions, from 0: among the resource's triggers, and among that trigger's actions.
	Trigger, Index int
	// Before is set in an apply, for the side before the resource's operations.
	Before bool
}

type actionIndex struct {
	nodes map[addrs.ConfigResource]ID
	// lastSites has, for each Block that has triggers, the last node of each of its chains of sites.
	lastSites map[ID][]ID
	// invoking says that the graph is for one action that is asked for by name, and has only what that needs.
	invoking bool
}

func hasActions(modules []Module) bool {
	return slices.ContainsFunc(modules, func(m Module) bool { return len(m.Actions) > 0 })
}

// addActions adds a node for each action block, and one that invokes the action that is named, if any is.
func (b *builder) addActions(invoke addrs.ConfigResource) {
	b.actions = actionIndex{nodes: map[addrs.ConfigResource]ID{}, lastSites: map[ID][]ID{}}
	for _, module := range b.modules {
		for i := range module.Actions {
			block := &module.Actions[i]
			id := b.add(Node{Kind: Action, Module: module.Path, Resource: block.Addr, block: block, place: block.Place})
			b.actions.nodes[b.nodes[id].Addr()] = id
			b.attach(id, module.Path, block.References)
		}
	}
	if action, ok := b.actions.nodes[invoke]; ok {
		b.actions.invoking = true
		b.addInvoke(action, "invoke", nil, b.nodes[action].place)
	}
}

func (b *builder) addInvoke(action ID, name string, site *TriggerSite, place Place) ID {
	declared := b.nodes[action]
	id := b.add(Node{
		Kind: Invoke, Module: declared.Module, Resource: declared.Resource, Name: name, Site: site, block: declared.block, place: place,
	})
	b.wait(id, action)
	return id
}

// triggering yields the Block of each resource that has triggers. An action that is invoked by name triggers no other.
func (b *builder) triggering(yield func(ID, *Node) bool) {
	if len(b.actions.nodes) == 0 || b.actions.invoking {
		return
	}
	for id, node := range b.Nodes() {
		if node.Kind == Block && len(node.block.Triggers) > 0 && !yield(id, node) {
			return
		}
	}
}

// addChain adds a node for each site of those of a resource's triggers that are wanted. Each waits for the one before it.
func (b *builder) addChain(block ID, side string, before bool, wanted func(Trigger) bool) (chain []ID) {
	resource := b.nodes[block]
	for t, trigger := range resource.block.Triggers {
		if !wanted(trigger) {
			continue
		}
		for index, action := range trigger.Actions {
			site := &TriggerSite{Resource: resource.Addr(), Trigger: t, Index: index, Before: before}
			declared := b.actions.nodes[addrs.ConfigResource{Module: resource.Module, Resource: action}]
			id := b.addInvoke(declared, side+" "+resource.Addr().String(), site, trigger.Place)
			if index == 0 {
				b.attach(id, resource.Module, trigger.References)
			}
			if len(chain) > 0 {
				b.wait(id, chain[len(chain)-1])
			}
			chain = append(chain, id)
		}
	}
	if len(chain) > 0 {
		b.actions.lastSites[block] = append(b.actions.lastSites[block], chain[len(chain)-1])
	}
	return chain
}

// addPlannedActions adds the actions of a plan, where a trigger on either side follows its resource: it needs the change.
func (b *builder) addPlannedActions(invoke addrs.ConfigResource) {
	b.addActions(invoke)
	for block := range b.triggering {
		b.wait(b.addChain(block, "for", false, func(Trigger) bool { return true })[0], block)
	}
	for _, node := range b.Nodes() {
		if node.Kind == Action || node.Kind == Invoke {
			node.Plan = &BlockPlan{}
		}
	}
}

// addAppliedActions puts all operations of a resource between its two chains of sites. A site with nothing to
// invoke keeps its place in the order, as a barrier.
func (b *builder) addAppliedActions(invoke addrs.ConfigResource, busy []TriggerSite) {
	b.addActions(invoke)
	// The others come after the Block, and before its barrier.
	removals := map[addrs.ConfigResource][]ID{}
	// An apply that changes no object has no order to keep, and so meets no cycle.
	changes := false
	for id, node := range b.Nodes() {
		changes = changes || node.Kind.IsOperation() && node.Kind != Verify
		if node.Kind.IsOperation() && !node.evaluatesBlock() {
			removals[node.Addr()] = append(removals[node.Addr()], id)
		}
	}
	isBusy := setOf(busy)
	for block, resource := range b.triggering {
		before := b.addChain(block, "before", true, func(t Trigger) bool { return t.Before })
		after := b.addChain(block, "after", false, func(t Trigger) bool { return t.After })
		for _, id := range slices.Concat(before, after) {
			if node := b.nodes[id]; !isBusy[*node.Site] {
				node.Kind, node.Site, node.block = Barrier, nil, nil
			}
		}
		if len(before) > 0 && changes {
			b.startAfter(before, block, removals[resource.Addr()])
		}
		if len(after) > 0 {
			b.wait(after[0], b.blocks[resource.Addr()].done)
			for _, removal := range removals[resource.Addr()] {
				b.connect(after[0], edge{to: removal, strength: afterDelete})
			}
		}
	}
}

// startAfter has a resource wait for a chain. The edge of a replacement's delete is firm, as an action may need the old object.
func (b *builder) startAfter(chain []ID, block ID, removals []ID) {
	last := chain[len(chain)-1]
	b.wait(block, last)
	invokes := slices.ContainsFunc(chain, func(id ID) bool { return b.nodes[id].Kind == Invoke })
	for _, removal := range removals {
		if invokes && slices.Contains(b.nodes[removal].Change.Ops, Create) {
			b.wait(removal, last)
		} else {
			b.connect(removal, edge{to: last, strength: afterDelete})
		}
	}
}

// triggerNeeds gives the actions of a resource's trigger, and what its condition refers to.
func (b *builder) triggerNeeds(module addrs.Module, trigger Trigger) []ID {
	var needs []ID
	for _, action := range trigger.Actions {
		needs = append(needs, b.actions.nodes[addrs.ConfigResource{Module: module, Resource: action}])
	}
	for i := range trigger.References {
		needs = append(needs, b.referents(module, &trigger.References[i])...)
	}
	return needs
}

// addTriggerWaiters has each resource count as waiting for what its triggers need, so that it is excluded with that.
func (b *builder) addTriggerWaiters(waiters [][]ID) {
	for block, resource := range b.triggering {
		for _, trigger := range resource.block.Triggers {
			for _, need := range b.triggerNeeds(resource.Module, trigger) {
				waiters[need] = append(waiters[need], block)
			}
		}
	}
}

// keepActions keeps the action that is invoked by name, and the triggers of the resources that are kept, with what they need.
func (b *builder) keepActions(keep []bool) {
	for id, node := range b.Nodes() {
		if node.Kind == Invoke && node.Site == nil {
			b.markAncestors(id, keep)
		}
	}
	for grown := true; grown; {
		grown = false
		for block, sites := range b.actions.lastSites {
			for _, site := range sites {
				if keep[block] && !keep[site] {
					b.markAncestors(site, keep)
					grown = true
				}
			}
		}
	}
}

// recordActionDependencies gives each Invoke its dependencies, and each Block those that it has in an apply.
// There a resource also waits for what its triggers before an operation need.
func (b *builder) recordActionDependencies() {
	if len(b.actions.lastSites) == 0 {
		return
	}
	planned := b.ancestry()
	applied := &builder{Graph: &Graph{nodes: b.nodes, edges: make([][]edge, len(b.edges))}}
	for id, node := range b.Nodes() {
		applied.edges[id] = slices.Clone(b.edges[id])
		if node.Kind == Invoke {
			node.Plan.Dependencies = planned.addresses(planned.above[id], false)
		}
	}
	for block, resource := range b.triggering {
		for _, trigger := range resource.block.Triggers {
			if !trigger.Before {
				continue
			}
			for _, need := range b.triggerNeeds(resource.Module, trigger) {
				// It is weak so that a cycle, which the apply graph reports, makes no block depend on itself.
				applied.connect(block, edge{to: need, strength: afterDelete})
			}
		}
	}
	applied.dropWeakEdgesOnCycles()
	a := applied.ancestry()
	for id, node := range b.Nodes() {
		if node.Kind == Block {
			node.Plan.AppliedDependencies = a.addresses(a.above[id], false)
		}
	}
}

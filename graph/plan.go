package graph

import (
	"github.com/tfhost/tfhost/addrs"
)

// PlanBuilder builds the graph of a plan: one node for each block at each module path.
// Instances are known only during the walk, so a reference waits for its whole block.
type PlanBuilder struct {
	// Modules lists every module of the configuration, parents first.
	Modules []Module
	Orphans []Orphan
	// StoredOutputs are the root outputs in the state.
	StoredOutputs     []string
	Targets, Excludes []addrs.Target
	// Invoke, if set, is an action that is asked for by name. The graph then has only what that needs.
	Invoke addrs.ConfigResource
	// OpenTofu has a data source await only the depends_on of the modules around it, and not of those that it names.
	OpenTofu bool
}

// Orphan is a block that has objects in the state and is not in the configuration.
type Orphan struct {
	Addr     addrs.ConfigResource
	Provider addrs.AbsProviderConfig
}

// Build gives the graph. An error joins a [*MissingProviderError] for each such configuration, and at most
// one [*CycleError]. The graph comes with it, but is then fit only to be drawn.
func (p *PlanBuilder) Build() (*Graph, error) {
	b := newBuilder(p.Modules, p.Targets, p.Excludes)
	b.addBlocks()
	for _, nodes := range b.blocks {
		b.nodes[nodes.block].Plan = &BlockPlan{}
	}
	for _, orphan := range p.Orphans {
		b.add(Node{Kind: Orphans, Module: orphan.Addr.Module, Resource: orphan.Addr.Resource, Provider: orphan.Provider})
	}
	b.addOrphanOutputs(p.StoredOutputs)
	b.addPlannedActions(p.Invoke)

	b.addProviders()
	b.connectProviders()
	b.dropUnusedProviders()
	b.connectInheritedProviders()
	b.attachProviderConfig()

	b.addRootVariables()
	b.addLocals()
	b.addOutputs(nil)
	b.addModuleVariables()
	b.addChecks()
	b.addModules()
	b.attachReferences()
	b.connectReferences()

	b.closeAfterOrphans()
	b.keepTargeted(nil)
	b.recordDependencies(!p.OpenTofu)
	b.recordActionDependencies()
	b.forceCreateBeforeDestroy(false)
	b.addCloses()
	return b.build(nil, nil)
}

// closeAfterOrphans has a module's end wait for the blocks that have left it, so that a data
// source that depends on the module knows of their deletes, and a target that does takes them along.
func (b *builder) closeAfterOrphans() {
	added := false
	for id, node := range b.Nodes() {
		if node.Kind != Orphans {
			continue
		}
		if end, ok := b.named[namedKey{ModuleClose, node.Module, ""}]; ok && b.nodes[end] != nil {
			b.edges[end], added = append(b.edges[end], edge{to: id, strength: afterDelete}), true
		}
		// For a target or an exclusion they still depend on what their module does.
		if start, ok := b.named[namedKey{ModuleExpand, node.Module, ""}]; ok && b.nodes[start] != nil && b.targeting() {
			b.edges[id] = append(b.edges[id], edge{to: start, strength: firm})
		}
	}
	if added {
		b.dropWeakEdgesOnCycles()
	}
}

// WorstCase is the apply that replaces every resource of a plan graph, and so has every
// edge that an apply of that configuration can have. The graph must be a [PlanBuilder]'s, of the same modules.
func WorstCase(modules []Module, plan *Graph) *ApplyBuilder {
	apply := &ApplyBuilder{Modules: modules}
	for _, node := range plan.Nodes() {
		if node.Kind != Block || node.Resource.Mode == addrs.Ephemeral {
			continue
		}
		addr := addrs.AbsResourceInstance{Module: node.Module.Unkeyed(), Resource: node.Resource}
		change := Change{Addr: addr, Provider: node.Provider, Ops: []Kind{Delete, Create}, Dependencies: node.Plan.Dependencies}
		switch {
		case node.Resource.Mode == addrs.Data:
			change.Ops = []Kind{Read}
		case node.CreateBeforeDestroy:
			change.Ops = []Kind{Create, Delete}
		}
		apply.Changes = append(apply.Changes, change)
		apply.State = append(apply.State, Object{Addr: addr, Dependencies: node.Plan.Dependencies})
	}
	return apply
}

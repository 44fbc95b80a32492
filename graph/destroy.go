package graph

import (
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// phase sorts the operations that destroy edges connect.
type phase uint8

const (
	// changing is a create, update or read that has no delete of its own to wait for.
	changing phase = iota
	recreating
	deleting
	// deletingLate is the delete of a create_before_destroy object.
	deletingLate
	phases
)

// group is operations of one block that the same destroy edges apply to.
type group struct {
	members []ID
	// The members wait for start, and end waits for the members. Both are added when first needed.
	start, end ID
}

type groupKey struct {
	block addrs.ConfigResource
	// within narrows the group to one module instance, unless everywhere is set.
	within     addrs.ModuleInstance
	everywhere bool
	phase      phase
}

type destroyIndex struct {
	groups     map[groupKey]*group
	byInstance map[addrs.AbsResourceInstance][]ID
	// configured has each block's dependencies in the configuration.
	configured map[addrs.ConfigResource][]addrs.ConfigResource
}

func (n *Node) phase() (phase, bool) {
	ops := n.Change.Ops
	switch {
	case n.Kind == Create && slices.Index(ops, Create) > 0:
		return recreating, true
	case n.Kind == Create || n.Kind == Update || n.Kind == Read:
		return changing, true
	case n.Kind != Delete:
		return 0, false
	case slices.Contains(ops, Create):
		if slices.Index(ops, Create) < slices.Index(ops, Delete) {
			return deletingLate, true
		}
	case n.Change.Deposed != "" || n.Change.DeleteLast || n.stored != nil && n.stored.CreateBeforeDestroy:
		return deletingLate, true
	}
	return deleting, true
}

// phased yields the operations that destroy edges connect.
func (b *builder) phased(yield func(ID, phase) bool) {
	for id, node := range b.Nodes() {
		if node.Kind.IsOperation() {
			if p, ok := node.phase(); ok && !yield(id, p) {
				return
			}
		}
	}
}

// indexOperations reports whether any operation removes an object. If none does there are no destroy edges.
func (b *builder) indexOperations() bool {
	if b.destroy.groups != nil {
		return true
	}
	if !slices.ContainsFunc(b.nodes, func(n *Node) bool { return n.Kind == Delete || n.Kind == Forget }) {
		return false
	}
	b.destroy = destroyIndex{
		groups:     map[groupKey]*group{},
		byInstance: map[addrs.AbsResourceInstance][]ID{},
		configured: map[addrs.ConfigResource][]addrs.ConfigResource{},
	}
	for id, node := range b.Nodes() {
		if node.Kind.IsOperation() {
			b.destroy.byInstance[node.Change.Addr] = append(b.destroy.byInstance[node.Change.Addr], id)
			if len(node.Change.Dependencies) > 0 {
				b.destroy.configured[node.Addr()] = node.Change.Dependencies
			}
		}
	}
	for id, p := range b.phased {
		node := b.nodes[id]
		for _, key := range []groupKey{
			{block: node.Addr(), within: node.Change.Addr.Module, phase: p},
			{block: node.Addr(), everywhere: true, phase: p},
		} {
			if b.destroy.groups[key] == nil {
				b.destroy.groups[key] = &group{start: noNode, end: noNode}
			}
			b.destroy.groups[key].members = append(b.destroy.groups[key].members, id)
		}
	}
	return true
}

// addDestroyEdges orders deletes: an object goes before what it depends on is deleted or
// changed, and before it, or what depends on it, is created again.
func (b *builder) addDestroyEdges() {
	if !b.indexOperations() {
		return
	}
	b.chainOwnOperations(false)
	for id, own := range b.phased {
		b.eachDependency(id, func(other *group, p phase, order strength) {
			switch {
			case own >= deleting && p >= deleting:
				b.connect(b.startOf(other), edge{to: id, strength: order})
			case own == deleting:
				b.connect(b.startOf(other), edge{to: id, strength: afterDelete})
			case own < deleting && p == deleting:
				b.connect(id, edge{to: b.endOf(other), strength: afterDelete})
			}
		})
	}
	for id, node := range b.Nodes() {
		if node.Kind == Detach || node.Kind == Update && len(node.Change.Ops) == 1 {
			b.detachBeforeDeletes(id)
		}
	}
}

// addLateDestroyEdges turns the order round for create_before_destroy: the old object stays
// until its successor exists, and what it depends on and what depends on it have been changed.
func (b *builder) addLateDestroyEdges() {
	if !b.indexOperations() {
		return
	}
	b.chainOwnOperations(true)
	for id, own := range b.phased {
		b.eachDependency(id, func(other *group, p phase, _ strength) {
			switch {
			case own == deletingLate && p < deleting:
				b.connect(id, edge{to: b.endOf(other), strength: keptAlive})
			case own < deleting && p == deletingLate:
				b.connect(b.startOf(other), edge{to: id, strength: keptAlive})
			}
		})
		if b.nodes[id].Change.Deposed == "" {
			continue
		}
		for _, current := range b.destroy.byInstance[b.nodes[id].Change.Addr] {
			if kind := b.nodes[current].Kind; kind == Create || kind == Update {
				b.connect(id, edge{to: current, strength: keptAlive})
			}
		}
	}
}

// chainOwnOperations orders the operations of one change: those that follow its create, or the others.
func (b *builder) chainOwnOperations(afterCreate bool) {
	for id, node := range b.Nodes() {
		if id == 0 || !node.Kind.IsOperation() {
			continue
		}
		if previous := b.nodes[id-1]; previous.Change == node.Change && (previous.Kind == Create) == afterCreate {
			b.wait(id, id-1)
		}
	}
}

func (b *builder) detachBeforeDeletes(detach ID) {
	for _, addr := range b.nodes[detach].Change.DetachFrom {
		for _, id := range b.destroy.byInstance[addr] {
			if node := b.nodes[id]; node.Kind == Delete && node.Change.Deposed == "" {
				b.connect(id, edge{to: detach, strength: reversed})
			}
		}
	}
}

// eachDependency visits the groups of operations on what an operation's object depends on,
// with the strength of the edge that would order their deletes.
func (b *builder) eachDependency(id ID, visit func(*group, phase, strength)) {
	node := b.nodes[id]
	visitBlock := func(block addrs.ConfigResource, stored bool) {
		if block == node.Addr() {
			return
		}
		// Instances of one module know nothing of each other.
		key := groupKey{block: block, everywhere: true}
		if block.Module == node.Module {
			key = groupKey{block: block, within: node.Change.Addr.Module}
		}
		for key.phase = range phases {
			if other := b.destroy.groups[key]; other != nil {
				visit(other, key.phase, b.deleteOrder(node, b.nodes[other.members[0]], stored))
			}
		}
	}
	var stored []addrs.ConfigResource
	if node.stored != nil {
		stored = node.stored.Dependencies
	}
	for _, block := range stored {
		visitBlock(block, true)
	}
	if node.stored != nil && node.stored.Unrefreshed || slices.Equal(stored, node.Change.Dependencies) {
		return
	}
	isStored := setOf(stored)
	for _, block := range node.Change.Dependencies {
		if !isStored[block] {
			visitBlock(block, false)
		}
	}
}

func (b *builder) deleteOrder(dependent, dependency *Node, stored bool) strength {
	switch {
	case !stored:
		return configuredOnly
	case dependent.Provider != dependency.Provider:
		return acrossProviders
	case dependent.Change.Deposed != "" || slices.Contains(b.destroy.configured[dependency.Addr()], dependent.Addr()):
		return reversed
	default:
		return firm
	}
}

func (b *builder) startOf(g *group) ID {
	if len(g.members) == 1 {
		return g.members[0]
	}
	if g.start == noNode {
		g.start = b.addGroupBarrier(g, "before ")
		for _, member := range g.members {
			b.wait(member, g.start)
		}
	}
	return g.start
}

func (b *builder) endOf(g *group) ID {
	if len(g.members) == 1 {
		return g.members[0]
	}
	if g.end == noNode {
		g.end = b.addGroupBarrier(g, "after ")
		for _, member := range g.members {
			b.wait(g.end, member)
		}
	}
	return g.end
}

func (b *builder) addGroupBarrier(g *group, when string) ID {
	first := b.nodes[g.members[0]]
	p, _ := first.phase()
	return b.addBarrier(first.Addr(), when+[...]string{"changes", "re-creates", "destroys", "late destroys"}[p])
}

// putDeletesLast has the deletes that are marked so wait for everything that need not wait for them.
func (b *builder) putDeletesLast() {
	var last []ID
	for id, node := range b.Nodes() {
		if node.Kind == Delete && node.Change.DeleteLast {
			last = append(last, id)
		}
	}
	if len(last) == 0 {
		return
	}
	waiters := make([][]ID, len(b.nodes))
	for from, edges := range b.edges {
		for _, e := range edges {
			if e.strength < keptAlive {
				waiters[e.to] = append(waiters[e.to], ID(from))
			}
		}
	}
	later := make([]bool, len(b.nodes))
	for _, id := range last {
		markWaiters(waiters, id, later)
	}
	succeeded := b.addBarrier(b.nodes[last[0]].Addr(), "all else succeeded")
	for id, node := range b.Nodes() {
		// Values are left out under targeting, where waiting for one would bring it in.
		if id != succeeded && !later[id] && (node.Kind.IsOperation() || node.Kind == Invoke || !b.targeting() && node.Kind == Output) {
			b.wait(succeeded, id)
		}
	}
	for _, id := range last {
		b.wait(id, succeeded)
	}
}

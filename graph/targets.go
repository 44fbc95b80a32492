package graph

import (
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

func (b *builder) targeting() bool {
	return len(b.targets) > 0 || len(b.excludes) > 0 || b.actions.invoking
}

// keepTargeted keeps the planned operations, the selected blocks and all that they wait
// for, and the root outputs that are computed from those blocks alone.
func (b *builder) keepTargeted(deletedOutputs []string) {
	if !b.targeting() {
		return
	}
	isDeleted := setOf(deletedOutputs)
	selected := b.selectedBlocks()
	keep := make([]bool, len(b.nodes))
	for id, node := range b.Nodes() {
		switch {
		case node.Kind == CountBoundary:
			keep[id] = true
		case selected[id], node.Kind.IsOperation(), node.Kind == OutputDestroy && isDeleted[node.Name]:
			b.markAncestors(id, keep)
		}
	}
	b.keepActions(keep)
	b.markNeeded(selected, keep)
	origins := make([]origin, len(b.nodes))
	for _, id := range b.Order() {
		if b.nodes[id].Kind == Block {
			origins[id] = fromDropped
			if keep[id] {
				origins[id] = fromKept
			}
		}
		for _, e := range b.edges[id] {
			origins[id] = max(origins[id], origins[e.to])
		}
	}
	for id, node := range b.Nodes() {
		if node.Kind == Output && node.Module.IsRoot() && origins[id] == fromKept {
			b.markAncestors(id, keep)
		}
	}
	b.keepOnly(keep)
}

func (b *builder) markNeeded(selected, kept []bool) {
	needed := make([]bool, len(b.nodes))
	for id, node := range b.Nodes() {
		if (node.Kind == Block || node.Kind == Orphans) && kept[id] && !selected[id] {
			b.markAncestors(id, needed)
		}
	}
	for id, node := range b.Nodes() {
		if node.Kind == Orphans && needed[id] {
			node.Plan = &BlockPlan{}
		}
		if node.Plan != nil {
			node.Plan.Needed = needed[id]
		}
	}
}

// origin says which blocks a value is computed from.
type origin uint8

const (
	fromNoBlock origin = iota
	fromKept
	fromDropped
)

// selectedBlocks marks the blocks that a target touches, or that no exclusion rules out.
// A block of which only some instances are excluded stays, but what depends on it does not.
func (b *builder) selectedBlocks() []bool {
	selected := make([]bool, len(b.nodes))
	ruledOut := make([]bool, len(b.nodes))
	var waiters [][]ID
	if len(b.excludes) > 0 {
		waiters = b.Waiters()
		b.addTriggerWaiters(waiters)
	}
	for id, node := range b.Nodes() {
		if node.Kind != Block && node.Kind != Orphans {
			continue
		}
		touches := func(t addrs.Target) bool { return t.Touches(node.Addr()) }
		selected[id] = len(b.targets) == 0 && !b.actions.invoking || slices.ContainsFunc(b.targets, touches)
		for _, exclude := range b.excludes {
			if !touches(exclude) {
				continue
			}
			if exclude.Key.Kind() == addrs.KindNone && exclude.Only == addrs.AllObjects && exclude.Module == exclude.Module.Module().Unkeyed() {
				selected[id] = false
			}
			for _, waiter := range waiters[id] {
				markWaiters(waiters, waiter, ruledOut)
			}
		}
	}
	for id := range selected {
		selected[id] = selected[id] && !ruledOut[id]
	}
	return selected
}

// keepWhatDeletesNeed prunes the values that a destroy does not need: they may refer to
// objects that are gone. What is left of them is what the providers are configured from.
func (b *builder) keepWhatDeletesNeed() {
	keep := make([]bool, len(b.nodes))
	for id, node := range b.Nodes() {
		if node.Kind == CountBoundary {
			keep[id] = true
		} else if node.Kind.IsOperation() || node.Kind == OutputDestroy {
			b.markAncestors(id, keep)
		}
	}
	b.keepOnly(keep)
}

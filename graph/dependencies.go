package graph

import (
	"cmp"
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// ancestry has, for each node, the blocks that it waits for. A block is its rank in the
// order of addresses, and nodes with the same ancestors share one slice. Orphans count as blocks.
type ancestry struct {
	blocks []*Node
	rank   map[ID]int32
	// through also has the node itself, if it is a block.
	above, through [][]int32
}

func (b *builder) ancestry() *ancestry {
	type named struct {
		id   ID
		name string
	}
	var blocks []named
	for id, node := range b.Nodes() {
		if node.Kind == Block || node.Kind == Orphans {
			blocks = append(blocks, named{id, node.Addr().String()})
		}
	}
	slices.SortFunc(blocks, func(a, b named) int { return cmp.Compare(a.name, b.name) })
	a := &ancestry{rank: make(map[ID]int32, len(blocks)), above: make([][]int32, len(b.nodes)), through: make([][]int32, len(b.nodes))}
	for rank, block := range blocks {
		a.blocks = append(a.blocks, b.nodes[block.id])
		a.rank[block.id] = int32(rank)
	}
	var sets [][]int32
	for _, id := range b.Order() {
		sets = sets[:0]
		for _, e := range b.edges[id] {
			sets = append(sets, a.through[e.to])
		}
		a.above[id] = union(sets...)
		a.through[id] = a.above[id]
		if rank, isBlock := a.rank[id]; isBlock {
			a.through[id] = union(a.above[id], []int32{rank})
		}
	}
	return a
}

// union merges sorted sets, by halves so that many of them stay cheap.
func union(sets ...[]int32) []int32 {
	if len(sets) == 0 {
		return nil
	}
	if len(sets) == 1 {
		return sets[0]
	}
	left, right := union(sets[:len(sets)/2]...), union(sets[len(sets)/2:]...)
	if len(left) == 0 || slices.Equal(left, right) {
		return right
	}
	if len(right) == 0 {
		return left
	}
	merged := make([]int32, 0, len(left)+len(right))
	for len(left) > 0 && len(right) > 0 {
		next := min(left[0], right[0])
		merged = append(merged, next)
		if left[0] == next {
			left = left[1:]
		}
		if right[0] == next {
			right = right[1:]
		}
	}
	return append(append(merged, left...), right...)
}

// addresses leaves out the orphans unless they are asked for.
func (a *ancestry) addresses(ranks []int32, withOrphans bool) []addrs.ConfigResource {
	if len(ranks) == 0 {
		return nil
	}
	addresses := make([]addrs.ConfigResource, 0, len(ranks))
	for _, rank := range ranks {
		if block := a.blocks[rank]; withOrphans || block.Kind == Block {
			addresses = append(addresses, block.Addr())
		}
	}
	// The orphans of one block have a node for each of their providers.
	return slices.Compact(addresses)
}

// recordDependencies gives each block its dependencies, and each data source what it awaits.
func (b *builder) recordDependencies(throughNamedModules bool) {
	a := b.ancestry()
	for id, node := range b.Nodes() {
		if node.Kind != Block {
			continue
		}
		node.Plan.Dependencies = a.addresses(a.above[id], false)
		node.Plan.DependenciesWithOrphans, node.Plan.AppliedDependencies = node.Plan.Dependencies, node.Plan.Dependencies
		if len(a.above[id]) > len(node.Plan.Dependencies) {
			node.Plan.DependenciesWithOrphans = a.addresses(a.above[id], true)
		}
		if node.Resource.Mode != addrs.Data {
			continue
		}
		awaited := a.above[id]
		if !node.block.Conditions {
			awaited = b.awaited(a, node, throughNamedModules)
		}
		node.Plan.Awaited = a.addresses(awaited, true)
	}
}

// forceCreateBeforeDestroy marks the blocks that have the setting, their operations, and all that their references lead to.
func (b *builder) forceCreateBeforeDestroy(throughChecks bool) {
	var force func(ID)
	force = func(id ID) {
		node := b.nodes[id]
		if node.CreateBeforeDestroy || node.Kind.IsOperation() && !node.evaluatesBlock() {
			return
		}
		node.CreateBeforeDestroy = true
		if node.Kind.IsOperation() {
			b.annotated(node)
		}
		// As in Terraform, it goes on through a check's data source to the changes that come before that.
		var later []bool
		if throughChecks && node == b.allChanged {
			later = make([]bool, len(b.nodes))
			markWaiters(b.Waiters(), id, later)
		}
		for _, e := range b.edges[id] {
			if e.strength == firm || later != nil && !later[e.to] {
				force(e.to)
			}
		}
	}
	for id, node := range b.Nodes() {
		if node.block != nil && node.block.CreateBeforeDestroy {
			force(id)
		}
	}
}

// awaited gives the resources that a data source names directly, all that is behind the values
// and modules in its depends_on, and all that is behind the depends_on of the modules around it.
// In Terraform, the depends_on of a module that it or one of those names whole counts too.
func (b *builder) awaited(a *ancestry, data *Node, throughNamedModules bool) []int32 {
	var sets [][]int32
	collect := func(module addrs.Module, references []Reference, behindValues, behindBlocks bool) {
		for i := range references {
			for _, id := range b.referents(module, &references[i]) {
				switch isBlock := b.nodes[id].Kind == Block; {
				case isBlock && !behindBlocks:
					sets = append(sets, []int32{a.rank[id]})
				case behindValues:
					sets = append(sets, a.through[id])
				}
			}
		}
	}
	seen := map[addrs.Module]bool{}
	var inherit func(addrs.Module)
	inheritNamed := func(module addrs.Module, references ...[]Reference) {
		for _, reference := range slices.Concat(references...) {
			if throughNamedModules && reference.Kind == ModuleClose && reference.Output == "" {
				inherit(module.Child(reference.Name))
			}
		}
	}
	inherit = func(path addrs.Module) {
		call := b.byPath[path]
		if path.IsRoot() || call == nil || seen[path] {
			return
		}
		seen[path] = true
		collect(path.Parent(), call.DependsOn, true, true)
		inheritNamed(path.Parent(), call.Repetition, call.DependsOn)
		inherit(path.Parent())
	}
	collect(data.Module, data.block.References, false, false)
	collect(data.Module, data.block.DependsOn, true, false)
	inheritNamed(data.Module, data.block.References)
	inherit(data.Module)
	return union(sets...)
}

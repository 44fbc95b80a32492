package graph

import (
	"cmp"
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// reductionEffort is how many nodes the reduction may visit for each edge of the graph.
// Past that the remaining edges stay, which changes no order and keeps a build linear.
const reductionEffort = 32

// reduce drops the edges that a longer path implies. It works on blocks and barriers,
// and leaves the edges of repeated instances as they are: those are few for each.
func (b *builder) reduce() {
	order := b.Order()
	position := make([]int, len(b.nodes))
	budget := 0
	for i, id := range order {
		position[id] = i
		budget += reductionEffort * len(b.edges[id])
	}
	for from, edges := range b.edges {
		if slices.ContainsFunc(edges, func(e edge) bool { return position[e.to] >= position[from] }) {
			return // A cycle, which is reported with all its edges.
		}
	}

	// reachedBy has the last node whose search came by, plus one.
	reachedBy := make([]ID, len(b.nodes))
	var search func(from, id ID, floor int)
	search = func(from, id ID, floor int) {
		if reachedBy[id] == from+1 || position[id] < floor {
			return
		}
		reachedBy[id] = from + 1
		budget -= len(b.edges[id])
		for _, e := range b.edges[id] {
			search(from, e.to, floor)
		}
	}
	for _, from := range order {
		edges := b.edges[from]
		if budget < 0 {
			return
		}
		if len(edges) < 2 || b.nodes[from].Kind.IsOperation() && b.nodes[from].Change.Addr.Key.Kind() != addrs.KindNone {
			continue
		}
		slices.SortFunc(edges, func(x, y edge) int { return cmp.Compare(position[y.to], position[x.to]) })
		floor := position[edges[len(edges)-1].to]
		b.disconnect(from, func(e edge) bool {
			implied := reachedBy[e.to] == from+1
			search(from, e.to, floor)
			return implied
		})
	}
}

package graph

import (
	"iter"
	"slices"
)

// Graph is a set of nodes, each with the nodes that it waits for.
type Graph struct {
	nodes []*Node
	edges [][]edge
}

type edge struct {
	to       ID
	strength strength
	// place is the reference behind the edge, if one is.
	place *Place
}

// Len is the number of nodes.
func (g *Graph) Len() int { return len(g.nodes) }

// Node gives a node, which must not be changed.
func (g *Graph) Node(id ID) *Node { return g.nodes[id] }

// Nodes yields every node, by ascending ID.
func (g *Graph) Nodes() iter.Seq2[ID, *Node] {
	return func(yield func(ID, *Node) bool) {
		for id, node := range g.nodes {
			if !node.removed && !yield(ID(id), node) {
				return
			}
		}
	}
}

// WaitsFor yields the nodes that must be complete before a node starts.
func (g *Graph) WaitsFor(id ID) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for _, e := range g.edges[id] {
			if !yield(e.to) {
				return
			}
		}
	}
}

// Waiters gives, for each node, the nodes that wait for it.
func (g *Graph) Waiters() [][]ID {
	waiters := make([][]ID, len(g.nodes))
	for from, edges := range g.edges {
		for _, e := range edges {
			waiters[e.to] = append(waiters[e.to], ID(from))
		}
	}
	return waiters
}

// Order gives the nodes so that each comes after all that it waits for, cycles aside.
func (g *Graph) Order() []ID {
	order := make([]ID, 0, len(g.nodes))
	seen := make([]bool, len(g.nodes))
	var visit func(ID)
	visit = func(id ID) {
		if seen[id] {
			return
		}
		seen[id] = true
		for _, e := range g.edges[id] {
			visit(e.to)
		}
		order = append(order, id)
	}
	for id := range g.Nodes() {
		visit(id)
	}
	return order
}

// markAncestors marks a node and all that it waits for, directly or not.
func (g *Graph) markAncestors(id ID, marked []bool) {
	if marked[id] {
		return
	}
	marked[id] = true
	for _, e := range g.edges[id] {
		g.markAncestors(e.to, marked)
	}
}

// markWaiters marks a node and all that waits for it, directly or not.
func markWaiters(waiters [][]ID, id ID, marked []bool) {
	if marked[id] {
		return
	}
	marked[id] = true
	for _, waiter := range waiters[id] {
		markWaiters(waiters, waiter, marked)
	}
}

// compact drops the removed nodes, which no edge leads to, and numbers the others anew.
func (g *Graph) compact() {
	renumbered := make([]ID, len(g.nodes))
	next := ID(0)
	for id, node := range g.Nodes() {
		renumbered[id] = next
		g.nodes[next], g.edges[next] = node, g.edges[id]
		next++
	}
	g.nodes, g.edges = slices.Clip(g.nodes[:next]), g.edges[:next]
	for _, edges := range g.edges {
		for i := range edges {
			edges[i].to = renumbered[edges[i].to]
		}
	}
}

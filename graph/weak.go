package graph

import (
	"cmp"
	"slices"
)

// strength says which edge gives way when the order of deletes cannot be kept whole.
// A later one gives way first.
type strength uint8

const (
	// firm edges never give way: a cycle of them is an error.
	firm strength = iota
	// reversed orders deletes by a stored dependency that the configuration has turned round, or
	// by that of a deposed object, which may be as stale. It also holds a delete until its object has been let go of.
	reversed
	// acrossProviders orders deletes of two provider configurations. It lies on a cycle whenever
	// a provider is configured from a resource that is being replaced.
	acrossProviders
	// configuredOnly orders deletes by a dependency that the old objects never had.
	configuredOnly
	// keptAlive holds a create_before_destroy object until its neighbours have been changed.
	keptAlive
	// afterDelete holds a change until a neighbour has been deleted.
	afterDelete
)

// dropWeakEdgesOnCycles takes out the weak edges that lie on cycles, and then puts back,
// strongest first, each that closes none.
func (b *builder) dropWeakEdgesOnCycles() {
	type candidate struct {
		from ID
		edge
	}
	component := b.components()
	var candidates []candidate
	for from := range b.Nodes() {
		b.edges[from] = slices.DeleteFunc(b.edges[from], func(e edge) bool {
			onCycle := e.strength != firm && component[from] == component[e.to]
			if onCycle {
				candidates = append(candidates, candidate{from, e})
			}
			return onCycle
		})
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.strength, b.strength) })

	visited := make([]int, len(b.nodes))
	var reaches func(from, to ID, search int) bool
	reaches = func(from, to ID, search int) bool {
		if from == to || visited[from] == search || component[from] != component[to] {
			return from == to
		}
		visited[from] = search
		return slices.ContainsFunc(b.edges[from], func(e edge) bool { return reaches(e.to, to, search) })
	}
	for i, c := range candidates {
		if !reaches(c.to, c.from, i+1) {
			b.edges[c.from] = append(b.edges[c.from], c.edge)
		} else if b.report != nil {
			b.report.RemovedEdges = append(b.report.RemovedEdges, b.describe(c.from, c.to))
		}
	}
}

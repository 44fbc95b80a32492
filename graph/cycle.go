package graph

import (
	"fmt"
	"slices"
	"strings"
)

// CycleError gives one shortest cycle of a graph.
type CycleError struct {
	Links []Link
}

// Link is one edge of a cycle.
type Link struct {
	From, To *Node
	// Place is the reference behind the edge, or else a block at one of its ends. It may be zero.
	Place Place
}

func (e *CycleError) Error() string {
	lines := make([]string, len(e.Links))
	for i, link := range e.Links {
		lines[i] = link.String()
	}
	return "cycle: " + strings.Join(lines, "; ")
}

func (l Link) String() string {
	text := fmt.Sprintf("%s waits for %s", l.From, l.To)
	if l.From == l.To {
		text = fmt.Sprintf("%s refers to itself", l.From)
	}
	if l.Place == (Place{}) {
		return text + " (as the state records)"
	}
	return fmt.Sprintf("%s (%s)", text, l.Place)
}

// components numbers the strongly connected components, by Tarjan's algorithm.
func (g *Graph) components() []int32 {
	const unassigned = 0
	component := make([]int32, len(g.nodes))
	index := make([]int32, len(g.nodes))
	var stack []ID
	var visits int32
	var visit func(ID) int32
	visit = func(id ID) int32 {
		visits++
		index[id] = visits
		low := visits
		stack = append(stack, id)
		for _, e := range g.edges[id] {
			if index[e.to] == 0 {
				low = min(low, visit(e.to))
			} else if component[e.to] == unassigned {
				low = min(low, index[e.to])
			}
		}
		for low == index[id] && component[id] == unassigned {
			component[stack[len(stack)-1]] = low
			stack = stack[:len(stack)-1]
		}
		return low
	}
	for id := range g.Nodes() {
		if index[id] == 0 {
			visit(id)
		}
	}
	return component
}

// maxCycleSearches bounds the search, which is quadratic, in a very large tangle.
const maxCycleSearches = 2000

func (g *Graph) shortestCycle() *CycleError {
	component := g.components()
	var shortest []Link
	searches := 0
	for id := range g.Nodes() {
		if !slices.ContainsFunc(g.edges[id], func(e edge) bool { return component[e.to] == component[id] }) {
			continue
		}
		if cycle := g.cycleThrough(id, component); shortest == nil || len(cycle) < len(shortest) {
			shortest = cycle
		}
		searches++
		if searches == maxCycleSearches {
			break
		}
	}
	if shortest == nil {
		return nil
	}
	return &CycleError{Links: shortest}
}

// cycleThrough searches breadth first from a node that lies on a cycle.
func (g *Graph) cycleThrough(start ID, component []int32) []Link {
	type arrival struct {
		from ID
		by   edge
	}
	arrivals := map[ID]arrival{}
	for queue := []ID{start}; len(queue) > 0; queue = queue[1:] {
		for _, e := range g.edges[queue[0]] {
			if _, seen := arrivals[e.to]; !seen && component[e.to] == component[start] {
				arrivals[e.to] = arrival{queue[0], e}
				queue = append(queue, e.to)
			}
		}
		if _, closed := arrivals[start]; closed {
			break
		}
	}
	var links []Link
	for at := start; len(links) == 0 || at != start; at = arrivals[at].from {
		links = append(links, g.link(arrivals[at].from, arrivals[at].by))
	}
	slices.Reverse(links)
	return links
}

func (g *Graph) link(from ID, e edge) Link {
	link := Link{From: g.nodes[from], To: g.nodes[e.to], Place: g.nodes[from].place}
	if e.place != nil {
		link.Place = *e.place
	} else if link.Place == (Place{}) {
		link.Place = link.To.place
	}
	return link
}

package moves

import (
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// index holds items by path, so that a move is compared only with what it may touch.
type index[T any] struct {
	items []T
	// children are by a step's name, and then by the whole step.
	children map[step]map[step]*index[T]
}

func (s step) name() step { return step{call: s.call, resource: s.resource} }

func (s step) everyInstance() step { return step{call: s.call, resource: s.resource, anyKey: true} }

func (x *index[T]) add(p path, item T) {
	for _, s := range p {
		if s.anyKey {
			s.key = addrs.InstanceKey{}
		}
		if x.children == nil {
			x.children = map[step]map[step]*index[T]{}
		}
		if x.children[s.name()] == nil {
			x.children[s.name()] = map[step]*index[T]{}
		}
		instances := x.children[s.name()]
		if instances[s] == nil {
			instances[s] = &index[T]{}
		}
		x = instances[s]
	}
	x.items = append(x.items, item)
}

// overlapping appends the items whose paths cover p, or that p covers.
func (x *index[T]) overlapping(found []T, p path) []T {
	if x == nil {
		return found
	}
	found = append(found, x.items...)
	switch {
	case len(p) == 0:
		for _, instances := range x.children {
			for _, child := range instances {
				found = child.overlapping(found, nil)
			}
		}
	case p[0].anyKey:
		for _, child := range x.children[p[0].name()] {
			found = child.overlapping(found, p[1:])
		}
	default:
		instances := x.children[p[0].name()]
		found = instances[p[0]].overlapping(found, p[1:])
		found = instances[p[0].everyInstance()].overlapping(found, p[1:])
	}
	return found
}

// statementIndex has statements by both their ends.
type statementIndex struct {
	written []*statement
	ends    index[int]
}

func indexStatements(statements []*statement) *statementIndex {
	x := &statementIndex{written: statements}
	for n, s := range statements {
		x.ends.add(s.from, n)
		x.ends.add(s.to, n)
	}
	return x
}

// touching gives, in their written order, the statements with an end that overlaps one of the paths.
func (x *statementIndex) touching(paths ...path) []*statement {
	var positions []int
	for _, p := range paths {
		positions = x.ends.overlapping(positions, p)
	}
	slices.Sort(positions)
	var found []*statement
	for _, n := range slices.Compact(positions) {
		found = append(found, x.written[n])
	}
	return found
}

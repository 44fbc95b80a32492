// Package render shows plans and states to people, in the layout that Terraform's users know.
//
// A pair of values is first compared, which gives a tree of nodes, and the nodes are then printed.
package render

import (
	"slices"

	"github.com/tfhost/tfhost/internal/plan/tree"
)

// edit is what happens to one part of a value.
type edit uint8

const (
	kept edit = iota
	added
	removed
	updated
)

// with gives the edit of a collection that also has an item with the other edit.
func (e edit) with(item edit) edit {
	if item == kept || item == e {
		return e
	}
	return updated
}

// node is the difference in one part of a value.
type node struct {
	edit edit
	// forces says that a change to this part is why the object is replaced.
	forces bool
	shape  shape
}

// shape prints a node, from the middle of a line to the middle of the same or a later one.
type shape interface {
	print(p *printer, n node, depth int, m mode)
}

// member is a node with a name or a key.
type member struct {
	name string
	node
}

// pair is one part of a value before and after a change.
type pair struct {
	before, after *tree.Value
	// replace leads to the parts that force a replacement.
	replace paths
	// relevant leads to the parts whose changes are shown, if filtered is set.
	relevant paths
	filtered bool
	// nullIsAbsent says that a null is not a value of its own, as it is in a list or a map.
	nullIsAbsent bool
	// typed says that a schema gives the type.
	typed bool
	// exactStrings tells an empty string from null, which providers on the old SDK do not.
	exactStrings bool
}

// paths are lists of names and indexes, less the steps already taken.
type paths [][]tree.Value

func (ps paths) endHere() bool {
	for _, path := range ps {
		if len(path) == 0 {
			return true
		}
	}
	return false
}

func (ps paths) below(step string) (rest paths) {
	for _, path := range ps {
		if len(path) > 0 && path[0].Text == step {
			rest = append(rest, path[1:])
		}
	}
	return rest
}

func (c pair) node(e edit, s shape) node { return node{e, c.replace.endHere(), s} }

// entry is the pair at a key of a map. One that is not relevant counts as unchanged.
func (c pair) entry(key string) pair {
	child := pair{before: c.before.Get(key), after: c.after.Get(key), replace: c.replace.below(key), exactStrings: c.exactStrings}
	if c.filtered && !c.relevant.endHere() {
		child.relevant, child.filtered = c.relevant.below(key), true
		if len(child.relevant) == 0 {
			child.after = child.before
		}
	}
	return child
}

// attribute is entry where a schema says what exists, so that null is the same as absent.
func (c pair) attribute(name string) pair {
	child := c.entry(name)
	child.nullIsAbsent = true
	return child
}

// has reports whether one side of the pair is there.
func (c pair) has(side *tree.Value) bool { return side != nil && (!c.nullIsAbsent || !side.IsNull()) }

// bothNull reports whether there is no value on either side.
func (c pair) bothNull() bool { return c.before.IsNull() && c.after.IsNull() }

// collectionEdit is the edit of a collection before its items are looked at.
func (c pair) collectionEdit() edit {
	switch {
	case c.before.IsNull() == c.after.IsNull():
		return kept
	case c.before.IsNull():
		return added
	default:
		return removed
	}
}

func (c pair) onlyBefore() pair { c.after = nil; return c }

func (c pair) onlyAfter() pair { c.before = nil; return c }

// keys lists those of both sides, in order.
func (c pair) keys() []string {
	switch {
	case c.before.Len() == 0 && c.after.Len() == 0:
		return nil
	case c.before.Len() == 0:
		return c.after.Keys
	case c.after.Len() == 0:
		return c.before.Keys
	}
	keys := slices.Concat(c.before.Keys, c.after.Keys)
	slices.Sort(keys)
	return slices.Compact(keys)
}

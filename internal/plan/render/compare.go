package render

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/plan/tree"
)

// comparer gives the difference in a pair.
type comparer func(pair) node

// concealing deals with a pair that is sensitive or unknown, and leaves any other to compare.
func concealing(c pair, compare comparer) node {
	switch {
	case c.before.IsSensitive() || c.after.IsSensitive():
		return c.secret(concealing(c.revealed(), compare).edit, false)
	case !c.after.IsUnknown():
		return compare(c)
	case c.before.IsUnknown():
		// An action's configuration is shown as a change from itself to itself.
		return c.node(kept, unknown{})
	case c.before.IsNull():
		if c.typed && c.has(c.before) {
			// Terraform shows no change from a null element to an unknown one.
			return c.node(kept, unknown{})
		}
		return c.node(added, unknown{})
	default:
		return c.node(updated, unknown{before: new(compare(c.inexact().onlyBefore()))})
	}
}

func (c pair) revealed() pair {
	c.before, c.after = reveal(c.before), reveal(c.after)
	return c.inexact()
}

// inexact stops telling an empty string from null, as Terraform does behind a sensitive or unknown
// value: in an attribute of any type, but not in the parts of one that has no type.
func (c pair) inexact() pair {
	c.exactStrings = false
	if c.nullIsAbsent {
		return c.loosened()
	}
	return c
}

func reveal(v *tree.Value) *tree.Value {
	if v == nil {
		return nil
	}
	plain := *v
	plain.Sensitive, plain.Items = false, make([]tree.Value, len(v.Items))
	for i := range v.Items {
		plain.Items[i] = *reveal(&v.Items[i])
	}
	return &plain
}

// secret hides a difference. To become or stop being sensitive is a change.
func (c pair) secret(inner edit, isBlock bool) node {
	s := secret{inner: inner, before: c.before.IsSensitive(), after: c.after.IsSensitive(), isBlock: isBlock}
	if inner == kept && s.before != s.after && (!c.nullIsAbsent || !c.bothNull()) {
		return c.node(updated, s)
	}
	return c.node(inner, s)
}

// compareTyped compares values of a type from a schema.
func compareTyped(c pair, ty cty.Type) node {
	if ty == cty.DynamicPseudoType {
		return concealing(c, func(c pair) node {
			c.replace = nil
			return compareUntyped(c)
		})
	}
	c.typed = true
	return concealing(c.loosened(), func(c pair) node {
		element := func(c pair) node { return compareTyped(c, ty.ElementType()) }
		switch {
		case ty.IsObjectType():
			members, e := compareAttributes(c, func(c pair, name string) (node, bool) { return compareTyped(c, ty.AttributeType(name)), true })
			return c.node(e, object{members: members})
		case ty.IsMapType():
			return compareEntries(c, mapping{}, element)
		case ty.IsListType():
			isObject := ty.ElementType().IsObjectType()
			return compareItems(c, list{context: true}, alignList(c, func(*tree.Value) bool { return isObject }), element)
		case ty.IsSetType():
			return compareItems(c, list{}, alignSet(c), element)
		case ty.IsTupleType():
			return compareTuple(c, ty.TupleElementTypes())
		default:
			return compareScalars(c.loosened())
		}
	})
}

// loosened has null for an empty string, unless the two are told apart.
func (c pair) loosened() pair {
	if !c.exactStrings {
		c.before, c.after = emptyAsNull(c.before), emptyAsNull(c.after)
	}
	return c
}

func emptyAsNull(v *tree.Value) *tree.Value {
	if v != nil && v.Kind == tree.String && v.Text == "" {
		return &tree.Value{Sensitive: v.Sensitive}
	}
	return v
}

// compareUntyped compares values by their shapes alone.
func compareUntyped(c pair) node {
	return concealing(c, func(c pair) node {
		sample := c.before
		if !c.has(sample) {
			sample = c.after
		}
		switch {
		case sample == nil:
			return compareScalars(c)
		case c.has(c.after) && c.after.Kind != sample.Kind:
			return node{edit: updated, shape: conversion{compareUntyped(c.onlyBefore()), compareUntyped(c.onlyAfter())}}
		case sample.Kind == tree.Map:
			members, e := compareMembers(c, compareUntyped)
			return c.node(e, object{members: members})
		case sample.Kind == tree.List:
			return compareItems(c, list{context: true}, alignList(c, func(v *tree.Value) bool {
				return v.Kind == tree.Map && !v.Unknown
			}), compareUntyped)
		default:
			return compareScalars(c)
		}
	})
}

func compareScalars(c pair) node {
	s := scalar{c.before, c.after}
	switch hadValue, hasValue := c.has(c.before), c.has(c.after); {
	case !hadValue && hasValue:
		return c.node(added, s)
	case hadValue && !hasValue:
		return c.node(removed, s)
	case hadValue && !c.before.Equal(c.after):
		return c.node(updated, s)
	default:
		return c.node(kept, s)
	}
}

func compareMembers(c pair, compare comparer) ([]member, edit) {
	keys, e := c.keys(), c.collectionEdit()
	members := make([]member, len(keys))
	for i, key := range keys {
		members[i] = member{key, compare(c.entry(key))}
		e = e.with(members[i].edit)
	}
	return members, e
}

func compareEntries(c pair, shape mapping, compare comparer) node {
	var e edit
	shape.members, e = compareMembers(c, compare)
	return c.node(e, shape)
}

// compareAttributes leaves out those that have no value and get none.
func compareAttributes(c pair, compare func(c pair, name string) (n node, isAttribute bool)) (members []member, e edit) {
	e = c.collectionEdit()
	for _, name := range c.keys() {
		child := c.attribute(name)
		n, ok := compare(child, name)
		if _, isWriteOnly := n.shape.(writeOnly); ok && (isWriteOnly || n.edit != kept || !child.bothNull()) {
			members = append(members, member{name, n})
			e = e.with(n.edit)
		}
	}
	return members, e
}

func compareItems(c pair, shape list, items []pair, compare comparer) node {
	e := c.collectionEdit()
	shape.items = make([]node, len(items))
	for i, item := range items {
		shape.items[i] = compare(item)
		e = e.with(shape.items[i].edit)
	}
	return c.node(e, shape)
}

func compareTuple(c pair, types []cty.Type) node {
	next := 0
	return compareItems(c, list{context: true}, alignByIndex(c), func(item pair) node {
		next++
		return compareTyped(item, types[next-1])
	})
}

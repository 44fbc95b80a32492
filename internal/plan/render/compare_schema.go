package render

import (
	"maps"
	"slices"

	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/tfproto"
)

func compareAttribute(c pair, schema *tfproto.Attribute) node {
	if schema.Nested == nil {
		return compareTyped(c, schema.Type)
	}
	nested := &schema.Nested.Block
	element := func(c pair) node { return compareNestedObject(c, nested) }
	switch schema.Nested.Nesting {
	case tfproto.NestingList:
		return concealing(c, func(c pair) node { return compareItems(c, list{}, alignByIndex(c), element) })
	case tfproto.NestingSet:
		return concealing(c, func(c pair) node { return compareItems(c, list{itemsForce: true}, alignSet(c), element) })
	case tfproto.NestingMap:
		return concealing(c, func(c pair) node { return compareEntries(c, mapping{nested: true}, element) })
	default:
		return element(c)
	}
}

func compareNestedObject(c pair, schema *tfproto.Block) node {
	after := c.after
	return concealing(c, func(c pair) node {
		if after.IsUnknown() {
			c.after = unknownAttributes(schema)
		}
		return compareAttributes(c, object{nested: true}, func(c pair, name string) node {
			return compareAttribute(c, schema.Attributes[name])
		})
	})
}

// unknownAttributes is an unknown object spelled out, so that each old attribute shows what becomes of it.
func unknownAttributes(schema *tfproto.Block) *tree.Value {
	v := &tree.Value{Kind: tree.Map, Keys: slices.Sorted(maps.Keys(schema.Attributes))}
	v.Items = slices.Repeat([]tree.Value{{Unknown: true}}, len(v.Keys))
	return v
}

func compareBlock(c pair, schema *tfproto.Block) node {
	if c.before.IsSensitive() || c.after.IsSensitive() {
		return c.secret(compareBlock(c.revealed(), schema).edit, true)
	}
	after := c.after
	return concealing(c, func(c pair) node {
		if after.IsUnknown() {
			c.after = unknownAttributes(schema)
		}
		return compareBody(c, schema)
	})
}

func compareBody(c pair, schema *tfproto.Block) node {
	var shape block
	e := c.collectionEdit()
	for _, name := range c.keys() {
		child := c.attribute(name)
		switch attribute, nested := schema.Attributes[name], schema.Blocks[name]; {
		case attribute != nil && attribute.WriteOnly:
			shape.attributes = append(shape.attributes, member{name, node{shape: writeOnly{attribute.Sensitive}}})
		case attribute != nil:
			if n := compareAttribute(child, attribute); n.edit != kept || !child.bothNull() {
				shape.attributes = append(shape.attributes, member{name, n})
				e = e.with(n.edit)
			}
		case nested != nil && !child.bothNull():
			group := compareBlocks(child, name, nested)
			shape.groups = append(shape.groups, group)
			for _, item := range group.blocks {
				e = e.with(item.edit)
			}
		}
	}
	// A write-only attribute has no value to compare: it comes and goes with its block.
	for i := range shape.attributes {
		if _, ok := shape.attributes[i].shape.(writeOnly); ok && e != updated {
			shape.attributes[i].edit = e
		}
	}
	return c.node(e, shape)
}

// compareBlocks compares all the blocks of one type.
func compareBlocks(c pair, name string, schema *tfproto.NestedBlock) blockGroup {
	group := blockGroup{name: name, labelled: schema.Nesting == tfproto.NestingMap}
	if schema.Nesting == tfproto.NestingSingle || schema.Nesting == tfproto.NestingGroup {
		group.blocks = []member{{node: compareBlock(c, &schema.Block)}}
		return group
	}
	group.forces = c.replace.endHere()
	if c.after.IsUnknown() {
		e := updated
		if c.before.Len() == 0 {
			e = added
		}
		group.blocks = append(group.blocks, member{node: node{edit: e, shape: unknown{}}})
	}
	add := func(label string, item pair) {
		n := compareBlock(item, &schema.Block)
		if c.before.IsSensitive() || c.after.IsSensitive() {
			forces := n.forces
			n = c.secret(n.edit, true)
			n.forces = forces
		}
		group.blocks = append(group.blocks, member{label, n})
	}
	switch schema.Nesting {
	case tfproto.NestingMap:
		for _, key := range c.keys() {
			add(key, c.entry(key))
		}
	case tfproto.NestingSet:
		for _, item := range alignSet(c) {
			add("", item)
		}
	default:
		for _, item := range alignByIndex(c) {
			add("", item)
		}
	}
	return group
}

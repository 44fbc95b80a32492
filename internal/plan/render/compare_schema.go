package render

import (
	"maps"
	"slices"

	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/tfproto"
)

func compareAttribute(c pair, schema *tfproto.Attribute) node {
	if schema.WriteOnly {
		return node{shape: writeOnly{c.before.IsSensitive() || c.after.IsSensitive()}}
	}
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
		members, e := compareDeclared(c, schema)
		return c.node(e, object{members: members, nested: true})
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
	c.exactStrings = c.exactStrings || beyondOldSDK(schema)
	attributes, e := compareDeclared(c, schema)
	for i, a := range attributes {
		// Terraform calls one sensitive only inside a nested attribute, never in a block.
		if _, ok := a.shape.(writeOnly); ok {
			attributes[i].shape = writeOnly{}
		}
	}
	shape := block{attributes: attributes}
	for _, name := range slices.Sorted(maps.Keys(schema.Blocks)) {
		if child := c.attribute(name); !child.bothNull() {
			group := compareBlocks(child, name, schema.Blocks[name])
			shape.groups = append(shape.groups, group)
			for _, item := range group.blocks {
				e = e.with(item.edit)
			}
		}
	}
	return c.node(e, shape)
}

func compareDeclared(c pair, schema *tfproto.Block) ([]member, edit) {
	members, e := compareAttributes(c, func(c pair, name string) (node, bool) {
		if attribute := schema.Attributes[name]; attribute != nil {
			return compareAttribute(c, attribute), true
		}
		return node{}, false
	})
	// A write-only attribute has no value to compare: it comes and goes with its object.
	for i := range members {
		if _, ok := members[i].shape.(writeOnly); ok && e != updated {
			members[i].edit = e
		}
	}
	return members, e
}

// beyondOldSDK reports whether a block has a member that the old SDK cannot declare.
func beyondOldSDK(schema *tfproto.Block) bool {
	for _, nested := range schema.Blocks {
		if nested.Nesting == tfproto.NestingMap || nested.Nesting == tfproto.NestingGroup {
			return true
		}
	}
	for _, attribute := range schema.Attributes {
		ty := attribute.Type
		if attribute.Nested != nil || ty.IsObjectType() || ty.IsTupleType() || ty.HasDynamicTypes() ||
			ty.IsCollectionType() && ty.ElementType().IsCollectionType() && !ty.ElementType().ElementType().IsPrimitiveType() {
			return true
		}
	}
	return false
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
		if c.before.IsUnknown() {
			e = kept
		} else if c.before.IsNull() {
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

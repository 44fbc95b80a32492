package rules

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

// EmptyValue is the value of a block with nothing written in it.
func EmptyValue(block *tfproto.Block) cty.Value {
	members := make(map[string]cty.Value, len(block.Attributes)+len(block.Blocks))
	for name, attribute := range block.Attributes {
		members[name] = cty.NullVal(attribute.Type)
	}
	for name, nested := range block.Blocks {
		members[name] = absent(nested)
	}
	return cty.ObjectVal(members)
}

// absent is the value of a nested block type of which no block is written.
func absent(nested *tfproto.NestedBlock) cty.Value {
	if nested.Nesting == tfproto.NestingGroup {
		return EmptyValue(&nested.Block)
	}
	t := nested.ImpliedType()
	switch {
	case nested.Nesting == tfproto.NestingSingle:
		return cty.NullVal(t)
	case nested.Nesting == tfproto.NestingSet:
		return cty.SetValEmpty(t)
	case nested.Nesting == tfproto.NestingList && t.HasDynamicTypes():
		return cty.EmptyTupleVal
	case nested.Nesting == tfproto.NestingList:
		return cty.ListValEmpty(t)
	case t.HasDynamicTypes():
		return cty.EmptyObjectVal
	default:
		return cty.MapValEmpty(t)
	}
}

// NormalizeRead gives nested blocks the shapes that a configuration would, since the old SDK
// returns null and unknown ones. Attributes, map blocks and dynamically typed blocks stay as they are.
func NormalizeRead(block *tfproto.Block, value cty.Value) cty.Value {
	normal, _ := normalize(block, value)
	return normal
}

func normalize(block *tfproto.Block, object cty.Value) (cty.Value, bool) {
	if !present(object) {
		return object, false
	}
	e := edit{object: object}
	for name, nested := range block.Blocks {
		value := object.GetAttr(name)
		t := value.Type()
		switch {
		case nested.Nesting == tfproto.NestingMap || t.IsTupleType() || t.HasDynamicTypes():
		case !value.IsKnown():
			e.set(name, placeholder(nested))
		case value.IsNull() && nested.Nesting != tfproto.NestingSingle:
			e.set(name, absent(nested))
		case len(nested.Blocks) > 0:
			e.rewrite(name, nested, func(_, inner cty.Value) (cty.Value, bool) { return normalize(&nested.Block, inner) })
		}
	}
	return e.result()
}

// placeholder stands for an unknown number of blocks: it is one, with unknown attributes.
func placeholder(nested *tfproto.NestedBlock) cty.Value {
	members := make(map[string]cty.Value, len(nested.Attributes)+len(nested.Blocks))
	for name, attribute := range nested.Attributes {
		members[name] = cty.UnknownVal(attribute.Type)
	}
	for name, inner := range nested.Blocks {
		members[name] = placeholder(inner)
	}
	object := cty.ObjectVal(members)
	switch nested.Nesting {
	case tfproto.NestingList:
		return cty.ListVal([]cty.Value{object})
	case tfproto.NestingSet:
		return cty.SetVal([]cty.Value{object})
	case tfproto.NestingMap:
		return cty.UnknownVal(cty.Map(object.Type()))
	default:
		return object
	}
}

// Package generate writes the resource blocks for imported objects that have none.
package generate

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

// Arguments gives the configuration that an object suggests, for a provider that cannot say so itself:
// the object with null for all that a user cannot or should not write.
func Arguments(schema *tfproto.Block, object cty.Value) cty.Value {
	object, _ = object.UnmarkDeep()
	return arguments(schema, object, true)
}

func arguments(schema *tfproto.Block, object cty.Value, isTop bool) cty.Value {
	if object.IsNull() || !object.IsKnown() {
		return object
	}
	values := object.AsValueMap()
	for name, value := range values {
		switch attribute, block := schema.Attributes[name], schema.Blocks[name]; {
		case block != nil:
			values[name] = nestedArguments(block, value)
		case !isWritten(name, attribute, isTop) || attribute.Optional && value.RawEquals(cty.StringVal("")):
			// The old SDK stores an empty string for an argument that is not set.
			values[name] = cty.NullVal(value.Type())
		case attribute.Nested != nil:
			values[name] = nestedArguments(attribute.Nested, value)
		}
	}
	return cty.ObjectVal(values)
}

// isWritten leaves out the old SDK's id, which it declares optional though it cannot be set.
func isWritten(name string, attribute *tfproto.Attribute, isTop bool) bool {
	if isTop && name == "id" && attribute.Optional && attribute.Computed {
		return false
	}
	return (attribute.Optional || attribute.Required) && !attribute.Deprecated
}

func nestedArguments(schema *tfproto.NestedBlock, value cty.Value) cty.Value {
	if isSingle(schema) {
		return arguments(&schema.Block, value, false)
	}
	// The callback gives no error, and keeps each element's type.
	result, _ := cty.Transform(value, func(path cty.Path, element cty.Value) (cty.Value, error) {
		if len(path) != 1 {
			return element, nil
		}
		return arguments(&schema.Block, element, false), nil
	})
	return result
}

func isSingle(schema *tfproto.NestedBlock) bool {
	return schema.Nesting == tfproto.NestingSingle || schema.Nesting == tfproto.NestingGroup
}

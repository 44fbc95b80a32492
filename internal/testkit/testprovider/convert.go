package testprovider

import (
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tfhost/tfhost/tfproto"
)

// must is for what only a faulty host can cause. The panic fails its test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode(encoded *tfprotov6.DynamicValue, t cty.Type) cty.Value {
	return must(msgpack.Unmarshal(encoded.MsgPack, t))
}

func encode(value cty.Value, t cty.Type) *tfprotov6.DynamicValue {
	return &tfprotov6.DynamicValue{MsgPack: must(msgpack.Marshal(value, t))}
}

// text gives a string attribute, or nothing if there is no known one.
func text(object cty.Value, name string) string {
	if object.IsNull() || !object.Type().HasAttribute(name) || !object.GetAttr(name).IsKnown() ||
		object.GetAttr(name).IsNull() || object.GetAttr(name).Type() != cty.String {
		return ""
	}
	return object.GetAttr(name).AsString()
}

// with gives the object with another value for an attribute, if it has that attribute.
func with(object cty.Value, name string, value cty.Value) cty.Value {
	if !object.Type().HasAttribute(name) {
		return object
	}
	members := object.AsValueMap()
	members[name] = value
	return cty.ObjectVal(members)
}

func failure(err error) []*tfprotov6.Diagnostic {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errTypesLost):
		return []*tfprotov6.Diagnostic{{
			Severity: tfprotov6.DiagnosticSeverityError, Summary: "Resource Type Not Found",
			Detail: `No resource type named "test_object" was found in the provider.`,
		}}
	}
	return []*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityError, Summary: err.Error()}}
}

func protoType(t cty.Type) tftypes.Type {
	return must(tftypes.ParseJSONType(must(t.MarshalJSON()))) //nolint:staticcheck // It is the only bridge from cty's types.
}

func protoSchema(schema *tfproto.Schema) *tfprotov6.Schema {
	return &tfprotov6.Schema{Version: int64(schema.Version), Block: protoBlock(schema.Block)}
}

func protoNesting(nesting tfproto.Nesting) tfprotov6.SchemaNestedBlockNestingMode {
	return map[tfproto.Nesting]tfprotov6.SchemaNestedBlockNestingMode{
		tfproto.NestingSingle: tfprotov6.SchemaNestedBlockNestingModeSingle,
		tfproto.NestingGroup:  tfprotov6.SchemaNestedBlockNestingModeGroup,
		tfproto.NestingList:   tfprotov6.SchemaNestedBlockNestingModeList,
		tfproto.NestingSet:    tfprotov6.SchemaNestedBlockNestingModeSet,
		tfproto.NestingMap:    tfprotov6.SchemaNestedBlockNestingModeMap,
	}[nesting]
}

func protoBlock(block *tfproto.Block) *tfprotov6.SchemaBlock {
	converted := &tfprotov6.SchemaBlock{}
	for _, name := range slices.Sorted(maps.Keys(block.Attributes)) {
		a := block.Attributes[name]
		attribute := &tfprotov6.SchemaAttribute{
			Name: name, Required: a.Required, Optional: a.Optional, Computed: a.Computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly,
		}
		if a.Nested == nil {
			attribute.Type = protoType(a.Type)
		} else {
			attribute.NestedType = &tfprotov6.SchemaObject{
				Attributes: protoBlock(&a.Nested.Block).Attributes,
				Nesting:    tfprotov6.SchemaObjectNestingMode(protoNesting(a.Nested.Nesting)),
			}
		}
		converted.Attributes = append(converted.Attributes, attribute)
	}
	for _, name := range slices.Sorted(maps.Keys(block.Blocks)) {
		inner := block.Blocks[name]
		converted.BlockTypes = append(converted.BlockTypes, &tfprotov6.SchemaNestedBlock{
			TypeName: name, Block: protoBlock(&inner.Block), Nesting: protoNesting(inner.Nesting),
		})
	}
	return converted
}

func protoIdentity(identity *tfproto.Identity) *tfprotov6.ResourceIdentitySchema {
	converted := &tfprotov6.ResourceIdentitySchema{Version: int64(identity.Version)}
	for _, a := range protoBlock(identity.Block).Attributes {
		converted.IdentityAttributes = append(converted.IdentityAttributes, &tfprotov6.ResourceIdentitySchemaAttribute{
			Name: a.Name, Type: a.Type, RequiredForImport: a.Required, OptionalForImport: a.Optional,
		})
	}
	return converted
}

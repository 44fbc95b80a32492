package tfproto

import (
	"cmp"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

// schemaDecoder always gives a usable schema, and keeps the first fault that it met.
type schemaDecoder struct {
	err          error
	sawWriteOnly bool
}

func (d *schemaDecoder) unmarshal(encoded []byte, into proto.Message) {
	d.err = cmp.Or(d.err, proto.Unmarshal(encoded, into))
}

func (d *schemaDecoder) typeSchema(mode addrs.ResourceMode, encoded []byte) *Schema {
	if mode == addrs.Action {
		var action wire.ActionSchema
		d.unmarshal(encoded, &action)
		return d.schema(action.Schema)
	}
	var schema wire.Schema
	d.unmarshal(encoded, &schema)
	return d.schema(&schema)
}

func (d *schemaDecoder) schema(schema *wire.Schema) *Schema {
	if schema.GetVersion() < 0 {
		d.err = cmp.Or(d.err, fmt.Errorf("its version is %d", schema.Version))
	}
	block := d.block(schema.GetBlock())
	return &Schema{
		Version: uint64(schema.GetVersion()), Block: &block, Type: block.ImpliedType().WithoutOptionalAttributesDeep(), writeOnly: d.sawWriteOnly,
	}
}

func (d *schemaDecoder) block(block *wire.Schema_Block) Block {
	blocks := make(map[string]*NestedBlock, len(block.GetBlockTypes()))
	for _, nested := range block.GetBlockTypes() {
		blocks[nested.TypeName] = &NestedBlock{
			Block:    d.block(nested.Block),
			Nesting:  d.nesting(nested.TypeName, nested.Nesting),
			MinItems: int(nested.MinItems),
			MaxItems: int(nested.MaxItems),
		}
	}
	return Block{
		Attributes: d.attributes(block.GetAttributes()),
		Blocks:     blocks,
		Description: Description{
			block.GetDescription(), isMarkdown(block.GetDescriptionKind()), block.GetDeprecated(), block.GetDeprecationMessage(),
		},
	}
}

func (d *schemaDecoder) attributes(list []*wire.Schema_Attribute) map[string]*Attribute {
	attributes := make(map[string]*Attribute, len(list))
	for _, a := range list {
		if rest := a.ProtoReflect().GetUnknown(); len(rest) > 0 {
			var five wire.Attribute5
			d.unmarshal(rest, &five)
			a = proto.CloneOf(a)
			a.WriteOnly, a.DeprecationMessage = a.WriteOnly || five.WriteOnly, cmp.Or(a.DeprecationMessage, five.DeprecationMessage)
		}
		attribute := &Attribute{
			Required: a.Required, Optional: a.Optional, Computed: a.Computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly,
			Description: Description{a.Description, isMarkdown(a.DescriptionKind), a.Deprecated, a.DeprecationMessage},
		}
		if object := a.NestedType; object != nil {
			attribute.Nested = &NestedBlock{
				Block:   Block{Attributes: d.attributes(object.Attributes)},
				Nesting: d.nesting(a.Name, wire.Schema_NestedBlock_NestingMode(object.Nesting)),
			}
			attribute.Type = attribute.Nested.attributeType()
		} else {
			attribute.Type = d.valueType(a.Name, a.Type)
		}
		attributes[a.Name] = attribute
		d.sawWriteOnly = d.sawWriteOnly || a.WriteOnly
	}
	return attributes
}

func (d *schemaDecoder) nesting(name string, mode wire.Schema_NestedBlock_NestingMode) Nesting {
	switch mode {
	case wire.Schema_NestedBlock_SINGLE:
	case wire.Schema_NestedBlock_GROUP:
		return NestingGroup
	case wire.Schema_NestedBlock_LIST:
		return NestingList
	case wire.Schema_NestedBlock_SET:
		return NestingSet
	case wire.Schema_NestedBlock_MAP:
		return NestingMap
	default:
		d.err = cmp.Or(d.err, fmt.Errorf("%q has the nesting mode %s", name, mode))
	}
	return NestingSingle
}

func (d *schemaDecoder) valueType(name string, encoded []byte) cty.Type {
	if string(encoded) == `"string"` {
		return cty.String // Most are, and a JSON decoder for each adds up.
	}
	var t cty.Type
	if err := t.UnmarshalJSON(encoded); err != nil {
		d.err = cmp.Or(d.err, fmt.Errorf("the type of %q is invalid: %w", name, err))
		return cty.DynamicPseudoType
	}
	return t
}

func (d *schemaDecoder) identity(encoded []byte) *Identity {
	var schema wire.ResourceIdentitySchema
	d.unmarshal(encoded, &schema)
	block := &Block{Attributes: make(map[string]*Attribute, len(schema.IdentityAttributes))}
	for _, a := range schema.IdentityAttributes {
		block.Attributes[a.Name] = &Attribute{
			Type: d.valueType(a.Name, a.Type), Required: a.RequiredForImport, Optional: a.OptionalForImport,
			Description: Description{Text: a.Description},
		}
	}
	return &Identity{Version: uint64(schema.Version), Block: block, Type: block.ImpliedType()}
}

func (d *schemaDecoder) function(encoded []byte) *Function {
	var f wire.Function
	d.unmarshal(encoded, &f)
	function := &Function{
		Return:      d.valueType("a function's result", f.Return.GetType()),
		Summary:     f.Summary,
		Description: Description{f.Description, isMarkdown(f.DescriptionKind), f.DeprecationMessage != "", f.DeprecationMessage},
	}
	for _, p := range f.Parameters {
		function.Parameters = append(function.Parameters, d.parameter(p))
	}
	if f.VariadicParameter != nil {
		function.Variadic = new(d.parameter(f.VariadicParameter))
	}
	return function
}

func (d *schemaDecoder) parameter(p *wire.Function_Parameter) Parameter {
	return Parameter{
		Name: p.Name, Type: d.valueType(p.Name, p.Type), AllowNull: p.AllowNullValue, AllowUnknown: p.AllowUnknownValues,
		Description: Description{Text: p.Description, Markdown: isMarkdown(p.DescriptionKind)},
	}
}

func isMarkdown(kind wire.StringKind) bool { return kind == wire.StringKind_MARKDOWN }

package planjson

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/tfproto"
)

type expression struct {
	ConstantValue jsontext.Value `json:"constant_value,omitzero"`
	References    []string       `json:"references,omitzero"`
}

// expressions describes a body by the names of its arguments and blocks.
type expressions map[string]*member

// member is an argument, or the blocks of one type in the shape of their nesting. One field is set.
type member struct {
	argument *expression
	single   expressions
	list     []expressions
	labelled map[string]expressions
}

func (m *member) MarshalJSONTo(out *jsontext.Encoder) error {
	switch {
	case m.argument != nil:
		return json.MarshalEncode(out, m.argument)
	case m.list != nil:
		return json.MarshalEncode(out, m.list)
	case m.labelled != nil:
		return json.MarshalEncode(out, m.labelled)
	default:
		return json.MarshalEncode(out, m.single)
	}
}

func newExpression(expr hcl.Expression) *expression {
	if expr == nil {
		return nil
	}
	value, _ := expr.Value(nil)
	return describe(value, expr.Variables())
}

// describe takes the outcome of evaluating with nothing in scope. That may be known in spite of errors, as with a
// for expression over constants whose condition has references.
func describe(value cty.Value, traversals []hcl.Traversal) *expression {
	described := &expression{}
	if value.IsWhollyKnown() {
		described.ConstantValue = tree.From(value).JSON()
	}
	for _, traversal := range traversals {
		described.References = append(described.References, references(traversal)...)
	}
	return described
}

// blocksAsArgument describes an attribute that is written as blocks, as if it were one expression.
func blocksAsArgument(source hcl.Body, name string, attribute *tfproto.Attribute) *expression {
	// A set's blocks too are listed as they are written.
	asList := &tfproto.Attribute{Type: cty.List(attribute.Type.ElementType()), Optional: true}
	decoder := body.NewDecoder(&tfproto.Block{Attributes: map[string]*tfproto.Attribute{name: asList}})
	part := onlyBlocks{source, name}
	value, _ := decoder.Decode(part, nil)
	return describe(value.GetAttr(name), decoder.Traversals(part))
}

// onlyBlocks is a body with nothing in it but its blocks of one type.
type onlyBlocks struct {
	hcl.Body
	name string
}

func (b onlyBlocks) Content(*hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	content, _, diags := b.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: b.name}}})
	return content, diags
}

func attributeExpressions(attributes hcl.Attributes) expressions {
	described := expressions{}
	for name, attribute := range attributes {
		described[name] = &member{argument: newExpression(attribute.Expr)}
	}
	return described
}

// bodyExpressions leaves out dynamic blocks, for which the format has no place.
func bodyExpressions(source hcl.Body, schema *tfproto.Block) expressions {
	if source == nil || schema == nil {
		return nil
	}
	content, _, _ := source.PartialContent(bodySchema(schema))
	if content == nil {
		return nil
	}
	described := attributeExpressions(content.Attributes)
	for _, block := range content.Blocks {
		nested := schema.Blocks[block.Type]
		if nested == nil {
			if described[block.Type] == nil {
				described[block.Type] = &member{argument: blocksAsArgument(source, block.Type, schema.Attributes[block.Type])}
			}
			continue
		}
		if described[block.Type] == nil {
			described[block.Type] = &member{}
		}
		described[block.Type].add(block, nested.Nesting, bodyExpressions(block.Body, &nested.Block))
	}
	return described
}

func (m *member) add(block *hcl.Block, nesting tfproto.Nesting, inner expressions) {
	switch nesting {
	case tfproto.NestingList, tfproto.NestingSet:
		m.list = append(m.list, inner)
	case tfproto.NestingMap:
		if m.labelled == nil {
			m.labelled = map[string]expressions{}
		}
		m.labelled[block.Labels[0]] = inner
	default:
		m.single = inner
	}
}

func bodySchema(schema *tfproto.Block) *hcl.BodySchema {
	wanted := &hcl.BodySchema{}
	for name, attribute := range schema.Attributes {
		wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: name})
		if ty := attribute.Type; (ty.IsListType() || ty.IsSetType()) && ty.ElementType().IsObjectType() {
			wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: name})
		}
	}
	for name, nested := range schema.Blocks {
		header := hcl.BlockHeaderSchema{Type: name}
		if nested.Nesting == tfproto.NestingMap {
			header.LabelNames = []string{"key"}
		}
		wanted.Blocks = append(wanted.Blocks, header)
	}
	return wanted
}

package planjson

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"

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
	described := &expression{}
	if value, diags := expr.Value(nil); !diags.HasErrors() {
		if constant := tree.From(value); constant.WhollyKnown() {
			described.ConstantValue = constant.JSON()
		}
	}
	for _, traversal := range expr.Variables() {
		described.References = append(described.References, references(traversal)...)
	}
	return described
}

func attributeExpressions(attributes hcl.Attributes) expressions {
	described := expressions{}
	for name, attribute := range attributes {
		described[name] = &member{argument: newExpression(attribute.Expr)}
	}
	return described
}

// bodyExpressions leaves out dynamic blocks, for which the format has no place.
func bodyExpressions(body hcl.Body, schema *tfproto.Block) expressions {
	if body == nil || schema == nil {
		return nil
	}
	content, _, _ := body.PartialContent(bodySchema(schema))
	if content == nil {
		return nil
	}
	described := attributeExpressions(content.Attributes)
	for _, block := range content.Blocks {
		nested := schema.Blocks[block.Type]
		if described[block.Type] == nil {
			described[block.Type] = &member{}
		}
		described[block.Type].add(block, nested.Nesting, bodyExpressions(block.Body, &nested.Block))
	}
	return described
}

func (m *member) add(block *hcl.Block, nesting tfproto.Nesting, body expressions) {
	switch nesting {
	case tfproto.NestingList, tfproto.NestingSet:
		m.list = append(m.list, body)
	case tfproto.NestingMap:
		if m.labelled == nil {
			m.labelled = map[string]expressions{}
		}
		m.labelled[block.Labels[0]] = body
	default:
		m.single = body
	}
}

func bodySchema(schema *tfproto.Block) *hcl.BodySchema {
	wanted := &hcl.BodySchema{}
	for name := range schema.Attributes {
		wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: name})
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

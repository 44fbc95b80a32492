package relevant

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/tfproto"
)

// pathOf follows a traversal as far as the schema says what there is.
func pathOf(traversal hcl.Traversal, schema *tfproto.Block) *tree.Value {
	var steps []tree.Value
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			steps = append(steps, tree.Value{Kind: tree.String, Text: step.Name})
		case hcl.TraverseIndex:
			steps = append(steps, *tree.From(step.Key))
		}
	}
	return &tree.Value{Kind: tree.List, Items: steps[:depthInBlock(schema, steps)]}
}

func depthInBlock(schema *tfproto.Block, steps []tree.Value) int {
	if len(steps) == 0 {
		return 0
	}
	nested := schema.Blocks[steps[0].Text]
	if attribute := schema.Attributes[steps[0].Text]; attribute != nil {
		nested = attribute.Nested
		if nested == nil {
			return 1 + depthInType(attribute.Type, steps[1:])
		}
	}
	switch {
	case nested == nil:
		return 0
	case nested.Nesting == tfproto.NestingSingle || nested.Nesting == tfproto.NestingGroup || len(steps) == 1:
		return 1 + depthInBlock(&nested.Block, steps[1:])
	default:
		return 2 + depthInBlock(&nested.Block, steps[2:])
	}
}

func depthInType(ty cty.Type, steps []tree.Value) int {
	for depth, key := range steps {
		switch {
		case ty.IsObjectType() && ty.HasAttribute(key.Text):
			ty = ty.AttributeType(key.Text)
		case ty.IsCollectionType():
			ty = ty.ElementType()
		case ty.IsTupleType() && key.Index() >= 0 && key.Index() < ty.Length():
			ty = ty.TupleElementType(key.Index())
		default:
			return depth
		}
	}
	return len(steps)
}

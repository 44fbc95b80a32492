package relevant

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/internal/plan/tree"
	"github.com/tfhost/tfhost/tfproto"
)

// resource looks into the part of a resource's block that a path leads to.
func (f *finder) resource(addr addrs.AbsResource, path *tree.Value) {
	v := visit{module: addr.Module, kind: eval.Resource, resource: addr.Resource}
	var steps []tree.Value
	if path.Len() > 0 {
		v.name, steps = string(path.JSON()), path.Items
	}
	if f.enter(v) == nil {
		return
	}
	if block, schema := f.block(addr); schema != nil {
		f.body(addr, block.Body, schema.Block, steps)
	}
}

// block gives no schema for a resource that is not configured, or whose type is unknown.
func (f *finder) block(addr addrs.AbsResource) (*config.Resource, *tfproto.Schema) {
	block := f.config.Resource(addr.Config())
	if block == nil {
		return nil, nil
	}
	schema, _ := f.schemas.Resource(block.Provider, addr.Resource)
	return block, schema
}

func (f *finder) body(in addrs.AbsResource, source hcl.Body, schema *tfproto.Block, path []tree.Value) {
	if len(path) == 0 {
		if f.decoders[schema] == nil {
			f.decoders[schema] = body.NewDecoder(schema)
		}
		f.queue(in, f.decoders[schema].Traversals(source))
		return
	}
	name := path[0].Text
	if nested := schema.Blocks[name]; nested != nil {
		// Of blocks that can repeat, Terraform follows no single one, and takes all of them for the whole body.
		switch {
		case nested.Nesting == tfproto.NestingSingle || nested.Nesting == tfproto.NestingGroup:
			f.singleBlock(in, source, name, &nested.Block, path[1:])
		case len(path) == 1:
			f.body(in, source, schema, nil)
		}
		return
	}
	content, _, _ := source.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	if attribute := content.Attributes[name]; attribute != nil && schema.Attributes[name] != nil {
		f.queue(in, attribute.Expr.Variables())
	}
}

func (f *finder) singleBlock(in addrs.AbsResource, source hcl.Body, name string, schema *tfproto.Block, path []tree.Value) {
	content, _, _ := source.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: name}, {Type: "dynamic", LabelNames: []string{"type"}},
	}})
	for _, block := range content.Blocks {
		switch {
		case block.Type == name:
			f.body(in, block.Body, schema, path)
		case block.Labels[0] == name:
			f.dynamicBlock(in, block, schema, path)
		}
	}
}

func (f *finder) dynamicBlock(in addrs.AbsResource, block *hcl.Block, schema *tfproto.Block, path []tree.Value) {
	content, _, _ := block.Body.PartialContent(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "for_each"}}, Blocks: []hcl.BlockHeaderSchema{{Type: "content"}},
	})
	for _, attribute := range content.Attributes {
		f.queue(in, attribute.Expr.Variables())
	}
	for _, inner := range content.Blocks {
		f.body(in, inner.Body, schema, path)
	}
}

package body

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/eval/memo"
)

// form is a body that has been matched with its layout.
type form struct {
	layout    *layout
	arguments []argument
	// groups has the nested blocks that are written or required, by type.
	groups []group
	// diags are the mistakes in the syntax, which every evaluation reports.
	diags hcl.Diagnostics
	at    hcl.Range
}

type argument struct {
	*argumentLayout
	expr hcl.Expression
	// shared is expr as it is evaluated.
	shared hcl.Expression
}

type group struct {
	*blockLayout
	items []item
}

// item is one nested block as it is written. A dynamic one has forEach.
type item struct {
	content  *form
	label    hcl.Expression
	forEach  hcl.Expression
	iterator string
	at       hcl.Range
}

func dynamicHeader() hcl.BlockHeaderSchema {
	return hcl.BlockHeaderSchema{Type: "dynamic", LabelNames: []string{"type"}}
}

func (l *layout) match(body hcl.Body) *form {
	schema, blocks := l.schemaFor(body)
	content, diags := body.Content(schema)
	f := &form{layout: l, diags: diags, at: body.MissingItemRange()}
	for _, a := range l.arguments {
		if attr := content.Attributes[a.name]; attr != nil {
			f.arguments = append(f.arguments, argument{a, attr.Expr, memo.Share(attr.Expr)})
		}
	}
	slices.SortFunc(f.arguments, func(a, b argument) int { return a.expr.Range().Start.Byte - b.expr.Range().Start.Byte })

	items := make([][]item, len(blocks))
	for _, block := range content.Blocks {
		name := block.Type
		if name == "dynamic" && len(block.Labels) == 1 {
			name = block.Labels[0]
		}
		i := slices.IndexFunc(blocks, func(b *blockLayout) bool { return b.name == name })
		if i < 0 {
			f.unsupportedDynamic(block, blocks)
		} else if it, ok := f.item(blocks[i], block); ok {
			items[i] = append(items[i], it)
		}
	}
	for i, b := range blocks {
		if len(items[i]) > 0 || b.minItems > 0 {
			f.groups = append(f.groups, group{b, items[i]})
		}
	}
	f.explain()
	return f
}

// schemaFor decides, for each attribute that may be written as blocks, how this body has it.
func (l *layout) schemaFor(body hcl.Body) (*hcl.BodySchema, []*blockLayout) {
	schema := &hcl.BodySchema{Attributes: make([]hcl.AttributeSchema, 0, len(l.arguments))}
	blocks := slices.Clip(l.blocks)
	for _, a := range l.arguments {
		if a.asBlocks != nil && findAttribute(body, a.name) == nil {
			blocks = append(blocks, a.asBlocks)
		} else {
			schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: a.name, Required: a.required})
		}
	}
	for _, b := range blocks {
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: b.name, LabelNames: b.labels()})
	}
	schema.Blocks = append(schema.Blocks, dynamicHeader())
	return schema, blocks
}

func findAttribute(body hcl.Body, name string) *hcl.Attribute {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	return content.Attributes[name]
}

func (f *form) errorf(at hcl.Range, summary, detail string, args ...any) {
	f.diags = append(f.diags, diag.ErrorAt(at, summary, detail, args...)...)
}

func (f *form) unsupportedDynamic(block *hcl.Block, known []*blockLayout) {
	var names []string
	for _, b := range known {
		names = append(names, b.name)
	}
	f.errorf(block.LabelRanges[0], "Unsupported block type",
		"Blocks of type %q are not expected here.%s", block.Labels[0], diag.DidYouMean(block.Labels[0], names))
}

// explain orders the mistakes, and points out those that were right in Terraform 0.11.
func (f *form) explain() {
	for _, d := range f.diags {
		if strings.Contains(d.Detail, "Did you mean to define") {
			d.Detail += " " + config.MigrateHint
		}
	}
	slices.SortStableFunc(f.diags, func(a, b *hcl.Diagnostic) int {
		if a.Subject == nil || b.Subject == nil {
			return 0
		}
		return a.Subject.Start.Byte - b.Subject.Start.Byte
	})
}

func (f *form) item(b *blockLayout, block *hcl.Block) (item, bool) {
	if block.Type != b.name {
		return f.dynamicItem(b, block)
	}
	it := item{content: b.inner().match(block.Body), at: block.DefRange}
	if len(block.Labels) > 0 {
		it.label = hcl.StaticExpr(cty.StringVal(block.Labels[0]), block.LabelRanges[0])
	}
	return it, true
}

func (f *form) dynamicItem(b *blockLayout, block *hcl.Block) (item, bool) {
	schema := &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "for_each", Required: true}, {Name: "iterator"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "content"}},
	}
	if b.labels() != nil {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: "labels", Required: true})
	}
	content, diags := block.Body.Content(schema)
	f.diags = append(f.diags, diags...)
	if diags.HasErrors() {
		return item{}, false
	}
	if len(content.Blocks) != 1 {
		f.errorf(block.DefRange, "Invalid dynamic block", "A dynamic block needs exactly one content block.")
		return item{}, false
	}
	it := item{
		content:  b.inner().match(content.Blocks[0].Body),
		forEach:  memo.Share(content.Attributes["for_each"].Expr),
		iterator: b.name,
		at:       block.DefRange,
	}
	if attr := content.Attributes["iterator"]; attr != nil {
		it.iterator = hcl.ExprAsKeyword(attr.Expr)
		if it.iterator == "" {
			f.errorf(attr.Expr.Range(), "Invalid dynamic iterator name", "The iterator must be a single name, without quotes.")
			return item{}, false
		}
	}
	if attr := content.Attributes["labels"]; attr != nil {
		labels, _ := hcl.ExprList(attr.Expr)
		if len(labels) != 1 {
			f.errorf(attr.Expr.Range(), "Invalid dynamic block labels",
				"A block of type %q has one label, so this must be a list of one string.", b.name)
			return item{}, false
		}
		it.label = labels[0]
	}
	return it, true
}

// walk visits each expression, with the names of the iterators that are in scope for it.
func (f *form) walk(iterators []string, visit func(hcl.Expression, []string)) {
	for _, a := range f.arguments {
		visit(a.expr, iterators)
	}
	for _, g := range f.groups {
		for _, it := range g.items {
			inner := iterators
			if it.forEach != nil {
				visit(it.forEach, iterators)
				inner = append(slices.Clip(iterators), it.iterator)
			}
			if it.label != nil {
				visit(it.label, inner)
			}
			it.content.walk(inner, visit)
		}
	}
}

package syntax

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Parse reads a file as Terraform has since 0.12.
func Parse(name, text string) (*File, hcl.Diagnostics) {
	if IsJSON(name) {
		return parseJSON(name, text)
	}
	parsed, diags := hclsyntax.ParseConfig([]byte(text), name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags[:1]
	}
	file := &File{Editor: Editor{Text: text}, Name: name}
	file.Root = file.body(Span{0, len(text)}, parsed.Body.(*hclsyntax.Body))
	return file, nil
}

func (f *File) body(span Span, body *hclsyntax.Body) *Node {
	node := &Node{Kind: Object, Span: span}
	for _, attribute := range body.Attributes {
		node.Items = append(node.Items, f.argument(Key{SpanOf(attribute.NameRange), attribute.Name}, attribute.Expr))
	}
	for _, block := range body.Blocks {
		item := &Item{Span: SpanOf(block.Range()), Keys: []Key{{SpanOf(block.TypeRange), block.Type}}}
		for i, label := range block.Labels {
			item.Keys = append(item.Keys, Key{SpanOf(block.LabelRanges[i]), label})
		}
		item.Value = f.body(Span{block.OpenBraceRange.Start.Byte, item.End}, block.Body)
		node.Items = append(node.Items, item)
	}
	slices.SortFunc(node.Items, func(a, b *Item) int { return cmp.Compare(a.Start, b.Start) })
	return node
}

func (f *File) argument(key Key, expr hclsyntax.Expression) *Item {
	value := f.value(expr)
	return &Item{Span: Span{key.Start, value.End}, Keys: []Key{key}, Assigned: true, Value: value}
}

func (f *File) value(expr hclsyntax.Expression) *Node {
	node := &Node{Kind: Expression, Span: SpanOf(expr.Range()), Expr: expr}
	node.Text = f.Source(node.Span)
	switch expr := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		node.Kind = List
		for _, element := range expr.Exprs {
			node.Elements = append(node.Elements, f.value(element))
		}
	case *hclsyntax.ObjectConsExpr:
		node.Kind = Object
		for _, entry := range expr.Items {
			key := f.value(entry.KeyExpr.(*hclsyntax.ObjectConsKeyExpr).Wrapped)
			node.Items = append(node.Items, f.argument(Key{key.Span, key.Text}, entry.ValueExpr))
		}
	case *hclsyntax.TemplateExpr:
		if expr.IsStringLiteral() {
			text, _ := expr.Value(nil)
			node.Kind, node.Text = String, text.AsString()
		}
	}
	return node
}

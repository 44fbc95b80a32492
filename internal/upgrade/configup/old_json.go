package configup

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/internal/upgrade/outline"
)

// assignJSON makes a JSON value say what an expression in the native syntax says.
func (a *argument) assignJSON(old *outline.Node, code string) {
	native, diags := outline.Parse("", "value = "+code+"\n")
	if diags.HasErrors() {
		a.pass.diags = append(a.pass.diags, diag.ErrorAt(a.file.Range(old.Span), "Cannot upgrade file",
			"This value cannot be written in today's syntax: %s", diags[0].Detail)...)
		return
	}
	jsonWriter{a.file, native, a.literal}.update(old, native.Root.Items[0].Value)
}

type jsonWriter struct {
	file   *file
	native *outline.File
	// literal is set where strings are not templates.
	literal bool
}

// update replaces only the parts that differ, so that the layout stays.
func (w jsonWriter) update(old, next *outline.Node) {
	switch {
	case old.Kind == outline.List && next.Kind == outline.List && len(old.Elements) == len(next.Elements):
		for i, element := range old.Elements {
			w.update(element, next.Elements[i])
		}
	case old.Kind == outline.Object && next.Kind == outline.Object && len(old.Items) == len(next.Items):
		for i, entry := range old.Items {
			if key := w.key(next.Items[i]); key != outline.QuoteJSON(entry.Name()) {
				w.file.Replace(entry.Keys[0].Span, key)
			}
			w.update(entry.Value, next.Items[i].Value)
		}
	case old.Kind != outline.String || w.write(next) != outline.QuoteJSON(old.Text):
		w.file.Replace(old.Span, w.write(next))
	}
}

func (w jsonWriter) write(node *outline.Node) string {
	var parts []string
	switch node.Kind {
	case outline.List:
		for _, element := range node.Elements {
			parts = append(parts, w.write(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case outline.Object:
		for _, entry := range node.Items {
			parts = append(parts, w.key(entry)+": "+w.write(entry.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if _, isLiteral := node.Expr.(*hclsyntax.LiteralValueExpr); isLiteral || w.literal && node.Kind == outline.Expression && node.Text[0] == '-' {
		return node.Text
	}
	return outline.QuoteJSON(w.template(node.Expr))
}

func (w jsonWriter) key(entry *outline.Item) string {
	source := w.native.Source(entry.Keys[0].Span)
	if hclsyntax.ValidIdentifier(source) {
		return outline.QuoteJSON(source)
	}
	key, _ := outline.Parse("", "key = "+source+"\n") // It has been parsed as a key.
	return outline.QuoteJSON(jsonWriter{native: key, literal: w.literal}.template(key.Root.Items[0].Value.Expr))
}

func (w jsonWriter) template(expr hclsyntax.Expression) string {
	parts := []hclsyntax.Expression{expr}
	switch expr := expr.(type) {
	case *hclsyntax.TemplateExpr:
		parts = expr.Parts
	case *hclsyntax.TemplateWrapExpr:
		parts[0] = expr.Wrapped
	}
	var out strings.Builder
	for _, part := range parts {
		text, isText := literalText(part)
		switch {
		case !isText:
			out.WriteString("${" + w.native.Source(outline.SpanOf(part.Range())) + "}")
		case w.literal:
			out.WriteString(text)
		default:
			out.WriteString(interp.EscapeTemplate(text))
		}
	}
	return out.String()
}

func literalText(expr hclsyntax.Expression) (string, bool) {
	if literal, ok := expr.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String {
		return literal.Val.AsString(), true
	}
	return "", false
}

package configup

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/upgrade/interp"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// assignJSON makes a JSON value say what an expression in the native syntax says.
func (a *argument) assignJSON(old *syntax.Node, code string) {
	native, diags := syntax.Parse("", "value = "+code+"\n")
	if diags.HasErrors() {
		a.pass.diags = append(a.pass.diags, diag.ErrorAt(a.file.Range(old.Span), "Cannot upgrade file",
			"This value cannot be written in today's syntax: %s", diags[0].Detail)...)
		return
	}
	jsonWriter{a.file, native, a.literal}.update(old, native.Root.Items[0].Value)
}

type jsonWriter struct {
	file   *file
	native *syntax.File
	// literal is set where strings are not templates.
	literal bool
}

// update replaces only the parts that differ, so that the layout stays.
func (w jsonWriter) update(old, next *syntax.Node) {
	switch {
	case old.Kind == syntax.List && next.Kind == syntax.List && len(old.Elements) == len(next.Elements):
		for i, element := range old.Elements {
			w.update(element, next.Elements[i])
		}
	case old.Kind == syntax.Object && next.Kind == syntax.Object && len(old.Items) == len(next.Items):
		for i, entry := range old.Items {
			if key := w.key(next.Items[i]); key != syntax.QuoteJSON(entry.Name()) {
				w.file.Replace(entry.Keys[0].Span, key)
			}
			w.update(entry.Value, next.Items[i].Value)
		}
	case old.Kind != syntax.String || w.write(next) != syntax.QuoteJSON(old.Text):
		w.file.Replace(old.Span, w.write(next))
	}
}

func (w jsonWriter) write(node *syntax.Node) string {
	var parts []string
	switch node.Kind {
	case syntax.List:
		for _, element := range node.Elements {
			parts = append(parts, w.write(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case syntax.Object:
		for _, entry := range node.Items {
			parts = append(parts, w.key(entry)+": "+w.write(entry.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if _, isLiteral := node.Expr.(*hclsyntax.LiteralValueExpr); isLiteral ||
		w.literal && node.Kind == syntax.Expression && node.Text[0] == '-' {
		return node.Text
	}
	return syntax.QuoteJSON(w.template(node.Expr))
}

func (w jsonWriter) key(entry *syntax.Item) string {
	source := w.native.Source(entry.Keys[0].Span)
	if hclsyntax.ValidIdentifier(source) {
		return syntax.QuoteJSON(source)
	}
	key, _ := syntax.Parse("", "key = "+source+"\n") // It has been parsed as a key.
	return syntax.QuoteJSON(jsonWriter{native: key, literal: w.literal}.template(key.Root.Items[0].Value.Expr))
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
			out.WriteString("${" + w.native.Source(syntax.SpanOf(part.Range())) + "}")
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

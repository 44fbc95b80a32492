package configup

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/internal/upgrade/syntax"
)

// expression is an expression in today's syntax, with an editor of the text that its ranges refer to.
type expression struct {
	hclsyntax.Expression
	*syntax.Editor
	file *file
	// item is the argument that holds it.
	item *syntax.Item
}

// eachExpression visits the expressions in an argument or a block. In JSON they are the strings.
func (f *file) eachExpression(item *syntax.Item, visit func(expression)) {
	switch {
	case item.Value.Expr != nil:
		visit(expression{item.Value.Expr, &f.Editor, f, item})
	case !f.JSON:
		for _, inner := range item.Value.Items {
			f.eachExpression(inner, visit)
		}
	case item.Name() != "//":
		item.Value.Walk(func(n *syntax.Node) bool {
			if n.Kind == syntax.String && strings.Contains(n.Text, "${") {
				f.visitString(item, n, visit)
			}
			return true
		})
	}
}

func (f *file) visitString(item *syntax.Item, n *syntax.Node, visit func(expression)) {
	expr, diags := hclsyntax.ParseTemplate([]byte(n.Text), f.Name, hcl.InitialPos)
	if diags.HasErrors() {
		return
	}
	visit(expression{expr, f.Inside(n), f, item})
}

// each visits the nodes of one type in an expression.
func each[T hclsyntax.Node](expr hclsyntax.Expression, visit func(T)) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics { // The visitor reports nothing.
		if node, ok := node.(T); ok {
			visit(node)
		}
		return nil
	})
}

// replaceFunctions rewrites list() and map(), which converted their arguments to one type as tolist and tomap do.
func (e expression) replaceFunctions() {
	// These take a tuple or an object just as well.
	plain := map[hclsyntax.Expression]bool{}
	each(e.Expression, func(call *hclsyntax.FunctionCallExpr) {
		if slices.Contains([]string{"concat", "merge", "flatten", "compact", "join", "coalescelist", "jsonencode"}, call.Name) {
			for _, arg := range call.Args {
				plain[arg] = true
			}
		}
		switch {
		case call.Name != "list" && call.Name != "map":
		case call.ExpandFinal || call.Name == "map" && len(call.Args)%2 != 0:
			e.file.note(e.item, "The function %s is gone, and this call cannot be written with brackets. Use to%[1]s or zipmap.", call.Name)
		default:
			e.replaceCall(call, plain[call] && !slices.ContainsFunc(call.Args, isNotTemplate))
		}
	})
}

func isNotTemplate(expr hclsyntax.Expression) bool {
	_, isTemplate := expr.(*hclsyntax.TemplateExpr)
	return !isTemplate
}

func (e expression) replaceCall(call *hclsyntax.FunctionCallExpr, plain bool) {
	opening, closing := "[", "]"
	if call.Name == "map" {
		opening, closing = "{", "}"
		for pair := range slices.Chunk(call.Args, 2) {
			key := syntax.SpanOf(pair[0].Range())
			if isNotTemplate(pair[0]) {
				e.Insert(key.Start, "(")
				e.Insert(key.End, ")")
			}
			value := syntax.SpanOf(pair[1].Range())
			e.Replace(syntax.Span{Start: key.End, End: value.Start}, " = ")
			// Line breaks count within braces.
			if _, isCall := pair[1].(*hclsyntax.FunctionCallExpr); !isCall && strings.Contains(e.Source(value), "\n") {
				e.Insert(value.Start, "(")
				e.Insert(value.End, ")")
			}
		}
	}
	if !plain {
		opening, closing = "to"+call.Name+"("+opening, closing+")"
	}
	e.Replace(syntax.Span{Start: call.NameRange.Start.Byte, End: call.OpenParenRange.End.Byte}, opening)
	e.Replace(syntax.SpanOf(call.CloseParenRange), closing)
	e.file.did("list() and map()")
}

// unwrap removes the quotes and braces around an interpolation that is a whole value.
func (e expression) unwrap() {
	if e.file.JSON {
		return
	}
	whole := []hclsyntax.Expression{e.Expression}
	each(e.Expression, func(node hclsyntax.Expression) {
		switch node := node.(type) {
		case *hclsyntax.TupleConsExpr:
			whole = append(whole, node.Exprs...)
		case *hclsyntax.FunctionCallExpr:
			whole = append(whole, node.Args...)
		case *hclsyntax.ObjectConsExpr:
			for _, entry := range node.Items {
				whole = append(whole, entry.ValueExpr)
			}
		}
	})
	for _, expr := range whole {
		if wrap, ok := expr.(*hclsyntax.TemplateWrapExpr); ok {
			e.unwrapOne(wrap)
		}
	}
}

func (e expression) unwrapOne(wrap *hclsyntax.TemplateWrapExpr) {
	span := syntax.SpanOf(wrap.Range())
	source := e.Source(span)
	if !strings.HasPrefix(source, `"${`) || source[3] == '~' || !strings.HasSuffix(source, `}"`) || strings.HasSuffix(source, `~}"`) {
		return
	}
	opening, closing := "", ""
	if _, diags := syntax.Parse("", "a = "+source[3:len(source)-2]+"\n"); diags.HasErrors() || strings.HasSuffix(source, "\n}\"") {
		opening, closing = "(", ")"
	}
	e.Replace(syntax.Span{Start: span.Start, End: span.Start + 3}, opening)
	e.Replace(syntax.Span{Start: span.End - 2, End: span.End}, closing)
	e.file.did("interpolation-only strings")
}

// reference is the start of a traversal.
type reference struct {
	// subject is the name in a module's index, or a word such as "self".
	subject string
	// attribute follows the subject and any index or splat. It is nil if nothing does.
	attribute *hcl.TraverseAttr
	expr      *hclsyntax.ScopeTraversalExpr
}

// references finds what an expression refers to, but for its own for-variables.
func (e expression) references() (references []reference) {
	free := map[hcl.Range]bool{}
	for _, traversal := range hclsyntax.Variables(e.Expression) {
		free[traversal.SourceRange()] = true
	}
	// What follows a computed index or a splat is in the nodes around the traversal.
	following := map[hclsyntax.Expression]hcl.Traversal{}
	each(e.Expression, func(node hclsyntax.Expression) {
		switch node := node.(type) {
		case *hclsyntax.RelativeTraversalExpr:
			if index, ok := node.Source.(*hclsyntax.IndexExpr); ok {
				following[index.Collection] = node.Traversal
			}
		case *hclsyntax.SplatExpr:
			each(node.Each, func(rest *hclsyntax.RelativeTraversalExpr) {
				if rest.Source == node.Item {
					following[node.Source] = rest.Traversal
				}
			})
		case *hclsyntax.ScopeTraversalExpr:
			if free[node.Traversal.SourceRange()] {
				references = append(references, newReference(node, slices.Concat(node.Traversal, following[node])))
			}
		}
	})
	return references
}

func newReference(expr *hclsyntax.ScopeTraversalExpr, traversal hcl.Traversal) reference {
	r := reference{subject: traversal.RootName(), expr: expr}
	missing := 1
	switch r.subject {
	case "self":
		missing = 0
	case "data", "ephemeral":
		missing = 2
	}
	for _, step := range traversal[1:] {
		if attribute, ok := step.(hcl.TraverseAttr); ok && missing == 0 {
			r.attribute = &attribute
			break
		} else if ok {
			r.subject += "." + attribute.Name
			missing--
		}
	}
	return r
}

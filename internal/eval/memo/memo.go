// Package memo keeps the cost of an expression from growing with the large values that it only looks into. Instances,
// of a block or of a module, and the rounds of a for expression share the parts that are the same for all of them, and
// a function that picks one element is not handed the rest. Without it element(x[*].id, count.index) takes quadratic time.
package memo

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Share gives an expression with the same value and diagnostics in every scope. It does not change the one that it is given.
func Share(expr hcl.Expression) hcl.Expression {
	native, ok := expr.(hclsyntax.Expression)
	if !ok || isLeaf(native) {
		return expr
	}
	return &whole{Expression: native, fast: varying{"count", "each", "self"}.share(native)}
}

// Table has the result of Share for each expression that it is asked about. It is safe for concurrent use.
type Table struct {
	known sync.Map
}

// Share gives the same result for the same expression, which may be nil.
func (t *Table) Share(expr hcl.Expression) hcl.Expression {
	if native, ok := expr.(hclsyntax.Expression); !ok || isLeaf(native) {
		return expr
	}
	known, ok := t.known.Load(expr)
	if !ok {
		known, _ = t.known.LoadOrStore(expr, Share(expr))
	}
	return known.(hcl.Expression)
}

// whole is an expression as it is written, with a faster way to its value.
type whole struct {
	hcl.Expression
	fast hclsyntax.Expression
}

func (w *whole) UnwrapExpression() hcl.Expression { return w.Expression }

// Value leaves it to the written expression to say what is wrong, since diagnostics point into it.
func (w *whole) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if value, diags := w.fast.Value(scope); len(diags) == 0 {
		return value, nil
	}
	return w.Expression.Value(scope)
}

func isLeaf(expr hclsyntax.Expression) bool {
	switch e := expr.(type) {
	case nil, *hclsyntax.LiteralValueExpr, *hclsyntax.ScopeTraversalExpr:
		return true
	case *hclsyntax.TemplateExpr:
		return e.IsStringLiteral()
	}
	return false
}

// varying has the names whose values differ from one evaluation to the next.
type varying []string

func (v varying) affects(expr hclsyntax.Expression) bool {
	varies := func(traversal hcl.Traversal) bool { return slices.Contains(v, traversal.RootName()) }
	return slices.ContainsFunc(expr.Variables(), varies) || mayBeImpure(expr)
}

func (v varying) share(expr hclsyntax.Expression) hclsyntax.Expression {
	switch {
	case isLeaf(expr):
		return expr
	case v.affects(expr):
		return v.shareParts(expr)
	default:
		return &shared{Expression: v.shareParts(expr), uses: expr.Variables()}
	}
}

// mayBeImpure counts templates in, since they may call anything.
func mayBeImpure(expr hclsyntax.Expression) (impure bool) {
	// The visitor has no diagnostics to give.
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			switch functionName(call) {
			case "uuid", "timestamp", "bcrypt", "templatefile", "templatestring":
				impure = true
			}
		}
		return nil
	})
	return impure
}

func functionName(call *hclsyntax.FunctionCallExpr) string {
	return strings.TrimPrefix(call.Name, "core::")
}

func (v varying) shareAll(exprs []hclsyntax.Expression) []hclsyntax.Expression {
	parts := make([]hclsyntax.Expression, len(exprs))
	for i, part := range exprs {
		parts[i] = v.share(part)
	}
	return parts
}

// shareParts copies a node, with its children shared.
func (v varying) shareParts(expr hclsyntax.Expression) hclsyntax.Expression {
	switch e := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		items := slices.Clone(e.Items)
		for i := range items {
			items[i].ValueExpr = v.share(items[i].ValueExpr)
		}
		return changed(e, func(c *hclsyntax.ObjectConsExpr) { c.Items = items })
	case *hclsyntax.FunctionCallExpr:
		if name := functionName(e); name == "templatestring" || name == "convert" {
			return expr // They look at how an argument is written.
		}
		call := changed(e, func(c *hclsyntax.FunctionCallExpr) { c.Args = v.shareAll(e.Args) })
		convertArguments(call)
		return narrow(call)
	case *hclsyntax.TupleConsExpr:
		return changed(e, func(c *hclsyntax.TupleConsExpr) { c.Exprs = v.shareAll(e.Exprs) })
	case *hclsyntax.TemplateExpr:
		return changed(e, func(c *hclsyntax.TemplateExpr) { c.Parts = v.shareAll(e.Parts) })
	case *hclsyntax.TemplateWrapExpr:
		return changed(e, func(c *hclsyntax.TemplateWrapExpr) { c.Wrapped = v.share(e.Wrapped) })
	case *hclsyntax.TemplateJoinExpr:
		return changed(e, func(c *hclsyntax.TemplateJoinExpr) { c.Tuple = v.share(e.Tuple) })
	case *hclsyntax.ParenthesesExpr:
		return changed(e, func(c *hclsyntax.ParenthesesExpr) { c.Expression = v.share(e.Expression) })
	case *hclsyntax.IndexExpr:
		return changed(e, func(c *hclsyntax.IndexExpr) { c.Collection, c.Key = v.share(e.Collection), v.share(e.Key) })
	case *hclsyntax.RelativeTraversalExpr:
		return changed(e, func(c *hclsyntax.RelativeTraversalExpr) { c.Source = v.share(e.Source) })
	case *hclsyntax.SplatExpr:
		return changed(e, func(c *hclsyntax.SplatExpr) { c.Source = v.share(e.Source) })
	case *hclsyntax.UnaryOpExpr:
		return changed(e, func(c *hclsyntax.UnaryOpExpr) { c.Val = v.share(e.Val) })
	case *hclsyntax.BinaryOpExpr:
		return changed(e, func(c *hclsyntax.BinaryOpExpr) { c.LHS, c.RHS = v.share(e.LHS), v.share(e.RHS) })
	case *hclsyntax.ForExpr:
		inner := slices.Concat(v, varying{e.KeyVar, e.ValVar})
		return changed(e, func(c *hclsyntax.ForExpr) {
			c.CollExpr = v.share(e.CollExpr)
			c.KeyExpr, c.ValExpr, c.CondExpr = inner.share(e.KeyExpr), inner.share(e.ValExpr), inner.share(e.CondExpr)
		})
	case *hclsyntax.ConditionalExpr:
		return v.shareConditional(e)
	default:
		return expr
	}
}

func changed[T any](node *T, change func(*T)) *T {
	clone := *node
	change(&clone)
	return &clone
}

func literal(value cty.Value, inPlaceOf hclsyntax.Expression) hclsyntax.Expression {
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: inPlaceOf.Range()}
}

func (v varying) shareConditional(e *hclsyntax.ConditionalExpr) hclsyntax.Expression {
	parts := changed(e, func(c *hclsyntax.ConditionalExpr) {
		c.Condition, c.TrueResult, c.FalseResult = v.share(e.Condition), v.share(e.TrueResult), v.share(e.FalseResult)
	})
	if v.affects(e.TrueResult) || v.affects(e.FalseResult) {
		return parts
	}
	uses := slices.Concat(e.TrueResult.Variables(), e.FalseResult.Variables())
	given := func(condition cty.Value) *shared {
		decided := changed(parts, func(c *hclsyntax.ConditionalExpr) { c.Condition = literal(condition, e.Condition) })
		return &shared{Expression: decided, uses: uses}
	}
	return &choice{Expression: parts, condition: parts.Condition, ifTrue: given(cty.True), ifFalse: given(cty.False)}
}

// choice is a conditional of which only the condition varies. Giving its two results one type is the costly part.
type choice struct {
	hclsyntax.Expression
	condition       hclsyntax.Expression
	ifTrue, ifFalse *shared
}

func (c *choice) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	switch condition, diags := c.condition.Value(scope); {
	case len(diags) == 0 && Same(condition, cty.True):
		return c.ifTrue.Value(scope)
	case len(diags) == 0 && Same(condition, cty.False):
		return c.ifFalse.Value(scope)
	default:
		return c.Expression.Value(scope)
	}
}

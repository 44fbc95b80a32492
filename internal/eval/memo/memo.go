// Package memo has the instances of a block share the parts of an expression that are the
// same for all of them. Without it element(x[*].id, count.index) takes quadratic time.
package memo

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Share gives an expression with the same value in every scope. It does not change the one that it is given.
func Share(expr hcl.Expression) hcl.Expression {
	if native, ok := expr.(hclsyntax.Expression); ok {
		return share(native)
	}
	return expr
}

func share(expr hclsyntax.Expression) hclsyntax.Expression {
	switch expr.(type) {
	case nil, *hclsyntax.LiteralValueExpr, *hclsyntax.ScopeTraversalExpr:
		return expr
	}
	var roots []string
	for _, traversal := range expr.Variables() {
		roots = append(roots, traversal.RootName())
	}
	slices.Sort(roots)
	perInstance := func(root string) bool { return root == "count" || root == "each" || root == "self" }
	if slices.ContainsFunc(roots, perInstance) || mayBeImpure(expr) {
		return shareParts(expr)
	}
	return &shared{Expression: expr, roots: slices.Compact(roots)}
}

// mayBeImpure counts templates in, since they may call anything.
func mayBeImpure(expr hclsyntax.Expression) (impure bool) {
	// The visitor has no diagnostics to give.
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			switch strings.TrimPrefix(call.Name, "core::") {
			case "uuid", "timestamp", "bcrypt", "templatefile", "templatestring":
				impure = true
			}
		}
		return nil
	})
	return impure
}

// shareParts copies a node, with those of its children shared that are evaluated in the node's own scope.
func shareParts(expr hclsyntax.Expression) hclsyntax.Expression {
	all := func(exprs []hclsyntax.Expression) []hclsyntax.Expression {
		parts := make([]hclsyntax.Expression, len(exprs))
		for i, part := range exprs {
			parts[i] = share(part)
		}
		return parts
	}
	switch e := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		items := slices.Clone(e.Items)
		for i := range items {
			items[i].ValueExpr = share(items[i].ValueExpr)
		}
		return changed(e, func(c *hclsyntax.ObjectConsExpr) { c.Items = items })
	case *hclsyntax.FunctionCallExpr:
		if strings.HasSuffix(e.Name, "templatestring") {
			return expr // It looks at how its argument is written.
		}
		return changed(e, func(c *hclsyntax.FunctionCallExpr) { c.Args = all(e.Args) })
	case *hclsyntax.TupleConsExpr:
		return changed(e, func(c *hclsyntax.TupleConsExpr) { c.Exprs = all(e.Exprs) })
	case *hclsyntax.TemplateExpr:
		return changed(e, func(c *hclsyntax.TemplateExpr) { c.Parts = all(e.Parts) })
	case *hclsyntax.TemplateWrapExpr:
		return changed(e, func(c *hclsyntax.TemplateWrapExpr) { c.Wrapped = share(e.Wrapped) })
	case *hclsyntax.ParenthesesExpr:
		return changed(e, func(c *hclsyntax.ParenthesesExpr) { c.Expression = share(e.Expression) })
	case *hclsyntax.IndexExpr:
		return changed(e, func(c *hclsyntax.IndexExpr) { c.Collection, c.Key = share(e.Collection), share(e.Key) })
	case *hclsyntax.RelativeTraversalExpr:
		return changed(e, func(c *hclsyntax.RelativeTraversalExpr) { c.Source = share(e.Source) })
	case *hclsyntax.BinaryOpExpr:
		return changed(e, func(c *hclsyntax.BinaryOpExpr) { c.LHS, c.RHS = share(e.LHS), share(e.RHS) })
	case *hclsyntax.ForExpr:
		return changed(e, func(c *hclsyntax.ForExpr) { c.CollExpr = share(e.CollExpr) })
	case *hclsyntax.ConditionalExpr:
		return changed(e, func(c *hclsyntax.ConditionalExpr) {
			c.Condition, c.TrueResult, c.FalseResult = share(e.Condition), share(e.TrueResult), share(e.FalseResult)
		})
	default:
		return expr
	}
}

func changed[T any](node *T, change func(*T)) *T {
	clone := *node
	change(&clone)
	return &clone
}

// shared remembers its last value. That is enough, as the instances of one scope are evaluated one after another.
type shared struct {
	hclsyntax.Expression
	roots []string
	last  atomic.Pointer[result]
}

type result struct {
	owner *hcl.EvalContext
	value cty.Value
}

func (s *shared) UnwrapExpression() hcl.Expression { return s.Expression }

func (s *shared) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	owner := s.ownerIn(scope)
	if last := s.last.Load(); last != nil && last.owner == owner {
		return last.value, nil
	}
	value, diags := s.Expression.Value(scope)
	if len(diags) == 0 {
		s.last.Store(&result{owner, value})
	}
	return value, diags
}

// ownerIn gives the innermost context that has something which the expression uses. The value depends on that alone.
func (s *shared) ownerIn(scope *hcl.EvalContext) *hcl.EvalContext {
	for ; scope != nil && scope.Functions == nil; scope = scope.Parent() {
		for _, root := range s.roots {
			if _, ok := scope.Variables[root]; ok {
				return scope
			}
		}
	}
	return scope
}

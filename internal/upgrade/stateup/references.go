package stateup

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
)

// node is something that can be referred to, such as "var.x" or "aws_vpc.main", in its module.
type node struct {
	module addrs.Module
	name   string
}

// wholeModule names all that a module has, and moduleCall the count, for_each and depends_on of its call.
const wholeModule, moduleCall = "*", "call"

func blockNode(block addrs.ConfigResource) node { return node{block.Module, block.Resource.String()} }

// references leads from each node to those that it refers to. It is found from syntax alone,
// because an upgrade may have no schemas.
type references map[node][]node

func findReferences(root *config.Config) references {
	r := references{}
	for c := range root.All() {
		whole := node{c.Path, wholeModule}
		for addr, block := range c.Module.Resources {
			from := node{c.Path, addr.String()}
			r[whole], r[from] = append(r[whole], from), append(r[from], node{c.Path, moduleCall})
			r.add(from, c, block.DependsOn, append(bodyExpressions(block.Body), block.Count, block.ForEach)...)
		}
		for name, local := range c.Module.Locals {
			r.add(node{c.Path, "local." + name}, c, nil, local.Expr)
		}
		for name, output := range c.Module.Outputs {
			r[whole] = append(r[whole], node{c.Path, "output." + name})
			r.add(node{c.Path, "output." + name}, c, output.DependsOn, output.Expr)
		}
		if c.Parent != nil {
			call, parent := node{c.Path, moduleCall}, c.Parent.Path
			r[node{parent, wholeModule}] = append(r[node{parent, wholeModule}], whole)
			r[call] = append(r[call], node{parent, moduleCall})
			r.add(call, c.Parent, c.Call.DependsOn, c.Call.Count, c.Call.ForEach)
			for name, argument := range c.Call.Arguments {
				r.add(node{c.Path, "var." + name}, c.Parent, nil, argument.Expr)
			}
		}
	}
	return r
}

func (r references) add(from node, scope *config.Config, traversals []hcl.Traversal, expressions ...hcl.Expression) {
	for _, traversal := range traversals {
		r[from] = append(r[from], referent(scope, traversal))
	}
	for _, expression := range expressions {
		if expression != nil {
			r.add(from, scope, expression.Variables())
		}
	}
}

// referent gives a node that leads nowhere for what is no block, such as count.index.
func referent(scope *config.Config, traversal hcl.Traversal) node {
	names := []string{traversal.RootName()}
	for _, step := range traversal[1:] {
		if attribute, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, attribute.Name)
		}
	}
	names = append(names, "", "")
	switch {
	case names[0] == "module" && names[2] == "":
		return node{scope.Path.Child(names[1]), wholeModule}
	case names[0] == "module":
		return node{scope.Path.Child(names[1]), "output." + names[2]}
	case names[0] == "data" || names[0] == "ephemeral":
		return node{scope.Path, names[0] + "." + names[1] + "." + names[2]}
	default:
		return node{scope.Path, names[0] + "." + names[1]}
	}
}

func bodyExpressions(body hcl.Body) (expressions []hcl.Expression) {
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, attribute := range native.Attributes {
			expressions = append(expressions, attribute.Expr)
		}
		for _, block := range native.Blocks {
			expressions = append(expressions, bodyExpressions(block.Body)...)
		}
		return expressions
	}
	attributes, _ := body.JustAttributes() // In JSON, blocks read as attributes too.
	for _, attribute := range attributes {
		expressions = append(expressions, attribute.Expr)
	}
	return expressions
}

// walk calls done on every node that from leads to and that is not yet seen, each after those that it leads to.
func (r references) walk(from node, seen map[node]bool, done func(node)) {
	if !seen[from] {
		seen[from] = true
		for _, next := range r[from] {
			r.walk(next, seen, done)
		}
		done(from)
	}
}

// components gives two nodes the same representative if each leads to the other.
func (r references) components() map[node]node {
	reversed, seen := references{}, map[node]bool{}
	var order []node
	for from, targets := range r {
		r.walk(from, seen, func(n node) { order = append(order, n) })
		for _, to := range targets {
			reversed[to] = append(reversed[to], from)
		}
	}
	component := map[node]node{}
	clear(seen)
	for i := len(order) - 1; i >= 0; i-- {
		reversed.walk(order[i], seen, func(n node) { component[n] = order[i] })
	}
	return component
}

package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/addrs"
)

// addressStep is a name in an address, with the expression in brackets after it, if there is one.
type addressStep struct {
	name string
	key  hcl.Expression
}

// address is what a moved, removed or import block points at.
type address struct {
	calls []addressStep
	// resource is zero in the address of a module.
	resource addrs.Resource
	key      hcl.Expression
}

func (d *decoder) address(expr hcl.Expression) (address, bool) {
	parsed, ok := d.native(expr)
	if !ok {
		return address{}, false
	}
	var result address
	steps, ok := addressSteps(parsed)
	for len(steps) >= 2 && steps[0] == (addressStep{name: "module"}) {
		result.calls, steps = append(result.calls, steps[1]), steps[2:]
	}
	if ok && len(steps) == 0 {
		return result, true
	}
	if len(steps) > 0 && steps[0].key == nil {
		switch steps[0].name {
		case "data":
			result.resource.Mode, steps = addrs.Data, steps[1:]
		case "ephemeral":
			result.resource.Mode, steps = addrs.Ephemeral, steps[1:]
		case "resource":
			steps = steps[1:]
		case "var", "local", "each", "count", "path", "self", "terraform":
			ok = false
		}
	}
	if !ok || len(steps) != 2 || steps[0].key != nil {
		d.errorf(expr.Range(), "Invalid address",
			`Write an address without quotes, such as TYPE.NAME, TYPE.NAME["key"] or module.NAME.TYPE.NAME.`)
		return address{}, false
	}
	result.resource.Type, result.resource.Name, result.key = steps[0].name, steps[1].name, steps[1].key
	return result, true
}

func addressSteps(expr hcl.Expression) ([]addressStep, bool) {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return appendTraversal(nil, expr.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		if steps, ok := addressSteps(expr.Source); ok {
			return appendTraversal(steps, expr.Traversal)
		}
	case *hclsyntax.IndexExpr:
		if steps, ok := addressSteps(expr.Collection); ok {
			return steps, setKey(steps, expr.Key)
		}
	}
	return nil, false
}

func appendTraversal(steps []addressStep, traversal hcl.Traversal) ([]addressStep, bool) {
	for i, step := range traversal {
		if index, ok := step.(hcl.TraverseIndex); !ok {
			steps = append(steps, addressStep{name: stepName(traversal, i)})
		} else if !setKey(steps, &hclsyntax.LiteralValueExpr{Val: index.Key, SrcRange: index.SrcRange}) {
			return nil, false
		}
	}
	return steps, true
}

// setKey gives the last step a key, unless it has one.
func setKey(steps []addressStep, key hcl.Expression) bool {
	last := &steps[len(steps)-1]
	free := last.key == nil
	last.key = key
	return free
}

// target gives the address if all of its keys are literal.
func (a address) target() (addrs.Target, bool) {
	key, ok := literalKey(a.key)
	target := addrs.Target{Resource: a.resource, Key: key}
	for _, call := range a.calls {
		key, literal := literalKey(call.key)
		target.Module, ok = target.Module.Child(call.name, key), ok && literal
	}
	return target, ok
}

func literalKey(expr hcl.Expression) (addrs.InstanceKey, bool) {
	if expr == nil {
		return addrs.InstanceKey{}, true
	}
	literal, ok := expr.(*hclsyntax.LiteralValueExpr)
	if !ok {
		return addrs.InstanceKey{}, false
	}
	key, err := addrs.KeyFromValue(literal.Val)
	return key, err == nil
}

// target reads the from or to of a moved or removed block. It fails if the argument is absent.
func (d *decoder) target(attr *hcl.Attribute) (addrs.Target, bool) {
	if attr == nil {
		return addrs.Target{}, false
	}
	parsed, ok := d.address(attr.Expr)
	if !ok {
		return addrs.Target{}, false
	}
	target, ok := parsed.target()
	if !ok {
		d.errorf(attr.Expr.Range(), "Invalid address", "An instance key here must be a literal string or whole number.")
	}
	return target, ok
}

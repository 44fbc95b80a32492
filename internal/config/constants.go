package config

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/internal/diag"
)

// constants evaluates a module's source or version, which is needed before anything is planned.
// It can use literals, functions, path, const variables, and local values made of those.
type constants struct {
	*report
	options LoadOptions
	// values holds cty.NilVal for what is being evaluated.
	values    map[constantKey]cty.Value
	given     map[string]cty.Value
	functions map[string]function.Function
}

type constantKey struct {
	module     *Config
	kind, name string
}

// text gives an argument's string, or nothing for null.
func (c *constants) text(module *Config, expr hcl.Expression, argument string) (string, bool) {
	before := len(c.diags)
	value, err := convert.Convert(c.evaluate(module, expr), cty.String)
	switch {
	case c.diags[before:].HasErrors():
	case err != nil:
		c.errorf(expr.Range(), "Invalid module "+argument, "The %s must be a string.", argument)
	case !value.IsKnown():
		c.errorf(expr.Range(), "Unknown module "+argument, "The %s must be known before a plan is made.", argument)
	case value.IsMarked():
		c.errorf(expr.Range(), "Invalid module "+argument, "The %s can be neither sensitive nor ephemeral.", argument)
	case value.IsNull():
		return "", true
	default:
		return value.AsString(), true
	}
	return "", false
}

func (c *constants) evaluate(module *Config, expr hcl.Expression) cty.Value {
	used := map[string]map[string]cty.Value{}
	for _, traversal := range expr.Variables() {
		kind, name := traversal.RootName(), stepName(traversal, 1)
		value := c.lookup(constantKey{module, kind, name}, traversal.SourceRange())
		if used[kind] == nil {
			used[kind] = map[string]cty.Value{}
		}
		used[kind][name] = value
	}
	if c.functions == nil && c.options.Functions != nil {
		c.functions = c.options.Functions()
	}
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: c.functions}
	for kind, values := range used {
		scope.Variables[kind] = cty.ObjectVal(values)
	}
	value, diags := expr.Value(scope)
	if !c.add(diags) {
		return cty.DynamicVal
	}
	return value
}

func (c *constants) lookup(key constantKey, at hcl.Range) cty.Value {
	value, seen := c.values[key]
	if !seen {
		c.values[key] = cty.NilVal
		value = c.compute(key, at)
		c.values[key] = value
	} else if value == cty.NilVal {
		c.errorf(at, "Cycle in local values", "local.%s depends on itself.", key.name)
		return cty.DynamicVal
	}
	return value
}

func (c *constants) compute(key constantKey, at hcl.Range) cty.Value {
	module := key.module.Module
	switch key.kind {
	case "var":
		if v := module.Variables[key.name]; v != nil {
			return c.variable(key.module, v, at)
		}
		c.errorf(at, "Reference to undeclared input variable", "This module has no variable %q.%s", key.name, suggest(key.name, module.Variables))
	case "local":
		if local := module.Locals[key.name]; local != nil {
			return c.evaluate(key.module, local.Expr)
		}
		c.errorf(at, "Reference to undeclared local value", "This module has no local value %q.%s", key.name, suggest(key.name, module.Locals))
	default:
		paths := map[string]string{"module": module.Dir, "root": ".", "cwd": filepath.ToSlash(c.options.Dir.Path)}
		if dir, ok := paths[key.name]; ok && key.kind == "path" {
			return cty.StringVal(dir)
		}
		c.errorf(at, "Invalid reference in a constant", "A module's source and version can depend only on const variables, local values and path.")
	}
	return cty.DynamicVal
}

func (c *constants) variable(module *Config, v *Variable, at hcl.Range) cty.Value {
	// OpenTofu has no const argument, and lets any variable be used early.
	if !v.Const && (!c.options.OpenTofu || v.Sensitive || v.Ephemeral) {
		c.errorf(at, "Variable is not constant", "A module's source or version depends on var.%s, so its block needs const = true.", v.Name)
		return cty.DynamicVal
	}
	given := cty.NilVal
	if module.Parent == nil {
		given = c.rootValues(module.Module)[v.Name]
	} else if argument := module.Call.Arguments[v.Name]; argument != nil {
		given = c.evaluate(module.Parent, argument.Expr)
	}
	value, err := v.Convert(given)
	if err != nil {
		c.errorf(v.Range, "Invalid value for input variable", "A module's source or version depends on var.%s: %s.", v.Name, err)
	}
	return value
}

func (c *constants) rootValues(root *Module) map[string]cty.Value {
	if values := c.options.Values; values != nil {
		var diags hcl.Diagnostics
		c.given, diags = values(root)
		c.options.Values = nil
		// The warnings come again when the variables are read for the run.
		if diags.HasErrors() {
			c.add(diags)
		}
	}
	return c.given
}

func suggest[V any](name string, declared map[string]V) string {
	return diag.DidYouMean(name, slices.Collect(maps.Keys(declared)))
}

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

const onlyConstants = "It can depend only on path, on variables with const = true, and on local values made of those."

// checkVariables wants a value for each const variable of a module, whether or not a source depends on it.
func (c *constants) checkVariables(module *Config) {
	for _, name := range slices.Sorted(maps.Keys(module.Module.Variables)) {
		v, before := module.Module.Variables[name], len(c.diags)
		if !v.Const || c.lookup(constantKey{module, "var", name}, v.Range).IsWhollyKnown() || c.diags[before:].HasErrors() {
			continue
		}
		if module.Parent != nil && module.Call.Arguments[name] != nil {
			c.errorf(module.Call.Arguments[name].Range, "Const variables must be known", "The module declares %q as const. %s", name, onlyConstants)
		}
	}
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
		c.errorf(expr.Range(), "Unknown module "+argument, "The %s is needed before a plan is made. %s", argument, onlyConstants)
	case value.IsMarked():
		c.errorf(expr.Range(), "Invalid module "+argument, "The %s can be neither sensitive nor ephemeral.", argument)
	case value.IsNull():
		return "", true
	default:
		return value.AsString(), true
	}
	return "", false
}

// evaluate takes whatever is not constant to be unknown.
func (c *constants) evaluate(module *Config, expr hcl.Expression) cty.Value {
	if c.functions == nil && c.options.Functions != nil {
		c.functions = c.options.Functions()
	}
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: c.functions}
	used := map[string]map[string]cty.Value{}
	for _, traversal := range expr.Variables() {
		kind, name := traversal.RootName(), stepName(traversal, 1)
		if kind != "var" && kind != "local" && kind != "path" {
			scope.Variables[kind] = cty.DynamicVal
			continue
		}
		if used[kind] == nil {
			used[kind] = map[string]cty.Value{}
		}
		used[kind][name] = c.lookup(constantKey{module, kind, name}, traversal.SourceRange())
	}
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
			return c.variable(key.module, v)
		}
		c.errorf(at, "Reference to undeclared input variable", "This module has no variable %q.%s", key.name, suggest(key.name, module.Variables))
	case "local":
		if local := module.Locals[key.name]; local != nil {
			return c.evaluate(key.module, local.Expr)
		}
		c.errorf(at, "Reference to undeclared local value", "This module has no local value %q.%s", key.name, suggest(key.name, module.Locals))
	default:
		paths := map[string]string{"module": module.Dir, "root": ".", "cwd": filepath.ToSlash(c.options.Dir.Path)}
		if dir, ok := paths[key.name]; ok {
			return cty.StringVal(dir)
		}
		c.errorf(at, `Invalid "path" attribute`, "There is no path.%s.%s", key.name, suggest(key.name, paths))
	}
	return cty.DynamicVal
}

func (c *constants) variable(module *Config, v *Variable) cty.Value {
	// OpenTofu has no const argument, and lets any variable be used early.
	if !v.Const && (c.options.Dialect != OpenTofu || v.Sensitive || v.Ephemeral) {
		return cty.DynamicVal
	}
	given := cty.NilVal
	if module.Parent == nil {
		given = c.rootValues(module.Module)[v.Name]
	} else if argument := module.Call.Arguments[v.Name]; argument != nil {
		given = c.evaluate(module.Parent, argument.Expr)
	}
	value, err := v.Convert(given)
	switch {
	case err == nil:
	case given != cty.NilVal:
		c.errorf(v.Range, "Invalid value for input variable", "The value is not suitable for var.%s: %s.", v.Name, err)
	case module.Parent == nil:
		c.errorf(v.Range, "No value for required variable",
			"var.%s is needed to load the modules. Set it with -var, -var-file or TF_VAR_%[1]s.", v.Name)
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

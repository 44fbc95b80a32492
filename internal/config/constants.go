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
	"github.com/tfhost/tfhost/internal/marks"
)

// constants evaluates what is needed before anything is planned, such as a module's source or version.
// It can use literals, functions, path, the workspace's name, variables, and local values made of those.
type constants struct {
	*report
	options LoadOptions
	// values holds cty.NilVal for what is being evaluated.
	values    map[constantKey]cty.Value
	given     map[string]cty.Value
	functions map[string]function.Function
	// onlyConst is set while the value of a const variable is checked, for which other variables do not count as known.
	onlyConst bool
}

type constantKey struct {
	module     *Config
	kind, name string
	onlyConst  bool
}

// OnlyEarlyValues ends the messages about a value that is not known before a plan.
const OnlyEarlyValues = "It can depend only on variables, path, terraform.workspace, and local values made of those."

const onlyConstants = "It can depend only on path, on variables with const = true, and on local values made of those."

// checkVariables wants a value for each const variable of a module, whether or not a source depends on it.
func (c *constants) checkVariables(module *Config) {
	c.onlyConst = true
	defer func() { c.onlyConst = false }()
	for _, name := range slices.Sorted(maps.Keys(module.Module.Variables)) {
		v, before := module.Module.Variables[name], len(c.diags)
		if !v.Const || c.lookup(module, "var", name, v.Range).IsWhollyKnown() || c.diags[before:].HasErrors() {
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
		c.errorf(expr.Range(), "Unknown module "+argument, "The %s is needed before a plan is made. %s", argument, OnlyEarlyValues)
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
	value, diags := expr.Value(c.scope(module, expr))
	if !c.add(diags) {
		return cty.DynamicVal
	}
	return value
}

// scope takes whatever is not constant to be unknown.
func (c *constants) scope(module *Config, expr hcl.Expression) *hcl.EvalContext {
	if c.functions == nil && c.options.Functions != nil {
		c.functions = c.options.Functions()
	}
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: c.functions}
	used := map[string]map[string]cty.Value{}
	for _, traversal := range expr.Variables() {
		kind, name := traversal.RootName(), stepName(traversal, 1)
		if !slices.Contains([]string{"var", "local", "path", "terraform", "tofu"}, kind) {
			scope.Variables[kind] = cty.DynamicVal
			continue
		}
		if used[kind] == nil {
			used[kind] = map[string]cty.Value{}
		}
		used[kind][name] = c.lookup(module, kind, name, traversal.SourceRange())
	}
	for kind, values := range used {
		scope.Variables[kind] = cty.ObjectVal(values)
	}
	return scope
}

func (c *constants) lookup(module *Config, kind, name string, at hcl.Range) cty.Value {
	key := constantKey{module, kind, name, c.onlyConst}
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
	case "terraform", "tofu":
		if key.name == "workspace" && c.options.Workspace != nil && !c.onlyConst {
			return cty.StringVal(c.options.Workspace())
		}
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
	if c.onlyConst && !v.Const {
		return cty.DynamicVal
	}
	given := cty.NilVal
	if module.Parent == nil {
		given = c.rootValue(module.Module, v)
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
			"var.%s is needed early, for the modules, the backend or the encryption. Set it with -var, -var-file or TF_VAR_%[1]s.", v.Name)
	}
	if v.Sensitive {
		value = value.Mark(marks.Sensitive)
	}
	if v.Ephemeral {
		value = value.Mark(marks.Ephemeral)
	}
	return value
}

// rootValue gives cty.NilVal for a variable that is not set.
func (c *constants) rootValue(root *Module, v *Variable) cty.Value {
	if values := c.options.Values; values != nil {
		var diags hcl.Diagnostics
		c.given, diags = values(root)
		c.options.Values = nil
		// The warnings come again when the variables are read for the run.
		if diags.HasErrors() {
			c.add(diags)
			c.options.Ask = nil
		}
	}
	value, isSet := c.given[v.Name]
	if isSet || !v.Required() || c.options.Ask == nil {
		return value
	}
	value, diags := c.options.Ask(v)
	c.add(diags)
	return value
}

func suggest[V any](name string, declared map[string]V) string {
	return diag.DidYouMean(name, slices.Collect(maps.Keys(declared)))
}

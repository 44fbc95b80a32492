package engine

import (
	"cmp"
	"fmt"
	"path"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/checks"
	"github.com/tfhost/tfhost/internal/engine/refs"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/eval/memo"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// valueOf evaluates an expression of a block. After an error its value is unknown.
func (r *run) valueOf(expr hcl.Expression, block *refs.Block, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if block.Broken {
		return cty.DynamicVal, nil
	}
	value, diags := r.shared.Share(expr).Value(scope)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return value, diags
}

// registerNamed registers a variable, output or check in every instance of its module.
func (r *run) registerNamed(node *graph.Node, kind statefile.CheckKind) {
	r.register(checks.BlockName(node.Module, kind, node.Name), func() []string {
		var names []string
		for _, module := range r.instancesOf(node.Module) {
			names = append(names, checks.Named(module.Addr, kind, node.Name).Instance)
		}
		return names
	})
}

func (r *run) evaluateVariable(node *graph.Node) hcl.Diagnostics {
	rules := r.outline.Module(node.Module).Variables[node.Name]
	if len(rules.References) > 0 {
		r.registerNamed(node, statefile.CheckVariable)
	}
	var diags hcl.Diagnostics
	var last acceptedVariable
	argumentScopes := map[*eval.Module]*hcl.EvalContext{}
	for _, module := range r.instancesOf(node.Module) {
		variable := module.Config.Module.Variables[node.Name]
		given, at, problems := r.givenValue(module, variable, argumentScopes)
		value, more := last.accept(variable, given, at)
		module.SetVariable(node.Name, value)
		problems = append(problems, more...)
		if !problems.HasErrors() && !rules.Broken && len(variable.Validations) > 0 {
			failure := checks.Failure{Summary: "Invalid value for variable", Severity: hcl.DiagError, LaxMessage: true}
			failed := r.evaluateConditions(checks.Named(module.Addr, statefile.CheckVariable, node.Name), checks.After,
				variable.Validations, module.Scope(rules.References), failure)
			problems = append(problems, blameValue(failed, failure, at)...)
		}
		if r.mode == validating {
			// Only its own rules see what a variable is given. The module may never run with that.
			module.SetVariable(node.Name, markVariable(variable, unknownVariable(variable)))
		}
		diags = append(diags, problems...)
	}
	return diags
}

func unknownVariable(variable *config.Variable) cty.Value {
	return cty.UnknownVal(variable.Type.WithoutOptionalAttributesDeep())
}

// givenValue gives what a variable is set to, or cty.NilVal, and where. The scopes of the
// parents' instances are kept, as all instances of a call share one.
func (r *run) givenValue(
	module *eval.Module, variable *config.Variable, scopes map[*eval.Module]*hcl.EvalContext,
) (cty.Value, hcl.Range, hcl.Diagnostics) {
	if module.Parent == nil {
		if r.mode == validating {
			return unknownVariable(variable), variable.Range, nil
		}
		return r.variables[variable.Name], cmp.Or(r.VariablePlaces[variable.Name], variable.Range), nil
	}
	call := module.Config.Call
	argument := call.Arguments[variable.Name]
	if argument == nil {
		return cty.NilVal, variable.Range, nil
	}
	block := r.outline.Module(module.Parent.Config.Path).Calls[call.Name].Arguments[variable.Name]
	if scopes[module.Parent] == nil {
		scopes[module.Parent] = module.Parent.Scope(block.References)
	}
	value, diags := r.valueOf(block.Expr, &block.Block, module.Iteration.Scope(scopes[module.Parent]))
	return value, argument.Expr.Range(), diags
}

// acceptedVariable spares the instances of a module that are all given one large value a conversion each.
type acceptedVariable struct {
	given, value cty.Value
}

func (last *acceptedVariable) accept(variable *config.Variable, given cty.Value, at hcl.Range) (cty.Value, hcl.Diagnostics) {
	if last.value != cty.NilVal && memo.Same(last.given, given) {
		return last.value, nil
	}
	value, diags := acceptVariable(variable, given, at)
	if len(diags) == 0 {
		*last = acceptedVariable{given, value}
	}
	return value, diags
}

// acceptVariable converts and marks a given value.
func acceptVariable(variable *config.Variable, given cty.Value, at hcl.Range) (cty.Value, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	value, err := variable.Convert(given)
	switch {
	case err != nil:
		value = cty.DynamicVal
		diags = diag.ErrorAt(at, "Invalid value for input variable", "The value is not suitable for var.%s, declared at %s: %s.",
			variable.Name, variable.Range, err)
	case given != cty.NilVal && !variable.Ephemeral && marks.Ephemeral.In(value):
		diags = diag.ErrorAt(at, "Ephemeral value not allowed",
			"var.%s is not declared with ephemeral = true, so it cannot take a value that is derived from an ephemeral one.", variable.Name)
	case variable.IsDeprecated && !isNull(given) && (given.IsKnown() || at != variable.Range):
		diags = diag.WarningAt(at, "Deprecated variable got a value", "var.%s is deprecated: %s", variable.Name, variable.Deprecated)
		if file := variable.Range.Filename; path.Dir(file) != "." {
			// The root's own variables are always warned of.
			diags = diag.Deprecation(diags, file, at.Filename)
		}
	}
	return markVariable(variable, value), diags
}

func markVariable(variable *config.Variable, value cty.Value) cty.Value {
	if variable.Sensitive {
		value = value.Mark(marks.Sensitive)
	}
	if variable.Ephemeral {
		value = value.Mark(marks.Ephemeral)
	}
	return value
}

// blameValue points each failed validation at the value, which is what the user has to change.
func blameValue(diags hcl.Diagnostics, failure checks.Failure, at hcl.Range) hcl.Diagnostics {
	for _, d := range diags {
		if d.Summary == failure.Summary {
			d.Detail = fmt.Sprintf("%s\n\nThe rule is at %s.", d.Detail, d.Subject)
			d.Subject = &at
		}
	}
	return diags
}

func (r *run) evaluateLocal(node *graph.Node) hcl.Diagnostics {
	block := r.outline.Module(node.Module).Locals[node.Name]
	var diags hcl.Diagnostics
	for _, module := range r.instancesOf(node.Module) {
		value, more := r.valueOf(module.Config.Module.Locals[node.Name].Expr, block, module.Scope(block.References))
		module.SetLocal(node.Name, value)
		diags = append(diags, more...)
	}
	return diags
}

func (r *run) evaluateOutput(node *graph.Node, v visitor) hcl.Diagnostics {
	r.registerNamed(node, statefile.CheckOutput)
	block := r.outline.Module(node.Module).Outputs[node.Name]
	var diags hcl.Diagnostics
	for _, module := range r.instancesOf(node.Module) {
		value, more := r.outputValue(module, module.Config.Module.Outputs[node.Name], block)
		diags = append(diags, more...)
		if more.HasErrors() {
			continue
		}
		switch {
		case module.Parent == nil:
			module.SetOutput(node.Name, value)
			v.rootOutput(node.Name, value)
		case r.mode == validating:
			// A validation sees of a module no more than the types that its outputs declare.
		default:
			module.SetOutput(node.Name, value)
			if r.mode.plans() && value.IsNull() {
				r.mu.Lock()
				r.nullOutputs = append(r.nullOutputs, plan.ModuleOutput{Module: module.Addr, Name: node.Name})
				r.mu.Unlock()
			}
		}
	}
	return diags
}

func (r *run) outputValue(module *eval.Module, output *config.Output, block *refs.Block) (cty.Value, hcl.Diagnostics) {
	scope := module.Scope(block.References)
	var diags hcl.Diagnostics
	if len(output.Preconditions) > 0 && !block.Broken {
		diags = r.evaluateConditions(checks.Named(module.Addr, statefile.CheckOutput, output.Name), checks.After,
			output.Preconditions, scope, r.failure("Module output value precondition failed"))
		if diags.HasErrors() {
			return cty.NilVal, diags
		}
	}
	value, more := r.valueOf(output.Expr, block, scope)
	diags = append(diags, more...)
	value, err := output.Convert(value)
	switch {
	case err != nil:
		return cty.NilVal, append(diags, diag.ErrorAt(output.Expr.Range(), "Invalid output value",
			"The value does not have the type of the output %q: %s.", output.Name, err)...)
	case !output.Ephemeral && marks.Ephemeral.In(value):
		diags = append(diags, diag.ErrorAt(output.Expr.Range(), "Ephemeral value not allowed",
			"The output %q is not ephemeral, so it cannot have a value that is derived from an ephemeral one.", output.Name)...)
	case module.Parent == nil && !output.Sensitive && marks.Sensitive.In(value):
		diags = append(diags, diag.ErrorAt(output.Range, "Output refers to sensitive values",
			"The value of the output %q includes a sensitive one. If it is meant to be exported, add sensitive = true to the output.",
			output.Name)...)
	}
	if output.Sensitive {
		value = value.Mark(marks.Sensitive)
	}
	if output.Ephemeral {
		value = value.Mark(marks.Ephemeral)
	}
	return value, diags
}

package suite

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/checks"
	"github.com/tfhost/tfhost/statefile"
)

// Assertion is the Extra of the diagnostic of an assertion that does not hold.
type Assertion struct {
	// Left and Right are the sides of the condition, if it is a comparison, and else cty.NilVal. What is secret in them is marked.
	Left, Right cty.Value
	// WantsEqual is set for the operator ==.
	WantsEqual bool
}

// assertAll evaluates every assertion, whatever comes of the others.
func (x *execution) assertAll() Status {
	status := Passed
	for _, assert := range x.run.Asserts {
		status = max(status, x.assert(assert))
	}
	return status
}

func (x *execution) assert(assert *config.Condition) Status {
	context, ok := x.assertionContext(slices.Concat(assert.Condition.Variables(), assert.Message.Variables()))
	if !ok {
		return Errored
	}
	if message, _ := assert.Message.Value(context); message.IsMarked() && message.IsKnown() {
		x.report(diag.WarningAt(assert.Message.Range(), "Error message refers to sensitive values",
			"The message would not be shown, as it includes a secret. Leave that out of it."))
	}
	failure := checks.Failure{Summary: "Test assertion failed", Severity: hcl.DiagError}
	outcome, diags := checks.Evaluate([]*config.Condition{assert}, context, failure)
	if outcome.Status == statefile.CheckUnknown {
		diags = diags.Extend(x.unknownCondition(assert.Condition, context))
	}
	if len(diags) == 0 {
		return Passed
	}

	status, hidden := Passed, x.secrets(context)
	for _, d := range diags {
		switch {
		case checks.IsFailure(d):
			status, d.Extra = max(status, Failed), compared(assert.Condition, context, hidden)
		case d.Severity == hcl.DiagError:
			status = Errored
		}
		d.Detail, d.EvalContext = hidden.scrub(d.Detail), hidden.concealContext(d.EvalContext)
	}
	x.report(diags)
	return status
}

func (x *execution) unknownCondition(condition hcl.Expression, context *hcl.EvalContext) hcl.Diagnostics {
	cause := "It depends on something that a failure or a target has kept from being applied."
	if !x.run.Applies {
		cause = "It depends on a value that only an apply gives. Use command = apply, or override the value with override_during = plan."
	}
	diags := diag.ErrorAt(condition.Range(), "Unknown condition value", "%s", cause)
	diags[0].Expression, diags[0].EvalContext = condition, context
	return diags
}

func compared(condition hcl.Expression, context *hcl.EvalContext, hidden secrets) Assertion {
	switch expr := condition.(type) {
	case *hclsyntax.ParenthesesExpr:
		return compared(expr.Expression, context, hidden)
	case *hclsyntax.BinaryOpExpr:
		if expr.Op != hclsyntax.OpLogicalAnd && expr.Op != hclsyntax.OpLogicalOr {
			// The whole has been evaluated without an error.
			left, _ := expr.LHS.Value(context)
			right, _ := expr.RHS.Value(context)
			return Assertion{Left: hidden.conceal(left), Right: hidden.conceal(right), WantsEqual: expr.Op == hclsyntax.OpEqual}
		}
	}
	return Assertion{}
}

// assertionContext gives what an assertion sees: all that the root module does, and beside it output, run and the test's variables.
func (x *execution) assertionContext(traversals []hcl.Traversal) (*hcl.EvalContext, bool) {
	module, outputs := x.run.Config.Module, x.values.Outputs()
	var ofModule, ofFile []hcl.Traversal
	var diags hcl.Diagnostics
	for _, traversal := range traversals {
		switch root, name, at := traversal.RootName(), nameIn(traversal), traversal.SourceRange(); {
		case root == "run" || root == "var" && module.Variables[name] == nil:
			ofFile = append(ofFile, traversal)
		case root == "ephemeral":
			diags = diags.Extend(diag.ErrorAt(at, "Ephemeral resources cannot be asserted", "They are closed before the assertions are evaluated."))
		case root != "output":
			ofModule = append(ofModule, traversal)
		case module.Outputs[name] == nil:
			diags = diags.Extend(diag.ErrorAt(at, "Reference to undeclared output value", "The module has no output %q.%s",
				name, diag.DidYouMean(name, slices.Collect(maps.Keys(module.Outputs)))))
		}
	}
	context, more := x.values.Scope(ofModule)

	x.file.mu.Lock()
	defer x.file.mu.Unlock()
	s := &scope{file: x.file, module: module, own: x.setup.own}
	added, isComplete := s.context(ofFile)
	variables := map[string]cty.Value{}
	for _, object := range []cty.Value{context.Variables["var"], added.Variables["var"]} {
		if object != cty.NilVal {
			maps.Copy(variables, object.AsValueMap())
		}
	}
	context.Variables["var"], context.Variables["run"], context.Variables["output"] = cty.ObjectVal(variables), added.Variables["run"], outputs
	return context, x.report(slices.Concat(diags, more, s.diags)) && isComplete
}

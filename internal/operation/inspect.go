package operation

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/project"
)

// InspectOptions has the fields that the library's InspectOptions describes.
type InspectOptions struct {
	Variables []project.Variable
	Planned   bool
}

// Inspector evaluates expressions as if they were in the root module. It holds no lock and changes nothing.
type Inspector struct {
	run        *Run
	inspection *engine.Inspection
}

// Inspect gives an inspector, which the caller closes unless there are errors.
func (r *Runner) Inspect(ctx context.Context, options InspectOptions) (*Inspector, hcl.Diagnostics) {
	run, diags := r.Begin(ctx, "", project.Inputs{Variables: options.Variables, UnsetIsUnknown: !options.Planned}, false)
	if diags.HasErrors() {
		return nil, diags
	}
	inspector := &Inspector{run: run}
	var planned *plan.Plan
	var more hcl.Diagnostics
	if options.Planned {
		planned, _, more = run.Engine.Plan(ctx, engine.PlanRequest{State: run.State, Variables: run.Variables})
		diags = append(diags, more...)
	}
	if !diags.HasErrors() {
		inspector.inspection, more = run.Engine.Inspect(ctx, run.State, planned, run.Variables)
		diags = append(diags, more...)
	}
	if diags.HasErrors() {
		return nil, append(diags, run.Close(ctx)...)
	}
	return inspector, diags
}

// Evaluate gives an expression's value.
func (i *Inspector) Evaluate(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	scope, diags := i.inspection.Scope(expr)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	value, more := expr.Value(scope)
	return value, append(diags, more...)
}

// Close stops the providers, whose functions an expression may have called.
func (i *Inspector) Close(ctx context.Context) hcl.Diagnostics { return i.run.Close(ctx) }

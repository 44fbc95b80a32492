package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/plan"
)

// InspectOptions say which values an Inspector sees.
type InspectOptions struct {
	Variables []Variable
	// Planned gives objects the values that a new plan has for them, in place of the state's.
	Planned bool
}

// Inspector evaluates expressions as if they were in the root module. It holds no lock and changes nothing.
type Inspector struct {
	op         *operation
	inspection *engine.Inspection
}

// Inspect gives an inspector, which the caller closes unless there are errors.
// Without Planned, a required variable that is not set is unknown.
func (w *Workspace) Inspect(ctx context.Context, options InspectOptions) (*Inspector, hcl.Diagnostics) {
	op, diags := w.begin(ctx, "", Inputs{Variables: options.Variables, unsetIsUnknown: !options.Planned}, false)
	if diags.HasErrors() {
		return nil, diags
	}
	inspector := &Inspector{op: op}
	var planned *plan.Plan
	var more hcl.Diagnostics
	if options.Planned {
		planned, _, more = op.Plan(ctx, engine.PlanRequest{State: op.state, Variables: op.variables})
		diags = append(diags, more...)
	}
	if !diags.HasErrors() {
		inspector.inspection, more = op.Inspect(ctx, op.state, planned, op.variables)
		diags = append(diags, more...)
	}
	if diags.HasErrors() {
		return nil, append(diags, op.close(ctx)...)
	}
	return inspector, diags
}

// Evaluate gives an expression's value. Its sensitive and ephemeral parts are marked.
func (i *Inspector) Evaluate(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	scope, diags := i.inspection.Scope(expr)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	value, more := expr.Value(scope)
	return value, append(diags, more...)
}

// Close stops the providers, whose functions an expression may have called.
func (i *Inspector) Close(ctx context.Context) hcl.Diagnostics { return i.op.close(ctx) }

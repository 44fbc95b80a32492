package operation

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/statefile"
)

// Refresh brings the state up to date at once, and gives it. Of the options it uses the inputs, the targets and the parallelism.
func (r *Runner) Refresh(ctx context.Context, options PlanOptions) (state *statefile.State, diags hcl.Diagnostics) {
	if diags := r.checkPlanOptions(options); diags.HasErrors() {
		return nil, diags
	}
	run, diags := r.Begin(ctx, "refresh", options.Inputs, true)
	if diags.HasErrors() {
		return nil, diags
	}
	defer func() { diags = append(diags, run.Close(ctx)...) }()
	run.Engine.Parallelism = options.Parallelism
	request, more := PlanOptions{
		Targets: options.Targets, Excludes: options.Excludes, TargetPatterns: options.TargetPatterns, ExcludePatterns: options.ExcludePatterns,
	}.request()
	if more.HasErrors() {
		return nil, more
	}
	request.State, request.Variables = run.State, run.Variables
	diags = append(diags, withFreshSchemas(ctx, run.Engine.Pool, func() (diags hcl.Diagnostics) {
		state, diags = run.Engine.Refresh(ctx, request)
		return diags
	})...)
	if diags.HasErrors() {
		return nil, diags
	}
	return state, append(diags, run.Session.Save(ctx, state)...)
}

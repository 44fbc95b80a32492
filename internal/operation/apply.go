package operation

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/states"
	"github.com/tfhost/tfhost/statefile"
)

// ApplyOptions has the fields that the library's ApplyOptions describes.
type ApplyOptions struct {
	project.Inputs
	Parallelism engine.Parallelism
	MaxDestroy  *int
}

// Apply makes a plan's changes in the state that it was made from. The result is nil if it could not start.
func (r *Runner) Apply(ctx context.Context, p *Plan, options ApplyOptions) (applied *engine.Applied, diags hcl.Diagnostics) {
	switch {
	case p == nil:
		return nil, diag.Errorf("No plan to apply", "The plan is nil, as it is after Plan or LoadPlan has failed.")
	case p.Data.Errored:
		return nil, diag.Errorf("Cannot apply an incomplete plan",
			"Planning failed, so the plan is only for looking at. Fix the errors and plan again.")
	case options.Parallelism.Check() != nil:
		return nil, options.Parallelism.Check()
	}
	r.Project.Give(options.Inputs)
	r.Project.Give(p.inputs())
	variables := p.variables
	if p.origin != nil {
		variables, diags = r.Project.SavedPlanValues(ctx, p.Config.Module, p.Data, options.Inputs)
		diags = append(diags, r.checkStillEncrypted(ctx, p)...)
		diags = append(diags, r.checkDestroyLimit(p, options.MaxDestroy)...)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	pool, more := r.applyPool(ctx, p)
	if more.HasErrors() {
		return nil, append(diags, more...)
	}
	defer pool.Close()

	request := states.Request{Operation: "apply", Workspace: p.workspace}
	if p.origin != nil {
		request.Recorded = p.origin.Backend
	}
	session, more := r.States.Open(ctx, request)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	defer func() { diags = append(diags, session.Close(ctx)...) }()
	e, more := r.newEngine(p.Config, pool, request.Workspace)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	run := &Run{Engine: e, Session: session, Variables: variables}
	applied, more = run.Apply(ctx, p, options.Parallelism)
	return applied, append(diags, more...)
}

// Apply hands a plan to the engine, unless it was made from another state than the session's.
func (run *Run) Apply(ctx context.Context, p *Plan, parallelism engine.Parallelism) (*engine.Applied, hcl.Diagnostics) {
	run.Engine.Parallelism = parallelism
	if run.Session == nil {
		return run.applyInMemory(ctx, p)
	}
	if diags := p.checkCurrent(run.Session.State()); diags.HasErrors() {
		return nil, diags
	}
	begin := func(ctx context.Context, prior *statefile.State) engine.Recorder {
		return run.Session.BeginApply(ctx, prior)
	}
	return run.Engine.Apply(ctx, engine.ApplyRequest{
		Plan: p.Data, Variables: run.Variables, Begin: begin, Distant: run.Session.Distant(), Accepted: p.accepted,
	})
}

// checkCurrent refuses a plan that was made from another state than this.
func (p *Plan) checkCurrent(state *statefile.State) hcl.Diagnostics {
	switch {
	case p.Data.Lineage != "" && p.Data.Lineage != state.Lineage:
		return diag.Errorf("Saved plan does not match the given state", "The plan was made from a state with another lineage. Plan again.")
	case p.Data.Serial != state.Serial || p.Data.Lineage != state.Lineage:
		return diag.Errorf("Saved plan is stale", "The state has been changed since the plan was made. Plan again.")
	}
	return nil
}

func (r *Runner) applyPool(ctx context.Context, p *Plan) (*providers.Pool, hcl.Diagnostics) {
	if pool := r.Warm.take(p); pool != nil {
		return pool, nil
	}
	pool, diags := r.Project.Pool(ctx, p.Config, p.Data.PriorState.Providers())
	if diags.HasErrors() {
		return nil, diags
	}
	var busy []addrs.Provider
	for _, change := range p.Data.Changes {
		if len(change.Ops) > 0 && !slices.Contains(busy, change.Provider.Provider) {
			busy = append(busy, change.Provider.Provider)
		}
	}
	for _, invocation := range p.Data.Invocations {
		busy = append(busy, invocation.Provider.Provider)
	}
	pool.Prestart(ctx, busy...)
	return pool, diags
}

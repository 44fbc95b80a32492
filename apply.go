package tfhost

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/statefile"
)

// ApplyOptions say how to apply a plan.
type ApplyOptions struct {
	// Inputs give the ephemeral variables of a saved plan. Any other must have the plan's value.
	Inputs
	// Parallelism is the number of operations at a time. Zero means ten.
	Parallelism int
}

// ApplyResult says what an apply did, also when it failed part of the way.
type ApplyResult struct {
	Added, Changed, Destroyed, Imported, Forgotten int
	Outputs                                        map[string]statefile.Output
	// Unsaved is the state, if it could be written nowhere. The caller must get it to the user.
	Unsaved []byte
}

// Apply makes the plan's changes. Cancelling the context starts no new work: calls under
// way are asked to stop and waited for, and all that happened is in the state.
func (w *Workspace) Apply(ctx context.Context, p *Plan, options ApplyOptions) (result *ApplyResult, diags hcl.Diagnostics) {
	switch {
	case p == nil:
		return nil, diag.Errorf("No plan to apply", "The plan is nil, as it is after Plan or LoadPlan has failed.")
	case p.Errored():
		return nil, diag.Errorf("Cannot apply an incomplete plan",
			"Planning failed, so the plan is only for looking at. Fix the errors and plan again.")
	case options.Parallelism < 0:
		return nil, diag.Errorf("Invalid parallelism", "The parallelism must be at least 1.")
	}
	variables, diags := w.applyValues(ctx, p, options.Inputs)
	if diags.HasErrors() {
		return nil, diags
	}
	pool, more := w.applyPool(ctx, p)
	if more.HasErrors() {
		return nil, append(diags, more...)
	}
	defer pool.Close()

	request := stateRequest{operation: "apply", workspace: p.workspace}
	if p.origin != nil {
		request.recorded = p.origin.Backend
	}
	session, more := w.openState(ctx, request)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	defer func() { diags = append(diags, session.Close(ctx)...) }()
	e, more := w.newEngine(p.config, pool, request.workspace)
	diags = append(diags, append(more, p.checkCurrent(session.State())...)...)
	if diags.HasErrors() {
		return nil, diags
	}
	e.Parallelism = options.Parallelism

	applied, more := e.Apply(ctx, engine.ApplyRequest{Plan: p.data, Variables: variables, Session: session, Accepted: p.accepted})
	diags = append(diags, more...)
	if applied == nil {
		return nil, diags
	}
	return &ApplyResult{
		Added: applied.Added, Changed: applied.Changed, Destroyed: applied.Destroyed, Imported: applied.Imported, Forgotten: applied.Forgotten,
		Outputs: applied.State.Outputs, Unsaved: applied.Unsaved,
	}, diags
}

// checkCurrent refuses a plan that was made from another state than this.
func (p *Plan) checkCurrent(state *statefile.State) hcl.Diagnostics {
	switch {
	case p.data.Lineage != "" && p.data.Lineage != state.Lineage:
		return diag.Errorf("Saved plan does not match the given state", "The plan was made from a state with another lineage. Plan again.")
	case p.data.Serial != state.Serial || p.data.Lineage != state.Lineage:
		return diag.Errorf("Saved plan is stale", "The state has been changed since the plan was made. Plan again.")
	}
	return nil
}

// warmProviders are processes that were started for a plan's apply.
type warmProviders struct {
	plan *Plan
	pool *providers.Pool
}

// warmUp starts new processes for the apply, since providers cache what they read while planning.
func (w *Workspace) warmUp(ctx context.Context, p *Plan, op *operation) {
	w.coolDown()
	w.warm = warmProviders{p, op.Pool.Fresh()}
	w.warm.pool.Prestart(context.WithoutCancel(ctx), engine.UsedProviders(op.Config, op.state)...)
}

func (w *Workspace) coolDown() {
	if w.warm.pool != nil {
		w.warm.pool.Close()
	}
	w.warm = warmProviders{}
}

func (w *Workspace) applyPool(ctx context.Context, p *Plan) (*providers.Pool, hcl.Diagnostics) {
	if warm := w.warm; warm.plan == p {
		w.warm = warmProviders{}
		return warm.pool, nil
	}
	pool, diags := w.providerPool(ctx, p.config, p.data.PriorState.Providers())
	if diags.HasErrors() {
		return nil, diags
	}
	var busy []addrs.Provider
	for _, change := range p.data.Changes {
		if len(change.Ops) > 0 && !slices.Contains(busy, change.Provider.Provider) {
			busy = append(busy, change.Provider.Provider)
		}
	}
	pool.Prestart(ctx, busy...)
	return pool, diags
}

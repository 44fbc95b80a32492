package tfhost

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// operation is a configuration with its variables, its providers and its state, ready to be walked.
type operation struct {
	*engine.Engine
	session *backend.Session
	// state is the session's, normalized. Session.State would give a fresh copy of it as it was read.
	state     *statefile.State
	variables map[string]cty.Value
}

// begin readies an operation, which the caller closes unless there are errors. The name is
// shown to those whom the lock keeps out; with none the state is only read.
// The providers start while the state loads.
func (w *Workspace) begin(ctx context.Context, name string, inputs Inputs, needsFiles bool) (*operation, hcl.Diagnostics) {
	cfg, diags := w.loadConfig(ctx, inputs.Variables...)
	if diags.HasErrors() {
		return nil, diags
	}
	if needsFiles && len(cfg.Module.Files) == 0 {
		return nil, diag.Errorf("No configuration files",
			"The directory has no .tf files, so a plan would destroy everything. If that is what you want, use -destroy.")
	}
	e, more := w.startEngine(ctx, cfg)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	op := &operation{Engine: e}
	op.session, more = w.openState(ctx, stateRequest{operation: name})
	diags = append(diags, more...)
	if diags.HasErrors() {
		e.Pool.Close()
		return nil, diags
	}
	diags = append(diags, w.readyState(ctx, op)...)
	if !diags.HasErrors() {
		op.variables, more = w.rootValues(ctx, cfg.Module, inputs)
		diags = append(diags, more...)
	}
	if diags.HasErrors() {
		return nil, append(diags, op.close(ctx)...)
	}
	return op, diags
}

// readyState adds the providers that only the state needs, and upgrades an old state in memory.
func (w *Workspace) readyState(ctx context.Context, op *operation) hcl.Diagnostics {
	op.state = op.session.State()
	required := stateup.RequiredProviders(op.state, stateup.Options{Config: op.Config, Registry: w.defaultRegistry()})
	if slices.ContainsFunc(required, func(p addrs.Provider) bool { return !op.Pool.Has(p) }) {
		pool, diags := w.providerPool(ctx, op.Config, required)
		if diags.HasErrors() {
			return diags
		}
		op.Pool.Close()
		op.Pool = pool
	}
	op.Pool.Prestart(ctx, required...)
	return w.normalizeState(ctx, op.state, op.Config, op.Pool)
}

func (op *operation) close(ctx context.Context) hcl.Diagnostics {
	defer op.Pool.Close()
	return op.session.Close(ctx)
}

// startEngine gives an engine whose providers are starting. The caller closes its pool, unless there are errors.
func (w *Workspace) startEngine(ctx context.Context, cfg *config.Config) (*engine.Engine, hcl.Diagnostics) {
	e, diags := w.newEngine(cfg, nil, "")
	if diags.HasErrors() {
		return nil, diags
	}
	e.Policies, diags = w.policies()
	if diags.HasErrors() {
		return nil, diags
	}
	e.Pool, diags = w.providerPool(ctx, cfg, nil)
	if diags.HasErrors() {
		return nil, diags
	}
	e.Pool.Prestart(ctx, engine.UsedProviders(cfg, nil)...)
	return e, diags
}

// newEngine uses the current workspace's name unless it is given one.
func (w *Workspace) newEngine(cfg *config.Config, pool *providers.Pool, workspace string) (e *engine.Engine, diags hcl.Diagnostics) {
	if workspace == "" {
		workspace, diags = w.WorkspaceName()
	}
	e = &engine.Engine{Config: cfg, Pool: pool, Dir: w.files(), Env: w.env, Workspace: workspace}
	if w.options.Events != nil {
		e.Events = engine.Events{
			Work: func(applying bool, total int) { w.emit(WorkEvent{Applying: applying, Total: total}) },
			Object: func(e engine.Event) {
				w.emit(ObjectEvent{
					Addr: e.Addr, Deposed: e.Deposed, Action: Action(e.Action), Stage: Stage(e.Stage),
					IDKey: e.IDKey, IDValue: e.IDValue, Provisioner: e.Provisioner, Output: e.Output, Elapsed: e.Elapsed,
				})
			},
		}
	}
	return e, diags
}

// withFreshSchemas tries again after errors if a cached schema has turned out to be out of
// date: a schema can vary with the environment.
func withFreshSchemas(ctx context.Context, pool *providers.Pool, attempt func() hcl.Diagnostics) hcl.Diagnostics {
	diags := attempt()
	if diags.HasErrors() && ctx.Err() == nil && pool.RefreshSchemas(ctx) {
		return attempt()
	}
	return diags
}

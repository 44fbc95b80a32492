// Package operation carries out init, validate, plan, apply and import: a project and a state go in, and a plan or a result
// comes out. A Runner gathers what an operation needs from the directory into a Run, and the Run calls the engine.
package operation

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
	"github.com/tfhost/tfhost/internal/engine/checks"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/states"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// Runner carries out the operations of a directory.
type Runner struct {
	Project *project.Project
	States  *states.Manager
	Events  engine.Events
	// Warm, if set, keeps the providers that a plan starts for its apply.
	Warm *Warm
}

// At gives the runner of another directory, with the same environment, variables and ways of locking.
func (r *Runner) At(dir string) *Runner {
	manager := states.New(r.Project.At(dir), r.States.Options)
	manager.Waiting = r.States.Waiting
	return &Runner{Project: manager.Project, States: manager}
}

// Run is a configuration with its providers, its state and its variables, ready to be walked. Plan and Apply take
// all from these fields and close none of them. So a caller may fill them itself, with any session and any pool, and
// loop: before each round it sets State from the Session, and after each walk it gives the Engine a Fresh pool.
type Run struct {
	Engine  *engine.Engine
	Session *backend.Session
	// State is the session's, normalized. Session.State would give a fresh copy of it as it was read.
	State     *statefile.State
	Variables map[string]cty.Value
}

// Begin readies a run from the directory, which the caller closes unless there are errors. The name is
// shown to those whom the lock keeps out; with none the state is only read.
// The providers start while the state loads.
func (r *Runner) Begin(ctx context.Context, name string, inputs project.Inputs, needsFiles bool) (*Run, hcl.Diagnostics) {
	r.Project.Give(inputs)
	cfg, diags := r.Project.LoadConfig(ctx, inputs.Variables...)
	if diags.HasErrors() {
		return nil, diags
	}
	if needsFiles && len(cfg.Module.Files) == 0 {
		return nil, diag.Errorf("No configuration files",
			"The directory has no .tf files, so a plan would destroy everything. If that is what you want, use -destroy.")
	}
	e, more := r.startEngine(ctx, cfg)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	run := &Run{Engine: e}
	run.Session, more = r.States.Open(ctx, states.Request{Operation: name})
	diags = append(diags, more...)
	if diags.HasErrors() {
		e.Pool.Close()
		return nil, diags
	}
	diags = append(diags, r.readyState(ctx, run)...)
	if !diags.HasErrors() {
		values, more := r.Project.RootValues(ctx, cfg.Module, inputs)
		run.Variables, e.VariablePlaces = values.ByName, values.Places
		diags = append(diags, more...)
	}
	if diags.HasErrors() {
		return nil, append(diags, run.Close(ctx)...)
	}
	return run, diags
}

// readyState adds the providers that only the state needs, and upgrades an old state in memory.
func (r *Runner) readyState(ctx context.Context, run *Run) hcl.Diagnostics {
	run.State = run.Session.State()
	run.Engine.DialectInDoubt = r.Project.DialectInDoubt(run.State)
	required := stateup.RequiredProviders(run.State, stateup.Options{Config: run.Engine.Config, Registry: r.Project.Registry()})
	if slices.ContainsFunc(required, func(p addrs.Provider) bool { return !run.Engine.Pool.Has(p) }) {
		pool, diags := r.Project.Pool(ctx, run.Engine.Config, required)
		if diags.HasErrors() {
			return diags
		}
		run.Engine.Pool.Close()
		run.Engine.Pool = pool
	}
	run.Engine.Pool.Prestart(ctx, required...)
	return r.States.Normalize(ctx, run.State, run.Engine.Config, run.Engine.Pool)
}

// Close stops the providers and releases the state.
func (run *Run) Close(ctx context.Context) hcl.Diagnostics {
	defer run.Engine.Pool.Close()
	return run.Session.Close(ctx)
}

// startEngine gives an engine whose providers are starting. The caller closes its pool, unless there are errors.
func (r *Runner) startEngine(ctx context.Context, cfg *config.Config) (*engine.Engine, hcl.Diagnostics) {
	e, diags := r.newEngine(cfg, nil, "")
	if diags.HasErrors() {
		return nil, diags
	}
	e.Policies, diags = r.Project.LoadPolicies()
	if diags.HasErrors() {
		return nil, diags
	}
	e.Pool, diags = r.Project.Pool(ctx, cfg, nil)
	if diags.HasErrors() {
		return nil, diags
	}
	e.Pool.Prestart(ctx, engine.UsedProviders(cfg, nil)...)
	return e, diags
}

// newEngine uses the current workspace's name unless it is given one.
func (r *Runner) newEngine(cfg *config.Config, pool *providers.Pool, workspace string) (e *engine.Engine, diags hcl.Diagnostics) {
	if workspace == "" {
		workspace, diags = r.States.WorkspaceName()
	}
	e = &engine.Engine{Config: cfg, Pool: pool, Dir: r.Project.Files(), Env: r.Project.Env, Workspace: workspace, Events: r.Events}
	return e, diags
}

// withFreshSchemas tries again after errors if a cached schema has turned out to be out of
// date: a schema can vary with the environment.
func withFreshSchemas(ctx context.Context, pool *providers.Pool, attempt func() hcl.Diagnostics) hcl.Diagnostics {
	diags := attempt()
	// No schema makes a condition false, and asking for one may take seconds.
	inDoubt := slices.ContainsFunc(diags, func(d *hcl.Diagnostic) bool { return d.Severity == hcl.DiagError && !checks.IsFailure(d) })
	if inDoubt && ctx.Err() == nil && pool.RefreshSchemas(ctx) {
		return attempt()
	}
	return diags
}

package suite

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/mock"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/providers"
)

// setup is what a run block comes to: all that its plan, its apply and the destroy after it need, but for the state.
type setup struct {
	run *run
	// config is a copy of the run's, whose root module has the file's providers.
	config *config.Config
	// own has what the run's variables block sets, and inputs what the module is given.
	own, inputs map[string]cty.Value
	places      map[string]hcl.Range
	providers   map[addrs.AbsProviderConfig]cty.Value
	mocks       mock.Set
}

// prepare evaluates a run block. It gives nil with errors, and also if what failed is the file's and has been reported there.
func (f *file) prepare(ctx context.Context, r *run) (*setup, hcl.Diagnostics) {
	uses, diags := f.providersOf(r)
	diags = diags.Extend(r.Config.CheckPlacement())
	if diags.HasErrors() {
		return nil, diags
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	prepared := f.newSetup(r)
	own := &scope{file: f, module: r.Config.Module, diags: diags}
	own.addVariables(prepared)
	if own.failed() {
		return nil, f.blocked(own)
	}
	own.own = prepared.own

	// A provider is the file's: it does not see the run's variables, and its errors are not the run's. In OpenTofu it does, and they are.
	shared := &scope{file: f, module: r.Config.Module}
	if f.isOpenTofu() {
		shared = own
	}
	for _, use := range uses {
		shared.addProvider(ctx, prepared, use)
	}
	if shared != own {
		f.report(shared.diags)
		own.isBlocked = shared.failed()
	}
	prepared.mocks.Overrides = own.overrides(f.block.Overrides)
	maps.Copy(prepared.mocks.Overrides, own.overrides(r.Overrides))
	if own.failed() {
		return nil, f.blocked(own)
	}
	return prepared, own.diags
}

// blocked gives the diagnostics of a run that cannot be set up. OpenTofu has no errors that are a file's, so there they become the run's.
func (f *file) blocked(own *scope) hcl.Diagnostics {
	switch {
	case f.isOpenTofu():
		own.report(f.result.Diagnostics)
		f.result.Diagnostics = nil
	case own.isBlocked:
		return nil
	}
	return own.diags
}

func (f *file) newSetup(r *run) *setup {
	cfg, module := *r.Config, *r.Config.Module
	module.Providers = maps.Clone(module.Providers)
	// The sources tell the engine whether a provider's function may be called, as an assertion may do.
	cfg.Module, cfg.Sources = &module, maps.Clone(cfg.Sources)
	cfg.Sources[f.block.Path] = f.tests.Sources[f.block.Path]
	return &setup{
		run: r, config: &cfg, own: map[string]cty.Value{}, inputs: map[string]cty.Value{}, places: map[string]hcl.Range{},
		providers: map[addrs.AbsProviderConfig]cty.Value{},
		mocks:     mock.Set{Dialect: cfg.Dialect(), Providers: map[addrs.AbsProviderConfig]*mock.Provider{}},
	}
}

// addVariables gives each variable of the module the run's value for it, or else the file's, or else the one from outside.
func (s *scope) addVariables(to *setup) {
	r, declared := to.run, s.module.Variables
	asserted := variablesIn(s.file.innerTraversals(r))
	for _, name := range slices.Sorted(maps.Keys(r.Variables)) {
		if declared[name] == nil && !slices.Contains(asserted, name) && !s.file.isOpenTofu() {
			s.report(diag.WarningAt(r.Variables[name].NameRange, "Value for undeclared variable",
				"The module has no variable %q, and no assertion uses it.%s", name, diag.DidYouMean(name, slices.Collect(maps.Keys(declared)))))
		}
		to.own[name] = s.value(r.Variables[name].Expr)
	}
	// A run whose assertions could not be evaluated is not begun.
	for _, name := range asserted {
		if r.Variables[name] == nil && s.file.defines(name) {
			s.fileVariable(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		variable, attr, value := declared[name], r.Variables[name], to.own[name]
		switch {
		case attr != nil:
		case s.file.defines(name):
			attr, value = s.file.block.Variables[name], s.fileVariable(name)
		default:
			value = s.given(variable)
			if value == cty.NilVal && variable.Required() {
				s.report(missingValue(variable))
			}
		}
		if value != cty.NilVal {
			to.inputs[name] = value
		}
		// A diagnostic would quote the line that has the secret.
		if attr != nil && !variable.Sensitive && !variable.Ephemeral {
			to.places[name] = attr.Expr.Range()
		}
	}
}

// newRun gives the operation's run for a setup on a state. Each of its walks needs a pool from startPool.
func (f *file) newRun(s *setup, st *state, walked func(*engine.Values)) (*operation.Run, hcl.Diagnostics) {
	run, diags := f.runner.NewRun(s.config)
	mocks := s.mocks
	mocks.Created = st.created
	run.State, run.Variables, run.Engine.VariablePlaces = st.current, s.inputs, s.places
	run.Engine.Testing = &engine.Testing{Mocks: &mocks, Providers: s.providers, Walked: walked}
	return run, diags
}

// startPool starts the processes that one walk will configure. The caller closes the pool.
func (f *file) startPool(ctx context.Context, s *setup) *providers.Pool {
	wanted := engine.UsedProviders(s.config, nil)
	for mocked := range s.mocks.Providers {
		wanted = slices.DeleteFunc(wanted, func(provider addrs.Provider) bool { return provider == mocked.Provider })
	}
	pool := f.pool.Borrower()
	pool.Prestart(ctx, wanted...)
	return pool
}

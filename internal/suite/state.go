package suite

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// state is that of the runs with one state key, which take turns at it.
type state struct {
	current *statefile.State
	runs    []*run
	// created counts the objects that each instance has had.
	created map[addrs.AbsResourceInstance]int
	// setup is that of the last apply, and also that of the destroy.
	setup *setup
	// kept is nil for as long as nothing real has been made: a crash can then lose nothing.
	kept *kept
	// keyless says that the state would have to be encrypted and cannot be, so that it stays in memory.
	keyless bool
}

// use gives the state of a run.
func (f *file) use(r *run) *state {
	f.mu.Lock()
	defer f.mu.Unlock()
	st := f.states[r.StateKey]
	if st == nil {
		st = &state{current: statefile.New(), created: map[addrs.AbsResourceInstance]int{}}
		f.states[r.StateKey] = st
	}
	st.runs = append(st.runs, r)
	f.byUse = append(slices.DeleteFunc(f.byUse, func(other *state) bool { return other == st }), st)
	return st
}

// applyTo applies a run's plan to its state. Before anything real changes, the disk says how to destroy it.
func (f *file) applyTo(
	ctx context.Context, st *state, s *setup, run *operation.Run, planned *operation.Plan,
) (*engine.Applied, hcl.Diagnostics) {
	var warnings hcl.Diagnostics
	if st.kept == nil && !st.keyless && s.doesAnythingReal(planned.Data) {
		diags := st.keep(ctx, f.runner)
		if diags.HasErrors() {
			return nil, diags
		}
		warnings = diags
	}
	if st.kept != nil {
		if diags := st.kept.write(ctx, f.newRecord(s)); diags.HasErrors() {
			return nil, diags
		}
	}
	st.setup = s
	applied, diags := st.apply(ctx, run, planned, f.parallelism())
	for _, change := range planned.Data.Changes {
		if change.Has(plan.Create) {
			st.created[change.Addr]++
		}
	}
	return applied, warnings.Extend(diags)
}

// keep gives the state its place on the disk. A test must run without the key of the configuration's real state, as in OpenTofu.
func (st *state) keep(ctx context.Context, runner *operation.Runner) (diags hcl.Diagnostics) {
	setup, diags := runner.States.Encryption(ctx, "")
	if !diags.HasErrors() && setup.State.Encrypts() {
		diags = diag.FromError("Cannot get the encryption key", setup.State.Ready(ctx))
	}
	if diags.HasErrors() {
		st.keyless = true
		return diag.Warningf("The test's state is kept in memory only", "It cannot be encrypted as the configuration asks, so "+
			"\"tfhost test -cleanup\" will not find what this test leaves behind. The cause is: %s", diags)
	}
	st.kept, diags = keepNew(ctx, runner)
	return diags
}

func (st *state) apply(
	ctx context.Context, run *operation.Run, planned *operation.Plan, parallelism engine.Parallelism,
) (*engine.Applied, hcl.Diagnostics) {
	if st.kept != nil {
		run.Session = st.kept.session
	}
	applied, diags := run.Apply(ctx, planned, parallelism)
	if applied != nil {
		st.current = applied.State
	}
	return applied, diags
}

func (s *setup) doesAnythingReal(planned *plan.Plan) bool {
	runsForReal := func(i *plan.Invocation) bool { return s.mocks.Providers[i.Provider.Block()] == nil }
	return slices.ContainsFunc(planned.Changes, s.isReal) || slices.ContainsFunc(planned.Invocations, runsForReal)
}

// isReal reports whether a change is to an object that is more than an entry in the state. Provisioners run for a mock too.
func (s *setup) isReal(change *plan.Change) bool {
	if change.Addr.Resource.Mode != addrs.Managed {
		return false
	}
	_, isDouble := s.mocks.Object(change.Addr, change.Provider.Block())
	block := s.config.Resource(change.Addr.Config())
	return !isDouble || block != nil && len(block.Provisioners) > 0
}

// managed lists the instances that have an object.
func managed(st *statefile.State) []addrs.AbsResourceInstance {
	var instances []addrs.AbsResourceInstance
	for entry := range st.Entries() {
		if entry.Addr.Resource.Mode == addrs.Managed {
			instances = append(instances, entry.Addr)
		}
	}
	return slices.Compact(instances)
}

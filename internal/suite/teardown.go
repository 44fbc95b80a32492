package suite

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/operation"
)

// tearDownAll destroys the states, the one that was used last first. Those of runs that could go side by side are destroyed so too.
func (f *file) tearDownAll(ctx context.Context) {
	var running sync.WaitGroup
	done := map[*state]chan struct{}{}
	for _, st := range f.byUse {
		done[st] = make(chan struct{})
	}
	for i, st := range f.byUse {
		running.Go(func() {
			defer close(done[st])
			for _, later := range f.byUse[i+1:] {
				if !independent(st, later) {
					<-done[later]
				}
			}
			f.tearDown(ctx, st)
		})
	}
	running.Wait()
}

func independent(a, b *state) bool {
	return !slices.ContainsFunc(a.runs, func(first *run) bool {
		return slices.ContainsFunc(b.runs, func(second *run) bool { return first.follows(second) || second.follows(first) })
	})
}

func (f *file) tearDown(ctx context.Context, st *state) {
	if st.kept == nil && len(managed(st.current)) == 0 {
		return
	}
	result := Teardown{Path: f.block.Path, Run: st.runs[len(st.runs)-1].Name}
	if st.kept != nil {
		result.Diagnostics = st.kept.interrupted()
	}
	if len(managed(st.current)) > 0 {
		result.Run = st.setup.run.Name
		f.Events.Run(TearingDown, f.block.Path, Run{Name: result.Run})
		// The state is as new as the last run, so nothing is read.
		f.destroy(ctx, st, operation.PlanOptions{SkipRefresh: true}, &result)
	}
	if st.kept != nil {
		result.Diagnostics = result.Diagnostics.Extend(st.kept.close(ctx, len(result.Left) == 0))
	}
	f.mu.Lock()
	f.result.Teardowns = append(f.result.Teardowns, result)
	if result.Diagnostics.HasErrors() {
		f.result.Status = Errored
	}
	f.mu.Unlock()
	f.Events.Teardown(result)
}

// destroy destroys a state's objects with the setup that made them, and notes what came of it.
func (f *file) destroy(ctx context.Context, st *state, options operation.PlanOptions, result *Teardown) {
	before := len(managed(st.current))
	diags := f.planAndDestroy(ctx, st, options)
	result.Left = managed(st.current)
	result.Destroyed = before - len(result.Left)
	// Warnings would only repeat those of the run.
	diags = slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool { return d.Severity != hcl.DiagError })
	result.Diagnostics = result.Diagnostics.Extend(diags)
	if len(result.Left) > 0 && !result.Diagnostics.HasErrors() {
		result.Diagnostics = result.Diagnostics.Extend(diag.Errorf("Objects were not destroyed", "%s is still in the state.", result.Left[0]))
	}
}

func (f *file) planAndDestroy(ctx context.Context, st *state, options operation.PlanOptions) hcl.Diagnostics {
	run, diags := f.newRun(st.setup, st, nil)
	if diags.HasErrors() {
		return diags
	}
	run.Engine.Pool = f.startPool(ctx, st.setup)
	applyPool := f.startPool(ctx, st.setup)
	defer applyPool.Close()
	options.Destroy, options.WillApply, options.Parallelism = true, true, f.parallelism()
	planned, diags := run.Plan(ctx, options)
	run.Engine.Pool.Close()
	if diags.HasErrors() {
		return diags
	}
	run.Engine.Pool = applyPool
	_, diags = st.apply(ctx, run, planned, f.parallelism())
	return diags
}

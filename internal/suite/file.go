package suite

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/engine/pace"
	"github.com/tfhost/tfhost/internal/eval/funcs"
	"github.com/tfhost/tfhost/internal/project"
)

// file is a test file while it is run.
type file struct {
	*suite
	block     *config.TestFile
	runs      []*run
	settings  project.Settings
	functions map[string]function.Function

	// mu guards the rest, and the runs' results. It is held for all evaluation of the file's own expressions.
	mu     sync.Mutex
	result File
	// variables has those of the file that have been evaluated, with cty.NilVal for one that failed.
	variables map[string]cty.Value
	// given has what the settings gave, for a cleanup that is not given it again.
	given   map[string]cty.Value
	outputs map[string]cty.Value
	// states are by their keys, and byUse has the one that a run used last at its end.
	states map[string]*state
	byUse  []*state
}

// run is a run block while its file is run.
type run struct {
	*config.TestRun
	result Run
	// awaits are the runs that must have ended first. done is closed when this one has.
	awaits []*run
	done   chan struct{}
}

func (s *suite) newFile(block *config.TestFile) *file {
	p := s.runner.Project
	f := &file{
		suite: s, block: block, settings: s.beside, functions: funcs.Table(funcs.Options{Dir: p.Files(), Env: p.Env, Dialect: p.Dialect()}),
		result:    File{Path: block.Path},
		variables: map[string]cty.Value{}, given: map[string]cty.Value{}, outputs: map[string]cty.Value{}, states: map[string]*state{},
	}
	if path.Dir(block.Path) != "." || s.isOpenTofu() {
		f.settings = s.inDirectory
	}
	for _, block := range block.Runs {
		f.runs = append(f.runs, &run{TestRun: block, result: Run{Name: block.Name}, done: make(chan struct{})})
	}
	return f
}

func (f *file) snapshot() File {
	f.mu.Lock()
	defer f.mu.Unlock()
	result := f.result
	for _, r := range f.runs {
		result.Runs = append(result.Runs, r.result)
	}
	return result
}

// report keeps diagnostics that are no run's own. The caller holds mu, if any run is under way.
func (f *file) report(diags hcl.Diagnostics) {
	for _, d := range diags {
		if !slices.ContainsFunc(f.result.Diagnostics, func(known *hcl.Diagnostic) bool { return known.Error() == d.Error() }) {
			f.result.Diagnostics = append(f.result.Diagnostics, d)
		}
	}
	if diags.HasErrors() {
		f.result.Status = Errored
	}
}

// test runs the file, and destroys what it has made.
func (f *file) test(ctx context.Context) File {
	f.Events.File(Starting, f.snapshot())
	if f.check(ctx) {
		f.runAll(ctx)
		f.evaluateUnused()
	}
	f.Events.File(TearingDown, f.snapshot())
	f.tearDownAll(context.WithoutCancel(ctx))
	if len(f.runs) == 0 {
		f.result.Status = max(f.result.Status, Passed)
	}
	result := f.snapshot()
	f.Events.File(Complete, result)
	return result
}

// check reports whether the file can be run, and works out in which order.
func (f *file) check(ctx context.Context) bool {
	if !f.isOpenTofu() {
		f.checkBlocks()
	}
	if f.result.Status != Errored {
		f.report(f.schedule(ctx))
	}
	return f.result.Status != Errored
}

func (f *file) checkBlocks() {
	f.report(checkFile(f.tests, f.block))
	for _, r := range f.runs {
		r.result.Diagnostics = checkRun(f.block, r.TestRun)
		if r.result.Diagnostics.HasErrors() {
			f.end(r, Errored)
		}
	}
	if len(f.runs) > 0 && f.result.Status != Errored {
		f.report(f.checkProviders())
	}
}

// runAll runs each run once those that it awaits have ended. After one of these has had an error it is skipped.
func (f *file) runAll(ctx context.Context) {
	slots := make(chan struct{}, cmp.Or(f.RunParallelism, pace.Floor))
	var running sync.WaitGroup
	for _, r := range f.runs {
		running.Go(func() {
			defer close(r.done)
			isBlocked := false
			for _, earlier := range r.awaits {
				<-earlier.done
				isBlocked = isBlocked || earlier.result.Status == Errored || earlier.result.Status == Skipped
			}
			slots <- struct{}{}
			defer func() { <-slots }()
			if isBlocked || ctx.Err() != nil {
				f.end(r, Skipped)
			} else {
				f.end(r, f.execute(ctx, r))
			}
		})
	}
	running.Wait()
}

func (f *file) end(r *run, status Status) {
	f.mu.Lock()
	r.result.Status, f.result.Status = status, max(f.result.Status, status)
	f.mu.Unlock()
	f.Events.Run(Complete, f.block.Path, r.result)
}

// evaluateUnused finds the errors in the variables that no run has needed. OpenTofu never looks at those.
func (f *file) evaluateUnused() {
	if f.isOpenTofu() {
		return
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(f.block.Variables)), maps.Keys(f.block.Declared))
	slices.Sort(names)
	for _, name := range names {
		f.variable(name)
	}
}

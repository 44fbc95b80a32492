// Package suite runs a module's tests. Each run block is a plan, and perhaps an apply, of the package operation, on a state of its own.
package suite

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/providers"
)

// Options has the fields that the library's TestOptions describes.
type Options struct {
	Variables      []project.Variable
	Filter         []string
	Parallelism    int
	RunParallelism int
	Verbose        bool
	Events         Events
}

func (o Options) check() hcl.Diagnostics {
	return engine.Parallelism{Limit: min(o.Parallelism, o.RunParallelism)}.Check()
}

// selects reports whether the filter lets a file through.
func (o Options) selects(file string) bool {
	return len(o.Filter) == 0 || slices.ContainsFunc(o.Filter, func(name string) bool { return path.Clean(filepath.ToSlash(name)) == file })
}

// suite is what all files share.
type suite struct {
	Options
	runner *operation.Runner
	tests  *config.Tests
	// pool has the one process of each provider that validates for every run. It is all that a mocked provider needs.
	pool *providers.Pool
	// beside is for the files beside the root module, and inDirectory for the others.
	beside, inDirectory project.Settings
}

// open loads the tests. The caller closes the pool, unless there are errors.
func open(ctx context.Context, runner *operation.Runner, directory string, options Options) (*suite, hcl.Diagnostics) {
	tests, diags := runner.Project.LoadSuite(ctx, directory, options.Variables)
	if diags.HasErrors() {
		return nil, diags
	}
	s := &suite{Options: options, runner: runner, tests: tests}
	var more hcl.Diagnostics
	s.beside, s.inDirectory, more = runner.Project.TestSettings(tests.Directory, options.Variables)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return nil, diags
	}
	s.pool, more = newPool(ctx, runner.Project, tests)
	return s, diags.Extend(more)
}

func newPool(ctx context.Context, p *project.Project, tests *config.Tests) (*providers.Pool, hcl.Diagnostics) {
	var required []addrs.Provider
	for _, need := range tests.Requirements() {
		required = append(required, need.Provider)
	}
	return p.Pool(ctx, tests.Root, required)
}

func (s *suite) isOpenTofu() bool { return s.tests.Root.Dialect() == config.OpenTofu }

// Test runs the files one after another. The result is nil if it could not start.
// Once the context is cancelled no run begins, but an apply under way is finished, and all that was made is destroyed.
func Test(ctx context.Context, runner *operation.Runner, options Options) (*Result, hcl.Diagnostics) {
	if diags := options.check(); diags.HasErrors() {
		return nil, diags
	}
	runner.Project.Give(project.Inputs{Variables: options.Variables})
	s, diags := open(ctx, runner, runner.Project.TestDirectory, options)
	if diags.HasErrors() {
		return nil, diags
	}
	defer s.pool.Close()

	var files []*file
	result := &Result{Status: Passed}
	for _, block := range s.tests.Files {
		if options.selects(block.Path) {
			f := s.newFile(block)
			files, result.Files = append(files, f), append(result.Files, f.snapshot())
			for _, run := range block.Runs {
				s.pool.Prestart(ctx, engine.UsedProviders(run.Config, nil)...)
			}
		}
	}
	diags = diags.Extend(warnOfLeftovers(ctx, runner))
	s.Events.Suite(slices.Clone(result.Files), diags)

	for i, f := range files {
		result.Files[i] = f.test(ctx)
		result.Status = max(result.Status, result.Files[i].Status)
	}
	if ctx.Err() != nil {
		result.Status = Errored
		diags = diags.Extend(diag.Errorf("Interrupted", "The runs that had not begun were skipped."))
	}
	return result, diags
}

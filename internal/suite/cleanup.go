package suite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/project"
)

// leftover is a kept state whose test is no longer under way.
type leftover struct {
	dir string
	*record
}

// findLeftovers gives the newest first, which is the order to destroy them in.
func findLeftovers(ctx context.Context, runner *operation.Runner) ([]leftover, hcl.Diagnostics) {
	const summary = "Cannot read what an earlier test left"
	entries, err := os.ReadDir(keptRoot(runner))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, diag.FromError(summary, err)
	}
	var found []leftover
	var diags hcl.Diagnostics
	for _, entry := range entries {
		dir := filepath.Join(keptRoot(runner), entry.Name())
		// The record is written before the first change, and removed after the last.
		if _, err := os.Stat(filepath.Join(dir, recordName)); err != nil || isInUse(ctx, dir) {
			continue
		}
		switch r, err := readRecord(dir); {
		case errors.Is(err, fs.ErrNotExist):
			// Its test has just ended.
		case err != nil:
			diags = diags.Extend(diag.Errorf(summary, "%s: %s. The state beside it says which objects there are.",
				runner.Project.ShortPath(filepath.Join(dir, recordName)), err))
		default:
			found = append(found, leftover{dir, r})
		}
	}
	slices.SortFunc(found, func(a, b leftover) int { return b.Time.Compare(a.Time) })
	return found, diags
}

func warnOfLeftovers(ctx context.Context, runner *operation.Runner) hcl.Diagnostics {
	leftovers, diags := findLeftovers(ctx, runner)
	for _, d := range diags {
		d.Severity = hcl.DiagWarning
	}
	if len(leftovers) == 0 {
		return diags
	}
	var list strings.Builder
	for _, left := range leftovers {
		fmt.Fprintf(&list, "  %s, run %q, at %s\n", left.File, left.Run, left.Time.Format("2006-01-02 15:04 MST"))
	}
	return diags.Extend(diag.Warningf("An earlier test left objects behind",
		"These runs were killed, or could not destroy all that they had made:\n\n%s\nRun \"tfhost test -cleanup\" to destroy what is left.",
		&list))
}

// CleanUp destroys what earlier tests have left. A state that it cannot empty stays for another try.
func CleanUp(ctx context.Context, runner *operation.Runner, options Options) ([]Teardown, hcl.Diagnostics) {
	if diags := options.check(); diags.HasErrors() {
		return nil, diags
	}
	runner.Project.Give(project.Inputs{Variables: options.Variables})
	leftovers, diags := findLeftovers(ctx, runner)
	var results []Teardown
	for _, left := range leftovers {
		if ctx.Err() == nil && options.selects(left.File) {
			result := left.cleanUp(ctx, runner, options)
			options.Events.Teardown(result)
			results = append(results, result)
		}
	}
	if ctx.Err() != nil {
		diags = diags.Extend(diag.Errorf("Interrupted", "Run the cleanup again to finish it."))
	}
	return results, diags
}

func (left leftover) cleanUp(ctx context.Context, runner *operation.Runner, options Options) Teardown {
	result := Teardown{Path: left.File, Run: left.Run}
	k, diags := openKept(ctx, runner, left.dir)
	if diags.HasErrors() {
		result.Diagnostics = diags
		return result
	}
	st := &state{current: k.session.State(), kept: k}
	result.Left, result.Diagnostics = managed(st.current), k.interrupted()
	if len(result.Left) > 0 {
		diags = left.destroy(ctx, runner, options, st, &result)
	}
	result.Diagnostics = slices.Concat(result.Diagnostics, diags, k.close(ctx, len(result.Left) == 0))
	return result
}

// destroy sets the run up again from today's files, so that a fault in them that kept the objects alive can be mended.
func (left leftover) destroy(ctx context.Context, runner *operation.Runner, options Options, st *state, result *Teardown) hcl.Diagnostics {
	if err := left.reveal(ctx, st.kept.session); err != nil {
		return diag.Errorf("Cannot clean up after the test", "%s: %s.", runner.Project.ShortPath(filepath.Join(left.dir, recordName)), err)
	}
	var earlier []project.Variable
	for _, name := range slices.Sorted(maps.Keys(left.Given)) {
		earlier = append(earlier, project.Variable{Name: name, Value: left.Given[name]})
	}
	options.Variables = append(earlier, options.Variables...)
	s, diags := open(ctx, runner, left.Directory, options)
	if diags.HasErrors() {
		return diags
	}
	defer s.pool.Close()

	refuse := func(cause string, args ...any) hcl.Diagnostics {
		return diag.Errorf("Cannot clean up after the test", "%s Put that back as it was, or delete the objects yourself and then remove %s.",
			fmt.Sprintf(cause, args...), runner.Project.ShortPath(left.dir))
	}
	f, r := left.find(s)
	if r == nil {
		return refuse("%s no longer has the run %q, which says how to reach the objects.", left.File, left.Run)
	}
	f.outputs = left.Outputs
	diags = f.schedule(ctx)
	if !diags.HasErrors() {
		st.setup, diags = f.prepare(ctx, r)
	}
	if st.setup == nil {
		return slices.Concat(f.result.Diagnostics, diags, refuse("The run %q of %s cannot be set up as it was.", left.Run, left.File))
	}
	for _, double := range st.setup.doubles() {
		if !slices.Contains(left.Doubles, double) {
			return refuse("%s was real in the run %q, and %s now mocks or overrides it.", double, left.Run, left.File)
		}
	}
	// A delete that was under way may have been done, so the objects are read first.
	f.destroy(ctx, st, operation.PlanOptions{}, result)
	return nil
}

// find gives the run that the record names or, if it has been renamed, the last that applies to the same state.
func (left leftover) find(s *suite) (*file, *run) {
	i := slices.IndexFunc(s.tests.Files, func(block *config.TestFile) bool { return block.Path == left.File })
	if i < 0 {
		return nil, nil
	}
	f := s.newFile(s.tests.Files[i])
	if r := f.runNamed(left.Run); r != nil && r.StateKey == left.StateKey {
		return f, r
	}
	for _, r := range slices.Backward(f.runs) {
		if r.Applies && r.StateKey == left.StateKey {
			return f, r
		}
	}
	return f, nil
}

package suite

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/engine/checks"
	"github.com/tfhost/tfhost/internal/operation"
)

// execution is one run under way.
type execution struct {
	file   *file
	run    *run
	result Run
	setup  *setup
	state  *state
	// values are those of the last walk.
	values *engine.Values
}

// report keeps diagnostics, and reports whether they are free of errors.
func (x *execution) report(diags hcl.Diagnostics) bool {
	x.result.Diagnostics = x.result.Diagnostics.Extend(diags)
	return !diags.HasErrors()
}

// execute runs a run, and leaves its result in it but for the status.
func (f *file) execute(ctx context.Context, r *run) Status {
	x := &execution{file: f, run: r, result: r.result}
	x.result.Started = time.Now()
	f.Events.Run(Starting, f.block.Path, x.result)
	status := x.verdict(ctx)
	x.result.Elapsed = time.Since(x.result.Started)

	f.mu.Lock()
	defer f.mu.Unlock()
	r.result = x.result
	if status == Passed || status == Failed {
		f.outputs[r.Name] = x.values.Outputs()
	}
	return status
}

func (x *execution) verdict(ctx context.Context) Status {
	if x.file.isOpenTofu() && !x.report(checkForOpenTofu(x.file.tests, x.file.block, x.run.TestRun)) {
		return Errored
	}
	options, diags := x.planOptions()
	if !x.report(diags) {
		return Errored
	}
	x.setup, diags = x.file.prepare(ctx, x.run)
	if !x.report(diags) {
		return Errored
	}
	if x.setup == nil {
		return Skipped
	}
	x.state = x.file.use(x.run)
	run, diags := x.file.newRun(x.setup, x.state, func(values *engine.Values) { x.values = values })
	if !x.report(diags) {
		return Errored
	}
	if x.run.Applies {
		return x.apply(ctx, run, options)
	}
	return x.plan(ctx, run, options)
}

func (x *execution) plan(ctx context.Context, run *operation.Run, options operation.PlanOptions) Status {
	run.Engine.Pool = x.file.startPool(ctx, x.setup)
	defer run.Engine.Pool.Close()
	planned, diags := run.Plan(ctx, options)
	switch {
	case ctx.Err() != nil:
		return Skipped
	case planned == nil:
		x.report(diags)
		return Errored
	}
	if x.file.Verbose {
		x.result.Plan = planned
	}
	unexpected, missing := x.expected().sort(diags)
	if !x.report(unexpected.Extend(missing)) {
		return Errored
	}
	return x.assertAll()
}

func (x *execution) apply(ctx context.Context, run *operation.Run, options operation.PlanOptions) Status {
	run.Engine.Pool = x.file.startPool(ctx, x.setup)
	applyPool := x.file.startPool(ctx, x.setup)
	defer applyPool.Close()
	planned, diags := run.Plan(ctx, options)
	run.Engine.Pool.Close()
	if ctx.Err() != nil {
		return Skipped
	}
	// The apply evaluates the check blocks again, and only that verdict counts.
	diags = slices.DeleteFunc(diags, checks.IsOfCheckBlock)
	if !x.report(diags) {
		if !x.file.isOpenTofu() {
			x.report(x.expected().warnOfEarlyFailures(diags))
		}
		return Errored
	}

	// An object whose create is cut short may be lost, so an apply that has begun goes on to its end.
	run.Engine.Pool = applyPool
	applied, diags := x.file.applyTo(context.WithoutCancel(ctx), x.state, x.setup, run, planned)
	if applied == nil {
		x.report(diags)
		return Errored
	}
	if len(options.Targets) > 0 {
		x.report(diag.Warningf("Applied changes may be incomplete", "This run has targets, so other objects and outputs may be out of date."))
	}
	unexpected, missing := x.expected().sort(diags)
	isSound, isComplete := x.report(unexpected), x.report(missing)
	if x.file.Verbose && isSound {
		x.result.State, x.result.Schemas = applied.State, planned.Schemas
	}
	switch {
	case !isSound || !isComplete && x.file.isOpenTofu():
		return Errored
	case !isComplete:
		return max(Failed, x.assertAll())
	}
	return x.assertAll()
}

func (x *execution) expected() expectations {
	expected, _ := parseExpectations(x.run.ExpectFailures) // checkRun has reported the errors.
	return expected
}

func (x *execution) planOptions() (operation.PlanOptions, hcl.Diagnostics) {
	r := x.run
	options := operation.PlanOptions{
		RefreshOnly: r.RefreshOnly, SkipRefresh: r.SkipRefresh, WillApply: r.Applies, Parallelism: x.file.parallelism(),
	}
	var diags hcl.Diagnostics
	for _, traversal := range r.Targets {
		target, more := parseTarget(traversal)
		options.Targets, diags = append(options.Targets, target), diags.Extend(more)
	}
	for _, traversal := range r.Replace {
		target, more := parseTarget(traversal)
		switch at := traversal.SourceRange(); {
		case more != nil:
		case target.IsModule() || target.Resource.Mode != addrs.Managed:
			more = diag.ErrorAt(at, "Invalid address to replace", "%s is not a managed resource, and only those are replaced.", target)
		case r.RefreshOnly:
			more = diag.ErrorAt(at, "Incompatible plan options", "The mode refresh-only changes no object, so it can replace none.")
		}
		options.Replace, diags = append(options.Replace, target.Instance()), diags.Extend(more)
	}
	return options, diags
}

func (s *suite) parallelism() engine.Parallelism { return engine.Parallelism{Limit: s.Parallelism} }

func parseTarget(traversal hcl.Traversal) (addrs.Target, hcl.Diagnostics) {
	target, err := addrs.ParseTarget(string(hclwrite.TokensForTraversal(traversal).Bytes()))
	if err != nil || slices.Contains([]string{"var", "local", "output"}, target.Resource.Type) {
		return target, diag.ErrorAt(traversal.SourceRange(), "Invalid address",
			`Write the address of a resource or a module, such as TYPE.NAME, TYPE.NAME["key"] or module.NAME.`)
	}
	return target, nil
}

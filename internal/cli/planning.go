package cli

import (
	"context"
	"errors"
	"strconv"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/glob"
)

// planning holds the flags that plan, apply, destroy and refresh share.
type planning struct {
	options tfhost.PlanOptions
	// auto is -parallelism=auto.
	auto                      bool
	targetFiles, excludeFiles *[]string
}

func newPlanning(f *flags) *planning {
	p := &planning{}
	f.variables()
	f.prompts()
	f.locking()
	f.compactWarnings()
	f.jsonStream()
	f.profiling()
	f.Func("parallelism", "Make at most `N` provider calls at a time. Without it, changes run 10 at a time, and reads "+
		"as many as each provider keeps up with. With auto, changes do so too.", p.setParallelism)
	f.Var(refreshFlag{&p.options}, "refresh", "Trust the state, and do not ask providers what has changed outside. "+
		"With -refresh=changed, ask only about the objects that would change and those that feed them.")
	f.Func("target", "Take only the resource, instance or module at this `ADDRESS`, and what it needs. "+mayBePattern, p.addTarget)
	f.Func("exclude", "Leave out what is at this `ADDRESS`, and what needs it. "+mayBePattern, p.addExclude)
	p.targetFiles = f.list("target-file", "Take a -target from each line of this `FILE`. May be repeated.")
	p.excludeFiles = f.list("exclude-file", "Take an -exclude from each line of this `FILE`. May be repeated.")
	f.BoolVar(&f.concise, "concise", false, "Print no lines about the progress of each object.")
	return p
}

// modes declares the flags that choose what a plan aims at.
func (p *planning) modes(f *flags) {
	f.BoolVar(&p.options.Destroy, "destroy", false, "Destroy every managed object.")
	f.BoolVar(&p.options.RefreshOnly, "refresh-only", false, "Only bring the state up to date with what has changed outside.")
	f.Func("replace", "Replace the instance at this `ADDRESS`, though it needs no change. "+mayBePattern, func(text string) error {
		return addAddress(text, addrs.ParseAbsResourceInstance, &p.options.Replace, &p.options.ReplacePatterns)
	})
	f.Func("invoke", "Run the action at this `ADDRESS`, and change no object.", p.setInvoke)
}

// changing declares the flags of the commands that plan to change objects.
func (p *planning) changing(f *flags) {
	f.BoolVar(&p.options.AllowDeferral, "allow-deferral", false,
		"Leave to a later round what needs a value that is not known yet. An apply goes round until nothing waits.")
	f.Func("max-destroy", "Refuse to destroy more than `N` objects, in place of the limit in tfhost.hcl.", func(text string) error {
		limit, err := strconv.Atoi(text)
		if err != nil || limit < 0 {
			return errors.New("it must be a whole number, 0 or more")
		}
		p.options.MaxDestroy = &limit
		return nil
	})
}

const mayBePattern = "A * stands for any part of a name or a key. May be repeated."

func (p *planning) addTarget(text string) error {
	return addAddress(text, addrs.ParseTarget, &p.options.Targets, &p.options.TargetPatterns)
}

func (p *planning) addExclude(text string) error {
	return addAddress(text, addrs.ParseTarget, &p.options.Excludes, &p.options.ExcludePatterns)
}

func addAddress[T any](text string, parse func(string) (T, error), addresses *[]T, patterns *[]string) error {
	if glob.IsPattern(text) {
		_, err := glob.Parse(text)
		*patterns = append(*patterns, text)
		return err
	}
	address, err := parse(text)
	*addresses = append(*addresses, address)
	return err
}

func (p *planning) setInvoke(text string) (err error) {
	if p.options.Invoke != (addrs.AbsResourceInstance{}) {
		return errors.New("only one action can be invoked at a time")
	}
	p.options.Invoke, err = addrs.ParseAction(text)
	return err
}

func (p *planning) setParallelism(text string) (err error) {
	p.options.Parallelism, p.auto = 0, text == "auto"
	if p.auto {
		return nil
	}
	p.options.Parallelism, err = strconv.Atoi(text)
	if err != nil || p.options.Parallelism < 1 {
		return errors.New("it must be auto or a whole number, 1 or more")
	}
	return nil
}

// refreshFlag is a switch that also takes the word "changed".
type refreshFlag struct{ options *tfhost.PlanOptions }

func (refreshFlag) IsBoolFlag() bool { return true }
func (refreshFlag) String() string   { return "true" }

func (f refreshFlag) Set(text string) error {
	on, err := strconv.ParseBool(text)
	changed := text == "changed"
	if err != nil && !changed {
		return errors.New("it must be true, false or changed")
	}
	f.options.SkipRefresh, f.options.RefreshChanged = !on && !changed, changed
	return nil
}

// plan gives no plan after an interrupt.
func (p *planning) plan(ctx context.Context, in *invocation) (*tfhost.Plan, hcl.Diagnostics) {
	diags := p.readTargetFiles(in)
	if diags.HasErrors() {
		return nil, diags
	}
	defer in.showProgress()()
	p.options.Inputs = in.inputs()
	plan, more := in.workspace.Plan(ctx, p.options)
	diags = diags.Extend(more)
	switch {
	case ctx.Err() == nil:
		return plan, diags
	case diags.HasErrors():
		return nil, diags
	}
	return nil, diags.Extend(diag.Errorf("Interrupted", "The plan was complete, but is not used."))
}

func (p *planning) apply(
	ctx context.Context, in *invocation, plan *tfhost.Plan, inputs tfhost.Inputs,
) (*tfhost.ApplyResult, hcl.Diagnostics) {
	defer in.showProgress()()
	options := tfhost.ApplyOptions{
		Inputs: inputs, Parallelism: p.options.Parallelism, AutoParallelism: p.auto, MaxDestroy: p.options.MaxDestroy,
	}
	result, diags := in.workspace.Apply(ctx, plan, options)
	if result != nil && result.Unsaved != nil {
		in.out.Rescue(result.Unsaved)
	}
	return result, diags
}

// locked holds the state's lock for all of run, so that nothing comes between a plan and its apply.
func (in *invocation) locked(ctx context.Context, operation string, run func() int) int {
	if in.failed(in.workspace.Lock(ctx, operation)) {
		return exitError
	}
	code := run()
	return max(code, in.report(in.workspace.Unlock(ctx)))
}

// showProgress shows the workspace's events until stop is called.
func (in *invocation) showProgress() (stop func()) {
	progress := in.out.StartProgress()
	in.onEvent = progress.Event
	return progress.Stop
}

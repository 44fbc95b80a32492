package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/checks"
)

func applyCommand() command {
	return command{
		name: "apply", args: "[PLAN]", maxArgs: 1,
		summary: "Create, update and destroy objects to match the configuration",
		about:   "It plans, asks for approval, and applies. Given a saved plan, it applies just that, and does not ask.",
		setup: func(f *flags) action {
			a := newApplying(f)
			a.modes(f)
			return func(ctx context.Context, in *invocation, args []string) int {
				if len(args) > 0 {
					return a.applySaved(ctx, in, args[0])
				}
				return a.planAndApply(ctx, in, nil)
			}
		},
	}
}

func destroyCommand() command {
	return command{
		name:    "destroy",
		summary: "Destroy every managed object",
		about:   "It is short for apply -destroy.",
		setup: func(f *flags) action {
			a := newApplying(f)
			a.options.Destroy = true
			return a.planAndApply
		},
	}
}

type applying struct {
	*planning
	approved bool
}

func newApplying(f *flags) *applying {
	a := &applying{planning: newPlanning(f)}
	a.options.WillApply = true
	a.changing(f)
	f.statePaths()
	f.secrets()
	f.BoolVar(&a.approved, "auto-approve", false, "Do not ask for approval.")
	return a
}

func (a *applying) planAndApply(ctx context.Context, in *invocation, _ []string) int {
	if in.out.Streaming() && !a.approved {
		return in.usageError(in.command, errors.New("-json cannot ask for approval, so it needs -auto-approve or a saved plan"))
	}
	return in.locked(ctx, "apply", func() int {
		total := &tfhost.ApplyResult{}
		for round := 2; ; round++ {
			plan := a.approvedPlan(ctx, in)
			if plan == nil {
				return exitError
			}
			result, diags := a.apply(ctx, in, plan, a.options.Inputs)
			if in.failed(diags) {
				return exitError
			}
			addRound(total, result)
			if len(plan.Deferred()) == 0 {
				in.out.Applied(total, a.options.Destroy)
				return exitOK
			}
			a.options.After = plan
			in.out.NextRound(round)
		}
	})
}

// approvedPlan gives nil if there is an error or no approval.
func (a *applying) approvedPlan(ctx context.Context, in *invocation) *tfhost.Plan {
	plan, diags := a.plan(ctx, in)
	if plan != nil {
		diags = diags.Extend(diag.FromError("Cannot show the plan", in.out.Plan(plan)))
	}
	if a.approved && !diags.HasErrors() {
		// Nobody is waiting to read the plan's verdicts, and the apply is about to give its own.
		diags = slices.DeleteFunc(diags, checks.IsOfCheckBlock)
	}
	if in.failed(diags) || !a.approved && plan.HasChanges() && !a.askApproval(ctx, in) {
		return nil
	}
	return plan
}

func addRound(total, round *tfhost.ApplyResult) {
	total.Added += round.Added
	total.Changed += round.Changed
	total.Destroyed += round.Destroyed
	total.Imported += round.Imported
	total.Forgotten += round.Forgotten
	total.Invoked += round.Invoked
	total.Outputs = round.Outputs
}

func (a *applying) askApproval(ctx context.Context, in *invocation) bool {
	question, detail, refusal := "Do you want to perform these actions", "tfhost will make the changes shown above.", "Apply cancelled."
	switch {
	case a.options.Destroy:
		question, detail, refusal = "Do you really want to destroy all resources",
			"tfhost will destroy the objects shown above, for good.", "Destroy cancelled."
	case in.flags.given("invoke"):
		question, detail = "Do you want to invoke these actions", "tfhost will run the actions shown above. That cannot be undone."
	case a.options.RefreshOnly:
		question, detail = "Do you want to record these changes in the state", "No real object will be changed."
	}
	if !in.interactive() {
		in.report(diag.Errorf("No approval",
			"The plan needs approval, but -input=false or TF_INPUT forbids asking. Pass -auto-approve, or a saved plan."))
		return false
	}
	in.out.Println("")
	yes, err := in.confirm(ctx, question+"?", detail)
	if in.fail("No approval", err) == exitOK && !yes {
		in.out.Println(refusal)
	}
	return yes
}

func (a *applying) applySaved(ctx context.Context, in *invocation, path string) int {
	plan, diags := in.workspace.LoadPlan(ctx, path)
	for _, name := range []string{"target", "target-file", "exclude", "exclude-file", "replace", "destroy", "refresh-only", "invoke"} {
		if in.flags.given(name) {
			diags = diags.Extend(diag.Warningf(fmt.Sprintf("-%s has no effect on a saved plan", name), "The plan is applied whole, as it was made."))
		}
	}
	if in.failed(diags) {
		return exitError
	}
	in.out.SavedPlan(plan)
	result, diags := a.apply(ctx, in, plan, in.inputs())
	if in.failed(diags) {
		return exitError
	}
	in.out.Applied(result, false)
	if deferred := plan.Deferred(); len(deferred) > 0 {
		return in.report(diag.Warningf("More remains to be applied", "A saved plan is one round, and this one has deferred %d of the "+
			"configuration's blocks, such as %s. Plan again with -allow-deferral.", len(deferred), deferred[0].Address))
	}
	return exitOK
}

package cli

import (
	"context"

	"github.com/tfhost/tfhost/internal/diag"
)

func planCommand() command {
	return command{
		name:    "plan",
		summary: "Show what an apply would change",
		about:   "It compares the configuration with the state and the real objects, and changes none of them.",
		setup: func(f *flags) action {
			p := newPlanning(f)
			p.modes(f)
			p.changing(f)
			f.secrets()
			f.statePath()
			f.ignoredValue("state-out")
			f.ignoredValue("backup")
			f.StringVar(&p.options.GenerateConfigOut, "generate-config-out", "",
				"Write a resource block to this new `FILE` for each import block that has none.")
			out := f.String("out", "", "Save the plan to this `FILE`, for apply and show.")
			detailed := f.Bool("detailed-exitcode", false, "Exit with 2 if there are changes, 0 if there are none, and 1 on an error.")
			return func(ctx context.Context, in *invocation, _ []string) int {
				plan, diags := p.plan(ctx, in)
				if plan != nil {
					if *out != "" {
						diags = diags.Extend(in.workspace.SavePlan(ctx, plan, *out))
					}
					diags = diags.Extend(diag.FromError("Cannot show the plan", in.out.Plan(plan)))
				}
				if in.failed(diags) {
					return exitError
				}
				if plan.HasChanges() && in.env.Get("TF_IN_AUTOMATION") == "" {
					in.out.PlanNextStep(*out, p.options.GenerateConfigOut)
				}
				if *detailed && plan.HasChanges() {
					return exitChanges
				}
				return exitOK
			}
		},
	}
}

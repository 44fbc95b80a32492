package cli

import (
	"context"

	"github.com/tfhost/tfhost"
)

func compareCommand() command {
	return command{
		name: "compare", args: "PLAN.json", minArgs: 1, maxArgs: 1,
		summary: "Check that tfhost plans what Terraform or OpenTofu planned",
		about: "It takes their `show -json` of a plan of this directory, plans too, and lists each difference and each feature " +
			"that tfhost lacks. It changes nothing, and exits with 2 if there is any. Variables are taken from their plan; " +
			"-destroy, -refresh-only, -refresh and -target must be given again.",
		setup: func(f *flags) action {
			p := newPlanning(f)
			p.modes(f)
			f.statePath()
			return func(ctx context.Context, in *invocation, args []string) int {
				stop := in.showProgress()
				p.options.Inputs = in.inputs()
				result, diags := in.workspace.ComparePlan(ctx, args[0], p.options)
				stop()
				if in.failed(diags) {
					return exitError
				}
				return reportComparison(in, result)
			}
		},
	}
}

func reportComparison(in *invocation, result *tfhost.PlanComparison) int {
	in.report(result.Unsupported.Extend(result.Failures))
	in.out.Comparison(result)
	if result.Same() {
		return exitOK
	}
	return exitChanges
}

package cli

import "context"

func stateRecoverCommand() command {
	return command{
		name:    "state recover",
		summary: "Write an interrupted apply's results into the state",
		about:   "tfhost reads the journal of an interrupted apply by itself. Run this before another tool uses the state.",
		setup: func(f *flags) action {
			f.locking()
			f.statePath()
			f.variables()
			return func(ctx context.Context, in *invocation, _ []string) int {
				recovered, diags := in.workspace.RecoverState(ctx)
				switch {
				case in.failed(diags):
					return exitError
				case recovered:
					in.out.Println("The state now has all that the interrupted apply recorded.")
				default:
					in.out.Println("There is nothing to recover: the state is complete.")
				}
				return exitOK
			}
		},
	}
}

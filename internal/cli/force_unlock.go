package cli

import (
	"context"
	"errors"

	"github.com/tfhost/tfhost/internal/style"
)

func forceUnlockCommand() command {
	return command{
		name: "force-unlock", args: "LOCK_ID", minArgs: 1, maxArgs: 1,
		summary: "Release a lock that a dead run has left",
		about:   "The ID is in the error of a run that the lock kept out. Locks of the local and pg backends end with their run.",
		setup: func(f *flags) action {
			f.variables()
			force := f.Bool("force", false, "Do not ask first.")
			return func(ctx context.Context, in *invocation, args []string) int {
				if !*force {
					agreed, err := in.confirm(ctx, "Do you really want to force-unlock?",
						"If the run that has the lock is alive, two may then write the state.")
					if err == nil && !agreed {
						err = errors.New("the answer was not \"yes\"")
					}
					if err != nil {
						return in.fail("The lock was not released", err)
					}
				}
				if in.failed(in.workspace.ForceUnlock(ctx, args[0])) {
					return exitError
				}
				in.out.Styledf(style.BoldGreen, "The state has been successfully unlocked.\n")
				return exitOK
			}
		},
	}
}

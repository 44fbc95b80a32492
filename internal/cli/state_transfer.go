package cli

import (
	"context"

	"github.com/tfhost/tfhost"
)

func stateTransferCommand() command {
	return command{
		name: "state transfer", args: "FILE", minArgs: 1, maxArgs: 1,
		summary: "Move resources and modules to the state of another directory",
		about: "The file names the two directories and the moves. Both states are locked, and are written only if both plans will be empty. " +
			"After a crash, run it again.",
		setup: func(f *flags) action {
			var options tfhost.TransferOptions
			f.locking()
			f.BoolVar(&options.DryRun, "dry-run", false, "Make both plans, say what would move, and change nothing.")
			f.BoolVar(&options.Undo, "undo", false, "Move the objects back.")
			refresh := f.Bool("refresh", true, "Trust the states in both plans, and do not ask providers what has changed outside.")
			return func(ctx context.Context, in *invocation, args []string) int {
				options.SkipRefresh = !*refresh
				result, diags := in.workspace.TransferState(ctx, args[0], options)
				if result != nil {
					in.showTransfer(result, options.DryRun)
				}
				return in.report(diags)
			}
		},
	}
}

func (in *invocation) showTransfer(result *tfhost.Transfer, dryRun bool) {
	if len(result.Moves) == 0 {
		in.out.Printf("Nothing to move: the objects are in the state of %s.\n", result.To)
		return
	}
	verb := "Moved"
	if dryRun {
		verb = "Would move"
	}
	if result.Resumed {
		in.out.Println("Both states have these objects, with the same attributes, as after an interrupted transfer.")
	}
	in.out.Printf("%s from %s to %s:\n", verb, result.From, result.To)
	for _, move := range result.Moves {
		if move.From == move.To {
			in.out.Printf("  %s\n", move.From)
		} else {
			in.out.Printf("  %s, as %s\n", move.From, move.To)
		}
	}
	if result.Proven {
		in.out.Println("\nWith that, the plans of both directories are empty.")
	}
}

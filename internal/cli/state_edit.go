package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/stateops"
	"github.com/tfhost/tfhost/internal/style"
	"github.com/tfhost/tfhost/internal/textfile"
	"github.com/tfhost/tfhost/internal/ui"
	"github.com/tfhost/tfhost/statefile"
)

const backupUsage = "Keep the previous state in this `FILE`, in place of one named by the time."

// surgery declares what every command that edits the state accepts.
func (f *flags) surgery() {
	f.locking()
	f.variables()
	f.ignored("ignore-remote-version")
}

// readInput gives the bytes of a file, or of standard input for "-".
func (in *invocation) readInput(ctx context.Context, name string) ([]byte, error) {
	if name == "-" {
		return in.readAll(ctx)
	}
	return os.ReadFile(in.path(name))
}

func stateMvCommand() command {
	return command{
		name: "state mv", args: "SOURCE DESTINATION", maxArgs: 2,
		summary: "Give a module, a resource or an instance another address",
		about: "A * in the source stands for any part of a name or a key, and each * in the destination takes what the one " +
			"in the same order matched. The lines of a -from-file are followed in order, and saved as one change.",
		setup: func(f *flags) action {
			var options tfhost.MoveStateOptions
			f.surgery()
			f.statePath()
			f.BoolVar(&options.DryRun, "dry-run", false, "Say what would move, and change nothing.")
			f.StringVar(&options.ToFile, "state-out", "", "Move into the state in this `FILE`.")
			f.StringVar(&options.BackupPath, "backup", "", backupUsage)
			f.StringVar(&options.ToFileBackupPath, "backup-out", "", "Keep the previous state of -state-out in this `FILE`.")
			file := f.String("from-file", "",
				"Read the moves from this `FILE`, a source and a destination on each line, or from standard input with \"-\".")
			return func(ctx context.Context, in *invocation, args []string) int {
				var err error
				options.Rules, err = in.moveRules(ctx, *file, args)
				if err != nil {
					return in.fail("Nothing was moved", err)
				}
				moves, diags := in.workspace.MoveState(ctx, options)
				verb := "Move"
				if options.DryRun {
					verb = "Would move"
				}
				for _, move := range moves {
					in.out.Printf("%s %q to %q\n", verb, move.From, move.To)
				}
				if len(moves) > 0 && !options.DryRun {
					in.out.Printf("Successfully moved %d object(s).\n", len(moves))
				}
				return in.report(diags)
			}
		},
	}
}

func (in *invocation) moveRules(ctx context.Context, file string, args []string) ([]tfhost.MoveRule, error) {
	if file == "" && len(args) == 2 {
		return []tfhost.MoveRule{{From: args[0], To: args[1]}}, nil
	} else if file == "" || len(args) > 0 {
		return nil, errors.New(`"tfhost state mv" takes either a source and a destination, or -from-file=FILE`)
	}
	data, err := in.readInput(ctx, file)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	pairs, err := stateops.ParseMoves(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	rules := make([]tfhost.MoveRule, len(pairs))
	for i, pair := range pairs {
		rules[i] = tfhost.MoveRule{From: pair[0], To: pair[1]}
	}
	return rules, nil
}

func stateRmCommand() command {
	return command{
		name: "state rm", args: "ADDRESS...", minArgs: 1, maxArgs: anyNumber,
		summary: "Forget modules, resources or instances, and leave the real objects",
		setup: func(f *flags) action {
			f.surgery()
			f.statePath()
			f.StringVar(&f.options.State.BackupPath, "backup", "", backupUsage)
			dryRun := f.Bool("dry-run", false, "Say what would be forgotten, and change nothing.")
			return func(ctx context.Context, in *invocation, args []string) int {
				targets, err := parseTargets(args)
				if err != nil {
					return in.fail("Invalid address", err)
				}
				removed, diags := in.workspace.RemoveFromState(ctx, tfhost.RemoveStateOptions{Targets: targets, DryRun: *dryRun})
				verb := "Removed"
				if *dryRun {
					verb = "Would remove"
				}
				for _, instance := range removed {
					in.out.Printf("%s %s\n", verb, instance)
				}
				if len(removed) > 0 && !*dryRun {
					in.out.Printf("Successfully removed %d resource instance(s).\n", len(removed))
				}
				return in.report(diags)
			}
		},
	}
}

func stateReplaceProviderCommand() command {
	return command{
		name: "state replace-provider", args: "FROM TO", minArgs: 2, maxArgs: 2,
		summary: "Give the resources of one provider to another",
		setup: func(f *flags) action {
			f.surgery()
			f.statePath()
			f.prompts()
			f.StringVar(&f.options.State.BackupPath, "backup", "", backupUsage)
			autoApprove := f.Bool("auto-approve", false, "Do not ask first.")
			return func(ctx context.Context, in *invocation, args []string) int {
				approve := func(from, to addrs.Provider, resources []addrs.AbsResource) (bool, error) {
					in.out.Styledf(style.Bold, "The provider of %s changes from %s to %s:\n", ui.Count(len(resources), "resource"), from, to)
					for _, resource := range resources {
						in.out.Printf("  %s\n", resource)
					}
					if *autoApprove {
						return true, nil
					}
					return in.confirm(ctx, "\nDo you want to make this change?", "")
				}
				changed, diags := in.workspace.ReplaceProvider(ctx, tfhost.ReplaceProviderOptions{From: args[0], To: args[1], Approve: approve})
				if len(changed) > 0 {
					in.out.Printf("\nSuccessfully replaced provider for %d resources.\n", len(changed))
				} else if !diags.HasErrors() {
					in.out.Println("No resource was changed.")
				}
				return in.report(diags)
			}
		},
	}
}

func statePushCommand() command {
	return command{
		name: "state push", args: "FILE", minArgs: 1, maxArgs: 1,
		summary: "Replace the state with a file",
		about:   "The file, or standard input with \"-\", must have the state's lineage and a higher serial.",
		setup: func(f *flags) action {
			f.surgery()
			force := f.Bool("force", false, "Push whatever the lineage and the serial are.")
			return func(ctx context.Context, in *invocation, args []string) int {
				const summary = "Cannot read the state to push"
				state, diags := in.readState(ctx, summary, args[0])
				if !diags.HasErrors() && state.Origin.Format == 0 {
					diags = diag.Errorf(summary, "%s is empty", args[0])
				}
				if in.failed(diags) {
					return exitError
				}
				return in.report(in.workspace.PushState(ctx, state, tfhost.PushStateOptions{Force: *force}))
			}
		},
	}
}

// readState reads a state, which may be encrypted, from a file or from standard input.
func (in *invocation) readState(ctx context.Context, summary, name string) (*statefile.State, hcl.Diagnostics) {
	if info, err := os.Stat(in.path(name)); err == nil && info.Size() > statefile.MaxSize {
		return nil, diag.Errorf(summary, "%s: %s: the limit is %d MiB", name, statefile.ErrTooLarge, statefile.MaxSize>>20)
	}
	data, err := in.readInput(ctx, name)
	if err != nil {
		return nil, diag.FromError(summary, err)
	}
	data, diags := in.workspace.DecryptState(ctx, data)
	if diags.HasErrors() {
		return nil, diags
	}
	state, err := statefile.Decode(data)
	if err != nil {
		return nil, diag.Errorf(summary, "%s: %s", name, err)
	}
	return state, diags
}

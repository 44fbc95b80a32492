package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/style"
	"github.com/tfhost/tfhost/internal/ui"
)

// stateProviders declares -plugin-dir and -provider.
func (f *flags) stateProviders(into *tfhost.StateProviders) {
	f.variables()
	into.Sources = map[string]string{}
	f.Func("plugin-dir", "Look for providers in this `DIRECTORY` too. May be repeated.", func(dir string) error {
		into.PluginDirs = append(into.PluginDirs, dir)
		return nil
	})
	f.Func("provider", "Say which provider an old name stands for, as `NAME=SOURCE`. May be repeated.", func(text string) error {
		name, source, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return errors.New("it must be a name, an equals sign and a source, such as github=integrations/github")
		}
		into.Sources[name] = source
		return nil
	})
}

// finishStates shows a command's diagnostics, in its document if that is wanted, and gives its exit code.
func (in *invocation) finishStates(asJSON bool, document ui.StateDocument, diags hcl.Diagnostics, code int) int {
	if !asJSON {
		in.report(diags)
	} else if err := in.out.StateDocument(document, diags, in.sources()); err != nil {
		return in.fail("Cannot write the result", err)
	}
	if diags.HasErrors() {
		return exitError
	}
	return code
}

type stateUpgradeRun struct {
	options                   tfhost.UpgradeStateOptions
	check, autoApprove, plain bool
}

func stateUpgradeCommand() command {
	return command{
		name: "state upgrade", args: "[FILE|DIR]...", maxArgs: anyNumber,
		summary: "Rewrite a state of any format as a current one",
		about: "With no argument it upgrades the workspace's state, and with a directory every *.tfstate below it. " +
			"It needs no init, credentials or network. The original stays in a backup that is never overwritten.",
		setup: func(f *flags) action {
			var run stateUpgradeRun
			f.locking()
			f.statePath()
			f.prompts()
			f.stateProviders(&run.options.StateProviders)
			f.BoolVar(&run.options.AllWorkspaces, "all-workspaces", false, "Upgrade the state of every workspace.")
			f.BoolVar(&run.options.DryRun, "dry-run", false, "Say what would be done, and change nothing.")
			f.BoolVar(&run.check, "check", false, "Change nothing, and exit with 2 if an upgrade is due.")
			f.StringVar(&run.options.Out, "out", "", "Write the result to this `FILE`, and leave the state as it is.")
			f.BoolVar(&run.autoApprove, "auto-approve", false, "Do not ask before upgrading the states of a directory.")
			asJSON := f.jsonDocument()
			return func(ctx context.Context, in *invocation, args []string) int {
				run.plain, run.options.DryRun = !*asJSON, run.options.DryRun || run.check
				upgrades, diags := run.upgrade(ctx, in, args)
				code := exitOK
				if run.check && slices.ContainsFunc(upgrades, func(u tfhost.StateUpgrade) bool { return u.Due }) {
					code = exitChanges
				}
				code = in.finishStates(*asJSON, ui.StateDocument{Upgrades: upgrades}, diags, code)
				if run.plain && len(upgrades) > 1 {
					in.out.StateUpgradeSummary(upgrades)
				}
				return code
			}
		},
	}
}

func (r *stateUpgradeRun) upgrade(ctx context.Context, in *invocation, args []string) (_ []tfhost.StateUpgrade, diags hcl.Diagnostics) {
	r.options.Files, diags = in.workspace.FindStates(ctx, args...)
	if diags.HasErrors() {
		return nil, diags
	}
	isDir := func(path string) bool {
		info, err := os.Stat(in.path(path))
		return err == nil && info.IsDir()
	}
	if slices.ContainsFunc(args, isDir) && !r.options.DryRun && r.options.Out == "" {
		if err := r.approve(ctx, in); err != nil {
			return nil, diag.Errorf("No state was upgraded", "The states of a directory need a \"yes\" or -auto-approve, and %s.", err)
		}
	}
	done := 0
	in.onEvent = func(event tfhost.Event) {
		if upgrade, ok := event.(tfhost.StateUpgrade); ok && r.plain {
			progress := ""
			done++
			if len(r.options.Files) > 1 {
				progress = fmt.Sprintf("[%d/%d] ", done, len(r.options.Files))
			}
			in.out.StateUpgrade(progress, upgrade, r.options.Out)
		}
	}
	return in.workspace.UpgradeState(ctx, r.options)
}

func (r *stateUpgradeRun) approve(ctx context.Context, in *invocation) error {
	if r.plain {
		in.out.Styledf(style.Bold, "Found %s:\n", ui.Count(len(r.options.Files), "state"))
		in.out.Printf("  %s\n\n", strings.Join(r.options.Files, "\n  "))
	}
	if r.autoApprove {
		return nil
	} else if !r.plain {
		return errors.New("-json forbids questions")
	}
	approved, err := in.confirm(ctx, "Do you want to upgrade those that are not current?", "Each original is kept in a backup.")
	if err == nil && !approved {
		err = errors.New("the answer was another")
	}
	return err
}

package cli

import (
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/ui"
)

func configCommand() command {
	return command{name: "config", summary: "Work on the configuration's files"}
}

func configUpgradeCommand() command {
	return command{
		name:    "config upgrade",
		summary: "Rewrite a Terraform 0.11 or 0.12 configuration as one of today",
		about: "It rewrites the root module, its local modules, templates and .tfvars files, and keeps their meaning. " +
			"It leaves the state alone: \"tfhost migrate\" upgrades both, and \"tfhost migrate -undo\" undoes either.",
		setup: func(f *flags) action {
			upgrade := f.upgradeFlags()
			return func(ctx context.Context, in *invocation, _ []string) int {
				result, diags := in.workspace.UpgradeConfig(ctx, upgrade.options())
				return upgrade.finish(in, ui.MigrationDocument{Migration: result}, diags)
			}
		},
	}
}

func migrateCommand() command {
	return command{
		name:    "migrate",
		summary: "Bring a Terraform 0.11 or 0.12 directory up to date",
		about: "It gets the providers, upgrades the configuration and the states together, and plans without a refresh as its proof. " +
			"It writes all or nothing, keeps the originals, and never applies.",
		setup: func(f *flags) action {
			upgrade := f.upgradeFlags()
			undo := f.Bool("undo", false, "Put back what the last migration overwrote, unless that has been changed since.")
			backendConfig := f.list("backend-config", "Set the backend's arguments, as init does: a `FILE` or NAME=VALUE. May be repeated.")
			plan := f.Bool("plan", true, "Only upgrade: do not initialize and plan afterwards.")
			f.prompts()
			f.locking()
			return func(ctx context.Context, in *invocation, _ []string) int {
				options := tfhost.MigrateOptions{UpgradeConfigOptions: upgrade.options(), BackendConfig: *backendConfig, Inputs: in.inputs()}
				options.SkipPlan = !*plan
				if *upgrade.asJSON {
					options.Ask = nil
				}
				var document ui.MigrationDocument
				var diags hcl.Diagnostics
				switch {
				case *undo && options.DryRun:
					return in.usageError(in.command, errors.New("-undo cannot be given with -dry-run or -check"))
				case *undo:
					document.Restored, diags = in.workspace.UndoMigration(ctx)
				default:
					document.Migration, diags = in.workspace.Migrate(ctx, options)
				}
				return upgrade.finish(in, document, diags)
			}
		},
	}
}

// upgradeFlags are those that config upgrade and migrate share.
type upgradeFlags struct {
	providers     tfhost.StateProviders
	from          string
	dryRun, check bool
	recursive     bool
	ruleFiles     *[]string
	asJSON        *bool
}

func (f *flags) upgradeFlags() *upgradeFlags {
	u := &upgradeFlags{}
	f.stateProviders(&u.providers)
	f.Lookup("plugin-dir").Usage = "Take providers from this filesystem mirror, a `DIR`, and download none. May be repeated."
	f.StringVar(&u.from, "from", "", "Read files that are valid in both languages as this `RELEASE` did: 0.11 or 0.12.")
	f.BoolVar(&u.dryRun, "dry-run", false, "Print the changes as a diff, and change nothing.")
	f.BoolVar(&u.check, "check", false, "Change nothing, and exit with 2 if there is work to do.")
	f.BoolVar(&u.recursive, "recursive", false, "Upgrade every root module here and below, and each module that they share once.")
	u.ruleFiles = f.list("rules", "Follow the rules in this `FILE` for what providers have changed. May be repeated.")
	u.asJSON = f.jsonDocument()
	return u
}

func (u *upgradeFlags) options() tfhost.UpgradeConfigOptions {
	return tfhost.UpgradeConfigOptions{
		PluginDirs: u.providers.PluginDirs, Sources: u.providers.Sources, From: u.from, DryRun: u.dryRun || u.check, Recursive: u.recursive,
		RuleFiles: *u.ruleFiles,
	}
}

func (u *upgradeFlags) finish(in *invocation, document ui.MigrationDocument, diags hcl.Diagnostics) int {
	document.ShowDiff = u.dryRun
	if !*u.asJSON {
		in.report(diags)
		in.out.Migration(document, diags.HasErrors())
	} else if err := in.out.MigrationDocument(document, diags, in.sources()); err != nil {
		return in.fail("Cannot write the result", err)
	}
	if !diags.HasErrors() && u.check && document.Due() {
		return exitChanges
	}
	return exitCode(diags)
}

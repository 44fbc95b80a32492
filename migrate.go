package tfhost

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/migrate"
	"github.com/tfhost/tfhost/internal/upgrade/configup"
)

// UpgradeConfigOptions say how to upgrade a configuration. The zero value downloads the providers that it lacks.
type UpgradeConfigOptions struct {
	// PluginDirs, if there are any, are filesystem mirrors that take the place of all other sources of providers.
	PluginDirs []string
	// Sources gives the source address for a provider's bare name, where the configuration has none.
	Sources map[string]string
	// From is "0.11" or "0.12": the language of the files that are valid in both. By default the files and the state tell.
	From string
	// RuleFiles have rules of your own for what providers have changed. They go before those that tfhost has.
	RuleFiles []string
	// DryRun writes nothing, and takes no lock.
	DryRun bool
	// Recursive upgrades every root module in the directory and below it, and each module that they share once.
	Recursive bool
}

// MigrateOptions say how to migrate a directory.
type MigrateOptions struct {
	UpgradeConfigOptions
	// BackendConfig is as BackendOptions.Config. A directory that any release has initialized needs none.
	BackendConfig []string
	// Inputs are for the plan.
	Inputs
	// SkipPlan leaves out the init and the plan, and with them the repairs that only a plan finds.
	SkipPlan bool
}

func (o MigrateOptions) forMigrate() migrate.Options {
	return migrate.Options{
		PluginDirs: o.PluginDirs, Sources: o.Sources, From: o.From, DryRun: o.DryRun, Recursive: o.Recursive,
		RuleFiles: o.RuleFiles, BackendConfig: o.BackendConfig, Inputs: o.forProject(), SkipPlan: o.SkipPlan,
	}
}

// Migration is what was, or would be, done to a directory.
type Migration struct {
	// Files are those that change, by path.
	Files []UpgradedFile `json:"files"`
	// States has the state of each workspace that has one.
	States []StateUpgrade `json:"states"`
	// Todos are the comments that this run and earlier ones have left for a person.
	Todos []Todo `json:"todos"`
	// Originals is the directory that keeps what was overwritten. It is empty if nothing was written.
	Originals string `json:"originals,omitempty"`
	// Plan is the proof: a plan of the result, without a refresh. It is nil if none was made.
	Plan *Plan `json:"-"`
	// Below has the proofs of the root modules below the directory that have a state, if the migration was recursive.
	Below []RootPlan `json:"-"`
}

// RootPlan is the plan of one root module of a tree.
type RootPlan struct {
	// Dir leads to it from the workspace's directory, with slashes.
	Dir  string
	Plan *Plan
}

// UpgradedFile is a file that an upgrade changes.
type UpgradedFile struct {
	// Path is from the root module, with slashes.
	Path string `json:"path"`
	// Changes names the kinds of change.
	Changes []string `json:"changes"`
	// Before is nil for a new file.
	Before []byte `json:"-"`
	After  []byte `json:"-"`
}

// Todo is a place where the meaning could not be kept or told. The upgraded file has a comment there.
type Todo struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Due reports whether a file or a state was not current.
func (m *Migration) Due() bool {
	return len(m.Files) > 0 || slices.ContainsFunc(m.States, func(state StateUpgrade) bool { return state.Due })
}

func newMigration(result *migrate.Result) *Migration {
	if result == nil {
		return nil
	}
	m := &Migration{
		Files: convertForJSON(result.Files, func(f configup.File) UpgradedFile {
			return UpgradedFile{Path: f.Name, Changes: f.Changes, Before: f.Before, After: f.After}
		}),
		States:    convertForJSON(result.States, newStateUpgrade),
		Todos:     convertForJSON(result.Todos, func(t configup.Todo) Todo { return Todo{Path: t.File, Line: t.Line, Message: t.Message} }),
		Originals: result.Originals,
	}
	for _, proof := range result.Proofs {
		if proof.Dir == "." {
			m.Plan = wrapPlan(proof.Plan)
		} else {
			m.Below = append(m.Below, RootPlan{proof.Dir, wrapPlan(proof.Plan)})
		}
	}
	return m
}

// UpgradeConfig rewrites the root module, its local modules, templates and variables files, from Terraform
// 0.11 or 0.12 to today's language. It writes all of them or none. With errors the result is nil.
func (w *Workspace) UpgradeConfig(ctx context.Context, options UpgradeConfigOptions) (*Migration, hcl.Diagnostics) {
	result, diags := migrate.Config(ctx, w.runner(), MigrateOptions{UpgradeConfigOptions: options}.forMigrate())
	return newMigration(result), diags
}

// Migrate upgrades the configuration and the state of every workspace together: all of them or none. It then
// initializes the directory and plans, without a refresh, as its proof. It never applies. The result is nil
// if the upgrade fails; if only the proof does, there are errors and a result.
func (w *Workspace) Migrate(ctx context.Context, options MigrateOptions) (*Migration, hcl.Diagnostics) {
	result, diags := migrate.Directory(ctx, w.runner(), options.forMigrate())
	return newMigration(result), diags
}

// UndoMigration puts back what the last UpgradeConfig or Migrate overwrote, and names it. If a
// file or a state has been changed since, it changes nothing.
func (w *Workspace) UndoMigration(ctx context.Context) (restored []string, diags hcl.Diagnostics) {
	return migrate.Undo(ctx, w.runner())
}

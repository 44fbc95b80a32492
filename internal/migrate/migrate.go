// Package migrate brings a directory of Terraform 0.11 or 0.12 up to date: its configuration, and with it the state of every
// workspace. It keeps the originals, proves the result with a plan, and can undo it. A tree of directories is one migration too.
package migrate

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/statetool"
	"github.com/tfhost/tfhost/internal/textfile"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/configup"
	"github.com/tfhost/tfhost/internal/upgrade/originals"
	"github.com/tfhost/tfhost/internal/workdir"
)

const cannotUpgrade = "Cannot upgrade the configuration"

// Options have the fields that the library's MigrateOptions describes.
type Options struct {
	PluginDirs    []string
	Sources       map[string]string
	From          string
	RuleFiles     []string
	DryRun        bool
	Recursive     bool
	BackendConfig []string
	SkipPlan      bool
	project.Inputs
}

// Result has the fields that the library's Migration describes.
type Result struct {
	Files     []configup.File
	States    []statetool.Upgraded
	Todos     []configup.Todo
	Originals string
	Proofs    []Proof
}

// Proof is the plan of one root module.
type Proof struct {
	Dir  string
	Plan *operation.Plan
}

// due reports whether a file or a state was not current.
func (r *Result) due() bool {
	return len(r.Files) > 0 || slices.ContainsFunc(r.States, func(state statetool.Upgraded) bool { return state.Due })
}

// Config rewrites the root module, its local modules, templates and variables files, from Terraform 0.11 or 0.12 to
// today's language.
func Config(ctx context.Context, runner *operation.Runner, options Options) (*Result, hcl.Diagnostics) {
	m := newMigration(runner, options)
	if diags := m.run(ctx); diags.HasErrors() {
		return nil, diags
	}
	return &m.result, m.diags
}

// Directory upgrades the configuration and the state of every workspace together: all of them or none.
func Directory(ctx context.Context, runner *operation.Runner, options Options) (*Result, hcl.Diagnostics) {
	m := newMigration(runner, options)
	m.withStates = true
	if diags := m.run(ctx); diags.HasErrors() {
		return nil, diags
	}
	for _, r := range m.roots {
		// In a tree, a root with no state is likely a module for others to call.
		if options.DryRun || options.SkipPlan || options.Recursive && len(r.states) == 0 {
			continue
		}
		if !m.ok(r.locate(r.prove(ctx))) && ctx.Err() != nil {
			break
		}
	}
	return &m.result, m.diags
}

// migration is one run of Config, Directory or Undo.
type migration struct {
	// top is the directory of the command. The names in the result start there.
	top        *operation.Runner
	options    Options
	withStates bool
	diags      hcl.Diagnostics
	result     Result

	rules  changes.Catalog
	groups []*group
	roots  []*root
	shelf  shelf
	// record is that of what has been written.
	record *originals.Run
}

func newMigration(runner *operation.Runner, options Options) *migration {
	runner.Project.Give(options.Inputs)
	return &migration{top: runner, options: options}
}

// ok keeps diagnostics, and reports whether there has been no error so far.
func (m *migration) ok(diags hcl.Diagnostics) bool {
	for _, d := range diags {
		// The groups of a tree may each have the same thing to say.
		if !slices.ContainsFunc(m.diags, func(known *hcl.Diagnostic) bool { return known.Error() == d.Error() }) {
			m.diags = append(m.diags, d)
		}
	}
	return !m.diags.HasErrors()
}

func (m *migration) run(ctx context.Context) hcl.Diagnostics {
	for _, step := range []func(context.Context) hcl.Diagnostics{
		m.load, m.inEachRoot((*root).openStates), m.upgradeFiles, m.inEachRoot((*root).loadUpgraded), m.inEachRoot((*root).upgradeStates),
	} {
		if !m.ok(step(ctx)) {
			break
		}
	}
	if !m.diags.HasErrors() && !m.options.DryRun && m.result.due() {
		m.ok(m.write(ctx))
	}
	m.ok(append(m.inEachRoot((*root).closeStates)(ctx), m.shelf.close()...))
	return m.diags
}

func (m *migration) inEachRoot(step func(*root, context.Context) hcl.Diagnostics) func(context.Context) hcl.Diagnostics {
	return func(ctx context.Context) (diags hcl.Diagnostics) {
		for _, r := range m.roots {
			diags = append(diags, r.locate(step(r, ctx))...)
		}
		return diags
	}
}

func (m *migration) load(context.Context) hcl.Diagnostics {
	from, known := map[string]configup.Dialect{"": configup.Unknown, "0.11": configup.Old, "0.12": configup.Modern}[m.options.From]
	if !known {
		return diag.Errorf(cannotUpgrade, "The language to upgrade from is 0.11 or 0.12, not %q.", m.options.From)
	}
	if diags := append(m.checkDirectory(), m.loadRules()...); diags.HasErrors() {
		return diags
	}
	if !m.options.Recursive {
		return m.loadGroup(nil, from)
	}
	groups, diags := configup.FindRoots(m.top.Project.Files())
	for _, dirs := range groups {
		diags = append(diags, m.loadGroup(dirs, from)...)
	}
	return diags
}

func (m *migration) loadRules() hcl.Diagnostics {
	for _, name := range m.options.RuleFiles {
		text, err := m.top.Project.Files().Read(name, config.MaxFileSize)
		if err == nil {
			text, err = textfile.Decode(text)
		}
		if err == nil {
			err = m.rules.Add(text)
		}
		if err != nil {
			return diag.Errorf("Invalid file of rules", "%s: %s.", name, workdir.Cause(err))
		}
	}
	return nil
}

func (m *migration) checkDirectory() hcl.Diagnostics {
	p, given := m.top.Project, m.top.States.Options
	switch last, err := originals.Last(p.Dir); {
	case p.FS != nil && !m.options.DryRun:
		return diag.Errorf(cannotUpgrade, "It is in a file system that cannot be written. Use DryRun, and take the files from the result.")
	case m.options.Recursive && (p.FS != nil || given.Store != nil || given.Path != ""):
		return diag.Errorf(cannotUpgrade, "A tree is upgraded on the disk, and each of its roots says itself where its state is.")
	case m.options.Recursive && filepath.IsAbs(p.Env.Get("TF_DATA_DIR")):
		return diag.Errorf(cannotUpgrade, "TF_DATA_DIR is an absolute path, which the roots of a tree cannot share. Unset it.")
	case err != nil:
		return diag.Errorf(cannotUpgrade, "%s.", err)
	case last != nil && !last.Finished:
		return diag.Errorf(cannotUpgrade,
			"An earlier migration was interrupted while it wrote. Run \"tfhost migrate -undo\", and then this again.")
	}
	return nil
}

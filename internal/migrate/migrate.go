// Package migrate upgrades a directory of Terraform 0.11 or 0.12, its files and its states together. It keeps the originals,
// proves the result with a plan, and can undo it.
package migrate

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/states"
	"github.com/tfhost/tfhost/internal/statetool"
	"github.com/tfhost/tfhost/internal/upgrade/configup"
	"github.com/tfhost/tfhost/internal/upgrade/originals"
)

// Options have the fields that the library's MigrateOptions describes.
type Options struct {
	PluginDirs    []string
	Sources       map[string]string
	From          string
	DryRun        bool
	BackendConfig []string
	project.Inputs
}

// Result has the fields that the library's Migration describes.
type Result struct {
	Files     []configup.File
	States    []statetool.Upgraded
	Todos     []configup.Todo
	Originals string
	Plan      *operation.Plan
}

// due reports whether a file or a state was not current.
func (r *Result) due() bool {
	return len(r.Files) > 0 || slices.ContainsFunc(r.States, func(state statetool.Upgraded) bool { return state.Due })
}

// Config rewrites the root module, its local modules, templates and variables files, from Terraform 0.11 or 0.12 to
// today's language.
func Config(ctx context.Context, runner *operation.Runner, options Options) (*Result, hcl.Diagnostics) {
	m := newMigration(runner, options)
	m.run(ctx)
	if m.diags.HasErrors() {
		return nil, m.diags
	}
	return &m.result, m.diags
}

// Directory upgrades the configuration and the state of every workspace together: all of them or none.
func Directory(ctx context.Context, runner *operation.Runner, options Options) (*Result, hcl.Diagnostics) {
	m := newMigration(runner, options)
	m.withStates = true
	m.run(ctx)
	if m.diags.HasErrors() {
		return nil, m.diags
	}
	if !options.DryRun {
		m.prove(ctx)
	}
	return &m.result, m.diags
}

// migration is one run of Config, Directory or Undo.
type migration struct {
	runner  *operation.Runner
	project *project.Project
	manager *states.Manager

	options    Options
	withStates bool
	diags      hcl.Diagnostics
	result     Result

	tree    *configup.Tree
	overlay map[string][]byte
	config  *config.Config
	backend migrationBackend
	states  []*migratingState
	shelf   providerShelf
	// record is that of what has been written.
	record *originals.Run
}

func newMigration(runner *operation.Runner, options Options) *migration {
	runner.Project.Give(options.Inputs)
	return &migration{runner: runner, project: runner.Project, manager: runner.States, options: options}
}

// ok keeps diagnostics, and reports whether there has been no error so far.
func (m *migration) ok(diags hcl.Diagnostics) bool {
	m.diags = append(m.diags, diags...)
	return !m.diags.HasErrors()
}

func (m *migration) run(ctx context.Context) {
	defer func() { m.ok(append(m.closeStates(ctx), m.shelf.close()...)) }()
	for _, step := range []func(context.Context) hcl.Diagnostics{m.load, m.openStates, m.upgradeFiles, m.loadUpgraded, m.upgradeStates} {
		if !m.ok(step(ctx)) {
			return
		}
	}
	if !m.options.DryRun && m.result.due() {
		m.ok(m.write(ctx))
	}
}

func (m *migration) load(context.Context) (diags hcl.Diagnostics) {
	const summary = "Cannot upgrade the configuration"
	options := configup.Options{Dir: m.project.Files(), Registry: m.project.Registry()}
	var known bool
	options.From, known = map[string]configup.Dialect{"": configup.Unknown, "0.11": configup.Old, "0.12": configup.Modern}[m.options.From]
	if !known {
		return diag.Errorf(summary, "The language to upgrade from is 0.11 or 0.12, not %q.", m.options.From)
	}
	if m.project.FS != nil && !m.options.DryRun {
		return diag.Errorf(summary, "It is in a file system that cannot be written. Use DryRun, and take the files from the result.")
	}
	if last, err := originals.Last(m.project.Dir); err != nil {
		return diag.Errorf(summary, "%s.", err)
	} else if last != nil && !last.Finished {
		return diag.Errorf(summary, "An earlier migration was interrupted while it wrote. Run \"tfhost migrate -undo\", and then this again.")
	}
	options.Sources, diags = project.ParseSources(options.Registry, m.options.Sources)
	if diags.HasErrors() {
		return diags
	}
	m.tree, diags = configup.Load(options)
	return diags
}

func (m *migration) upgradeFiles(ctx context.Context) hcl.Diagnostics {
	for _, state := range m.states {
		namesDirectory := bytes.Contains(state.session.Stored(), []byte(strings.Trim(strconv.Quote(m.project.Dir), `"`)))
		m.tree.NoteState(state.result.TerraformVersion, namesDirectory)
	}
	diags := excuseGone(m.getProviders(ctx, m.tree.Requirements()))
	if diags.HasErrors() {
		return diags
	}
	upgraded, more := m.tree.Upgrade(m.shelf.releases)
	if upgraded == nil {
		return append(diags, more...)
	}
	m.result.Files, m.result.Todos, m.overlay = upgraded.Files, upgraded.Todos, upgraded.Overlay
	return append(diags, more...)
}

// loadUpgraded checks the result before it is written. What is marked for a person may keep it from loading.
func (m *migration) loadUpgraded(ctx context.Context) hcl.Diagnostics {
	options := m.project.LoadOptions(m.options.Variables)
	options.Overlay = m.overlay
	// Other modules are installed afterwards, if need be, and are checked by the plan.
	var diags hcl.Diagnostics
	options.Locate = func(_ context.Context, request config.Request) (config.Location, hcl.Diagnostics) {
		if request.Local == "" {
			return config.Location{}, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Module is not local", Extra: notLocal{}}}
		}
		return config.Location{Dir: request.Local}, nil
	}
	m.config, diags = m.project.LoadConfigWith(ctx, options)
	diags = slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool {
		marked := d.Subject != nil &&
			slices.ContainsFunc(m.result.Todos, func(todo configup.Todo) bool { return todo.File == d.Subject.Filename })
		_, skipped := hcl.DiagnosticExtra[notLocal](d)
		return d.Severity != hcl.DiagError || skipped || marked
	})
	if diags.HasErrors() {
		return append(diag.Errorf("Nothing was changed", "The upgraded configuration would have the errors that are shown "+
			"with this one. Their places are in the upgraded files. Correct them in the old ones, and run this again."), diags...)
	}
	return m.checkConstraints()
}

// notLocal marks the error by which loadUpgraded has the loader skip a module.
type notLocal struct{}

package tfhost

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/upgrade/configup"
	"github.com/tfhost/tfhost/internal/upgrade/originals"
)

// UpgradeConfigOptions say how to upgrade a configuration. The zero value downloads the providers that it lacks.
type UpgradeConfigOptions struct {
	// PluginDirs, if there are any, are filesystem mirrors that take the place of all other sources of providers.
	PluginDirs []string
	// Sources gives the source address for a provider's bare name, where the configuration has none.
	Sources map[string]string
	// From is "0.11" or "0.12": the language of the files that are valid in both. By default the files and the state tell.
	From string
	// DryRun writes nothing, and takes no lock.
	DryRun bool
}

// MigrateOptions say how to migrate a directory.
type MigrateOptions struct {
	UpgradeConfigOptions
	// BackendConfig is as BackendOptions.Config. A directory that any release has initialized needs none.
	BackendConfig []string
	// Inputs are for the plan.
	Inputs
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

// UpgradeConfig rewrites the root module, its local modules, templates and variables files, from Terraform
// 0.11 or 0.12 to today's language. It writes all of them or none. With errors the result is nil.
func (w *Workspace) UpgradeConfig(ctx context.Context, options UpgradeConfigOptions) (*Migration, hcl.Diagnostics) {
	m := &migration{Workspace: w, options: MigrateOptions{UpgradeConfigOptions: options}}
	m.run(ctx)
	if m.diags.HasErrors() {
		return nil, m.diags
	}
	return &m.result, m.diags
}

// Migrate upgrades the configuration and the state of every workspace together: all of them or none. It then
// initializes the directory and plans, without a refresh, as its proof. It never applies. The result is nil
// if the upgrade fails; if only the proof does, there are errors and a result.
func (w *Workspace) Migrate(ctx context.Context, options MigrateOptions) (*Migration, hcl.Diagnostics) {
	m := &migration{Workspace: w, options: options, withStates: true}
	m.run(ctx)
	if m.diags.HasErrors() {
		return nil, m.diags
	}
	if !options.DryRun {
		m.prove(ctx)
	}
	return &m.result, m.diags
}

// migration is one run of UpgradeConfig or Migrate.
type migration struct {
	*Workspace
	options    MigrateOptions
	withStates bool
	diags      hcl.Diagnostics
	result     Migration

	tree    *configup.Tree
	config  *config.Config
	backend migrationBackend
	states  []*migratingState
	shelf   providerShelf
	// record is that of what has been written.
	record *originals.Run
}

// ok keeps diagnostics, and reports whether there has been no error so far.
func (m *migration) ok(diags hcl.Diagnostics) bool {
	m.diags = append(m.diags, diags...)
	return !m.diags.HasErrors()
}

func (m *migration) run(ctx context.Context) {
	m.result = Migration{Files: []UpgradedFile{}, States: []StateUpgrade{}, Todos: []Todo{}}
	defer func() { m.ok(append(m.closeStates(ctx), m.shelf.close()...)) }()
	for _, step := range []func(context.Context) hcl.Diagnostics{m.load, m.openStates, m.upgradeFiles, m.loadUpgraded, m.upgradeStates} {
		if !m.ok(step(ctx)) {
			return
		}
	}
	if !m.options.DryRun && m.result.Due() {
		m.ok(m.write(ctx))
	}
}

func (m *migration) load(context.Context) (diags hcl.Diagnostics) {
	const summary = "Cannot upgrade the configuration"
	options := configup.Options{Dir: m.files(), Registry: m.defaultRegistry()}
	var known bool
	options.From, known = map[string]configup.Dialect{"": configup.Unknown, "0.11": configup.Old, "0.12": configup.Modern}[m.options.From]
	if !known {
		return diag.Errorf(summary, "The language to upgrade from is 0.11 or 0.12, not %q.", m.options.From)
	}
	if m.Workspace.options.FS != nil && !m.options.DryRun {
		return diag.Errorf(summary, "It is in a file system that cannot be written. Use DryRun, and take the files from the result.")
	}
	if last, err := originals.Last(m.dir); err != nil {
		return diag.Errorf(summary, "%s.", err)
	} else if last != nil && !last.Finished {
		return diag.Errorf(summary, "An earlier migration was interrupted while it wrote. Run \"tfhost migrate -undo\", and then this again.")
	}
	options.Sources, diags = parseSources(options.Registry, m.options.Sources)
	if diags.HasErrors() {
		return diags
	}
	m.tree, diags = configup.Load(options)
	return diags
}

func (m *migration) upgradeFiles(ctx context.Context) hcl.Diagnostics {
	for _, state := range m.states {
		m.tree.NoteState(state.result.TerraformVersion, bytes.Contains(state.session.Stored(), []byte(strings.Trim(strconv.Quote(m.dir), `"`))))
	}
	diags := m.getProviders(ctx, m.tree.Requirements())
	if diags.HasErrors() {
		return diags
	}
	upgraded, more := m.tree.Upgrade(m.shelf.releases)
	if upgraded == nil {
		return append(diags, more...)
	}
	for _, f := range upgraded.Files {
		m.result.Files = append(m.result.Files, UpgradedFile{Path: f.Name, Changes: f.Changes, Before: f.Before, After: f.After})
	}
	for _, todo := range upgraded.Todos {
		m.result.Todos = append(m.result.Todos, Todo{Path: todo.File, Line: todo.Line, Message: todo.Message})
	}
	return append(diags, more...)
}

// loadUpgraded checks the result before it is written. What is marked for a person may keep it from loading.
func (m *migration) loadUpgraded(ctx context.Context) hcl.Diagnostics {
	options := m.loadOptions(m.options.Variables)
	options.Overlay = map[string][]byte{}
	for _, f := range m.result.Files {
		options.Overlay[f.Path] = f.After
	}
	// Other modules are installed afterwards, if need be, and are checked by the plan.
	var diags hcl.Diagnostics
	options.Locate = func(_ context.Context, request config.Request) (config.Location, hcl.Diagnostics) {
		if request.Local == "" {
			return config.Location{}, diag.Errorf(notLocal, "")
		}
		return config.Location{Dir: request.Local}, nil
	}
	m.config, diags = m.loadConfigWith(ctx, options)
	diags = slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool {
		marked := d.Subject != nil && slices.ContainsFunc(m.result.Todos, func(todo Todo) bool { return todo.Path == d.Subject.Filename })
		return d.Severity != hcl.DiagError || d.Summary == notLocal || marked
	})
	if diags.HasErrors() {
		return append(diag.Errorf("Nothing was changed", "The upgraded configuration would have the errors that are shown "+
			"with this one. Their places are in the upgraded files. Correct them in the old ones, and run this again."), diags...)
	}
	return m.checkConstraints()
}

const notLocal = "Module is not local"

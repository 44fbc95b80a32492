package migrate

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/states"
	"github.com/tfhost/tfhost/internal/upgrade/configup"
)

// root is one root module of a migration.
type root struct {
	*migration
	group *group
	// dir leads to it from the top, with slashes.
	dir     string
	runner  *operation.Runner
	project *project.Project
	manager *states.Manager

	config  *config.Config
	backend migrationBackend
	states  []*migratingState
}

func (m *migration) newRoot(dir string, g *group) *root {
	runner := m.top
	if dir != "." {
		runner = m.top.At(filepath.Join(m.top.Project.Dir, dir))
	}
	return &root{migration: m, group: g, dir: dir, runner: runner, project: runner.Project, manager: runner.States}
}

// pluginDirs are the options', for a root that has another directory than they were given in.
func (r *root) pluginDirs() []string {
	if r.dir == "." {
		return r.options.PluginDirs
	}
	var dirs []string
	for _, dir := range r.options.PluginDirs {
		dirs = append(dirs, r.top.Project.Path(dir))
	}
	return dirs
}

// locate words a root's diagnostics for the top.
func (r *root) locate(diags hcl.Diagnostics) hcl.Diagnostics { return diag.Below(r.dir, diags) }

// loadUpgraded checks the result before it is written. What is marked for a person may keep it from loading.
func (r *root) loadUpgraded(ctx context.Context) hcl.Diagnostics {
	options := r.project.LoadOptions(r.options.Variables)
	options.Overlay = map[string][]byte{}
	for name, text := range r.group.overlay {
		if fromRoot, err := filepath.Rel(r.project.Dir, r.top.Project.Path(name)); err == nil {
			options.Overlay[filepath.ToSlash(fromRoot)] = text
		}
	}
	// Other modules are installed afterwards, if need be, and are checked by the plan.
	var diags hcl.Diagnostics
	options.Locate = func(_ context.Context, request config.Request) (config.Location, hcl.Diagnostics) {
		if request.Local == "" {
			return config.Location{}, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Module is not local", Extra: notLocal{}}}
		}
		return config.Location{Dir: request.Local}, nil
	}
	r.config, diags = r.project.LoadConfigWith(ctx, options)
	diags = slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool {
		marked := d.Subject != nil &&
			slices.ContainsFunc(r.result.Todos, func(todo configup.Todo) bool { return todo.File == path.Join(r.dir, d.Subject.Filename) })
		_, skipped := hcl.DiagnosticExtra[notLocal](d)
		return d.Severity != hcl.DiagError || skipped || marked
	})
	if diags.HasErrors() {
		return append(diag.Errorf("Nothing was changed", "The upgraded configuration would have the errors that are shown "+
			"with this one. Their places are in the upgraded files. Correct them in the old ones, and run this again."), diags...)
	}
	return r.checkConstraints()
}

// notLocal marks the error by which loadUpgraded has the loader skip a module.
type notLocal struct{}

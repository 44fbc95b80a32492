package migrate

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/backend/settings"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/states"
	"github.com/tfhost/tfhost/internal/statetool"
	"github.com/tfhost/tfhost/internal/upgrade/originals"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// migrationBackend is where a migration finds the states.
type migrationBackend struct {
	settings settings.Settings
	// record is the settings as a states.Request takes them.
	record json.RawMessage
}

// migratingState is one workspace's state, held under its lock.
type migratingState struct {
	workspace string
	session   *backend.Session
	upgraded  *statefile.State
	result    statetool.Upgraded
	// position is that of its result among the migration's.
	position int
	// kept is set once the state is written.
	kept *originals.Entry
}

// findBackend goes by the last init of any release, or else by the backend block, in either syntax.
func (r *root) findBackend(ctx context.Context) (chosen settings.Settings, diags hcl.Diagnostics) {
	backendType, arguments := r.group.tree.Backend(r.dir)
	if block, _, _ := config.LoadBackend(r.project.LoadOptions(nil)); block != nil && block.Type == config.Cloud {
		backendType = config.Cloud
	}
	if backendType == "" {
		return settings.Default(), nil
	}
	pointer, diags := r.manager.ReadPointer()
	if diags.HasErrors() {
		return chosen, diags
	}
	if recorded, err := pointer.Settings(); err == nil && pointer != nil && pointer.Type == backendType && r.options.BackendConfig == nil {
		return recorded, nil
	}
	if declared, diags := r.manager.DeclaredBackend(ctx); declared != nil && !diags.HasErrors() {
		return declared.Override(r.project.Files(), r.options.BackendConfig)
	}
	declared, err := settings.New(backendType, arguments)
	if err != nil {
		return chosen, diag.Errorf("Invalid backend configuration", "%s", backend.Sentence(err))
	}
	return declared.Override(r.project.Files(), r.options.BackendConfig)
}

func (r *root) openStates(ctx context.Context) (diags hcl.Diagnostics) {
	r.backend.settings, diags = r.findBackend(ctx)
	if r.withStates && !diags.HasErrors() {
		return append(diags, r.openEachState(ctx)...)
	} else if r.withStates {
		return diags
	}
	// A configuration alone needs no credentials and no state, but one that is at hand tells its language.
	if !diags.HasErrors() && r.backend.settings.Type == settings.Default().Type {
		_ = r.openEachState(ctx)
	}
	return nil
}

func (r *root) openEachState(ctx context.Context) hcl.Diagnostics {
	var err error
	r.backend.record, err = json.Marshal(r.backend.settings)
	if err != nil {
		return diag.FromError("Cannot record the backend", err)
	}
	names, diags := r.workspaceNames(ctx)
	for _, name := range names {
		request := migrationRequest(name, r.backend.record)
		if r.options.DryRun || !r.withStates {
			request.Operation = ""
		}
		session, more := r.manager.Open(ctx, request)
		diags = append(diags, more...)
		if diags.HasErrors() {
			return diags
		}
		if !states.Exists(session) {
			diags = append(diags, session.Close(ctx)...)
			continue
		}
		state := session.State()
		r.states = append(r.states, &migratingState{workspace: name, session: session, upgraded: state, result: statetool.Upgraded{
			Location: r.top.Project.ShortPath(session.Location()), Format: state.Origin.Format, TerraformVersion: state.TerraformVersion,
		}})
	}
	return diags
}

// migrationRequest leaves the usual backup with what it has: the original gets one of its own.
func migrationRequest(workspace string, record json.RawMessage) states.Request {
	return states.Request{Operation: "migrate", Workspace: workspace, Recorded: record, Backup: local.NoBackup}
}

func (r *root) workspaceNames(ctx context.Context) ([]string, hcl.Diagnostics) {
	if given := r.manager.Options; given.Store != nil || given.Path != "" {
		name, diags := r.manager.WorkspaceName()
		return []string{name}, diags
	}
	place, diags := r.manager.Connect(ctx, r.backend.settings)
	if diags.HasErrors() {
		return nil, diags
	}
	defer place.Close()
	return states.ListWorkspaces(ctx, place)
}

func (r *root) closeStates(ctx context.Context) (diags hcl.Diagnostics) {
	for _, state := range r.states {
		diags = append(diags, state.session.Close(ctx)...)
	}
	return diags
}

func (r *root) upgradeStates(ctx context.Context) hcl.Diagnostics {
	if !r.withStates {
		return nil
	}
	tree, releases := r.group.tree, r.group.releases
	options := stateup.Options{
		Config: r.config, Registry: tree.Registry, Sources: tree.Sources, Rules: r.rules, Versions: map[addrs.Provider]string{},
	}
	wanted := map[addrs.Provider][]string{}
	for _, state := range r.states {
		for _, provider := range stateup.RequiredProviders(state.upgraded, options) {
			wanted[provider] = nil
		}
	}
	diags := r.getProviders(ctx, wanted)
	if diags.HasErrors() {
		return diags
	}
	sources, more := r.project.UninstalledSources(nil)
	if more.HasErrors() {
		return append(diags, more...)
	}
	builtin := r.project.NewPool(sources, nil)
	defer builtin.Close()
	options.Providers, options.Versions[addrs.BuiltinProvider()] = running{releases, builtin}, ""
	for provider, release := range releases {
		options.Versions[provider] = release.Version
	}
	for _, state := range r.states {
		report, err := stateup.Upgrade(ctx, state.upgraded, options)
		if err != nil {
			return append(diags, diag.Sentence("Cannot upgrade "+state.result.Location, err)...)
		}
		state.result.Note(state.upgraded, report)
		state.position, r.result.States = len(r.result.States), append(r.result.States, state.result)
	}
	return diags
}

// recordBackend sets the directory up for the backend in which the states were found.
func (r *root) recordBackend(ctx context.Context) hcl.Diagnostics {
	declared, diags := r.manager.DeclaredBackend(ctx)
	if declared == nil || r.manager.Options.Store != nil {
		return diags
	}
	return append(diags, r.manager.WritePointer(r.backend.settings, declared)...)
}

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
	// kept is set once the state is written.
	kept *originals.Entry
}

// findBackend goes by the last init of any release, or else by the backend block, in either syntax.
func (m *migration) findBackend(ctx context.Context) (chosen settings.Settings, diags hcl.Diagnostics) {
	backendType, arguments := m.tree.Backend()
	if block, _, _ := config.LoadBackend(m.project.LoadOptions(nil)); block != nil && block.Type == config.Cloud {
		backendType = config.Cloud
	}
	if backendType == "" {
		return settings.Default(), nil
	}
	pointer, diags := m.manager.ReadPointer()
	if diags.HasErrors() {
		return chosen, diags
	}
	if recorded, err := pointer.Settings(); err == nil && pointer != nil && pointer.Type == backendType && m.options.BackendConfig == nil {
		return recorded, nil
	}
	if declared, diags := m.manager.DeclaredBackend(ctx); declared != nil && !diags.HasErrors() {
		return declared.Override(m.project.Files(), m.options.BackendConfig)
	}
	declared, err := settings.New(backendType, arguments)
	if err != nil {
		return chosen, diag.Errorf("Invalid backend configuration", "%s", backend.Sentence(err))
	}
	return declared.Override(m.project.Files(), m.options.BackendConfig)
}

func (m *migration) openStates(ctx context.Context) (diags hcl.Diagnostics) {
	m.backend.settings, diags = m.findBackend(ctx)
	if m.withStates && !diags.HasErrors() {
		return append(diags, m.openEachState(ctx)...)
	} else if m.withStates {
		return diags
	}
	// A configuration alone needs no credentials and no state, but one that is at hand tells its language.
	if !diags.HasErrors() && m.backend.settings.Type == settings.Default().Type {
		_ = m.openEachState(ctx)
	}
	return nil
}

func (m *migration) openEachState(ctx context.Context) hcl.Diagnostics {
	var err error
	m.backend.record, err = json.Marshal(m.backend.settings)
	if err != nil {
		return diag.FromError("Cannot record the backend", err)
	}
	names, diags := m.workspaceNames(ctx)
	for _, name := range names {
		request := migrationRequest(name, m.backend.record)
		if m.options.DryRun || !m.withStates {
			request.Operation = ""
		}
		session, more := m.manager.Open(ctx, request)
		diags = append(diags, more...)
		if diags.HasErrors() {
			return diags
		}
		if !states.Exists(session) {
			diags = append(diags, session.Close(ctx)...)
			continue
		}
		state := session.State()
		m.states = append(m.states, &migratingState{workspace: name, session: session, upgraded: state, result: statetool.Upgraded{
			Location: m.project.ShortPath(session.Location()), Format: state.Origin.Format, TerraformVersion: state.TerraformVersion,
		}})
	}
	return diags
}

// migrationRequest leaves the usual backup with what it has: the original gets one of its own.
func migrationRequest(workspace string, record json.RawMessage) states.Request {
	return states.Request{Operation: "migrate", Workspace: workspace, Recorded: record, Backup: local.NoBackup}
}

func (m *migration) workspaceNames(ctx context.Context) ([]string, hcl.Diagnostics) {
	if given := m.manager.Options; given.Store != nil || given.Path != "" {
		name, diags := m.manager.WorkspaceName()
		return []string{name}, diags
	}
	place, diags := m.manager.Connect(ctx, m.backend.settings)
	if diags.HasErrors() {
		return nil, diags
	}
	defer place.Close()
	return states.ListWorkspaces(ctx, place)
}

func (m *migration) closeStates(ctx context.Context) (diags hcl.Diagnostics) {
	for _, state := range m.states {
		diags = append(diags, state.session.Close(ctx)...)
	}
	return diags
}

func (m *migration) upgradeStates(ctx context.Context) hcl.Diagnostics {
	if !m.withStates {
		return nil
	}
	options := stateup.Options{Config: m.config, Registry: m.tree.Registry, Sources: m.tree.Sources, Versions: map[addrs.Provider]string{}}
	wanted := map[addrs.Provider][]string{}
	for _, state := range m.states {
		for _, provider := range stateup.RequiredProviders(state.upgraded, options) {
			wanted[provider] = nil
		}
	}
	diags := m.getProviders(ctx, wanted)
	pool, more := m.pool()
	diags = append(diags, more...)
	if pool != nil {
		defer pool.Close()
	}
	if diags.HasErrors() {
		return diags
	}
	options.Providers, options.Versions[addrs.BuiltinProvider()] = pool, ""
	for provider, release := range m.shelf.releases {
		options.Versions[provider] = release.Version
	}
	for _, state := range m.states {
		report, err := stateup.Upgrade(ctx, state.upgraded, options)
		if err != nil {
			return append(diags, diag.Sentence("Cannot upgrade "+state.result.Location, err)...)
		}
		state.result.Note(state.upgraded, report)
		m.result.States = append(m.result.States, state.result)
	}
	return diags
}

// recordBackend sets the directory up for the backend in which the states were found.
func (m *migration) recordBackend(ctx context.Context) hcl.Diagnostics {
	declared, diags := m.manager.DeclaredBackend(ctx)
	if declared == nil || m.manager.Options.Store != nil {
		return diags
	}
	return append(diags, m.manager.WritePointer(m.backend.settings, declared)...)
}

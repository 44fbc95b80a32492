package states

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/settings"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// PointerPath is the file in which init records the backend.
func (m *Manager) PointerPath() string {
	return filepath.Join(m.Project.DataDir(), settings.PointerName)
}

// ReadPointer gives what init recorded, or nil if that is no backend.
func (m *Manager) ReadPointer() (pointer *settings.Pointer, diags hcl.Diagnostics) {
	data, err := disk.ReadIfExists(m.PointerPath())
	if err == nil {
		pointer, err = settings.DecodePointer(data)
	}
	if err != nil {
		return nil, diag.Errorf("Cannot read the backend's settings",
			"%s: %s. \"tfhost init -reconfigure\" writes it anew.", m.PointerPath(), err)
	}
	return pointer, nil
}

// DeclaredBackend gives the settings of the configuration's backend block, or nil if it has none.
func (m *Manager) DeclaredBackend(ctx context.Context) (*settings.Settings, hcl.Diagnostics) {
	block, sources, diags := config.LoadBackend(m.Project.EarlyOptions(ctx))
	var declared settings.Settings
	if block != nil {
		declared, diags = settings.FromBlock(block)
	}
	if diags.HasErrors() {
		m.Project.Sources.Add(sources)
	}
	if block == nil || diags.HasErrors() {
		return nil, diags
	}
	return &declared, diags
}

// backendSettings gives those that init recorded, if they still fit the configuration.
func (m *Manager) backendSettings(ctx context.Context) (settings.Settings, hcl.Diagnostics) {
	declared, diags := m.DeclaredBackend(ctx)
	pointer, pointerDiags := m.ReadPointer()
	diags = append(diags, pointerDiags...)
	if diags.HasErrors() {
		return settings.Settings{}, diags
	}
	recorded, err := pointer.Settings()
	const summary, choose = "Backend initialization required", "Run \"tfhost init -migrate-state\" to copy the state, " +
		"or \"tfhost init -reconfigure\" to leave it where it is."
	switch {
	case declared == nil && pointer == nil:
	case pointer == nil:
		diags = diag.Errorf(summary,
			"The configuration has a backend %q that is not set up in this directory. Run \"tfhost init\".", declared.Type)
	case declared == nil:
		diags = diag.Errorf(summary, "This directory is set up for a backend %q, which the configuration no longer has. %s", pointer.Type, choose)
	case err != nil:
		diags = diag.Errorf(summary, "%s: %s. Run \"tfhost init -reconfigure\".", m.PointerPath(), err)
	case !pointer.MadeFrom(*declared):
		diags = diag.Errorf(summary, "The backend block has changed since the last init. %s", choose)
	}
	return recorded, diags
}

// openBackend gives the backend that the directory is set up for. The caller closes it.
func (m *Manager) openBackend(ctx context.Context) (backend.Backend, hcl.Diagnostics) {
	if m.Options.Store != nil {
		return nil, diag.Errorf("No backend", "The state is in a store that the options gave, which has no workspaces and no locks but its own.")
	}
	chosen, diags := m.backendSettings(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	return m.Connect(ctx, chosen)
}

// Connect gives the backend with these settings. The caller closes it.
func (m *Manager) Connect(ctx context.Context, chosen settings.Settings) (backend.Backend, hcl.Diagnostics) {
	place, err := chosen.UsedIn(m.Project.Dialect).Open(ctx, m.Project.Dir, m.Project.Env)
	if err != nil {
		return nil, diag.Errorf("Cannot use the "+chosen.Type+" backend", "%s", backend.Sentence(err))
	}
	return place, nil
}

// BackendRecord gives the backend's settings for a saved plan to hold, or nothing if the state is
// in the caller's store. They may include credentials.
func (m *Manager) BackendRecord(ctx context.Context) (json.RawMessage, hcl.Diagnostics) {
	if m.Options.Store != nil {
		return nil, nil
	}
	chosen, diags := m.backendSettings(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	record, err := json.Marshal(chosen)
	return record, diag.FromError("Cannot record the backend", err)
}

// settingsFor gives the settings that a request has from a saved plan, or else the directory's.
func (m *Manager) settingsFor(ctx context.Context, request Request) (chosen settings.Settings, diags hcl.Diagnostics) {
	if len(request.Recorded) == 0 {
		return m.backendSettings(ctx)
	}
	err := json.Unmarshal(request.Recorded, &chosen)
	return chosen, diag.FromError("Cannot read the plan's backend", err)
}

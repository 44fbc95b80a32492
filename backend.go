package tfhost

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

func (w *Workspace) pointerPath() string { return filepath.Join(w.dataDir(), settings.PointerName) }

// readPointer gives what init recorded, or nil if that is no backend.
func (w *Workspace) readPointer() (pointer *settings.Pointer, diags hcl.Diagnostics) {
	data, err := disk.ReadIfExists(w.pointerPath())
	if err == nil {
		pointer, err = settings.DecodePointer(data)
	}
	if err != nil {
		return nil, diag.Errorf("Cannot read the backend's settings",
			"%s: %s. \"tfhost init -reconfigure\" writes it anew.", w.pointerPath(), err)
	}
	return pointer, nil
}

// declaredBackend gives the settings of the configuration's backend block, or nil if it has none.
func (w *Workspace) declaredBackend() (*settings.Settings, hcl.Diagnostics) {
	block, sources, diags := config.LoadBackend(w.loadOptions(nil))
	var declared settings.Settings
	if block != nil {
		declared, diags = settings.FromBlock(block)
	}
	if diags.HasErrors() {
		w.addSources(sources)
	}
	if block == nil || diags.HasErrors() {
		return nil, diags
	}
	return &declared, diags
}

// backendSettings gives those that init recorded, if they still fit the configuration.
func (w *Workspace) backendSettings() (settings.Settings, hcl.Diagnostics) {
	declared, diags := w.declaredBackend()
	pointer, pointerDiags := w.readPointer()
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
		diags = diag.Errorf(summary, "%s: %s. Run \"tfhost init -reconfigure\".", w.pointerPath(), err)
	case !pointer.MadeFrom(*declared):
		diags = diag.Errorf(summary, "The backend block has changed since the last init. %s", choose)
	}
	return recorded, diags
}

// openBackend gives the backend that the directory is set up for. The caller closes it.
func (w *Workspace) openBackend(ctx context.Context) (backend.Backend, hcl.Diagnostics) {
	if w.options.State.Store != nil {
		return nil, diag.Errorf("No backend", "The state is in a store that the options gave, which has no workspaces and no locks but its own.")
	}
	chosen, diags := w.backendSettings()
	if diags.HasErrors() {
		return nil, diags
	}
	return w.connectBackend(ctx, chosen)
}

func (w *Workspace) connectBackend(ctx context.Context, chosen settings.Settings) (backend.Backend, hcl.Diagnostics) {
	place, err := chosen.Open(ctx, w.dir, w.env)
	if err != nil {
		return nil, diag.Errorf("Cannot use the "+chosen.Type+" backend", "%s", backend.Sentence(err))
	}
	return place, nil
}

// backendRecord gives the backend's settings for a saved plan to hold, or nothing if the state is
// in the caller's store. They may include credentials.
func (w *Workspace) backendRecord() (json.RawMessage, hcl.Diagnostics) {
	if w.options.State.Store != nil {
		return nil, nil
	}
	chosen, diags := w.backendSettings()
	if diags.HasErrors() {
		return nil, diags
	}
	record, err := json.Marshal(chosen)
	return record, diag.FromError("Cannot record the backend", err)
}

// settingsFor gives the settings that a request has from a saved plan, or else the directory's.
func (w *Workspace) settingsFor(request stateRequest) (chosen settings.Settings, diags hcl.Diagnostics) {
	if len(request.recorded) == 0 {
		return w.backendSettings()
	}
	err := json.Unmarshal(request.recorded, &chosen)
	return chosen, diag.FromError("Cannot read the plan's backend", err)
}

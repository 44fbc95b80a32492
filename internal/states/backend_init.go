package states

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/settings"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// BackendOptions has the fields that the library's BackendOptions describes.
type BackendOptions struct {
	Config                    []string
	MigrateState, Reconfigure bool
	ForceCopy                 bool
	Confirm                   func(ctx context.Context, question, detail string) (bool, error)
}

// InitBackend sets the directory up for the configuration's backend. It records that only once
// the backend has answered and any states have been copied.
func (m *Manager) InitBackend(ctx context.Context, options BackendOptions) hcl.Diagnostics {
	if m.Options.Store != nil {
		return nil
	}
	if options.Reconfigure && (options.MigrateState || options.ForceCopy) {
		return diag.Errorf("Conflicting options",
			"-reconfigure leaves the state where it is, so it cannot go with -migrate-state or -force-copy.")
	}
	declared, diags := m.DeclaredBackend(ctx)
	var pointer *settings.Pointer
	if !options.Reconfigure && !diags.HasErrors() {
		pointer, diags = m.ReadPointer()
	}
	if diags.HasErrors() {
		return diags
	}
	next, diags := m.nextSettings(declared, pointer, options.Config)
	if diags.HasErrors() {
		return diags
	}
	if declared == nil && pointer == nil {
		return append(diags, m.WritePointer(next, nil)...)
	}
	place, more := m.Connect(ctx, next)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return diags
	}
	defer place.Close()
	diags = append(diags, m.moveStates(ctx, pointer, next, place, options)...)
	if diags.HasErrors() {
		return diags
	}
	diags = append(diags, m.selectSoleWorkspace(ctx, place)...)
	if diags.HasErrors() {
		return diags
	}
	diags = append(diags, m.probe(ctx, place)...)
	if diags.HasErrors() {
		return diags
	}
	diags = append(diags, m.WritePointer(next, declared)...)
	if diags.HasErrors() {
		return diags
	}
	return append(diags, m.checkSelection(ctx, place)...)
}

// nextSettings keeps the overrides of the last init if there are no new ones and the block is the same.
func (m *Manager) nextSettings(
	declared *settings.Settings, pointer *settings.Pointer, overrides []string,
) (settings.Settings, hcl.Diagnostics) {
	switch {
	case declared == nil && len(overrides) > 0:
		return settings.Default(), diag.Warningf("Missing backend configuration",
			"-backend-config has no effect, because the configuration has no backend block. The state is local.")
	case declared == nil:
		return settings.Default(), nil
	case len(overrides) == 0 && pointer.MadeFrom(*declared):
		recorded, err := pointer.Settings()
		return recorded, diag.FromError("Cannot read the backend's settings", err)
	default:
		return declared.Override(m.Project.Files(), overrides)
	}
}

// moveStates copies the states of the recorded backend, or the local ones if none is recorded, to the next.
func (m *Manager) moveStates(
	ctx context.Context, pointer *settings.Pointer, next settings.Settings, to backend.Backend, options BackendOptions,
) hcl.Diagnostics {
	previous, err := pointer.Settings()
	switch unasked := pointer != nil && !options.MigrateState && !options.ForceCopy; {
	case err == nil && previous.Equal(next):
		return nil
	// Terraform takes no flag for a cloud block: a changed one names other workspaces, and a new one asks about the old state.
	case unasked && next.Type == config.Cloud && pointer.Type == config.Cloud:
		return nil
	case unasked && next.Type != config.Cloud:
		return diag.Errorf("Backend configuration changed", "This directory is set up for a %s backend with other settings. "+
			"Run \"tfhost init -migrate-state\" to copy the state, or \"tfhost init -reconfigure\" to leave it where it is.", pointer.Type)
	case err != nil:
		return diag.Errorf("Cannot read from the previous backend",
			"%s Set the new one up with \"tfhost init -reconfigure\".", backend.Sentence(err))
	}
	from, diags := m.Connect(ctx, previous)
	if diags.HasErrors() {
		return diags
	}
	defer from.Close()
	return m.migrateStates(ctx, from, to, options)
}

// probe finds a wrong address or wrong credentials now, not at the first plan.
func (m *Manager) probe(ctx context.Context, place backend.Backend) hcl.Diagnostics {
	name, diags := m.WorkspaceName()
	if diags.HasErrors() {
		return diags
	}
	store, err := place.Store(name)
	if errors.Is(err, backend.ErrNoDefaultWorkspace) {
		// The backend must be recorded before a workspace can be chosen.
		return nil
	} else if err != nil {
		return diag.Errorf("Cannot use the backend", "The workspace is %q, and %s.", name, err)
	}
	if _, err := store.Read(ctx); err != nil {
		return diag.Errorf("Cannot read the state", "%s: %s.", store.Location(), err)
	}
	return nil
}

// WritePointer records the settings, or that there is no backend if none is declared.
func (m *Manager) WritePointer(inUse settings.Settings, declared *settings.Settings) hcl.Diagnostics {
	const summary = "Cannot record the backend"
	if declared == nil {
		if err := os.Remove(m.PointerPath()); !errors.Is(err, fs.ErrNotExist) {
			return diag.FromError(summary, err)
		}
		return nil
	}
	data, err := settings.EncodePointer(inUse, *declared)
	if err == nil {
		err = os.MkdirAll(m.Project.DataDir(), 0o755)
	}
	if err == nil {
		err = atomicfile.Write(m.PointerPath(), data, disk.Private)
	}
	return diag.FromError(summary, err)
}

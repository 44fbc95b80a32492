package tfhost

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/settings"
	"github.com/tfhost/tfhost/internal/diag"
)

// BackendOptions say how Init sets the backend up.
type BackendOptions struct {
	// Config sets arguments over the backend block's. Each is NAME=VALUE, or the path of a file of them.
	Config []string
	// When the backend has changed, one of these must be set. MigrateState copies the states
	// to the new one, and Reconfigure forgets the old one.
	MigrateState, Reconfigure bool
	// ForceCopy is MigrateState with yes as the answer to every question.
	ForceCopy bool
	// Confirm asks whether to copy. If it is nil, a copy needs ForceCopy.
	Confirm func(ctx context.Context, question, detail string) (bool, error)
}

// initBackend sets the directory up for the configuration's backend. It records that only once
// the backend has answered and any states have been copied.
func (w *Workspace) initBackend(ctx context.Context, options BackendOptions) hcl.Diagnostics {
	if w.options.State.Store != nil {
		return nil
	}
	if options.Reconfigure && (options.MigrateState || options.ForceCopy) {
		return diag.Errorf("Conflicting options",
			"-reconfigure leaves the state where it is, so it cannot go with -migrate-state or -force-copy.")
	}
	declared, diags := w.declaredBackend()
	var pointer *settings.Pointer
	if !options.Reconfigure && !diags.HasErrors() {
		pointer, diags = w.readPointer()
	}
	if diags.HasErrors() {
		return diags
	}
	next, diags := w.nextSettings(declared, pointer, options.Config)
	if diags.HasErrors() {
		return diags
	}
	if declared == nil && pointer == nil {
		return append(diags, w.writePointer(next, nil)...)
	}
	place, more := w.connectBackend(ctx, next)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return diags
	}
	defer place.Close()
	diags = append(diags, w.moveStates(ctx, pointer, next, place, options)...)
	if diags.HasErrors() {
		return diags
	}
	diags = append(diags, w.probe(ctx, place)...)
	if diags.HasErrors() {
		return diags
	}
	diags = append(diags, w.writePointer(next, declared)...)
	if diags.HasErrors() {
		return diags
	}
	return append(diags, w.checkSelection(ctx, place)...)
}

// nextSettings keeps the overrides of the last init if there are no new ones and the block is the same.
func (w *Workspace) nextSettings(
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
		return declared.Override(w.files(), overrides)
	}
}

// moveStates copies the states of the recorded backend, or the local ones if none is recorded, to the next.
func (w *Workspace) moveStates(
	ctx context.Context, pointer *settings.Pointer, next settings.Settings, to backend.Backend, options BackendOptions,
) hcl.Diagnostics {
	previous, err := pointer.Settings()
	switch {
	case err == nil && previous.Equal(next):
		return nil
	case pointer != nil && !options.MigrateState && !options.ForceCopy:
		return diag.Errorf("Backend configuration changed", "This directory is set up for a %s backend with other settings. "+
			"Run \"tfhost init -migrate-state\" to copy the state, or \"tfhost init -reconfigure\" to leave it where it is.", pointer.Type)
	case err != nil:
		return diag.Errorf("Cannot read from the previous backend",
			"%s Set the new one up with \"tfhost init -reconfigure\".", backend.Sentence(err))
	}
	from, diags := w.connectBackend(ctx, previous)
	if diags.HasErrors() {
		return diags
	}
	defer from.Close()
	return w.migrateStates(ctx, from, to, options)
}

// probe finds a wrong address or wrong credentials now, not at the first plan.
func (w *Workspace) probe(ctx context.Context, place backend.Backend) hcl.Diagnostics {
	name, diags := w.WorkspaceName()
	if diags.HasErrors() {
		return diags
	}
	store, err := place.Store(name)
	if err != nil {
		return diag.Errorf("Cannot use the backend", "The workspace is %q, and %s.", name, err)
	}
	if _, err := store.Read(ctx); err != nil {
		return diag.Errorf("Cannot read the state", "%s: %s.", store.Location(), err)
	}
	return nil
}

func (w *Workspace) checkSelection(ctx context.Context, place backend.Backend) hcl.Diagnostics {
	name, diags := w.WorkspaceName()
	if diags.HasErrors() || name == backend.DefaultWorkspace {
		return diags
	}
	names, diags := listWorkspaces(ctx, place)
	if diags.HasErrors() || slices.Contains(names, name) {
		return diags
	}
	return diag.Errorf("The selected workspace does not exist", "The backend has no workspace %q. Create it with "+
		"\"tfhost workspace new\", or choose another with \"tfhost workspace select\", and run init again.", name)
}

// writePointer records the settings, or that there is no backend if none is declared.
func (w *Workspace) writePointer(inUse settings.Settings, declared *settings.Settings) hcl.Diagnostics {
	const summary = "Cannot record the backend"
	if declared == nil {
		if err := os.Remove(w.pointerPath()); !errors.Is(err, fs.ErrNotExist) {
			return diag.FromError(summary, err)
		}
		return nil
	}
	data, err := settings.EncodePointer(inUse, *declared)
	if err == nil {
		err = os.MkdirAll(w.dataDir(), 0o755)
	}
	if err == nil {
		err = atomicfile.Write(w.pointerPath(), data, disk.Private)
	}
	return diag.FromError(summary, err)
}

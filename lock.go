package tfhost

import (
	"cmp"
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/diag"
)

type heldState struct {
	session   *backend.Session
	workspace string
}

// Lock takes the state's lock and keeps it until Unlock or Close, so that no other run comes
// between two operations, such as a plan and its apply. Without it each operation locks for
// itself. The operation, such as "apply", is shown to those who are kept out.
func (w *Workspace) Lock(ctx context.Context, operation string) hcl.Diagnostics {
	if w.held != nil {
		return nil
	}
	name, diags := w.WorkspaceName()
	if diags.HasErrors() {
		return diags
	}
	session, diags := w.newSession(ctx, stateRequest{operation: cmp.Or(operation, "apply"), workspace: name})
	if !diags.HasErrors() {
		w.held = &heldState{session, name}
	}
	return diags
}

// Unlock releases what Lock took, even if the context is cancelled.
func (w *Workspace) Unlock(ctx context.Context) hcl.Diagnostics {
	held := w.held
	if held == nil {
		return nil
	}
	w.held = nil
	return held.session.Close(ctx)
}

// checkHeldBackend refuses a saved plan of another backend than the one whose lock is held.
func (w *Workspace) checkHeldBackend(request stateRequest) hcl.Diagnostics {
	if len(request.recorded) == 0 || w.options.State.Store != nil {
		return nil
	}
	recorded, diags := w.settingsFor(request)
	held, more := w.backendSettings()
	diags = append(diags, more...)
	if !diags.HasErrors() && !recorded.Equal(held) {
		return diag.Errorf("The plan is for another backend", "It was saved with other settings than those of the state that is locked.")
	}
	return diags
}

// ForceUnlock releases the lock with that ID, which a run that died has left on the current workspace's state.
func (w *Workspace) ForceUnlock(ctx context.Context, lockID string) hcl.Diagnostics {
	name, diags := w.WorkspaceName()
	if diags.HasErrors() {
		return diags
	}
	place, diags := w.openBackend(ctx)
	if diags.HasErrors() {
		return diags
	}
	defer place.Close()
	if err := place.ForceUnlock(ctx, name, lockID); err != nil {
		return diag.Errorf("Cannot unlock the state", "%s", backend.Sentence(err))
	}
	return nil
}

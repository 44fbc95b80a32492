package states

import (
	"cmp"
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/diag"
)

// Hold is a state that stays locked between operations. The zero value holds none.
type Hold struct {
	session   *backend.Session
	workspace string
}

// Release unlocks the state, if one is held, even if the context is cancelled.
func (h *Hold) Release(ctx context.Context) hcl.Diagnostics {
	session := h.session
	if session == nil {
		return nil
	}
	*h = Hold{}
	return session.Close(ctx)
}

// Lock takes the state's lock and keeps it in the Hold, so that no other run comes between two operations, such as a
// plan and its apply.
func (m *Manager) Lock(ctx context.Context, operation string) hcl.Diagnostics {
	if m.Hold.session != nil {
		return nil
	}
	name, diags := m.WorkspaceName()
	if diags.HasErrors() {
		return diags
	}
	session, diags := m.newSession(ctx, Request{Operation: cmp.Or(operation, "apply"), Workspace: name})
	if !diags.HasErrors() {
		*m.Hold = Hold{session, name}
	}
	return diags
}

// checkHeldBackend refuses a saved plan of another backend than the one whose lock is held.
func (m *Manager) checkHeldBackend(ctx context.Context, request Request) hcl.Diagnostics {
	if len(request.Recorded) == 0 || m.Options.Store != nil {
		return nil
	}
	recorded, diags := m.settingsFor(ctx, request)
	held, more := m.backendSettings(ctx)
	diags = append(diags, more...)
	if !diags.HasErrors() && !recorded.Equal(held) {
		return diag.Errorf("The plan is for another backend", "It was saved with other settings than those of the state that is locked.")
	}
	return diags
}

// ForceUnlock releases the lock with that ID, which a run that died has left on the current workspace's state.
func (m *Manager) ForceUnlock(ctx context.Context, lockID string) hcl.Diagnostics {
	name, diags := m.WorkspaceName()
	if diags.HasErrors() {
		return diags
	}
	place, diags := m.openBackend(ctx)
	if diags.HasErrors() {
		return diags
	}
	defer place.Close()
	if err := place.ForceUnlock(ctx, name, lockID); err != nil {
		return diag.Errorf("Cannot unlock the state", "%s", backend.Sentence(err))
	}
	return nil
}

package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/statefile"
)

// WorkspaceName is the name of the state in use, which terraform.workspace gives: the one in
// the options, else TF_WORKSPACE, else the selected one, else "default".
func (w *Workspace) WorkspaceName() (string, hcl.Diagnostics) {
	return w.states().WorkspaceName()
}

// Workspaces lists the backend's workspaces: "default" if it has that, then the others by name.
func (w *Workspace) Workspaces(ctx context.Context) ([]string, hcl.Diagnostics) {
	return w.states().Workspaces(ctx)
}

// SelectWorkspace makes an existing workspace the directory's current one.
func (w *Workspace) SelectWorkspace(ctx context.Context, name string) hcl.Diagnostics {
	return w.states().SelectWorkspace(ctx, name)
}

// NewWorkspace creates a workspace and selects it. It starts from the initial state, or an empty one if that is nil.
func (w *Workspace) NewWorkspace(ctx context.Context, name string, initial *statefile.State) hcl.Diagnostics {
	return w.states().NewWorkspace(ctx, name, initial)
}

// DeleteWorkspace removes a workspace with its state. One that still has objects needs force, and
// they are then forgotten, not destroyed. The default and the current workspace cannot be deleted.
func (w *Workspace) DeleteWorkspace(ctx context.Context, name string, force bool) hcl.Diagnostics {
	return w.states().DeleteWorkspace(ctx, name, force)
}

// Lock takes the state's lock and keeps it until Unlock or Close, so that no other run comes
// between two operations, such as a plan and its apply. Without it each operation locks for
// itself. The operation, such as "apply", is shown to those who are kept out.
func (w *Workspace) Lock(ctx context.Context, operation string) hcl.Diagnostics {
	return w.states().Lock(ctx, operation)
}

// Unlock releases what Lock took, even if the context is cancelled.
func (w *Workspace) Unlock(ctx context.Context) hcl.Diagnostics {
	return w.hold.Release(ctx)
}

// ForceUnlock releases the lock with that ID, which a run that died has left on the current workspace's state.
func (w *Workspace) ForceUnlock(ctx context.Context, lockID string) hcl.Diagnostics {
	return w.states().ForceUnlock(ctx, lockID)
}

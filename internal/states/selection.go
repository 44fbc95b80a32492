package states

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/diag"
)

// selectSoleWorkspace selects a backend's only workspace, if the selected one is none that it could have.
func (m *Manager) selectSoleWorkspace(ctx context.Context, place backend.Backend) hcl.Diagnostics {
	name, diags := m.WorkspaceName()
	if diags.HasErrors() || m.forcedWorkspace() != "" {
		return diags
	}
	if _, err := place.Store(name); !errors.Is(err, backend.ErrNoDefaultWorkspace) && !errors.Is(err, backend.ErrNoWorkspaces) {
		return nil
	}
	names, diags := ListWorkspaces(ctx, place)
	if len(names) != 1 {
		return diags
	}
	return m.writeSelection(names[0])
}

func (m *Manager) checkSelection(ctx context.Context, place backend.Backend) hcl.Diagnostics {
	name, diags := m.WorkspaceName()
	if diags.HasErrors() {
		return diags
	}
	store, err := place.Store(name)
	if err == nil && name == backend.DefaultWorkspace {
		return warnOfRefusal(ctx, store)
	}
	names, diags := ListWorkspaces(ctx, place)
	switch {
	case diags.HasErrors():
		return diags
	case slices.Contains(names, name):
		return warnOfRefusal(ctx, store)
	case len(names) == 0:
		return diag.Errorf("No existing workspaces", "The backend has no default workspace, and as yet no other. "+
			"Create one with \"tfhost workspace new\", and run init again.")
	case name == backend.DefaultWorkspace:
		return diag.Errorf("No workspace is selected", "The backend has no default workspace. Choose one of these with "+
			"\"tfhost workspace select\" or TF_WORKSPACE, and run init again:\n\n  %s", strings.Join(names, "\n  "))
	}
	return diag.Errorf("The selected workspace does not exist", "The backend has no workspace %q. Create it with "+
		"\"tfhost workspace new\", or choose another with \"tfhost workspace select\", and run init again.", name)
}

// warnOfRefusal tells at init what a plan would be told. That is no error yet, as the state can still be read.
func warnOfRefusal(ctx context.Context, store backend.Store) hcl.Diagnostics {
	return diag.AsWarnings(admit(ctx, store, Request{Operation: "init"}))
}

// admit asks a store that has a say whether a run may go ahead.
func admit(ctx context.Context, store backend.Store, request Request) hcl.Diagnostics {
	if store.Admit == nil || request.Operation == "" || request.Leaving {
		return nil
	}
	err := store.Admit(ctx, request.Adopting)
	if errors.Is(err, backend.ErrRemoteExecution) {
		return diag.Unsupported(diag.Errorf("Unsupported execution mode", "%s", backend.Sentence(err)))
	} else if err != nil {
		return diag.Errorf("Cannot use the workspace", "%s", backend.Sentence(err))
	}
	return nil
}

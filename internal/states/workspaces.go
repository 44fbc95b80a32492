package states

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// WorkspaceName is the name of the state in use, which terraform.workspace gives: the one in
// the options, else TF_WORKSPACE, else the selected one, else "default".
func (m *Manager) WorkspaceName() (string, hcl.Diagnostics) {
	name := m.forcedWorkspace()
	if name == "" {
		data, err := disk.ReadIfExists(m.selectionPath())
		if err != nil {
			return "", diag.Errorf("Cannot read the selected workspace", "%s.", err)
		}
		name = cmp.Or(strings.TrimSpace(string(data)), backend.DefaultWorkspace)
	}
	return name, CheckWorkspaceName(name)
}

// forcedWorkspace overrides the selection, if it is not empty.
func (m *Manager) forcedWorkspace() string {
	return cmp.Or(m.Options.Workspace, m.Project.Env.Get("TF_WORKSPACE"))
}

func (m *Manager) selectionPath() string { return filepath.Join(m.Project.DataDir(), "environment") }

// CheckWorkspaceName refuses a name that no backend could keep.
func CheckWorkspaceName(name string) hcl.Diagnostics {
	if err := backend.CheckWorkspaceName(name); err != nil {
		return diag.Errorf("Invalid workspace name", "%s.", err)
	}
	return nil
}

// Workspaces lists the backend's workspaces: "default" if it has that, then the others by name.
func (m *Manager) Workspaces(ctx context.Context) ([]string, hcl.Diagnostics) {
	if m.Options.Store != nil {
		name, diags := m.WorkspaceName()
		return []string{name}, diags
	}
	place, diags := m.openBackend(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	defer place.Close()
	return ListWorkspaces(ctx, place)
}

// ListWorkspaces gives those of one backend.
func ListWorkspaces(ctx context.Context, place backend.Backend) ([]string, hcl.Diagnostics) {
	names, err := place.Workspaces(ctx)
	if err != nil {
		return nil, diag.Errorf("Cannot list the workspaces", "%s", backend.Sentence(err))
	}
	return names, nil
}

// withWorkspace gives use the backend, and whether that has a workspace of the name.
func (m *Manager) withWorkspace(
	ctx context.Context, name string, use func(place backend.Backend, exists bool) hcl.Diagnostics,
) hcl.Diagnostics {
	if diags := CheckWorkspaceName(name); diags.HasErrors() {
		return diags
	}
	place, diags := m.openBackend(ctx)
	if diags.HasErrors() {
		return diags
	}
	defer place.Close()
	names, diags := ListWorkspaces(ctx, place)
	if diags.HasErrors() {
		return diags
	}
	return use(place, slices.Contains(names, name))
}

// SelectWorkspace makes an existing workspace the directory's current one.
func (m *Manager) SelectWorkspace(ctx context.Context, name string) hcl.Diagnostics {
	if diags := m.checkSelectable(name); diags.HasErrors() {
		return diags
	}
	return m.withWorkspace(ctx, name, func(_ backend.Backend, exists bool) hcl.Diagnostics {
		if !exists {
			// terraform-exec looks for these words.
			return diag.Errorf(fmt.Sprintf("Workspace %q doesn't exist.", name),
				"Create it with \"tfhost workspace new\", or select it with -or-create.")
		}
		return m.writeSelection(name)
	})
}

// NewWorkspace creates a workspace and selects it. It starts from the initial state, or an empty one if that is nil.
func (m *Manager) NewWorkspace(ctx context.Context, name string, initial *statefile.State) hcl.Diagnostics {
	if diags := m.checkSelectable(name); diags.HasErrors() {
		return diags
	}
	taken := diag.Errorf(fmt.Sprintf("Workspace %q already exists", name), "Switch to it with \"tfhost workspace select\".")
	return m.withWorkspace(ctx, name, func(place backend.Backend, exists bool) hcl.Diagnostics {
		if exists {
			return taken
		}
		if store, err := place.Store(name); err == nil && store.File != "" && initial == nil {
			// A local workspace is a directory, and has no file until its first apply.
			if err := os.MkdirAll(filepath.Dir(store.File), 0o755); err != nil {
				return diag.FromError("Cannot create the workspace", err)
			}
			return m.writeSelection(name)
		}
		session, diags := m.openIn(ctx, place, Request{Operation: "workspace-new", Workspace: name, Adopting: true})
		switch {
		case diags.HasErrors():
			return diags
		case len(session.Stored()) > 0:
			diags = taken
		default:
			diags = session.Replace(ctx, cmp.Or(initial, statefile.New()).Clone())
		}
		diags = append(diags, session.Close(ctx)...)
		if diags.HasErrors() {
			return diags
		}
		return append(diags, m.writeSelection(name)...)
	})
}

// DeleteWorkspace removes a workspace with its state. One that still has objects needs force, and
// they are then forgotten, not destroyed. The default and the current workspace cannot be deleted.
func (m *Manager) DeleteWorkspace(ctx context.Context, name string, force bool) hcl.Diagnostics {
	const summary = "Cannot delete the workspace"
	current, diags := m.WorkspaceName()
	switch {
	case diags.HasErrors():
		return diags
	case name == backend.DefaultWorkspace:
		return diag.Errorf(summary, "The default workspace always exists.")
	case name == current:
		return diag.Errorf(summary, "%q is the current workspace. Select another first.", name)
	}
	return m.withWorkspace(ctx, name, func(place backend.Backend, exists bool) hcl.Diagnostics {
		if !exists {
			return diag.Errorf(fmt.Sprintf("Workspace %q doesn't exist.", name), "\"tfhost workspace list\" shows those that do.")
		}
		session, diags := m.openIn(ctx, place, Request{Operation: "workspace-delete", Workspace: name, Leaving: true})
		if diags.HasErrors() {
			return diags
		}
		diags = checkDeletable(session, name, force)
		if !diags.HasErrors() {
			diags = append(diags, session.Delete(ctx, place, name)...)
		}
		return append(diags, session.Close(ctx)...)
	})
}

func checkDeletable(session *backend.Session, name string, force bool) hcl.Diagnostics {
	var objects []string
	for _, addr := range session.State().Addresses() {
		if addr.Resource.Mode == addrs.Managed {
			objects = append(objects, addr.String())
		}
	}
	switch unfinished := session.Warnings(); {
	case len(objects)+len(unfinished) == 0:
		return nil
	case force:
		return append(unfinished,
			diag.Warningf("The deleted workspace was not empty", "Its %d object(s) still exist, and nothing manages them now.", len(objects))...)
	default:
		return append(unfinished, diag.Errorf("Workspace is not empty", "Deleting %q would forget what it manages. "+
			"Destroy that first, or use -force to leave it unmanaged.\n\n  %s", name, strings.Join(objects, "\n  "))...)
	}
}

func (m *Manager) checkSelectable(name string) hcl.Diagnostics {
	if forced := m.forcedWorkspace(); forced != "" && forced != name {
		return diag.Errorf("The workspace is overridden",
			"TF_WORKSPACE, or the options, name the workspace %q, so selecting %q would have no effect.", forced, name)
	}
	return nil
}

func (m *Manager) writeSelection(name string) hcl.Diagnostics {
	err := os.MkdirAll(m.Project.DataDir(), 0o755)
	if err == nil {
		err = atomicfile.Write(m.selectionPath(), []byte(name), 0o644)
	}
	return diag.FromError("Cannot select the workspace", err)
}

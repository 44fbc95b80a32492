package tfhost

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/diag"
)

// WorkspaceName is the name of the state in use, which terraform.workspace gives: the one in
// the options, else TF_WORKSPACE, else the selected one, else "default".
func (w *Workspace) WorkspaceName() (string, hcl.Diagnostics) {
	name := w.forcedWorkspace()
	if name == "" {
		data, err := disk.ReadIfExists(w.selectionPath())
		if err != nil {
			return "", diag.Errorf("Cannot read the selected workspace", "%s.", err)
		}
		name = cmp.Or(strings.TrimSpace(string(data)), backend.DefaultWorkspace)
	}
	return name, checkWorkspaceName(name)
}

// forcedWorkspace overrides the selection, if it is not empty.
func (w *Workspace) forcedWorkspace() string {
	return cmp.Or(w.options.State.Workspace, w.env.Get("TF_WORKSPACE"))
}

func (w *Workspace) selectionPath() string { return filepath.Join(w.dataDir(), "environment") }

func checkWorkspaceName(name string) hcl.Diagnostics {
	if err := backend.CheckWorkspaceName(name); err != nil {
		return diag.Errorf("Invalid workspace name", "%s.", err)
	}
	return nil
}

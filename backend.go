package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/local"
)

// openBackend gives the backend that the directory was initialized with. The caller closes it.
func (w *Workspace) openBackend(context.Context) (backend.Backend, hcl.Diagnostics) {
	return &local.Backend{Path: w.path(local.FileName), WorkspaceDir: w.path(local.WorkspacesDir)}, nil
}

package local

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
)

// The names that Terraform gives to a state file and to the directory of workspaces.
const (
	FileName      = "terraform.tfstate"
	WorkspacesDir = "terraform.tfstate.d"
)

// Backend is the backend.Backend of type "local".
type Backend struct {
	// Path is the default workspace's file. Every other has a directory in WorkspaceDir.
	Path, WorkspaceDir string
}

// PathOf is the state file of a workspace.
func (b *Backend) PathOf(workspace string) string {
	if workspace == backend.DefaultWorkspace {
		return b.Path
	}
	return filepath.Join(b.WorkspaceDir, workspace, FileName)
}

// Store implements backend.Backend.
func (b *Backend) Store(workspace string) (backend.Store, error) {
	return NewStore(disk.OS{}, b.PathOf(workspace), "").Declared(), nil
}

// Workspaces implements backend.Backend.
func (b *Backend) Workspaces(context.Context) ([]string, error) {
	entries, err := os.ReadDir(b.WorkspaceDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return backend.ListWorkspaces(names), nil
}

// DeleteWorkspace implements backend.Backend.
func (b *Backend) DeleteWorkspace(_ context.Context, workspace string) error {
	return os.RemoveAll(filepath.Join(b.WorkspaceDir, workspace))
}

// ForceUnlock implements backend.Backend.
func (b *Backend) ForceUnlock(context.Context, string, string) error {
	return errors.New("the lock on a local state ends with the process that has it, and no other can release it")
}

// Close implements backend.Backend.
func (b *Backend) Close() error { return nil }

// Arguments is the type of a backend "local" block.
func Arguments() cty.Type { return backend.Arguments(backend.Of(cty.String, "path", "workspace_dir")) }

// Open gives the backend that the arguments describe.
func Open(_ context.Context, v backend.Values) (backend.Backend, error) {
	return &Backend{
		Path:         v.Path(cmp.Or(v.Text("path"), FileName)),
		WorkspaceDir: v.Path(cmp.Or(v.Text("workspace_dir"), WorkspacesDir)),
	}, nil
}

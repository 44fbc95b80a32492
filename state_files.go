package tfhost

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/statefile"
)

// FindStates gives the files that paths stand for, each once: a file itself, and for a
// directory every *.tfstate below it that is not in a .terraform directory.
func (w *Workspace) FindStates(ctx context.Context, paths ...string) ([]string, hcl.Diagnostics) {
	var files []string
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := w.statesAt(ctx, path)
		if err != nil {
			return nil, stateError("Cannot find the states", err)
		}
		for _, file := range found {
			target, err := filepath.EvalSymlinks(w.path(file))
			if err != nil || !seen[target] {
				seen[target], files = true, append(files, file)
			}
		}
	}
	return files, nil
}

func (w *Workspace) statesAt(ctx context.Context, path string) (files []string, err error) {
	if info, err := os.Stat(w.path(path)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file or directory %s", path)
	} else if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(w.path(path)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return fmt.Errorf("in %s: %w", path, err)
		case entry.IsDir() && (entry.Name() == ".terraform" || w.path(filepath.Join(path, name)) == w.dataDir()):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(name, ".tfstate"):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("there is no *.tfstate file below %s", path)
	}
	return files, err
}

// readStateFile reads a local file, with what its journal adds, or the workspace's state if the name is empty.
func (w *Workspace) readStateFile(ctx context.Context, file string) (*statefile.State, hcl.Diagnostics) {
	if file == "" {
		return w.existingState(ctx)
	}
	session, diags := w.openState(ctx, stateRequest{file: file})
	if diags.HasErrors() {
		return nil, diags
	}
	if !hasState(session) {
		diags = append(diags, w.noStateIn(file)...)
	}
	return session.State(), append(diags, session.Close(ctx)...)
}

// writeStateFile writes a local file under its lock, and gives the backup of the state that it held, if any.
// It does not overwrite a file that holds anything else.
func (w *Workspace) writeStateFile(ctx context.Context, file string, data []byte) (backup string, diags hcl.Diagnostics) {
	session, diags := w.openState(ctx, stateRequest{operation: "state-write", file: file, backup: local.NoBackup, replacing: true})
	if diags.HasErrors() {
		return "", diags
	}
	diags = append(diags, session.Overwrite(ctx, data)...)
	return w.shortPath(session.Original()), append(diags, session.Close(ctx)...)
}

// shortPath gives a path from the workspace's directory, if it lies below that.
func (w *Workspace) shortPath(path string) string {
	if relative, err := filepath.Rel(w.dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

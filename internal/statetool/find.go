package statetool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
)

// Find gives the files that paths stand for, each once: a file itself, and for a directory every *.tfstate below it that
// is not in a .terraform directory.
func (t *Tool) Find(ctx context.Context, paths ...string) ([]string, hcl.Diagnostics) {
	var files []string
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := t.statesAt(ctx, path)
		if err != nil {
			return nil, diag.Sentence("Cannot find the states", err)
		}
		for _, file := range found {
			target, err := filepath.EvalSymlinks(t.project.Path(file))
			if err != nil || !seen[target] {
				seen[target], files = true, append(files, file)
			}
		}
	}
	return files, nil
}

func (t *Tool) statesAt(ctx context.Context, path string) (files []string, err error) {
	if info, err := os.Stat(t.project.Path(path)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file or directory %s", path)
	} else if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(t.project.Path(path)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return fmt.Errorf("in %s: %w", path, err)
		case entry.IsDir() && (entry.Name() == ".terraform" || t.project.Path(filepath.Join(path, name)) == t.project.DataDir()):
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

package atomicfile

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"
	"testing/synctest"
)

func TestRenameWaitsOnlyForWhatMayPass(t *testing.T) {
	folder := t.TempDir()
	free := filepath.Join(folder, "free")
	for name, test := range map[string]struct {
		to              string
		failure, want   error
		failures, tries int
	}{
		"in use for a moment": {free, fs.ErrPermission, nil, 3, 4},
		"refused for good":    {free, fs.ErrPermission, fs.ErrPermission, 100, renameTries},
		"a folder in the way": {folder, fs.ErrPermission, fs.ErrPermission, 100, 1},
		"another error":       {free, fs.ErrNotExist, fs.ErrNotExist, 100, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			tries := 0
			err := renameWith(t.Context(), func(_, _ string) error {
				tries++
				if tries <= test.failures {
					return test.failure
				}
				return nil
			}, "from", test.to)
			if !errors.Is(err, test.want) || tries != test.tries {
				t.Errorf("%s: got %v after %d tries", name, err, tries)
			}
		})
	}
}

package local_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
)

var check = storetest.Check

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Place {
		dir := t.TempDir()
		return storetest.Place{Type: "local", Dir: dir, NoForceUnlock: true, BreakLock: func(t *testing.T, _ string) {
			// As git and editors do.
			check(t, os.WriteFile(filepath.Join(dir, "copy"), storetest.State(1), 0o600))
			check(t, os.Rename(filepath.Join(dir, "copy"), filepath.Join(dir, "terraform.tfstate")))
		}}
	})
}

func fileWith(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "terraform.tfstate")
	check(t, os.WriteFile(path, data, 0o644))
	return path
}

func content(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// keepsFiles leaves STATE.new in place, as a crash at the end of a write does.
type keepsFiles struct{ disk.OS }

func (keepsFiles) Remove(string) error { return errors.ErrUnsupported }

func interruptedWrite(t *testing.T, old, next []byte) string {
	path := fileWith(t, old)
	store := local.NewStore(keepsFiles{}, path, "")
	storetest.Expect(t, store, old)
	check(t, store.Write(t.Context(), next))
	return path
}

func TestTornFileIsToldFromAnotherToolsWrite(t *testing.T) {
	old := storetest.State(2)
	next := bytes.ReplaceAll(bytes.Replace(old, []byte(": 2"), []byte(": 3"), 1), []byte("'"), []byte("-"))
	for name, test := range map[string]struct {
		file []byte
		ours bool
	}{
		"untouched":                  {old, true},
		"torn, and still valid JSON": {append(next[:1024:1024], old[1024:]...), true},
		"another tool's":             {storetest.State(4), false},
		"another's of the same size": {bytes.Replace(old, []byte(": 2"), []byte(": 4"), 1), false},
		"emptied":                    {nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			path := interruptedWrite(t, old, next)
			check(t, os.WriteFile(path, test.file, 0o600))
			store := local.NewStore(disk.OS{}, path, "")
			storetest.Lock(t, store.Declared())
			defer func() { check(t, store.Unlock(t.Context())) }()
			data, err := store.Read(t.Context())
			_, gone := os.Stat(path + ".new")
			if test.ours && (!bytes.Equal(data, next) || !bytes.Equal(content(t, path), next) || gone == nil) {
				t.Errorf("the write was not finished: %v", err)
			}
			if !test.ours && (err == nil || !bytes.Equal(content(t, path), test.file) || gone != nil) {
				t.Errorf("both files were not kept, with an error: %v", err)
			}
		})
	}
}

func TestAUsersOwnNewFileIsLeftAlone(t *testing.T) {
	path := fileWith(t, storetest.State(1))
	check(t, os.WriteFile(path+".new", storetest.State(2), 0o600))
	store := local.NewStore(disk.OS{}, path, "")
	storetest.Expect(t, store, storetest.State(1))
	if err := store.Write(t.Context(), storetest.State(3)); err == nil || !strings.Contains(err.Error(), "in the way") {
		t.Errorf("got %v", err)
	}
	if !bytes.Equal(content(t, path+".new"), storetest.State(2)) {
		t.Error("the file was changed")
	}
}

func TestWriteKeepsTheInodeAndOneBackupPrivate(t *testing.T) {
	path := fileWith(t, storetest.State(3))
	before, err := os.Stat(path)
	check(t, err)
	store := local.NewStore(disk.OS{}, path, "")
	storetest.Expect(t, store, storetest.State(3))
	check(t, errors.Join(store.Write(t.Context(), storetest.State(2)), store.Write(t.Context(), storetest.State(1))))
	for name, want := range map[string][]byte{path: storetest.State(1), path + ".backup": storetest.State(3)} {
		info, err := os.Stat(name)
		check(t, err)
		if !bytes.Equal(content(t, name), want) || runtime.GOOS != "windows" &&
			info.Mode() != 0o600 || name == path && !os.SameFile(before, info) {
			t.Errorf("%s has the wrong content, mode (%v) or inode", name, info.Mode())
		}
	}
}

func TestEmptyFileGoesUnlessAWaiterHasItOpen(t *testing.T) {
	for _, waiter := range []bool{false, runtime.GOOS != "darwin"} {
		path := filepath.Join(t.TempDir(), "terraform.tfstate")
		store := local.NewStore(disk.OS{}, path, "")
		storetest.Lock(t, store.Declared())
		if waiter {
			file, err := os.OpenFile(path, os.O_RDWR, 0)
			check(t, err)
			defer file.Close()
		}
		check(t, store.Unlock(t.Context()))
		if _, err := os.Stat(path); (err == nil) != waiter {
			t.Errorf("with a waiter: %t, the file: %v", waiter, err)
		}
	}
}

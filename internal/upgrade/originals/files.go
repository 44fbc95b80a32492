package originals

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tfhost/tfhost/internal/atomicfile"
)

func (r *Run) target(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	// Not Join: the system follows a symbolic link before it goes up with "..".
	return r.root + string(filepath.Separator) + name
}

// read gives nil for a file that does not exist.
func (r *Run) read(name string) ([]byte, error) {
	data, err := os.ReadFile(r.target(name))
	return data, ignoreMissing(err)
}

// KeepFile copies a file that is about to be replaced. It must still be as it was read.
func (r *Run) KeepFile(name string, before, after []byte) error {
	now, err := r.read(name)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, before) {
		return fmt.Errorf("%s has changed since it was read", name)
	}
	entry, err := r.keep(name, now)
	entry.Written = Hash(after)
	r.Files = append(r.Files, entry)
	return err
}

// KeepDerived copies a file that init may write.
func (r *Run) KeepDerived(name string) error {
	now, err := r.read(name)
	if err != nil {
		return err
	}
	entry, err := r.keep(name, now)
	r.Files = append(r.Files, entry)
	return err
}

// Write replaces a file, with the permissions that it has.
func (r *Run) Write(name string, data []byte) error {
	info, err := os.Stat(r.target(name))
	if errors.Is(err, fs.ErrNotExist) {
		return atomicfile.Write(r.target(name), data, 0o644)
	} else if err != nil {
		return err
	}
	if err := atomicfile.Write(r.target(name), data, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chmod(r.target(name), info.Mode().Perm())
}

// restorable reports whether what is there now is what the run wrote, or still the original.
func (r *Run) restorable(entry *Entry, now []byte) (bool, error) {
	original, err := r.Original(entry)
	return bytes.Equal(now, original) || Hash(now) == entry.Written, err
}

// ChangedFiles names the files that have been changed since the run.
func (r *Run) ChangedFiles() (changed []string, err error) {
	for _, entry := range r.Files {
		now, err := r.read(entry.Name)
		if err != nil {
			return nil, err
		}
		ok, err := r.restorable(entry, now)
		if err != nil {
			return nil, err
		}
		if !ok && entry.Written != "" {
			changed = append(changed, entry.Name)
		}
	}
	return changed, nil
}

// RestoreFiles puts every original back, and removes the files that were new. It names those that differed.
func (r *Run) RestoreFiles() (restored []string, err error) {
	for _, entry := range r.Files {
		differed, problem := r.restore(entry)
		err = errors.Join(err, problem)
		if differed {
			restored = append(restored, entry.Name)
		}
	}
	return restored, err
}

func (r *Run) restore(entry *Entry) (differed bool, err error) {
	original, err := r.Original(entry)
	if err != nil {
		return false, err
	}
	now, err := r.read(entry.Name)
	switch {
	case err != nil || bytes.Equal(now, original):
		return false, err
	case original == nil:
		return true, os.Remove(r.target(entry.Name))
	}
	if err := os.MkdirAll(filepath.Dir(r.target(entry.Name)), 0o755); err != nil {
		return false, err
	}
	return true, r.Write(entry.Name, original)
}

// Package originals keeps what a migration overwrites, so that it can be undone, even after a crash.
//
// Each run has a numbered directory with a copy of every original and a manifest. The manifest is
// on disk before anything is overwritten, and has the hash of what is written in each original's place.
package originals

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tfhost/tfhost/internal/atomicfile"
)

// Dir is where the runs are kept, in the root module.
const Dir = ".tfhost-migrate"

const (
	manifestName = "manifest.json"
	// A manifest has treeFormat if it has a state of a directory below, and otherwise the format that release 0.1.0 reads too.
	plainFormat, treeFormat = 1, 2
)

// Run is the record of one migration.
type Run struct {
	Format int `json:"format"`
	// Finished is unset while the run is writing.
	Finished bool     `json:"finished"`
	Files    []*Entry `json:"files"`
	States   []*Entry `json:"states"`
	// Backend has the settings with which the directory's own states were opened, and Backends those of the directories below.
	Backend  json.RawMessage            `json:"backend,omitempty"`
	Backends map[string]json.RawMessage `json:"backends,omitempty"`

	root, dir string
}

// Entry is one file or state.
type Entry struct {
	// Name is a file's path from the root module, or a state's workspace.
	Name string `json:"name"`
	// Below is the root module whose state this is. It is empty for the run's own directory.
	Below string `json:"below,omitempty"`
	// Copy is the name of the original's copy. There is none if the file did not exist.
	Copy string `json:"copy,omitempty"`
	// Written is the hash of what took the original's place. There is none for a
	// file that init makes, which is put back whatever has become of it.
	Written string `json:"written,omitempty"`
}

// Hash is the form of Entry.Written.
func Hash(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func lastNumber(root string) int {
	entries, _ := os.ReadDir(filepath.Join(root, Dir)) // With no directory there is no run.
	last := 0
	for _, entry := range entries {
		_, err := os.Stat(filepath.Join(root, Dir, entry.Name(), manifestName))
		if number, _ := strconv.Atoi(entry.Name()); err == nil {
			last = max(last, number)
		}
	}
	return last
}

// Last gives the latest run that has not been undone, or nil.
func Last(root string) (*Run, error) {
	number := lastNumber(root)
	if number == 0 {
		return nil, nil
	}
	return load(root, number)
}

func load(root string, number int) (*Run, error) {
	r := &Run{root: root, dir: filepath.Join(Dir, strconv.Itoa(number))}
	data, err := os.ReadFile(r.path(manifestName))
	if err == nil {
		err = json.Unmarshal(data, r)
	}
	if err == nil && r.Format != plainFormat && r.Format != treeFormat {
		err = fmt.Errorf("it has format %d, and this release reads up to %d", r.Format, treeFormat)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(r.dir, manifestName), err)
	}
	return r, nil
}

// Begin makes the directory of a new run. It is private, and hidden from Git: states and variables hold secrets.
func Begin(root string) (*Run, error) {
	r := &Run{Format: plainFormat, root: root, dir: filepath.Join(Dir, strconv.Itoa(lastNumber(root)+1))}
	if err := os.MkdirAll(r.path(""), 0o700); err != nil {
		return nil, err
	}
	return r, os.WriteFile(filepath.Join(root, Dir, ".gitignore"), []byte("*\n"), 0o600)
}

// Location is the run's directory, from the root module.
func (r *Run) Location() string { return r.dir }

func (r *Run) path(name string) string { return filepath.Join(r.root, r.dir, name) }

func (r *Run) keep(name string, original []byte) (*Entry, error) {
	entry := &Entry{Name: name}
	if original == nil {
		return entry, nil
	}
	// The suffix keeps every tool from taking the copy for a configuration or a state.
	entry.Copy = fmt.Sprintf("%d-%s.orig", len(r.Files)+len(r.States)+1, filepath.Base(name))
	return entry, atomicfile.Write(r.path(entry.Copy), original, 0o600)
}

// KeepState copies the state of a workspace of a root module, and notes the settings that it was opened with.
func (r *Run) KeepState(root, workspace string, backend json.RawMessage, original []byte) (*Entry, error) {
	entry, err := r.keep(workspace, original)
	r.States = append(r.States, entry)
	if root == "." {
		r.Backend = backend
		return entry, err
	}
	if r.Backends == nil {
		r.Format, r.Backends = treeFormat, map[string]json.RawMessage{}
	}
	entry.Below, r.Backends[root] = root, backend
	return entry, err
}

// PlaceOf gives what KeepState was told of a state.
func (r *Run) PlaceOf(state *Entry) (root string, backend json.RawMessage) {
	if state.Below == "" {
		return ".", r.Backend
	}
	return state.Below, r.Backends[state.Below]
}

// Save writes the manifest.
func (r *Run) Save() error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(r.path(manifestName), append(data, '\n'), 0o600)
}

// Original gives an entry's original, or nil if there was none.
func (r *Run) Original(entry *Entry) ([]byte, error) {
	if entry.Copy == "" {
		return nil, nil
	}
	return os.ReadFile(r.path(filepath.Base(entry.Copy)))
}

// NoteRestored says that a workspace's original is back as other bytes, such as with a new serial.
// An earlier run that wrote the original then still knows the state for its own.
func (r *Run) NoteRestored(state *Entry, original, now []byte) error {
	if bytes.Equal(original, now) {
		return nil
	}
	own, _ := strconv.Atoi(filepath.Base(r.dir)) // Begin named it.
	for number := own - 1; number > 0; number-- {
		earlier, err := load(r.root, number)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		for _, entry := range earlier.States {
			if entry.Name == state.Name && entry.Below == state.Below && entry.Written == Hash(original) {
				entry.Written = Hash(now)
				return earlier.Save()
			}
		}
	}
	return nil
}

// Discard deletes the run, once it has been undone.
func (r *Run) Discard() error {
	if err := errors.Join(ignoreMissing(os.Remove(r.path(manifestName))), os.RemoveAll(r.path(""))); err != nil || lastNumber(r.root) > 0 {
		return err
	}
	return os.RemoveAll(filepath.Join(r.root, Dir))
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

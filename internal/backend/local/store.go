// Package local keeps states in files, locked as Terraform locks them.
//
// The lock is on the file's inode, so a state is overwritten in place and never renamed over.
// What makes that safe is STATE.new, which holds the new state until the file does.
package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/statefile"
)

// NoBackup as the path of the backup turns it off.
const NoBackup = "-"

const backupSuffix = ".backup"

// A reader without the lock that meets a write under way looks again this often.
const (
	readAttempts = 25
	readPause    = 20 * time.Millisecond
)

// Store is a statefile.Store in one file.
type Store struct {
	fsys disk.FS
	path string
	// backup receives the old state before the first write. It is empty once it has.
	backup string
	// backupData, if it is set, goes there in place of the old state.
	backupData []byte

	// locked is the open file while this store has the lock; created says that Lock made it.
	locked  disk.File
	created bool

	// seen is the state last read or written, and seenInfo the file as it was then.
	seen     []byte
	seenInfo fs.FileInfo
	// unfinished says that seen is in STATE.new, and perhaps not whole in the file.
	unfinished bool
}

// NewStore gives the store of a file. With no path for the backup, that is STATE.backup.
func NewStore(fsys disk.FS, path, backup string) *Store {
	switch backup {
	case "":
		backup = path + backupSuffix
	case NoBackup:
		backup = ""
	}
	return &Store{fsys: fsys, path: path, backup: backup}
}

// Declared gives the store with what it can do.
func (s *Store) Declared() backend.Store {
	return backend.Store{Store: s, File: s.path, LockLapses: true, BackUpAs: func(data []byte) { s.backupData = data }}
}

// Location is the file's path.
func (s *Store) Location() string { return s.path }

func (s *Store) pendingPath() string { return s.path + pendingSuffix }

// Read implements statefile.Store. Under the lock it also finishes a write that a crash cut short.
func (s *Store) Read(ctx context.Context) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		err := s.load()
		if err == nil && s.locked != nil && s.unfinished {
			err = s.finishWrite(s.locked)
		}
		if s.locked != nil || attempt == readAttempts || !s.metWriter(err) {
			if err != nil {
				return nil, err
			}
			return s.seen, nil
		}
		if err := backend.Pause(ctx, readPause); err != nil {
			return nil, err
		}
	}
}

// load finds the state from the file and STATE.new. They are looked at in this order so that a
// write either shows in STATE.new, or changes the file from what seenInfo says.
func (s *Store) load() (err error) {
	s.seenInfo, err = statIfExists(s.path)
	if err != nil {
		return err
	}
	if s.seenInfo != nil && s.seenInfo.Size() > statefile.MaxSize {
		return fmt.Errorf("%w: the limit is %d MiB", statefile.ErrTooLarge, statefile.MaxSize>>20)
	}
	next, err := s.readPending()
	if err != nil && !errors.Is(err, errIncomplete) && !errors.Is(err, errForeign) {
		return err
	}
	s.seen, err = disk.ReadIfExists(s.path)
	if err != nil {
		return err
	}
	s.unfinished = next != nil
	if !s.unfinished {
		return nil
	}
	if !next.explains(s.seen) {
		return &conflictError{s.path}
	}
	s.seen = next.state
	return nil
}

// readPending gives nothing if there is no STATE.new.
func (s *Store) readPending() (*pending, error) {
	data, err := os.ReadFile(s.pendingPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	next, err := decodePending(data)
	if err != nil {
		return nil, fmt.Errorf("%s is in the way of writing the state: %w. Move it elsewhere", s.pendingPath(), err)
	}
	return next, nil
}

// metWriter reports whether what load gave may be due to a write under way.
func (s *Store) metWriter(err error) bool {
	if err != nil {
		_, conflict := errors.AsType[*conflictError](err)
		return conflict
	}
	if s.unfinished || s.seenInfo != nil && !s.seenInfo.Mode().IsRegular() {
		return false
	}
	if info, err := statIfExists(s.path); err == nil && !sameVersion(info, s.seenInfo) {
		return true
	}
	// Terraform empties the file before it writes.
	if s.seenInfo == nil || bytes.HasSuffix(bytes.TrimSpace(s.seen), []byte("}")) {
		return false
	}
	note, _ := statIfExists(s.notePath())
	return note != nil
}

type conflictError struct{ path string }

func (e *conflictError) Error() string {
	return fmt.Sprintf("a write of %[1]s was interrupted, and something else seems to have written that file since. "+
		"%[2]s holds the state that tfhost was writing, and neither file has been touched. Compare them, "+
		"copy %[2]s over %[1]s if it is the right one, and then remove %[2]s", e.path, e.path+pendingSuffix)
}

func statIfExists(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return info, err
}

func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first, _ := statIfExists(a)
	second, _ := statIfExists(b)
	return filepath.Clean(a) == filepath.Clean(b) || first != nil && second != nil && os.SameFile(first, second)
}

// CheckNotEmptied fails if the last Read found a file of zero bytes, which Lock did not just
// create, beside a backup with objects in it. That is what a killed Terraform leaves.
func (s *Store) CheckNotEmptied() error {
	if s.seenInfo == nil || len(s.seen) > 0 || s.created {
		return nil
	}
	backup := s.path + backupSuffix
	held := "an encrypted state"
	if state, err := statefile.ReadFile(backup); err == nil && state.Len() > 0 {
		held = fmt.Sprintf("%d object(s)", state.Len())
	} else if !errors.Is(err, statefile.ErrEncrypted) {
		return nil
	}
	return fmt.Errorf("%[1]s has zero bytes, but its backup holds %[3]s. A run was probably killed while it wrote the "+
		"state, and going on would create everything again.\n\nTo restore the backup, copy %[2]s over the state file; it lacks what "+
		"the last run did. To go on with no state, remove the empty file", s.path, backup, held)
}

package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/statefile"
)

// Write implements statefile.Store.
func (s *Store) Write(_ context.Context, data []byte) error {
	if err := s.checkUnchanged(); err != nil {
		return err
	}
	file := s.locked
	if file == nil {
		opened, _, err := s.open()
		if err != nil {
			return err
		}
		defer opened.Close()
		file = opened
	}
	if s.unfinished {
		if err := s.finishWrite(file); err != nil {
			return err
		}
	}
	if err := s.keepBackup(); err != nil {
		return fmt.Errorf("keep a backup: %w", err)
	}
	if err := s.announce(data); err != nil {
		return err
	}
	old := s.seen
	s.seen, s.unfinished = data, true
	if err := s.overwrite(file, data); err != nil {
		// The old state needs no new space, and leaves a file that Terraform can use.
		if s.overwrite(file, old) == nil && s.fsys.Remove(s.pendingPath()) == nil {
			s.seen, s.unfinished = old, false
		}
		return err
	}
	// The state is safe. If STATE.new will not go, the next read or write tries again.
	s.unfinished = s.fsys.Remove(s.pendingPath()) != nil
	return nil
}

// checkUnchanged catches programs that take no lock: an editor, git, a run with -lock=false.
func (s *Store) checkUnchanged() error {
	info, err := statIfExists(s.path)
	if err != nil {
		return err
	}
	if s.locked != nil && !s.isAtPath(s.locked) {
		return fmt.Errorf("%w: %s was removed or replaced", statefile.ErrLockLost, s.path)
	}
	if sameVersion(info, s.seenInfo) {
		return nil
	}
	now := Store{path: s.path}
	if err := now.load(); err != nil {
		return err
	}
	if !bytes.Equal(now.seen, s.seen) {
		return statefile.ErrChanged
	}
	return nil
}

// keepBackup does not sync: no recovery depends on the backup.
func (s *Store) keepBackup() error {
	if s.backup == "" || len(s.seen) == 0 {
		s.backup = ""
		return nil
	}
	if SameFile(s.backup, s.path) {
		return fmt.Errorf("%s is the state file itself", s.backup)
	}
	file, err := s.fsys.OpenFile(s.backup, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	makePrivate(file)
	data := s.seen
	if s.backupData != nil {
		data = s.backupData
	}
	_, err = disk.WriteParts(file, data)
	err = errors.Join(err, file.Close())
	if err == nil {
		s.backup = ""
	}
	return err
}

// announce puts data in STATE.new.
func (s *Store) announce(data []byte) error {
	parts, err := encodePending(s.seen, data)
	if err != nil {
		return err
	}
	_, err = s.readPending()
	if errors.Is(err, errIncomplete) {
		err = s.fsys.Remove(s.pendingPath())
	}
	if err != nil {
		return err
	}
	return disk.Create(s.fsys, s.pendingPath(), parts...)
}

// finishWrite brings the file in line with STATE.new, and drops that.
func (s *Store) finishWrite(file disk.File) error {
	if err := s.overwrite(file, s.seen); err != nil {
		return err
	}
	if err := s.fsys.SyncDir(filepath.Dir(s.path)); err != nil {
		return err
	}
	if err := s.fsys.Remove(s.pendingPath()); err != nil {
		return err
	}
	s.unfinished = false
	return nil
}

func (s *Store) overwrite(file disk.File, data []byte) error {
	makePrivate(file)
	defer func() { s.seenInfo, _ = statIfExists(s.path) }()
	before, err := file.Stat()
	if err != nil {
		return err
	}
	end, err := disk.WriteParts(file, data, padding(len(data), int(before.Size())))
	if err != nil {
		return err
	}
	if end > int64(len(data)) {
		if err := file.Truncate(int64(len(data))); err != nil {
			return err
		}
	}
	return file.Sync()
}

// makePrivate closes a file that Terraform left readable to all. One that a group may write
// is shared on purpose, and one that belongs to another user cannot be changed.
func makePrivate(file disk.File) {
	const groupWrite, others = 0o020, 0o077
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Mode()&others != 0 && info.Mode()&groupWrite == 0 {
		_ = file.Chmod(disk.Private)
	}
}

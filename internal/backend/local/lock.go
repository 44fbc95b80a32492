package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/statefile"
)

// Lock implements statefile.Store. It creates the file if there is none.
func (s *Store) Lock(ctx context.Context, info statefile.LockInfo) error {
	for ctx.Err() == nil {
		file, created, err := s.open()
		if err != nil {
			return err
		}
		got, err := disk.TryLock(file)
		if got && s.isAtPath(file) {
			s.locked, s.created = file, created
			s.writeNote(info)
			return nil
		}
		_ = file.Close()
		if err != nil {
			return fmt.Errorf("lock %s: %w", s.path, err)
		} else if !got {
			return &statefile.LockedError{Holder: s.readNote()}
		}
		// The last holder removed the file between the opening and the locking.
	}
	return ctx.Err()
}

// Unlock implements statefile.Store. It removes a file that Lock created and nothing filled.
func (s *Store) Unlock(context.Context) error {
	file := s.locked
	if file == nil {
		return nil
	}
	s.locked = nil
	if !s.isAtPath(file) {
		return file.Close()
	}
	_ = s.fsys.Remove(s.notePath())
	if info, err := file.Stat(); err == nil && info.Size() == 0 && s.created {
		return disk.CloseAndRemove(s.fsys, file, s.path)
	}
	return file.Close()
}

func (s *Store) open() (file disk.File, created bool, err error) {
	file, err = s.fsys.OpenFile(s.path, os.O_RDWR)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, false, err
	}
	if err := disk.MakeDir(s.fsys, filepath.Dir(s.path)); err != nil {
		return nil, false, err
	}
	file, err = s.fsys.OpenFile(s.path, os.O_RDWR|os.O_CREATE)
	return file, true, err
}

func (s *Store) isAtPath(file disk.File) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(s.path)
	return err == nil && os.SameFile(opened, named)
}

func (s *Store) notePath() string {
	dir, name := filepath.Split(s.path)
	return filepath.Join(dir, "."+name+".lock.info")
}

// writeNote tells others who has the lock. The lock holds without it, as on a full disk it must.
func (s *Store) writeNote(info statefile.LockInfo) {
	info.Path = s.path
	if data, err := json.Marshal(info); err == nil {
		_ = os.WriteFile(s.notePath(), data, disk.Private)
	}
}

func (s *Store) readNote() (info statefile.LockInfo) {
	if data, err := os.ReadFile(s.notePath()); err == nil {
		_ = json.Unmarshal(data, &info)
	}
	return info
}

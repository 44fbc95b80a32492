// Package disk is the file system as states and journals use it. It is an interface so that
// tests can fail each write and drop what was not synced.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Private is the mode of a file that may hold secrets.
const Private = 0o600

// FS changes files. Reading needs no seam, and uses package os.
type FS interface {
	// OpenFile is os.OpenFile. A file that it creates is private.
	OpenFile(path string, flag int) (File, error)
	Remove(path string) error
	Rename(from, to string) error
	// SyncDir makes the names in a directory survive a power cut.
	SyncDir(path string) error
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Stat() (fs.FileInfo, error)
	Chmod(mode fs.FileMode) error
	Truncate(size int64) error
	// Sync makes the contents and the length survive a power cut.
	Sync() error
	Fd() uintptr
}

// OS is the real file system.
type OS struct{}

// OpenFile implements FS.
func (OS) OpenFile(path string, flag int) (File, error) {
	file, err := os.OpenFile(path, flag, Private)
	if err != nil {
		return nil, err
	}
	return osFile{file}, nil
}

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// SyncDir implements FS.
func (OS) SyncDir(path string) error { return syncDir(path) }

type osFile struct{ *os.File }

func (f osFile) Sync() error { return syncData(f.File) }

// Close gives up the lock itself. Closing alone would leave it with any child that
// another goroutine has forked, until that child's exec.
func (f osFile) Close() error {
	unlock(f)
	return f.File.Close()
}

// WriteParts writes the parts one after another from the start of the file, and gives their length.
func WriteParts(file File, parts ...[]byte) (int64, error) {
	var end int64
	for _, part := range parts {
		if len(part) == 0 {
			continue
		}
		if _, err := file.WriteAt(part, end); err != nil {
			return 0, err
		}
		end += int64(len(part))
	}
	return end, nil
}

// Create writes a file that does not exist yet so that it survives a power cut.
// If that fails it leaves no file.
func Create(fsys FS, path string, parts ...[]byte) error {
	file, err := fsys.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	_, err = WriteParts(file, parts...)
	if err == nil {
		err = file.Sync()
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		err = fsys.SyncDir(filepath.Dir(path))
	}
	if err != nil {
		_ = fsys.Remove(path)
	}
	return err
}

// Replace puts a new file in the place of path, whole or not at all, by way of path.tmp.
func Replace(fsys FS, path string, parts ...[]byte) error {
	temporary := path + ".tmp"
	if _, err := os.Lstat(temporary); err == nil {
		if err := fsys.Remove(temporary); err != nil {
			return err
		}
	}
	if err := Create(fsys, temporary, parts...); err != nil {
		return err
	}
	if err := fsys.Rename(temporary, path); err != nil {
		_ = fsys.Remove(temporary)
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}

// MakeDir makes a directory and its parents so that they survive a power cut.
func MakeDir(fsys FS, path string) error {
	_, err := os.Stat(path)
	parent := filepath.Dir(path)
	if !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := MakeDir(fsys, parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return fsys.SyncDir(parent)
}

// ReadIfExists is os.ReadFile, for which a missing file is an empty one.
func ReadIfExists(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

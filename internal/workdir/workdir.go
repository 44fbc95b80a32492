// Package workdir reads files as a process would whose working directory is the root module.
package workdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Dir resolves names that are relative, lead out with "..", or are absolute.
type Dir struct {
	// Path is the absolute path of the directory.
	Path string
	// FS, if set, stands in for all that lies in Path, except for DataDir.
	FS fs.FS
	// DataDir is the absolute path of the directory that modules are installed in.
	DataDir string
}

// Abs gives the absolute form of a name.
func (d Dir) Abs(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(d.Path, name)
}

// onDisk leaves ".." to the operating system, which follows symbolic links first.
func (d Dir) onDisk(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return d.Path + string(filepath.Separator) + name
}

// inFS gives the name by which d.FS knows a file, if it is responsible for it.
func (d Dir) inFS(name string) (string, bool) {
	if d.FS == nil {
		return "", false
	}
	if _, installed := within(d.DataDir, d.Abs(name)); installed {
		return "", false
	}
	return within(d.Path, d.Abs(name))
}

func within(dir, name string) (string, bool) {
	rel, err := filepath.Rel(dir, name)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Open opens a file for reading.
func (d Dir) Open(name string) (fs.File, error) {
	if inner, ok := d.inFS(name); ok {
		return d.FS.Open(inner)
	}
	return os.Open(d.onDisk(name))
}

// Stat describes a file, following symbolic links.
func (d Dir) Stat(name string) (fs.FileInfo, error) {
	if inner, ok := d.inFS(name); ok {
		return fs.Stat(d.FS, inner)
	}
	return os.Stat(d.onDisk(name))
}

// ReadDir lists a directory, sorted by name.
func (d Dir) ReadDir(name string) ([]fs.DirEntry, error) {
	if inner, ok := d.inFS(name); ok {
		return fs.ReadDir(d.FS, inner)
	}
	return os.ReadDir(d.onDisk(name))
}

// Read gives the bytes of a file, and refuses one of more than limit bytes.
func (d Dir) Read(name string, limit int64) ([]byte, error) {
	file, err := d.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}

// Resolve follows the symbolic links in a relative name. A name that it cannot follow stays as it is.
func (d Dir) Resolve(name string) string {
	if _, ok := d.inFS(name); ok {
		return name
	}
	target, err := filepath.EvalSymlinks(d.onDisk(name))
	if err != nil {
		return name
	}
	if root, err := filepath.EvalSymlinks(d.Path); err == nil && !filepath.IsAbs(name) {
		if rel, err := filepath.Rel(root, target); err == nil {
			target = rel
		}
	}
	return filepath.ToSlash(target)
}

// Cause is an error of this package without the path, for a message that names the file as the user did.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

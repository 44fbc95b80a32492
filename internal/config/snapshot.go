package config

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/workdir"
)

// Snapshot is all that a configuration was loaded from, for a saved plan to hold. It can be encoded as JSON.
type Snapshot struct {
	OpenTofu bool `json:"opentofu,omitempty"`
	// Files has the text of each file by its path from the root module.
	Files map[string][]byte `json:"files"`
	// Modules has each module but the root by its address, such as "module.a.module.b".
	Modules map[string]SnapshotModule `json:"modules,omitempty"`
}

// SnapshotModule says where one module call led.
type SnapshotModule struct {
	Source     string `json:"source"`
	Constraint string `json:"constraint,omitempty"`
	Location
}

// Snapshot records the configuration of which c is the root.
func (c *Config) Snapshot() *Snapshot {
	s := &Snapshot{
		OpenTofu: c.Dialect() == OpenTofu,
		Files:    make(map[string][]byte, len(c.Sources)),
		Modules:  map[string]SnapshotModule{},
	}
	for name, file := range c.Sources {
		s.Files[name] = file.Bytes
	}
	for module := range c.All() {
		if module != c {
			s.Modules[module.Path.String()] = SnapshotModule{module.Call.Source, module.Call.Version, Location{module.Module.Dir, module.Version}}
		}
	}
	return s
}

// Load gives the configuration again, and reads nothing from the disk.
func (s *Snapshot) Load(ctx context.Context) (*Config, hcl.Diagnostics) {
	files := snapshotFiles{s.Files, map[string][]string{}}
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		files.dirs[path.Dir(name)] = append(files.dirs[path.Dir(name)], path.Base(name))
	}
	var options LoadOptions
	if s.OpenTofu {
		options.Dialect = OpenTofu
	}
	l := newLoader(options, files)
	l.snapshot = s
	return l.load(ctx)
}

// fileSystem is where modules are read from. Names are paths from the root module, with forward slashes.
type fileSystem interface {
	// list gives the sorted names of the files in a directory.
	list(dir string) ([]string, error)
	read(name string) ([]byte, error)
}

type snapshotFiles struct {
	files map[string][]byte
	dirs  map[string][]string
}

func (s snapshotFiles) list(dir string) ([]string, error) { return s.dirs[dir], nil }

func (s snapshotFiles) read(name string) ([]byte, error) { return s.files[name], nil }

type directoryFiles struct {
	dir     workdir.Dir
	overlay map[string][]byte
}

func (d directoryFiles) list(dir string) ([]string, error) {
	entries, err := d.dir.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if _, overlaid := d.overlay[path.Join(dir, entry.Name())]; !overlaid && !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	for name, data := range d.overlay {
		if data != nil && path.Dir(name) == dir {
			names = append(names, path.Base(name))
		}
	}
	slices.Sort(names)
	return names, err
}

func (d directoryFiles) read(name string) ([]byte, error) {
	if data, ok := d.overlay[name]; ok {
		return data, nil
	}
	// Opening a pipe would wait for ever.
	if info, err := d.dir.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return d.dir.Read(name, MaxFileSize)
}

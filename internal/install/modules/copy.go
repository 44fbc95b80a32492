package modules

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfhost/tfhost/internal/atomicfile"
)

// CopyInto fills the root module's directory, which must be empty, with a copy of a module.
func (s Store) CopyInto(ctx context.Context, fetcher *Fetcher, address string) error {
	entries, err := os.ReadDir(s.Root)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !s.notOfModule(entry.Name()) {
			return fmt.Errorf("the directory must be empty, and has %s", entry.Name())
		}
	}
	source, err := ParseSource(address, s.Registry)
	if err != nil {
		// Here, unlike in a module block, a path needs no leading dot.
		source = (Source{local: address})
		if !isDir(s.abs(address)) {
			return err
		}
	}
	// The system's temporary folder may be small, or on another disk.
	scratch, err := os.MkdirTemp(s.Root, ".fetch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	dir := s.abs(source.local)
	if source.local == "" {
		dir, err = fetcher.fetchModule(ctx, source, filepath.Join(scratch, "package"))
		if err != nil {
			return err
		}
	}
	// The copy is made in two steps, as the root module may lie inside its source.
	staged := filepath.Join(scratch, "staged")
	if err := os.CopyFS(staged, withoutEntries{os.DirFS(dir).(linkFS), s.notOfModule}); err != nil {
		return err
	}
	return moveEntries(ctx, staged, s.Root)
}

func moveEntries(ctx context.Context, from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := atomicfile.Rename(ctx, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// notOfModule reports whether a name is hidden, or the data directory's. Terraform copies neither.
func (s Store) notOfModule(name string) bool {
	return name[0] == '.' || filepath.Join(s.Root, name) == filepath.Dir(s.abs(s.Dir))
}

// fetchModule downloads the newest version of a module's package to dir, and gives the module's directory.
func (f *Fetcher) fetchModule(ctx context.Context, source Source, dir string) (string, error) {
	pkg, _, err := f.resolve(ctx, source, constraint{})
	if err != nil {
		return "", err
	}
	if err := f.download(ctx, pkg, dir, 0); err != nil {
		return "", err
	}
	subdir, err := moduleDir(dir, pkg.subdir)
	return filepath.Join(dir, subdir), err
}

type linkFS interface {
	fs.ReadDirFS
	fs.ReadLinkFS
}

// withoutEntries is a file system whose listings leave out some names.
type withoutEntries struct {
	linkFS
	hidden func(name string) bool
}

func (w withoutEntries) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := w.linkFS.ReadDir(name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return w.hidden(entry.Name()) }), err
}

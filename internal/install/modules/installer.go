package modules

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// Progress tells of a module that is being installed. Dir is empty while it is being downloaded.
type Progress struct {
	Module               addrs.Module
	Source, Version, Dir string
}

// Installer installs each module as the configuration loader comes to it.
type Installer struct {
	store   Store
	fetcher *Fetcher
	upgrade bool
	report  func(Progress)
	// packages has the directory that each address was first downloaded to.
	packages memo[string, string]

	mu      sync.Mutex
	records manifest
	changed bool
	// within gives, for each module that lies in a downloaded package, its path there.
	within map[string]string
}

// Installer keeps what is installed and still fits, unless upgrade is set. report is called from several goroutines.
func (s Store) Installer(fetcher *Fetcher, upgrade bool, report func(Progress)) *Installer {
	records, err := readManifest(s.abs(s.Dir))
	if err != nil {
		records = manifest{} // All that it said is found out again.
	}
	return &Installer{store: s, fetcher: fetcher, upgrade: upgrade, report: report, records: records, within: map[string]string{}}
}

// Finish records what has been installed. It is due after a failure too.
func (i *Installer) Finish() hcl.Diagnostics {
	if !i.changed {
		return nil
	}
	return diag.FromError("Cannot record the installed modules", i.records.write(i.store.abs(i.store.Dir)))
}

// Locate is a Locator.
func (i *Installer) Locate(ctx context.Context, request config.Request) (config.Location, hcl.Diagnostics) {
	want, diags := i.store.wantedBy(request.Call)
	if diags.HasErrors() {
		return config.Location{}, diags
	}
	key := keyOf(request.Path)
	record, kept := i.keep(key, want)
	switch {
	case request.Local != "":
		if !i.staysInPackage(key, want.source.local) {
			return config.Location{}, diag.ErrorAt(request.Call.SourceExpr.Range(), "Local module path escapes module package",
				"%q leads out of the package that the calling module was downloaded with.", request.Call.Source)
		}
		kept = kept && record.Dir == request.Local
		record = Record{Key: key, Source: want.source.String(), Dir: request.Local}
	case !kept:
		var err error
		record, err = i.download(ctx, request.Path, want)
		if err != nil {
			return config.Location{}, diag.ErrorAt(request.Call.Range, "Failed to download module",
				"%s cannot be installed from %q: %s.", request.Path, Redact(want.source.String()), err)
		}
	}
	i.remember(record, kept, request.Local == "")
	if !kept {
		i.report(Progress{Module: request.Path, Source: Redact(record.Source), Version: record.Version, Dir: record.Dir})
	}
	return config.Location{Dir: record.Dir, Version: record.Version}, nil
}

// keep gives a module's record if it still serves. Otherwise it forgets the module and all below it.
func (i *Installer) keep(key string, want wanted) (Record, bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	record, ok := i.records[key]
	if !ok {
		return Record{}, false
	}
	local := want.source.local != ""
	if !i.upgrade && i.store.sameSource(record, want.source) &&
		want.version.accepts(record.Version) && (local || isDir(i.store.abs(record.Dir))) {
		return record, true
	}
	i.records.forget(key)
	i.changed = true
	return Record{}, false
}

func (i *Installer) remember(record Record, kept, ownPackage bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.records[record.Key], i.changed = record, i.changed || !kept
	if ownPackage {
		if subdir, err := filepath.Rel(i.store.abs(i.packageDir(record.Key)), i.store.abs(record.Dir)); err == nil && filepath.IsLocal(subdir) {
			i.within[record.Key] = filepath.ToSlash(subdir)
		}
	}
}

func (i *Installer) staysInPackage(key, local string) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	parent, inPackage := i.within[key[:max(0, strings.LastIndex(key, "."))]]
	if !inPackage {
		return true
	}
	i.within[key] = path.Join(parent, local)
	return filepath.IsLocal(i.within[key])
}

func (i *Installer) packageDir(key string) string {
	return path.Join(filepath.ToSlash(i.store.Dir), key)
}

func (i *Installer) download(ctx context.Context, module addrs.Module, want wanted) (Record, error) {
	record := Record{Key: keyOf(module), Source: want.source.String()}
	pkg, version, err := i.fetcher.resolve(ctx, want.source, want.version)
	if err != nil {
		return record, err
	}
	i.report(Progress{Module: module, Source: Redact(record.Source), Version: version})
	dir := i.store.abs(i.packageDir(record.Key))
	if err := i.place(ctx, pkg, dir); err != nil {
		return record, err
	}
	subdir, err := moduleDir(dir, pkg.subdir)
	record.Version, record.Dir = version, path.Join(i.packageDir(record.Key), subdir)
	return record, err
}

// place downloads a package to dir, or copies it from where another call has put it.
func (i *Installer) place(ctx context.Context, pkg Source, dir string) error {
	first, err := i.packages.get(pkg.location, func() (string, error) {
		return dir, replaceDir(ctx, dir, func(fresh string) error { return i.fetcher.download(ctx, pkg, fresh, 0) })
	})
	if err != nil || first == dir {
		return err
	}
	return replaceDir(ctx, dir, func(fresh string) error { return duplicate(first, fresh) })
}

// duplicate copies a package, or the link that stands for one.
func duplicate(from, to string) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	return os.CopyFS(to, os.DirFS(from))
}

// replaceDir lets fill make a directory, and only if that succeeds puts it in the place of dir.
func replaceDir(ctx context.Context, dir string, fill func(fresh string) error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".fetch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	fresh := filepath.Join(scratch, "package")
	if err := fill(fresh); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(dir), atomicfile.Rename(ctx, fresh, dir))
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

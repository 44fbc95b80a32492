package install

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install/lockfile"
	"github.com/tfhost/tfhost/internal/install/versions"
)

// AtHand finds those of the wanted providers that are in pluginDirs or installed, with no
// network and no change to the directory. A locked provider is taken only as it is locked.
func (w Workdir) AtHand(ctx context.Context, pluginDirs []string, wanted Requirements) (Binaries, hcl.Diagnostics) {
	locks, diags := w.Locks()
	dirs, more := w.pluginDirs(pluginDirs)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return nil, diags
	}
	dirs = append(dirs, string(w.providers()))
	binaries, problems := findEach(wanted.Providers(), func(provider addrs.Provider) (Binary, error) {
		entry, locked := locks[provider]
		constraints := wanted[provider]
		if locked {
			constraints = versions.Exactly(entry.Version)
		}
		for _, dir := range dirs {
			if release, pkg, ok := Directory(dir).newest(provider, constraints); ok {
				return w.makeRunnable(ctx, Directory(dir), release, pkg, entry)
			}
		}
		return Binary{}, errNotFound
	})
	if len(problems) > 0 {
		return nil, diags.Extend(diag.Errorf("Cannot use a provider", "These packages cannot be used:\n%s", bullets(problems)))
	}
	return binaries, diags
}

// pluginDirs makes the directories of -plugin-dir absolute, and checks that they exist.
func (w Workdir) pluginDirs(given []string) (dirs []string, diags hcl.Diagnostics) {
	for _, name := range given {
		dir := name
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(w.Dir, dir)
		}
		if !isDir(dir) {
			diags = diags.Extend(diag.Errorf("Invalid provider directory", "%s is not a directory.", name))
		}
		dirs = append(dirs, dir)
	}
	return dirs, diags
}

func (d Directory) newest(provider addrs.Provider, constraints versions.Constraints) (Release, Package, bool) {
	found, _ := d.packages(provider) // What cannot be read is not at hand.
	var candidates []versions.Version
	for release := range found {
		if release.Platform == CurrentPlatform {
			candidates = append(candidates, release.Version)
		}
	}
	version, ok := constraints.Newest(candidates)
	release := Release{provider, version, CurrentPlatform}
	return release, found[release], ok
}

// makeRunnable unpacks an archive into the user's cache.
func (w Workdir) makeRunnable(ctx context.Context, from Directory, release Release, pkg Package, entry lockfile.Entry) (Binary, error) {
	if pkg.dir != "" {
		return w.verify(ctx, release, pkg.dir, entry.Hashes)
	}
	installer := Installer{Source: from, Hashes: w.hashes()}
	store := Directory(filepath.Join(cmp.Or(w.CacheDir, w.DataDir), "unpacked"))
	got, err := installer.withFetched(ctx, string(store), release, entry.Hashes, func(got unpacked) error {
		return installer.moveInto(ctx, store.path(release), got)
	})
	if err != nil {
		return Binary{}, err
	}
	return w.verify(ctx, release, store.path(release), got.lockHashes())
}

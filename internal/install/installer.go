package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/checksum"
	"github.com/tfhost/tfhost/internal/install/lockfile"
	"github.com/tfhost/tfhost/internal/install/versions"
)

const parallelDownloads = 6

// Step is how far the work on a release has got.
type Step int

// Each release ends in Fetched, Reused or Cached, unless it fails.
const (
	Fetching Step = iota
	Downloading
	Fetched
	Reused
	Cached
)

// Progress is news of one release.
type Progress struct {
	Release
	Step Step
	// Done and Total are the bytes of a download. Total is negative if it is not known.
	Done, Total int64
	// KeyID names the key that signed a fetched package, if one did.
	KeyID string
}

// Installer gets providers from a source.
type Installer struct {
	Source Source
	Client *httpclient.Client
	Hashes checksum.Cache
	// PluginCache, if set, holds the packages, and a working directory only links to them.
	PluginCache Directory
	// TrustPluginCache takes a cached package although the lock file does not vouch for it.
	TrustPluginCache bool
	// Upgrade selects the newest allowed versions, whatever the lock file says.
	Upgrade bool
	// Report, if set, is called from several goroutines.
	Report func(Progress)
}

func (i *Installer) report(progress Progress) {
	if i.Report != nil {
		i.Report(progress)
	}
}

// obtain does a command's work on a selected release. It is given the hashes that the lock file
// has for that version, and gives those that the lock file may record.
type obtain func(ctx context.Context, release Release, locked []string) (unpacked, error)

// Install puts every required provider into target, and gives their entries for the lock file.
// One provider's failure does not stop the others.
func (i *Installer) Install(
	ctx context.Context, target Directory, required Requirements, locks lockfile.Locks,
) (lockfile.Locks, hcl.Diagnostics) {
	return i.forEach(ctx, required, locks, []Platform{CurrentPlatform},
		func(ctx context.Context, release Release, locked []string) (unpacked, error) {
			return i.install(ctx, target, release, locked)
		})
}

// forEach selects a version of each provider and obtains it for each platform, the providers side by side.
func (i *Installer) forEach(
	ctx context.Context, required Requirements, locks lockfile.Locks, platforms []Platform, get obtain,
) (lockfile.Locks, hcl.Diagnostics) {
	providers := required.Providers()
	entries, problems := make([]lockfile.Entry, len(providers)), make([]hcl.Diagnostics, len(providers))
	var group errgroup.Group
	group.SetLimit(parallelDownloads)
	for n, provider := range providers {
		group.Go(func() error {
			entry, diags := i.selectVersion(ctx, provider, required[provider], locks)
			if !diags.HasErrors() {
				var more hcl.Diagnostics
				entry, more = obtainAll(ctx, provider, entry, platforms, get)
				diags = diags.Extend(more)
			}
			entries[n], problems[n] = entry, diags
			return nil
		})
	}
	_ = group.Wait() // Failures are in problems.
	if ctx.Err() != nil {
		return nil, diag.Errorf("Interrupted", "The providers were not all fetched, and the lock file is as it was.")
	}
	selected := lockfile.Locks{}
	for n, provider := range providers {
		selected[provider] = entries[n]
	}
	return selected, slices.Concat(problems...)
}

func obtainAll(
	ctx context.Context, provider addrs.Provider, entry lockfile.Entry, platforms []Platform, get obtain,
) (lockfile.Entry, hcl.Diagnostics) {
	locked := entry.Hashes
	for _, platform := range platforms {
		got, err := get(ctx, Release{provider, entry.Version, platform}, locked)
		if err != nil {
			return entry, diag.Errorf("Failed to install provider", "%s v%s: %s.", provider.ForDisplay(), entry.Version, err)
		}
		entry = entry.WithHashes(got.lockHashes()...)
	}
	return entry, nil
}

// selectVersion gives the provider's entry, with the hashes that are already locked for its version.
func (i *Installer) selectVersion(
	ctx context.Context, provider addrs.Provider, constraints versions.Constraints, locks lockfile.Locks,
) (lockfile.Entry, hcl.Diagnostics) {
	const summary = "Failed to query available provider packages"
	entry, isLocked := locks[provider]
	entry.Constraints = constraints
	if isLocked && !i.Upgrade {
		if len(constraints) > 0 && !constraints.Allows(entry.Version) {
			return entry, diag.Errorf(summary, "The locked version %s of %s does not match the constraints %q. "+
				"Run \"tfhost init -upgrade\" to select another.", entry.Version, provider.ForDisplay(), constraints)
		}
		return entry, nil
	}
	listing, err := i.Source.List(ctx, provider)
	var diags hcl.Diagnostics
	if len(listing.Warnings) > 0 {
		diags = diag.Warningf("Notice from the registry", "About %s: %s", provider.ForDisplay(), strings.Join(listing.Warnings, "\n"))
	}
	switch {
	case errors.Is(err, errNotFound), err == nil && len(listing.Versions) == 0:
		missing := diag.Errorf(summary, "The provider %s was not found in %s.\n\n"+
			"Check its source in required_providers. \"tfhost providers\" shows which modules need it.", provider, i.Source.Describe(provider))
		missing[0].Extra = Missing{provider}
		return entry, diags.Extend(missing)
	case err != nil:
		return entry, diags.Extend(diag.Errorf(summary, "Cannot list the versions of %s: %s.", provider.ForDisplay(), err))
	}
	version, found := constraints.Newest(listing.Versions)
	if !found {
		return entry, diags.Extend(diag.Errorf(summary, "No release of %s in %s matches the constraints %q. The newest there is %s.",
			provider.ForDisplay(), i.Source.Describe(provider), constraints, slices.MaxFunc(listing.Versions, versions.Version.Compare)))
	}
	if version != entry.Version {
		entry.Version, entry.Hashes = version, nil
	}
	return entry, diags
}

func (i *Installer) install(ctx context.Context, target Directory, release Release, locked []string) (unpacked, error) {
	if present, ok := i.vouchedFor(ctx, target, release, locked); ok {
		i.report(Progress{Release: release, Step: Reused})
		return present, nil
	}
	if cached, ok := i.fromPluginCache(ctx, release, locked); ok {
		i.report(Progress{Release: release, Step: Cached})
		return cached, link(target.path(release), cached.dir)
	}
	store := target
	if i.PluginCache != "" {
		store = i.PluginCache
	}
	return i.withFetched(ctx, string(store), release, locked, func(got unpacked) error {
		if got.archive == "" {
			return link(target.path(release), got.dir)
		}
		if err := i.moveInto(ctx, store.path(release), got); err != nil {
			return err
		}
		return link(target.path(release), store.path(release))
	})
}

// withFetched fetches a release that must match the locked hashes, and hands it to use.
// Its scratch directory is in parent, so that use can rename from it, and is gone afterwards.
func (i *Installer) withFetched(
	ctx context.Context, parent string, release Release, locked []string, use func(unpacked) error,
) (unpacked, error) {
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return unpacked{}, err
	}
	scratch, err := os.MkdirTemp(parent, ".fetch-")
	if err != nil {
		return unpacked{}, err
	}
	defer os.RemoveAll(scratch)
	got, err := i.fetch(ctx, release, scratch)
	if err != nil {
		return got, err
	}
	if !got.matches(locked) {
		return got, fmt.Errorf("the package matches none of the checksums in %s. If the file was written on another platform, "+
			"add this one with \"tfhost providers lock -platform=%s\". Otherwise the package is not the one that was locked",
			lockfile.Name, release.Platform)
	}
	if err := use(got); err != nil {
		return got, err
	}
	done := Progress{Release: release, Step: Fetched}
	if got.signature != nil {
		done.KeyID = got.signature.keyID
	}
	i.report(done)
	return got, nil
}

// vouchedFor gives a release that lies unpacked in dir, if the lock file has its hash.
func (i *Installer) vouchedFor(ctx context.Context, dir Directory, release Release, locked []string) (unpacked, bool) {
	if !hasScheme(locked, checksum.FilesScheme) {
		return unpacked{}, false
	}
	present, err := i.inspect(ctx, dir.path(release), release.Provider)
	return present, err == nil && present.matches(locked)
}

func (i *Installer) fromPluginCache(ctx context.Context, release Release, locked []string) (unpacked, bool) {
	switch {
	case i.PluginCache == "":
		return unpacked{}, false
	case i.TrustPluginCache:
		cached, err := i.inspect(ctx, i.PluginCache.path(release), release.Provider)
		return cached, err == nil
	default:
		return i.vouchedFor(ctx, i.PluginCache, release, locked)
	}
}

func (i *Installer) inspect(ctx context.Context, dir string, provider addrs.Provider) (unpacked, error) {
	if _, err := Executable(dir, provider); err != nil {
		return unpacked{}, err
	}
	hash, err := i.Hashes.Files(ctx, dir)
	return unpacked{dir: dir, filesHash: hash}, err
}

// moveInto makes a fetched package appear whole, by a rename. Runs that share a plugin cache
// need no lock: whoever comes second finds the same package there, and leaves it be.
func (i *Installer) moveInto(ctx context.Context, path string, got unpacked) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	var err error
	for attempt := range 3 {
		err = atomicfile.Rename(ctx, got.dir, path)
		if err == nil {
			i.Hashes.Moved(got.dir, path)
			return nil
		}
		if hash, _ := i.Hashes.Files(ctx, path); hash == got.filesHash {
			return nil
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		// What is there is damaged. It goes with the scratch directory, unless another run has just taken it.
		_ = atomicfile.Rename(ctx, path, fmt.Sprintf("%s-replaced-%d", got.dir, attempt))
	}
	return err
}

// link makes path a symbolic link to dir, or a copy of it where links are not allowed.
func link(path, dir string) error {
	wanted, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if present, err := os.Stat(path); err == nil && os.SameFile(present, wanted) {
		return nil
	}
	if err := errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	if os.Symlink(dir, path) == nil {
		return nil
	}
	return os.CopyFS(path, os.DirFS(dir))
}

// Missing is the Extra of the error which says that a source has no release of a provider at all.
type Missing struct{ Provider addrs.Provider }

package install

import (
	"context"
	"os"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/install/lockfile"
)

// Lock gives entries with the hashes of the required providers on the platforms, beside those
// already locked. It installs nothing. The source is trusted: a new platform has no hash to match.
// Packages are unpacked in dataDir, as the system's temporary folder may be too small for them.
func (i *Installer) Lock(
	ctx context.Context, dataDir string, required Requirements, locks lockfile.Locks, platforms []Platform,
) (lockfile.Locks, hcl.Diagnostics) {
	if !isDir(dataDir) {
		defer os.Remove(dataDir)
	}
	return i.forEach(ctx, required, locks, platforms, func(ctx context.Context, release Release, locked []string) (unpacked, error) {
		if cached, ok := i.fromPluginCache(ctx, release, locked); ok {
			i.report(Progress{Release: release, Step: Cached})
			return cached, nil
		}
		return i.withFetched(ctx, dataDir, release, nil, func(unpacked) error { return nil })
	})
}

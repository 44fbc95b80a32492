package install

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/install/checksum"
	"github.com/tfhost/tfhost/internal/install/lockfile"
)

// Mirror downloads the archives of the required providers into target, with the indexes that
// make it a network mirror when it is served. The source must be a remote one.
func (i *Installer) Mirror(
	ctx context.Context, target Directory, required Requirements, locks lockfile.Locks, platforms []Platform,
) hcl.Diagnostics {
	_, diags := i.forEach(ctx, required, locks, platforms, func(ctx context.Context, release Release, locked []string) (unpacked, error) {
		if !hasScheme(locked, checksum.ArchiveScheme) {
			locked = nil // The hashes of some platforms say nothing about another.
		}
		return i.withFetched(ctx, string(target), release, locked, func(got unpacked) error { return target.publish(ctx, release, got) })
	})
	return diags
}

func (d Directory) publish(ctx context.Context, release Release, got unpacked) error {
	dir := d.providerPath(release.Provider)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := atomicfile.Rename(ctx, got.archive, filepath.Join(dir, release.archiveName())); err != nil {
		return err
	}
	version := mirrorVersion{Archives: map[Platform]mirrorArchive{}}
	versionFile := filepath.Join(dir, release.Version.String()+".json")
	if data, err := os.ReadFile(versionFile); err == nil {
		if err := json.Unmarshal(data, &version); err != nil || version.Archives == nil {
			return errors.New(versionFile + " is not a mirror's list of archives: remove it, and mirror that version's platforms again")
		}
	}
	version.Archives[release.Platform] = mirrorArchive{URL: release.archiveName(), Hashes: []string{cmp.Or(got.entriesHash, got.filesHash)}}
	if err := writeJSON(versionFile, version); err != nil {
		return err
	}
	return writeIndex(dir)
}

// writeIndex lists every version that has a document in a provider's directory.
func writeIndex(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	index := mirrorIndex{Versions: map[string]struct{}{}}
	for _, entry := range entries {
		if version, ok := strings.CutSuffix(entry.Name(), ".json"); ok && version != "index" {
			index.Versions[version] = struct{}{}
		}
	}
	return writeJSON(filepath.Join(dir, "index.json"), index)
}

func writeJSON(name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(name, data, 0o644)
}

package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/install/versions"
)

// Directory holds packages, unpacked in HOST/NAMESPACE/TYPE/VERSION/OS_ARCH or as zip files in
// HOST/NAMESPACE/TYPE. It is a filesystem mirror, the plugin cache or a working directory's providers.
type Directory string

// path is where a release is installed.
func (d Directory) path(r Release) string {
	return filepath.Join(d.providerPath(r.Provider), r.Version.String(), string(r.Platform))
}

func (d Directory) providerPath(p addrs.Provider) string {
	return filepath.Join(string(d), p.Hostname, p.Namespace, p.Type)
}

// find gives a provider's directory, whose names a mirror may spell with capitals.
func (d Directory) find(p addrs.Provider) string {
	dir := string(d)
	for _, name := range []string{p.Hostname, p.Namespace, p.Type} {
		if !isDir(filepath.Join(dir, name)) {
			entries, _ := os.ReadDir(dir) // A failure shows again when the result is read.
			for _, entry := range entries {
				if strings.EqualFold(entry.Name(), name) {
					name = entry.Name()
				}
			}
		}
		dir = filepath.Join(dir, name)
	}
	return dir
}

// packages gives all releases of a provider. An unpacked one wins over its archive.
func (d Directory) packages(provider addrs.Provider) (map[Release]Package, error) {
	dir := d.find(provider)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	found := map[Release]Package{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if release, ok := parseArchiveName(provider, entry.Name()); ok && found[release].dir == "" {
			found[release] = Package{archive: path}
		}
		version, err := versions.Parse(entry.Name())
		if err != nil || !isDir(path) {
			continue
		}
		platforms, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		for _, platform := range platforms {
			if unpacked := filepath.Join(path, platform.Name()); isDir(unpacked) {
				found[Release{provider, version, Platform(platform.Name())}] = Package{dir: unpacked}
			}
		}
	}
	return found, nil
}

func parseArchiveName(provider addrs.Provider, name string) (Release, bool) {
	stem, isZip := strings.CutSuffix(name, ".zip")
	parts := strings.SplitN(stem, "_", 3)
	if !isZip || len(parts) < 3 || !strings.EqualFold(parts[0], executablePrefix+provider.Type) {
		return Release{}, false
	}
	version, err := versions.Parse(parts[1])
	return Release{provider, version, Platform(parts[2])}, err == nil
}

func (d Directory) has(provider addrs.Provider) bool {
	found, _ := d.packages(provider)
	return len(found) > 0
}

// List implements Source.
func (d Directory) List(_ context.Context, provider addrs.Provider) (Listing, error) {
	found, err := d.packages(provider)
	if err == nil && len(found) == 0 {
		err = errNotFound
	}
	var listing Listing
	for release := range found {
		listing.Versions = append(listing.Versions, release.Version)
	}
	return listing, err
}

// Locate implements Source.
func (d Directory) Locate(_ context.Context, release Release) (Package, error) {
	found, err := d.packages(release.Provider)
	pkg, ok := found[release]
	if err == nil && !ok {
		err = errNotFound
	}
	return pkg, err
}

// Describe implements Source.
func (d Directory) Describe(provider addrs.Provider) string {
	if _, err := Executable(string(d), provider); err == nil {
		return fmt.Sprintf("%s (its executable lies directly there, but belongs in %s)",
			d, filepath.Join(Directory("").providerPath(provider), "VERSION", string(CurrentPlatform)))
	}
	return string(d)
}

const executablePrefix = "terraform-provider-"

// Executable finds a provider's program in an unpacked package.
func Executable(dir string, provider addrs.Provider) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), executablePrefix+provider.Type)
		if ok && !entry.IsDir() && (rest == "" || rest[0] == '_' || rest[0] == '.') {
			return filepath.Join(dir, entry.Name()), nil
		}
	}
	return "", fmt.Errorf("the package has no file whose name starts with %s%s", executablePrefix, provider.Type)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Package install selects providers, gets them from mirrors and registries, verifies them,
// and finds them again in a working directory.
package install

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/cliconfig"
	"github.com/tfhost/tfhost/internal/install/versions"
)

// Platform is an operating system and an architecture, as in "linux_amd64".
type Platform string

// CurrentPlatform is the one that this program runs on.
const CurrentPlatform = Platform(runtime.GOOS + "_" + runtime.GOARCH)

// ParsePlatforms reads a list of "OS_ARCH". An empty one stands for the current platform.
func ParsePlatforms(texts []string) ([]Platform, error) {
	if len(texts) == 0 {
		return []Platform{CurrentPlatform}, nil
	}
	word := func(s string) bool { return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789") == "" }
	platforms := make([]Platform, len(texts))
	for i, text := range texts {
		platforms[i] = Platform(text)
		if system, arch := platforms[i].split(); !word(system) || !word(arch) {
			return nil, fmt.Errorf("%q is not a platform: write a system and an architecture, as in linux_amd64", text)
		}
	}
	return platforms, nil
}

func (p Platform) split() (system, arch string) {
	system, arch, _ = strings.Cut(string(p), "_")
	return system, arch
}

// Release is one version of a provider for one platform.
type Release struct {
	Provider addrs.Provider
	Version  versions.Version
	Platform Platform
}

func (r Release) archiveName() string {
	return fmt.Sprintf("terraform-provider-%s_%s_%s.zip", r.Provider.Type, r.Version, r.Platform)
}

// Package is where a release can be had. One of dir, archive, url and download is set.
type Package struct {
	dir, archive string
	url          *url.URL
	// token goes with the download, if the registry has asked for that.
	token string
	// download saves the archive of a source that has its own way to do so.
	download func(ctx context.Context, name string, progress func(done, total int64)) error
	// promised are the hashes that the source gives. The package must match one, if there are any.
	promised []string
	// signature is nil unless a registry's list of checksums vouches for the package.
	signature *signature
}

// Listing is what a source knows of a provider.
type Listing struct {
	Versions []versions.Version
	Warnings []string
}

// errNotFound is a source's answer for a provider or a release that it does not have.
var errNotFound = errors.New("not found")

// Source is a place to get providers from. It is safe for concurrent use.
type Source interface {
	List(ctx context.Context, provider addrs.Provider) (Listing, error)
	Locate(ctx context.Context, release Release) (Package, error)
	// Describe names, for an error message, where the provider is sought.
	Describe(provider addrs.Provider) string
}

// route is a source, and the providers that it is asked for.
type route struct {
	Source
	serves func(addrs.Provider) bool
}

// routes offer the versions of all their sources, and each release from the first that has it.
type routes []route

func everyProvider(addrs.Provider) bool { return true }

// directories is the source that consists of filesystem mirrors alone.
func directories(dirs []string) Source {
	all := make(routes, len(dirs))
	for i, dir := range dirs {
		all[i] = route{Directory(dir), everyProvider}
	}
	return all
}

// configuredSource is the source that the CLI configuration describes.
func configuredSource(config *cliconfig.Config, client *httpclient.Client) (Source, error) {
	if config.Methods == nil {
		return implied(config.ImpliedMirrors(), client), nil
	}
	var all routes
	for _, method := range config.Methods {
		var source Source
		var err error
		switch method.Kind {
		case cliconfig.Direct:
			source = Registry(client)
		case cliconfig.FilesystemMirror:
			source = Directory(method.Location)
		case cliconfig.NetworkMirror:
			source, err = NetworkMirror(client, method.Location)
		case cliconfig.OCIMirror:
			source, err = newOCIMirror(client, method)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, route{source, method.Serves})
	}
	return all, nil
}

// implied seeks a provider in its registry only if none of the local directories has it.
func implied(dirs []string, client *httpclient.Client) Source {
	var all routes
	for _, dir := range dirs {
		all = append(all, route{Directory(dir), Directory(dir).has})
	}
	local := all
	return append(all, route{Registry(client), func(p addrs.Provider) bool { return len(local.serving(p)) == 0 }})
}

func (r routes) serving(provider addrs.Provider) []Source {
	var sources []Source
	for _, route := range r {
		if route.serves(provider) {
			sources = append(sources, route.Source)
		}
	}
	return sources
}

func (r routes) List(ctx context.Context, provider addrs.Provider) (Listing, error) {
	var all Listing
	for _, source := range r.serving(provider) {
		listing, err := source.List(ctx, provider)
		if err != nil && !errors.Is(err, errNotFound) {
			return Listing{}, err
		}
		all.Versions = append(all.Versions, listing.Versions...)
		all.Warnings = append(all.Warnings, listing.Warnings...)
	}
	if len(all.Versions) == 0 {
		return all, errNotFound
	}
	return all, nil
}

func (r routes) Locate(ctx context.Context, release Release) (Package, error) {
	for _, source := range r.serving(release.Provider) {
		if pkg, err := source.Locate(ctx, release); !errors.Is(err, errNotFound) {
			return pkg, err
		}
	}
	return Package{}, errNotFound
}

func (r routes) Describe(provider addrs.Provider) string {
	var places []string
	for _, source := range r.serving(provider) {
		places = append(places, source.Describe(provider))
	}
	if len(places) == 0 {
		return "any source: no method of the provider_installation block includes it"
	}
	return strings.Join(places, " or ")
}

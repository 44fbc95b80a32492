package project

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/builtin"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/lockfile"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/trace"
)

// ProviderSelections gives the version of each provider that the lock file selects.
func (p *Project) ProviderSelections() (map[addrs.Provider]string, hcl.Diagnostics) {
	locks, diags := p.InstallDir().Locks()
	return selections(locks), diags
}

func selections(locks lockfile.Locks) map[addrs.Provider]string {
	selected := make(map[addrs.Provider]string, len(locks))
	for provider, entry := range locks {
		selected[provider] = entry.Version.String()
	}
	return selected
}

// InstallDir is the directory as a place where providers are installed.
func (p *Project) InstallDir() install.Workdir {
	return install.Workdir{
		Dir: p.Dir, DataDir: p.DataDir(), Files: p.FS, Env: p.Env, CacheDir: p.cachePath(""), Registry: p.Registry(),
	}
}

// ProviderSources are where a pool's providers come from.
type ProviderSources map[addrs.Provider]providers.Source

// Has reports whether the provider has a source.
func (s ProviderSources) Has(provider addrs.Provider) bool {
	_, ok := s[provider]
	return ok
}

// Pool gives a pool of the configuration's providers and the required ones, as init has
// installed them. The configuration may be nil. The caller closes the pool, unless there are errors.
func (p *Project) Pool(ctx context.Context, cfg *config.Config, required []addrs.Provider) (*providers.Pool, hcl.Diagnostics) {
	defer trace.Phase(ctx, "verify providers")()
	needed, diags := install.RequirementsOf(cfg)
	needed = needed.With(required...)
	sources, more := p.UninstalledSources(needed)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return nil, diags
	}
	binaries, more := p.InstallDir().Installed(ctx, needed.Without(sources.Has))
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return nil, diags
	}
	return p.NewPool(sources, binaries), diags
}

// OfflinePool gives a pool of those wanted providers that are in pluginDirs or installed, and the
// versions of their packages. It needs no init, uses no network and writes no lock file.
// The constraints of the configuration, which may be nil, choose among versions.
func (p *Project) OfflinePool(
	ctx context.Context, cfg *config.Config, pluginDirs []string, wanted []addrs.Provider,
) (*providers.Pool, map[addrs.Provider]string, hcl.Diagnostics) {
	configured, diags := install.RequirementsOf(cfg)
	needed := install.Requirements{}
	for _, provider := range wanted {
		needed[provider] = configured[provider]
	}
	sources, more := p.UninstalledSources(needed)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	binaries, more := p.InstallDir().AtHand(ctx, pluginDirs, needed.Without(sources.Has))
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	found := map[addrs.Provider]string{}
	for provider, binary := range binaries {
		found[provider] = binary.Version
	}
	return p.NewPool(sources, binaries), found, diags
}

// NewPool gives a pool of the sources and the binaries, which it adds to the sources.
func (p *Project) NewPool(sources ProviderSources, binaries install.Binaries) *providers.Pool {
	for provider, binary := range binaries {
		sources[provider] = providers.Binary(binary.Path, binary.Hash)
	}
	return providers.NewPool(providers.Options{
		Dir: p.Dir, Env: p.Env, Sources: sources, Log: p.Log,
		CacheDir: p.cachePath("schemas"), SharedCacheDir: p.InstallDir().SharedCacheDir(),
	})
}

// UninstalledSources gives the providers that are neither installed nor locked: the built-in one,
// those that already run, and the development overrides of those that are needed.
func (p *Project) UninstalledSources(needed install.Requirements) (ProviderSources, hcl.Diagnostics) {
	dir := p.InstallDir()
	running, err := p.runningSources(dir.Registry)
	if err != nil {
		return nil, diag.Errorf("Invalid provider override", "%s.", err)
	}
	sources := ProviderSources{addrs.BuiltinProvider(): providers.Native(builtin.Provider(p.ReadRemoteState))}
	maps.Copy(sources, running)
	settings, diags := dir.CLIConfig()
	if diags.HasErrors() {
		return nil, diags
	}
	var overridden []string
	for _, provider := range needed.Without(sources.Has).Providers() {
		if override, ok := settings.DevOverrides[provider]; ok {
			path, err := install.Executable(override, provider)
			if err != nil {
				return nil, diag.Errorf("Invalid provider override", "dev_overrides has %s in %s, but %s.", provider.ForDisplay(), override, err)
			}
			sources[provider] = providers.Binary(path, "")
			overridden = append(overridden, fmt.Sprintf("\n  - %s in %s", provider.ForDisplay(), override))
		}
	}
	if len(overridden) > 0 {
		diags = diags.Extend(diag.Warningf("Provider development overrides are in effect",
			"These providers are run as they are, whatever the lock file and the constraints say:%s\n\n"+
				"A state that they write may not suit any released version.", strings.Join(overridden, "")))
	}
	return sources, diags
}

// VersionsIn gives the version of every provider of a pool. It is empty for one that has no package.
func VersionsIn(pool *providers.Pool, known map[addrs.Provider]string) map[addrs.Provider]string {
	versions := map[addrs.Provider]string{}
	for _, provider := range pool.Providers() {
		versions[provider] = known[provider]
	}
	return versions
}

// ParseSources reads the source address for each bare name.
func ParseSources(registry string, given map[string]string) (map[string]addrs.Provider, hcl.Diagnostics) {
	sources := make(map[string]addrs.Provider, len(given))
	for name, source := range given {
		provider, err := addrs.ParseProviderIn(registry, source)
		if err != nil {
			return nil, diag.Sentence("Invalid provider source", err)
		}
		sources[strings.ToLower(name)] = provider
	}
	return sources, nil
}

package tfhost

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/builtin"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/lockfile"
	"github.com/tfhost/tfhost/internal/install/modules"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/trace"
)

// ProviderSelections gives the version of each provider that the lock file selects.
func (w *Workspace) ProviderSelections() (map[addrs.Provider]string, hcl.Diagnostics) {
	locks, diags := w.installDir().Locks()
	return selections(locks), diags
}

func selections(locks lockfile.Locks) map[addrs.Provider]string {
	selected := make(map[addrs.Provider]string, len(locks))
	for provider, entry := range locks {
		selected[provider] = entry.Version.String()
	}
	return selected
}

func (w *Workspace) installDir() install.Workdir {
	return install.Workdir{Dir: w.dir, DataDir: w.dataDir(), Files: w.options.FS, Env: w.env, CacheDir: w.cachePath("")}
}

// cachePath gives a directory of the user's cache, or nothing if the user has none.
func (w *Workspace) cachePath(name string) string {
	if base := w.env.CacheDir(); base != "" {
		return filepath.Join(base, "tfhost", name)
	}
	return ""
}

// defaultRegistry is the host of addresses that name none: OpenTofu's in a directory of OpenTofu's.
func (w *Workspace) defaultRegistry() string { return w.installDir().Registry() }

func (w *Workspace) moduleStore(registry string) modules.Store {
	return modules.Store{Root: w.dir, Dir: filepath.Join(cmp.Or(w.env.Get("TF_DATA_DIR"), ".terraform"), "modules"), Registry: registry}
}

// providerSources are where a pool's providers come from.
type providerSources map[addrs.Provider]providers.Source

func (s providerSources) has(provider addrs.Provider) bool {
	_, ok := s[provider]
	return ok
}

// providerPool gives a pool of the configuration's providers and the required ones, as init has
// installed them. The configuration may be nil. The caller closes the pool, unless there are errors.
func (w *Workspace) providerPool(ctx context.Context, cfg *config.Config, required []addrs.Provider) (*providers.Pool, hcl.Diagnostics) {
	defer trace.Phase(ctx, "verify providers")()
	needed, diags := install.RequirementsOf(cfg)
	needed = needed.With(required...)
	sources, more := w.uninstalledSources(needed)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return nil, diags
	}
	binaries, more := w.installDir().Installed(ctx, needed.Without(sources.has))
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return nil, diags
	}
	return w.newPool(sources, binaries), diags
}

// offlinePool gives a pool of those wanted providers that are in pluginDirs or installed, and the
// versions of their packages. It needs no init, uses no network and writes no lock file.
// The constraints of the configuration, which may be nil, choose among versions.
func (w *Workspace) offlinePool(
	ctx context.Context, cfg *config.Config, pluginDirs []string, wanted []addrs.Provider,
) (*providers.Pool, map[addrs.Provider]string, hcl.Diagnostics) {
	configured, diags := install.RequirementsOf(cfg)
	needed := install.Requirements{}
	for _, provider := range wanted {
		needed[provider] = configured[provider]
	}
	sources, more := w.uninstalledSources(needed)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	binaries, more := w.installDir().AtHand(ctx, pluginDirs, needed.Without(sources.has))
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return nil, nil, diags
	}
	found := map[addrs.Provider]string{}
	for provider, binary := range binaries {
		found[provider] = binary.Version
	}
	return w.newPool(sources, binaries), found, diags
}

func (w *Workspace) newPool(sources providerSources, binaries install.Binaries) *providers.Pool {
	for provider, binary := range binaries {
		sources[provider] = providers.Binary(binary.Path, binary.Hash)
	}
	return providers.NewPool(providers.Options{Dir: w.dir, Env: w.env, Sources: sources, CacheDir: w.cachePath("schemas"), Log: w.options.Log})
}

// uninstalledSources gives the providers that are neither installed nor locked: the built-in one,
// those that already run, and the development overrides of those that are needed.
func (w *Workspace) uninstalledSources(needed install.Requirements) (providerSources, hcl.Diagnostics) {
	dir := w.installDir()
	running, err := w.runningSources(dir.Registry())
	if err != nil {
		return nil, diag.Errorf("Invalid provider override", "%s.", err)
	}
	sources := providerSources{addrs.BuiltinProvider(): providers.Native(builtin.Provider(w.readRemoteState))}
	maps.Copy(sources, running)
	settings, diags := dir.CLIConfig()
	if diags.HasErrors() {
		return nil, diags
	}
	var overridden []string
	for _, provider := range needed.Without(sources.has).Providers() {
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

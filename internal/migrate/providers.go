package migrate

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/versions"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/configup"
)

// providerShelf has the providers that a migration goes by.
type providerShelf struct {
	releases map[addrs.Provider]configup.Provider
	binaries install.Binaries
	// scratch takes the lock file of what is downloaded, and in a dry run the packages too.
	scratch string
}

func (s *providerShelf) close() hcl.Diagnostics {
	if s.scratch == "" {
		return nil
	}
	return diag.FromError("Cannot remove a temporary directory", os.RemoveAll(s.scratch))
}

// getProviders finds for each provider the newest release that its constraints allow. Where there is
// none, or it speaks a protocol that is gone, it takes the newest of all.
func (m *migration) getProviders(ctx context.Context, wanted map[addrs.Provider][]string) (diags hcl.Diagnostics) {
	if m.shelf.releases == nil {
		m.shelf.releases, m.shelf.binaries = map[addrs.Provider]configup.Provider{}, install.Binaries{}
	}
	for _, provider := range slices.SortedFunc(maps.Keys(wanted), addrs.Provider.Compare) {
		if _, have := m.shelf.releases[provider]; have || provider.IsBuiltin() {
			continue
		}
		var allowed versions.Constraints
		for _, text := range wanted[provider] {
			constraints, err := versions.ParseConstraints(text)
			if err != nil {
				return diag.Errorf("Invalid version constraint", "In the constraint %q on %s, %s.", text, provider.ForDisplay(), err)
			}
			allowed = allowed.And(constraints)
		}
		problems := m.getProvider(ctx, install.Requirements{provider: allowed}, false)
		if problems.HasErrors() && len(allowed) > 0 && ctx.Err() == nil {
			problems = m.getProvider(ctx, install.Requirements{provider: nil}, true)
		}
		diags = append(diags, problems...)
	}
	return diags
}

// getProvider gets the one provider that is required. With newest, an installed release will not do for a download.
func (m *migration) getProvider(ctx context.Context, required install.Requirements, newest bool) hcl.Diagnostics {
	provider := required.Providers()[0]
	sources, diags := m.project.UninstalledSources(required)
	var binaries install.Binaries
	if !diags.HasErrors() && !sources.Has(provider) {
		binaries, diags = m.findPackage(ctx, required, newest)
	}
	if diags.HasErrors() {
		return diags
	}
	pool := m.project.NewPool(sources, binaries)
	defer pool.Close()
	schema, diags := pool.Schema(ctx, provider)
	if !diags.HasErrors() {
		m.shelf.releases[provider] = configup.Provider{Version: binaries[provider].Version, Schema: schema}
		maps.Copy(m.shelf.binaries, binaries)
	}
	return diags
}

func (m *migration) findPackage(ctx context.Context, required install.Requirements, newest bool) (install.Binaries, hcl.Diagnostics) {
	mayDownload := len(m.options.PluginDirs) == 0
	binaries, diags := m.project.InstallDir().AtHand(ctx, m.options.PluginDirs, required)
	switch {
	case diags.HasErrors() || len(binaries) > 0 && (!newest || !mayDownload):
		return binaries, diags
	case mayDownload:
		return m.download(ctx, required)
	}
	provider := required.Providers()[0]
	diags = diag.Errorf("Provider not found", "The upgrade needs the schema of %s, which is in no -plugin-dir. "+
		"If the configuration means another provider by that name, say which with -provider=%s=SOURCE.", provider, provider.Type)
	diags[0].Extra = install.Missing{Provider: provider}
	return nil, diags
}

// excuseGone lets the configuration be upgraded without a provider that no source has. One that is known
// to be published is more likely to have been left out of a mirror.
func excuseGone(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		if missing, ok := hcl.DiagnosticExtra[install.Missing](d); ok && !changes.IsMaintained(missing.Provider) {
			d.Severity, d.Detail = hcl.DiagWarning, d.Detail+"\n\nIts blocks are converted without a schema, and marked."
		}
	}
	return diags
}

// download installs a provider as init would, but leaves the directory's lock file alone.
func (m *migration) download(ctx context.Context, required install.Requirements) (install.Binaries, hcl.Diagnostics) {
	var err error
	if m.shelf.scratch == "" {
		m.shelf.scratch, err = os.MkdirTemp("", "tfhost-migrate-")
	}
	dir := m.project.InstallDir()
	locks, diags := dir.Locks()
	diags = append(diags, diag.FromError("Cannot download providers", err)...)
	if diags.HasErrors() {
		return nil, diags
	}
	dir.Dir, dir.Files = m.shelf.scratch, nil
	if m.options.DryRun {
		dir.DataDir = m.shelf.scratch
	}
	session, diags := dir.Connect(m.project.Events.TellProvider)
	if diags.HasErrors() {
		return nil, diags
	}
	defer session.Close()
	diags = session.SaveLocks(locks)
	if diags.HasErrors() {
		return nil, diags
	}
	others := func(provider addrs.Provider) bool { return !slices.Contains(required.Providers(), provider) }
	_, diags = session.Init(ctx, install.Request{Required: required, Provided: others})
	if diags.HasErrors() {
		return nil, diags
	}
	return dir.AtHand(ctx, nil, required)
}

// checkConstraints refuses a release that is older than the configuration asks for.
func (m *migration) checkConstraints() hcl.Diagnostics {
	required, diags := install.RequirementsOf(m.config)
	for _, provider := range required.Providers() {
		release, err := versions.Parse(m.shelf.releases[provider].Version)
		if constraints := required[provider]; err == nil && len(constraints) > 0 && !constraints.Allows(release) {
			diags = append(diags, diag.Errorf("Provider not found", "The configuration needs %s %s, and the release at hand is %s.",
				provider.ForDisplay(), constraints, release)...)
		}
	}
	return diags
}

// pool starts the providers on the shelf. The caller closes it, unless there are errors.
func (m *migration) pool() (*providers.Pool, hcl.Diagnostics) {
	sources, diags := m.project.UninstalledSources(install.Requirements{}.With(slices.Collect(maps.Keys(m.shelf.releases))...))
	if diags.HasErrors() {
		return nil, diags
	}
	return m.project.NewPool(sources, m.shelf.binaries), nil
}

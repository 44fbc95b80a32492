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
	"github.com/tfhost/tfhost/tfproto"
)

// release is a provider that a migration goes by. Its pool has the one process of it.
type release struct {
	configup.Provider
	pool *providers.Pool
}

type releases map[addrs.Provider]*release

// shelf has the releases of all the groups, so that none is looked for or started twice.
type shelf struct {
	// chosen is by provider and constraints, and started by provider and version.
	chosen, started map[shelfKey]*release
	// scratch takes the lock file of what is downloaded, and in a dry run the packages too.
	scratch string
}

type shelfKey struct {
	provider addrs.Provider
	version  string
}

func (s *shelf) close() hcl.Diagnostics {
	for _, release := range s.started {
		release.pool.Close()
	}
	if s.scratch == "" {
		return nil
	}
	return diag.FromError("Cannot remove a temporary directory", os.RemoveAll(s.scratch))
}

// running serves the upgrade of a state.
type running struct {
	releases releases
	builtin  *providers.Pool
}

func (r running) pool(provider addrs.Provider) *providers.Pool {
	if release := r.releases[provider]; release != nil {
		return release.pool
	}
	return r.builtin
}

func (r running) Schema(ctx context.Context, provider addrs.Provider) (*tfproto.ProviderSchema, hcl.Diagnostics) {
	return r.pool(provider).Schema(ctx, provider)
}

func (r running) Unconfigured(ctx context.Context, provider addrs.Provider) (tfproto.Provider, hcl.Diagnostics) {
	return r.pool(provider).Unconfigured(ctx, provider)
}

// getProviders finds for each provider the newest release that its constraints allow. Where there is
// none, or it speaks a protocol that is gone, it takes the newest of all.
func (r *root) getProviders(ctx context.Context, wanted map[addrs.Provider][]string) (diags hcl.Diagnostics) {
	if r.shelf.chosen == nil {
		r.shelf.chosen, r.shelf.started = map[shelfKey]*release{}, map[shelfKey]*release{}
	}
	for _, provider := range slices.SortedFunc(maps.Keys(wanted), addrs.Provider.Compare) {
		if r.group.releases[provider] != nil || provider.IsBuiltin() {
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
		key := shelfKey{provider, allowed.String()}
		found, problems := r.shelf.chosen[key], hcl.Diagnostics(nil)
		if found == nil {
			found, problems = r.getProvider(ctx, install.Requirements{provider: allowed}, false)
		}
		if found == nil && len(allowed) > 0 && ctx.Err() == nil {
			found, problems = r.getProvider(ctx, install.Requirements{provider: nil}, true)
		}
		if found != nil {
			r.shelf.chosen[key], r.group.releases[provider] = found, found
		}
		diags = append(diags, problems...)
	}
	return diags
}

// getProvider gets the one provider that is required. With newest, an installed release will not do for a download.
func (r *root) getProvider(ctx context.Context, required install.Requirements, newest bool) (*release, hcl.Diagnostics) {
	provider := required.Providers()[0]
	sources, diags := r.project.UninstalledSources(required)
	var binaries install.Binaries
	if !diags.HasErrors() && !sources.Has(provider) {
		binaries, diags = r.findPackage(ctx, required, newest)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	key := shelfKey{provider, binaries[provider].Version}
	if started := r.shelf.started[key]; started != nil {
		return started, nil
	}
	pool := r.project.NewPool(sources, binaries)
	schema, diags := pool.Schema(ctx, provider)
	if diags.HasErrors() {
		pool.Close()
		return nil, diags
	}
	r.shelf.started[key] = &release{configup.Provider{Version: key.version, Schema: schema}, pool}
	return r.shelf.started[key], diags
}

func (r *root) findPackage(ctx context.Context, required install.Requirements, newest bool) (install.Binaries, hcl.Diagnostics) {
	mayDownload := len(r.options.PluginDirs) == 0
	binaries, diags := r.project.InstallDir().AtHand(ctx, r.pluginDirs(), required)
	switch {
	case diags.HasErrors() || len(binaries) > 0 && (!newest || !mayDownload):
		return binaries, diags
	case mayDownload:
		return r.download(ctx, required)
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
func (r *root) download(ctx context.Context, required install.Requirements) (install.Binaries, hcl.Diagnostics) {
	var err error
	if r.shelf.scratch == "" {
		r.shelf.scratch, err = os.MkdirTemp("", "tfhost-migrate-")
	}
	dir := r.project.InstallDir()
	locks, diags := dir.Locks()
	diags = append(diags, diag.FromError("Cannot download providers", err)...)
	if diags.HasErrors() {
		return nil, diags
	}
	dir.Dir, dir.Files = r.shelf.scratch, nil
	if r.options.DryRun {
		dir.DataDir = r.shelf.scratch
	}
	session, diags := dir.Connect(r.project.Events.TellProvider)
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
func (r *root) checkConstraints() hcl.Diagnostics {
	required, diags := install.RequirementsOf(r.config)
	for _, provider := range required.Providers() {
		if r.group.releases[provider] == nil {
			continue
		}
		release, err := versions.Parse(r.group.releases[provider].Version)
		if constraints := required[provider]; err == nil && len(constraints) > 0 && !constraints.Allows(release) {
			diags = append(diags, diag.Errorf("Provider not found", "The configuration needs %s %s, and the release at hand is %s.",
				provider.ForDisplay(), constraints, release)...)
		}
	}
	return diags
}

package tfhost

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/lockfile"
)

// RequiredProviders says who needs which provider.
type RequiredProviders struct {
	Root Module
	// State has, in order, the providers of the objects in the state.
	State []addrs.Provider
}

// Providers gives the providers that the configuration and the state need. They need not be installed.
func (w *Workspace) Providers(ctx context.Context, variables ...Variable) (RequiredProviders, hcl.Diagnostics) {
	cfg, diags := w.loadConfig(ctx, variables...)
	if diags.HasErrors() {
		return RequiredProviders{}, diags
	}
	if len(cfg.Module.Files) == 0 {
		return RequiredProviders{}, diag.Errorf("No configuration files", "%s has no .tf files.", w.dir)
	}
	inState, more := w.stateProviders(ctx, cfg)
	return RequiredProviders{Root: describeModule(cfg), State: inState}, diags.Extend(more)
}

// LockProvidersOptions say which checksums to record, and where to get the packages.
type LockProvidersOptions struct {
	// Variables matter only to a module whose source or version depends on one.
	Variables []Variable
	// Providers are source addresses. With none, all of the configuration's are locked.
	Providers []string
	// Platforms are written as "linux_amd64". With none, this machine's is meant.
	Platforms []string
	// FilesystemMirror or NetworkMirror is asked in place of each provider's registry.
	FilesystemMirror, NetworkMirror string
	// UsePluginCache spares the download of a package that the plugin cache has and the lock file vouches for.
	UsePluginCache bool
}

// LockProviders adds checksums to the lock file, installing nothing, and reports whether the file has changed.
// It pays no heed to the installation methods of the CLI configuration.
func (w *Workspace) LockProviders(ctx context.Context, options LockProvidersOptions) (changed bool, diags hcl.Diagnostics) {
	job, diags := w.newFetchJob(ctx, options.Variables, options.Platforms)
	if diags.HasErrors() {
		return false, diags
	}
	defer job.session.Close()
	required, more := job.required.Only(options.Providers, w.defaultRegistry())
	installer, problems := w.lockInstaller(job.session, options)
	diags = slices.Concat(diags, more, problems)
	if diags.HasErrors() {
		return false, diags
	}
	selected, more := installer.Lock(ctx, required, job.locks, job.platforms)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return false, diags
	}
	locks := maps.Clone(job.locks)
	maps.Copy(locks, selected)
	if locks.Equal(job.locks) {
		return false, diags
	}
	return true, diags.Extend(job.session.SaveLocks(locks))
}

func (w *Workspace) lockInstaller(session *install.Session, options LockProvidersOptions) (*install.Installer, hcl.Diagnostics) {
	installer := session.Installer(install.Registry(session.Client))
	switch {
	case options.FilesystemMirror != "" && options.NetworkMirror != "":
		return nil, diag.Errorf("Conflicting options", "Give a filesystem mirror or a network mirror, not both.")
	case options.FilesystemMirror != "":
		installer.Source = install.Directory(w.path(options.FilesystemMirror))
	case options.NetworkMirror != "":
		var err error
		installer.Source, err = install.NetworkMirror(session.Client, options.NetworkMirror)
		if err != nil {
			return nil, diag.Errorf("Invalid network mirror", "%s.", err)
		}
	}
	if options.UsePluginCache {
		return installer, session.UsePluginCache(installer)
	}
	return installer, nil
}

// MirrorProvidersOptions say which packages a mirror is to have.
type MirrorProvidersOptions struct {
	// Variables matter only to a module whose source or version depends on one.
	Variables []Variable
	// Platforms are written as "linux_amd64". With none, this machine's is meant.
	Platforms []string
	// IgnoreLockFile takes the newest allowed versions, and not the locked ones.
	IgnoreLockFile bool
}

// MirrorProviders downloads the configuration's providers from their registries into dir,
// which is then a filesystem mirror, and a network mirror if it is served.
func (w *Workspace) MirrorProviders(ctx context.Context, dir string, options MirrorProvidersOptions) hcl.Diagnostics {
	job, diags := w.newFetchJob(ctx, options.Variables, options.Platforms)
	if diags.HasErrors() {
		return diags
	}
	defer job.session.Close()
	if options.IgnoreLockFile {
		job.locks = nil
	}
	installer := job.session.Installer(install.Registry(job.session.Client))
	return diags.Extend(installer.Mirror(ctx, install.Directory(w.path(dir)), job.required, job.locks, job.platforms))
}

// fetchJob is what locking and mirroring both start from. Its session must be closed.
type fetchJob struct {
	session   *install.Session
	required  install.Requirements
	locks     lockfile.Locks
	platforms []install.Platform
}

func (w *Workspace) newFetchJob(ctx context.Context, variables []Variable, platforms []string) (job fetchJob, diags hcl.Diagnostics) {
	var err error
	job.platforms, err = install.ParsePlatforms(platforms)
	if err != nil {
		return job, diag.Errorf("Invalid target platform", "%s.", err)
	}
	cfg, diags := w.loadConfig(ctx, variables...)
	if diags.HasErrors() {
		return job, diags
	}
	required, badConstraints := install.RequirementsOf(cfg)
	locks, badLocks := w.installDir().Locks()
	diags = slices.Concat(diags, badConstraints, badLocks)
	if diags.HasErrors() {
		return job, diags
	}
	job.required, job.locks = required.Without(addrs.Provider.IsBuiltin), locks
	session, more := w.connect()
	job.session = session
	return job, diags.Extend(more)
}

package project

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

// LockOptions has the fields that the library's LockProvidersOptions describes.
type LockOptions struct {
	Variables                       []Variable
	Providers                       []string
	Platforms                       []string
	FilesystemMirror, NetworkMirror string
	UsePluginCache                  bool
}

// LockProviders adds checksums to the lock file, installing nothing, and reports whether the file has changed.
func (p *Project) LockProviders(ctx context.Context, options LockOptions) (changed bool, diags hcl.Diagnostics) {
	job, diags := p.newFetchJob(ctx, options.Variables, options.Platforms)
	if diags.HasErrors() {
		return false, diags
	}
	defer job.session.Close()
	required, more := job.required.Only(options.Providers, p.Registry())
	installer, problems := p.lockInstaller(job.session, options)
	diags = slices.Concat(diags, more, problems)
	if diags.HasErrors() {
		return false, diags
	}
	selected, more := installer.Lock(ctx, job.session.DataDir, required, job.locks, job.platforms)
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

func (p *Project) lockInstaller(session *install.Session, options LockOptions) (*install.Installer, hcl.Diagnostics) {
	installer := session.Installer(install.Registry(session.Client))
	switch {
	case options.FilesystemMirror != "" && options.NetworkMirror != "":
		return nil, diag.Errorf("Conflicting options", "Give a filesystem mirror or a network mirror, not both.")
	case options.FilesystemMirror != "":
		installer.Source = install.Directory(p.Path(options.FilesystemMirror))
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

// MirrorOptions has the fields that the library's MirrorProvidersOptions describes.
type MirrorOptions struct {
	Variables      []Variable
	Platforms      []string
	IgnoreLockFile bool
}

// MirrorProviders downloads the configuration's providers from their registries into dir, which is then a filesystem mirror,
// and a network mirror if it is served.
func (p *Project) MirrorProviders(ctx context.Context, dir string, options MirrorOptions) hcl.Diagnostics {
	job, diags := p.newFetchJob(ctx, options.Variables, options.Platforms)
	if diags.HasErrors() {
		return diags
	}
	defer job.session.Close()
	if options.IgnoreLockFile {
		job.locks = nil
	}
	installer := job.session.Installer(install.Registry(job.session.Client))
	return diags.Extend(installer.Mirror(ctx, install.Directory(p.Path(dir)), job.required, job.locks, job.platforms))
}

// fetchJob is what locking and mirroring both start from. Its session must be closed.
type fetchJob struct {
	session   *install.Session
	required  install.Requirements
	locks     lockfile.Locks
	platforms []install.Platform
}

func (p *Project) newFetchJob(ctx context.Context, variables []Variable, platforms []string) (job fetchJob, diags hcl.Diagnostics) {
	var err error
	job.platforms, err = install.ParsePlatforms(platforms)
	if err != nil {
		return job, diag.Errorf("Invalid target platform", "%s.", err)
	}
	cfg, diags := p.LoadConfig(ctx, variables...)
	if diags.HasErrors() {
		return job, diags
	}
	tests, badTests := p.LoadTests(ctx, cfg, variables)
	required, badConstraints := install.ParseRequirements(tests.Requirements())
	locks, badLocks := p.InstallDir().Locks()
	diags = slices.Concat(diags, badTests, badConstraints, badLocks)
	if diags.HasErrors() {
		return job, diags
	}
	job.required, job.locks = required.Without(addrs.Provider.IsBuiltin), locks
	session, more := p.Connect()
	job.session = session
	return job, diags.Extend(more)
}

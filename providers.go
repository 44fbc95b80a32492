package tfhost

import (
	"context"
	"io"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/project"
)

// RequiredProviders says who needs which provider.
type RequiredProviders struct {
	Root Module
	// State has, in order, the providers of the objects in the state.
	State []addrs.Provider
	// Tests has every test file, in order.
	Tests []TestModules
}

// TestModules are the modules that the runs of one test file name.
type TestModules struct {
	// Path is the file's, from the workspace's directory.
	Path string
	// Runs are by the runs' names. Each is described as a root module.
	Runs map[string]Module
}

// Providers gives the providers that the configuration, its tests and the state need. They need not be installed.
func (w *Workspace) Providers(ctx context.Context, variables ...Variable) (RequiredProviders, hcl.Diagnostics) {
	manager := w.states()
	cfg, diags := manager.Project.LoadConfig(ctx, settingsOf(variables)...)
	if diags.HasErrors() {
		return RequiredProviders{}, diags
	}
	if len(cfg.Module.Files) == 0 {
		return RequiredProviders{}, diag.Errorf("No configuration files", "%s has no .tf files.", w.directory.Dir)
	}
	inState, more := manager.Providers(ctx, cfg)
	tests, problems := manager.Project.LoadTests(ctx, cfg, settingsOf(variables))
	required := RequiredProviders{Root: describeModule(cfg), State: inState, Tests: convertEach(tests.Files, describeTestModules)}
	return required, diags.Extend(more).Extend(problems)
}

func describeTestModules(file *config.TestFile) TestModules {
	described := TestModules{Path: file.Path, Runs: map[string]Module{}}
	for _, run := range file.Runs {
		if run.Call != nil && run.Config != nil {
			described.Runs[run.Name] = describeModule(run.Config)
		}
	}
	return described
}

// ProviderSelections gives the version of each provider that the lock file selects.
func (w *Workspace) ProviderSelections() (map[addrs.Provider]string, hcl.Diagnostics) {
	return w.project().ProviderSelections()
}

// WriteProviderSchemas writes the document of `terraform providers schema -json`,
// for the providers of the configuration and the state.
func (w *Workspace) WriteProviderSchemas(ctx context.Context, out io.Writer, variables ...Variable) hcl.Diagnostics {
	return w.runner().WriteProviderSchemas(ctx, out, settingsOf(variables)...)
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
	return w.project().LockProviders(ctx, project.LockOptions{
		Variables: settingsOf(options.Variables), Providers: options.Providers, Platforms: options.Platforms,
		FilesystemMirror: options.FilesystemMirror, NetworkMirror: options.NetworkMirror, UsePluginCache: options.UsePluginCache,
	})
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
	return w.project().MirrorProviders(ctx, dir, project.MirrorOptions{
		Variables: settingsOf(options.Variables), Platforms: options.Platforms, IgnoreLockFile: options.IgnoreLockFile,
	})
}

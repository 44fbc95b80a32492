package operation

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/states"
)

// InitOptions has the fields that the library's InitOptions describes.
type InitOptions struct {
	Variables                []project.Variable
	FromModule               string
	PluginDirs               []string
	Upgrade                  bool
	ReadOnlyLockFile         bool
	SkipModules, SkipBackend bool
	Backend                  states.BackendOptions
}

// Init prepares the directory for the other operations: it installs the modules, sets up the backend, and installs the
// providers that the configuration, its tests and the state need.
func (r *Runner) Init(ctx context.Context, options InitOptions) (project.InitResult, hcl.Diagnostics) {
	if options.Upgrade && options.ReadOnlyLockFile {
		return project.InitResult{}, diag.Errorf("Conflicting options", "An upgrade must write the lock file, so that cannot be read-only.")
	}
	r.Project.Give(project.Inputs{Variables: options.Variables})
	if options.FromModule != "" {
		if diags := r.Project.CopyModule(ctx, options.FromModule); diags.HasErrors() {
			return project.InitResult{}, diags
		}
	}
	session, diags := r.Project.Connect()
	if diags.HasErrors() {
		return project.InitResult{}, diags
	}
	defer session.Close()

	cfg, diags := r.initModules(ctx, session, options)
	if diags.HasErrors() {
		return project.InitResult{}, diags
	}
	tests, more := r.initTests(ctx, session, cfg, options)
	diags = diags.Extend(more)
	if diags.HasErrors() || len(cfg.Module.Files)+len(tests.Files) == 0 {
		return project.InitResult{Empty: !diags.HasErrors()}, diags
	}
	required, more := install.ParseRequirements(tests.Requirements())
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return project.InitResult{}, diags
	}
	inState, more := r.initState(ctx, cfg, options)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return project.InitResult{}, diags
	}
	if r.Project.LearnDialect(inState) {
		// The modules, the CLI configuration and the providers' addresses were all taken as Terraform's.
		options.FromModule = ""
		return r.Init(ctx, options)
	}
	result, more := r.Project.InstallProviders(ctx, session, install.Request{
		Required: required, InState: inState,
		PluginDirs: options.PluginDirs, Upgrade: options.Upgrade, ReadOnlyLocks: options.ReadOnlyLockFile,
	})
	result.Dialect, _ = r.Project.DialectChoice()
	return result, diags.Extend(more)
}

func (r *Runner) initModules(ctx context.Context, session *install.Session, options InitOptions) (*config.Config, hcl.Diagnostics) {
	if options.SkipModules {
		return r.Project.LoadConfig(ctx, options.Variables...)
	}
	return r.Project.InstallAndLoad(ctx, session, options.Variables, options.Upgrade)
}

func (r *Runner) initTests(
	ctx context.Context, session *install.Session, cfg *config.Config, options InitOptions,
) (*config.Tests, hcl.Diagnostics) {
	if options.SkipModules {
		return r.Project.LoadTests(ctx, cfg, options.Variables)
	}
	return r.Project.InstallTests(ctx, session, cfg, options.Variables, options.Upgrade)
}

// initState sets up the backend, and gives the providers of its state.
func (r *Runner) initState(ctx context.Context, cfg *config.Config, options InitOptions) ([]addrs.Provider, hcl.Diagnostics) {
	if options.SkipBackend {
		// A backend that was never set up has no state to ask.
		inState, _ := r.States.Providers(ctx, cfg)
		return inState, nil
	}
	r.Project.Events.TellPhase(project.BackendPhase)
	diags := r.States.InitBackend(ctx, options.Backend)
	if diags.HasErrors() {
		return nil, diags
	}
	inState, more := r.States.Providers(ctx, cfg)
	return inState, diags.Extend(more)
}

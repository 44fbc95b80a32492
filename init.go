package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/modules"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
)

// InitOptions say how to initialize. The zero value installs what is missing, as the lock file selects it.
type InitOptions struct {
	// Variables matter only to a module whose source or version depends on one.
	Variables []Variable
	// FromModule is the source address of a module to copy into the directory first. The directory must be empty.
	FromModule string
	// PluginDirs, if there are any, are filesystem mirrors that take the place of all other sources of providers.
	PluginDirs []string
	// Upgrade selects the newest allowed modules and providers.
	Upgrade bool
	// ReadOnlyLockFile fails where the lock file lacks a provider, and never writes it.
	ReadOnlyLockFile bool
	// SkipModules and SkipBackend go on with what an earlier run has set up.
	SkipModules, SkipBackend bool
	Backend                  BackendOptions
}

// InitResult is what Init has done.
type InitResult struct {
	// Empty says that there is no configuration, so that nothing was done.
	Empty bool
	// Providers gives the selected version of each locked provider.
	Providers map[addrs.Provider]string
	// LockFileCreated and LockFileChanged say that there is something to commit.
	LockFileCreated, LockFileChanged bool
}

// Init prepares the directory for the other operations: it installs the modules, sets up the
// backend, and installs the providers that the configuration and the state need.
func (w *Workspace) Init(ctx context.Context, options InitOptions) (InitResult, hcl.Diagnostics) {
	if options.Upgrade && options.ReadOnlyLockFile {
		return InitResult{}, diag.Errorf("Conflicting options", "An upgrade must write the lock file, so that cannot be read-only.")
	}
	if options.FromModule != "" {
		if diags := w.copyModule(ctx, options.FromModule); diags.HasErrors() {
			return InitResult{}, diags
		}
	}
	session, diags := w.connect()
	if diags.HasErrors() {
		return InitResult{}, diags
	}
	defer session.Close()

	cfg, diags := w.initModules(ctx, session, options)
	if diags.HasErrors() || len(cfg.Module.Files) == 0 {
		return InitResult{Empty: !diags.HasErrors()}, diags
	}
	required, more := install.RequirementsOf(cfg)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return InitResult{}, diags
	}
	inState, more := w.initState(ctx, cfg, options)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return InitResult{}, diags
	}
	result, more := w.initProviders(ctx, session, install.Request{
		Required: required, InState: inState,
		PluginDirs: options.PluginDirs, Upgrade: options.Upgrade, ReadOnlyLocks: options.ReadOnlyLockFile,
	})
	return result, diags.Extend(more)
}

func (w *Workspace) connect() (*install.Session, hcl.Diagnostics) {
	return w.installDir().Connect(func(progress install.Progress) { w.emit(newProviderEvent(progress)) })
}

func (w *Workspace) copyModule(ctx context.Context, address string) hcl.Diagnostics {
	session, diags := w.connect()
	if diags.HasErrors() {
		return diags
	}
	defer session.Close()
	w.emit(InitEvent{Phase: InitCopy})
	if err := w.moduleStore(w.defaultRegistry()).CopyInto(ctx, modules.NewFetcher(session.Client, w.env), address); err != nil {
		return diag.Errorf("Cannot copy the module", "%q was not copied: %s.", modules.Redact(address), err)
	}
	return diags
}

func (w *Workspace) initModules(ctx context.Context, session *install.Session, options InitOptions) (*config.Config, hcl.Diagnostics) {
	if options.SkipModules {
		return w.loadConfig(ctx, options.Variables...)
	}
	return w.installModules(ctx, session, options.Variables, options.Upgrade)
}

// initState sets up the backend, and gives the providers of its state.
func (w *Workspace) initState(ctx context.Context, cfg *config.Config, options InitOptions) ([]addrs.Provider, hcl.Diagnostics) {
	if options.SkipBackend {
		// A backend that was never set up has no state to ask.
		inState, _ := w.stateProviders(ctx, cfg)
		return inState, nil
	}
	w.emit(InitEvent{Phase: InitBackend})
	diags := w.initBackend(ctx, options.Backend)
	if diags.HasErrors() {
		return nil, diags
	}
	inState, more := w.stateProviders(ctx, cfg)
	return inState, diags.Extend(more)
}

func (w *Workspace) stateProviders(ctx context.Context, cfg *config.Config) ([]addrs.Provider, hcl.Diagnostics) {
	session, diags := w.openState(ctx, stateRequest{})
	if diags.HasErrors() {
		return nil, diags
	}
	inState := stateup.RequiredProviders(session.State(), stateup.Options{Config: cfg, Registry: cfg.Module.Registry})
	return inState, diags.Extend(session.Close(ctx))
}

func (w *Workspace) initProviders(ctx context.Context, session *install.Session, request install.Request) (InitResult, hcl.Diagnostics) {
	w.emit(InitEvent{Phase: InitProviders})
	needed := request.Required.With(request.InState...)
	provided, diags := w.uninstalledSources(needed)
	if diags.HasErrors() {
		return InitResult{}, diags
	}
	request.Provided = provided.has
	outcome, more := session.Init(ctx, request)
	result := InitResult{Providers: selections(outcome.Locks), LockFileCreated: outcome.Created, LockFileChanged: outcome.Changed}
	return result, diags.Extend(more)
}

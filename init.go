package tfhost

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/modules"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/states"
)

// InitOptions say how to initialize. The zero value installs what is missing, as the lock file selects it.
type InitOptions struct {
	// Variables matter only to the modules' sources and versions, the backend and the encryption.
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

// BackendOptions say how Init sets the backend up.
type BackendOptions struct {
	// Config sets arguments over the backend block's. Each is NAME=VALUE, or the path of a file of them.
	Config []string
	// When the backend has changed, one of these must be set. MigrateState copies the states
	// to the new one, and Reconfigure forgets the old one.
	MigrateState, Reconfigure bool
	// ForceCopy is MigrateState with yes as the answer to every question.
	ForceCopy bool
	// Confirm asks whether to copy. If it is nil, a copy needs ForceCopy.
	Confirm func(ctx context.Context, question, detail string) (bool, error)
}

// InitResult is what Init has done.
type InitResult struct {
	// Empty says that there is no configuration, so that nothing was done.
	Empty bool
	// Providers gives the selected version of each locked provider.
	Providers map[addrs.Provider]string
	// LockFileCreated and LockFileChanged say that there is something to commit.
	LockFileCreated, LockFileChanged bool
	// Dialect is the one that the modules and providers were installed for.
	Dialect Dialect
}

// Init prepares the directory for the other operations: it installs the modules, sets up the
// backend, and installs the providers that the configuration and the state need.
func (w *Workspace) Init(ctx context.Context, options InitOptions) (InitResult, hcl.Diagnostics) {
	result, diags := w.runner().Init(ctx, operation.InitOptions{
		Variables: settingsOf(options.Variables), FromModule: options.FromModule, PluginDirs: options.PluginDirs,
		Upgrade: options.Upgrade, ReadOnlyLockFile: options.ReadOnlyLockFile,
		SkipModules: options.SkipModules, SkipBackend: options.SkipBackend, Backend: states.BackendOptions(options.Backend),
	})
	return InitResult{
		Empty: result.Empty, Providers: result.Providers, LockFileCreated: result.LockFileCreated, LockFileChanged: result.LockFileChanged,
		Dialect: describeDialect(result.Dialect),
	}, diags
}

// InstallModulesOptions say how to install modules.
type InstallModulesOptions struct {
	// Variables matter only to a module whose source or version depends on one.
	Variables []Variable
	// Upgrade downloads every module again, at its newest allowed version.
	Upgrade bool
}

// InstallModules installs the modules that the configuration calls. Init does so too.
func (w *Workspace) InstallModules(ctx context.Context, options InstallModulesOptions) hcl.Diagnostics {
	return w.project().InstallModules(ctx, settingsOf(options.Variables), options.Upgrade)
}

// Module is one module of the configuration, with what it depends on.
type Module struct {
	Path addrs.Module
	// Source is the call's address in full, without any secret. Constraint is its version argument,
	// and Version the one that is installed. All are empty for the root.
	Source, Constraint, Version string
	// Providers gives the version constraints, perhaps empty, of each provider that the module itself needs.
	Providers map[addrs.Provider]string
	// Children are in order of name.
	Children []Module
}

// Modules gives the root module, and below it all that it calls. They must be installed.
func (w *Workspace) Modules(ctx context.Context, variables ...Variable) (Module, hcl.Diagnostics) {
	cfg, diags := w.project().LoadConfig(ctx, settingsOf(variables)...)
	if diags.HasErrors() {
		return Module{}, diags
	}
	return describeModule(cfg), diags
}

func describeModule(cfg *config.Config) Module {
	module := Module{Path: cfg.Path, Version: cfg.Version, Providers: map[addrs.Provider]string{}}
	if cfg.Call != nil {
		source, _ := modules.ParseSource(cfg.Call.Source, cfg.Module.Registry) // The module was found by it.
		module.Source, module.Constraint = modules.Redact(source.String()), cfg.Call.Version
	}
	required, _ := install.ParseRequirements(cfg.Module.Requirements()) // Init reports a bad constraint.
	for provider, constraints := range required {
		module.Providers[provider] = constraints.String()
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Children)) {
		module.Children = append(module.Children, describeModule(cfg.Children[name]))
	}
	return module
}

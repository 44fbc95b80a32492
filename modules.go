package tfhost

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/modules"
)

// InstallModulesOptions say how to install modules.
type InstallModulesOptions struct {
	// Variables matter only to a module whose source or version depends on one.
	Variables []Variable
	// Upgrade downloads every module again, at its newest allowed version.
	Upgrade bool
}

// InstallModules installs the modules that the configuration calls. Init does so too.
func (w *Workspace) InstallModules(ctx context.Context, options InstallModulesOptions) hcl.Diagnostics {
	session, diags := w.connect()
	if diags.HasErrors() {
		return diags
	}
	defer session.Close()
	_, more := w.installModules(ctx, session, options.Variables, options.Upgrade)
	return diags.Extend(more)
}

// installModules loads the configuration, and installs each module as the loader comes to it.
func (w *Workspace) installModules(
	ctx context.Context, session *install.Session, variables []Variable, upgrade bool,
) (*config.Config, hcl.Diagnostics) {
	installer := w.moduleStore(w.defaultRegistry()).Installer(modules.NewFetcher(session.Client, w.env), upgrade,
		func(progress modules.Progress) { w.emit(ModuleEvent(progress)) })
	announce := sync.OnceFunc(func() { w.emit(InitEvent{Phase: InitModules}) })
	options := w.loadOptions(variables)
	options.Locate = func(ctx context.Context, request config.Request) (config.Location, hcl.Diagnostics) {
		announce()
		return installer.Locate(ctx, request)
	}
	cfg, diags := w.loadConfigWith(ctx, options)
	return cfg, diags.Extend(installer.Finish())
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
	cfg, diags := w.loadConfig(ctx, variables...)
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

package project

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/modules"
)

// Connect readies the installer's client. The caller closes the session, unless there are errors.
func (p *Project) Connect() (*install.Session, hcl.Diagnostics) {
	return p.InstallDir().Connect(p.Events.TellProvider)
}

func (p *Project) moduleStore() modules.Store {
	return modules.Store{
		Root: p.Dir, Dir: filepath.Join(cmp.Or(p.Env.Get("TF_DATA_DIR"), ".terraform"), "modules"), Registry: p.Registry(),
	}
}

// CopyModule fills the empty directory with the module at a source address.
func (p *Project) CopyModule(ctx context.Context, address string) hcl.Diagnostics {
	session, diags := p.Connect()
	if diags.HasErrors() {
		return diags
	}
	defer session.Close()
	p.Events.TellPhase(CopyPhase)
	if err := p.moduleStore().CopyInto(ctx, modules.NewFetcher(session.Client, p.Env), address); err != nil {
		return diag.Errorf("Cannot copy the module", "%q was not copied: %s.", modules.Redact(address), err)
	}
	// Only now has the directory any files to tell its dialect by.
	p.dialect = sync.OnceValues(p.detectDialect)
	return diags
}

// InstallModules installs the modules that the configuration and its tests call.
func (p *Project) InstallModules(ctx context.Context, variables []Variable, upgrade bool) hcl.Diagnostics {
	session, diags := p.Connect()
	if diags.HasErrors() {
		return diags
	}
	defer session.Close()
	cfg, more := p.InstallAndLoad(ctx, session, variables, upgrade)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return diags
	}
	_, more = p.InstallTests(ctx, session, cfg, variables, upgrade)
	return diags.Extend(more)
}

// InstallAndLoad loads the configuration, and installs each module as the loader comes to it.
func (p *Project) InstallAndLoad(
	ctx context.Context, session *install.Session, variables []Variable, upgrade bool,
) (*config.Config, hcl.Diagnostics) {
	installer := p.moduleStore().Installer(modules.NewFetcher(session.Client, p.Env), upgrade, p.Events.tellModule)
	announce := sync.OnceFunc(func() { p.Events.TellPhase(ModulesPhase) })
	options := p.LoadOptions(variables)
	options.Locate = func(ctx context.Context, request config.Request) (config.Location, hcl.Diagnostics) {
		announce()
		return installer.Locate(ctx, request)
	}
	cfg, diags := p.LoadConfigWith(ctx, options)
	return cfg, diags.Extend(installer.Finish())
}

// InitResult has the fields that the library's InitResult describes.
type InitResult struct {
	Empty                            bool
	Providers                        map[addrs.Provider]string
	LockFileCreated, LockFileChanged bool
	Dialect                          DialectChoice
}

// InstallProviders installs what is required, except for the providers that need no installing.
func (p *Project) InstallProviders(ctx context.Context, session *install.Session, request install.Request) (InitResult, hcl.Diagnostics) {
	p.Events.TellPhase(ProvidersPhase)
	needed := request.Required.With(request.InState...)
	provided, diags := p.UninstalledSources(needed)
	if diags.HasErrors() {
		return InitResult{}, diags
	}
	request.Provided = provided.Has
	outcome, more := session.Init(ctx, request)
	result := InitResult{Providers: selections(outcome.Locks), LockFileCreated: outcome.Created, LockFileChanged: outcome.Changed}
	return result, diags.Extend(more)
}

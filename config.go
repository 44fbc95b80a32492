package tfhost

import (
	"context"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/eval/funcs"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/internal/workdir"
)

// Sources gives the files that the workspace has read, by the names that diagnostics use,
// so that a diagnostic can be shown with its source line.
func (w *Workspace) Sources() map[string]*hcl.File {
	w.sourcesMu.Lock()
	defer w.sourcesMu.Unlock()
	return maps.Clone(w.sources)
}

func (w *Workspace) addSources(files map[string]*hcl.File) {
	w.sourcesMu.Lock()
	defer w.sourcesMu.Unlock()
	if w.sources == nil {
		w.sources = map[string]*hcl.File{}
	}
	maps.Copy(w.sources, files)
}

// files is what the configuration and its functions read from.
func (w *Workspace) files() workdir.Dir {
	return workdir.Dir{Path: w.dir, FS: w.options.FS, DataDir: w.dataDir()}
}

// loadConfig reads the whole configuration, with its installed modules.
// The variables matter only to those that are const.
func (w *Workspace) loadConfig(ctx context.Context, variables ...Variable) (*config.Config, hcl.Diagnostics) {
	options := w.loadOptions(variables)
	options.Locate = w.moduleStore(w.defaultRegistry()).Installed()
	cfg, diags := w.loadConfigWith(ctx, options)
	return cfg, append(diags, cfg.CheckPlacement()...)
}

// loadOptions are the usual options, for a command to change before it calls loadConfigWith.
// With them a local module needs no init.
func (w *Workspace) loadOptions(variables []Variable) config.LoadOptions {
	registry := w.defaultRegistry()
	dialect := config.Terraform
	if registry == addrs.OpenTofuRegistry {
		dialect = config.OpenTofu
	}
	return config.LoadOptions{
		Dir:     w.files(),
		Overlay: w.declared.files,
		Dialect: dialect,
		Locate:  w.moduleStore(registry).LocalOrInstalled(),
		Functions: func() map[string]function.Function {
			return funcs.Table(funcs.Options{Dir: w.files(), Env: w.env, ImpureUnknown: true})
		},
		Values: func(root *config.Module) (map[string]cty.Value, hcl.Diagnostics) {
			return w.givenValues(root, variables)
		},
	}
}

func (w *Workspace) loadConfigWith(ctx context.Context, options config.LoadOptions) (*config.Config, hcl.Diagnostics) {
	defer trace.Phase(ctx, "load configuration")()
	cfg, diags := config.Load(ctx, options)
	w.addSources(cfg.Sources)
	return cfg, diags
}

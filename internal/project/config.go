package project

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/eval/funcs"
	"github.com/tfhost/tfhost/internal/policy"
	"github.com/tfhost/tfhost/internal/trace"
)

// LoadConfig reads the whole configuration, with its installed modules.
// The variables matter only to the modules' sources and versions, and to those that are const.
func (p *Project) LoadConfig(ctx context.Context, variables ...Variable) (*config.Config, hcl.Diagnostics) {
	options := p.LoadOptions(variables)
	options.Locate = p.moduleStore().Installed()
	cfg, diags := p.LoadConfigWith(ctx, options)
	return cfg, append(diags, cfg.CheckPlacement()...)
}

// LoadOptions are the usual options, for a command to change before it calls LoadConfigWith.
// With them a local module needs no init.
func (p *Project) LoadOptions(variables []Variable) config.LoadOptions {
	return config.LoadOptions{
		Dir:     p.Files(),
		Overlay: p.Overlay,
		Dialect: p.Dialect(),
		Queries: p.WithQueries,
		Locate:  p.moduleStore().LocalOrInstalled(),
		Functions: func() map[string]function.Function {
			return funcs.Table(funcs.Options{Dir: p.Files(), Env: p.Env, Dialect: p.Dialect(), ImpureUnknown: true})
		},
		Values: func(root *config.Module) (map[string]cty.Value, hcl.Diagnostics) {
			values, diags := p.givenValues(root, variables)
			return values.ByName, diags
		},
		Workspace: p.WorkspaceName,
	}
}

// EarlyOptions are those for the backend and encryption blocks, which have the project's inputs to go by.
func (p *Project) EarlyOptions(ctx context.Context) config.LoadOptions {
	options := p.LoadOptions(nil)
	options.Ask = p.askEarly(ctx)
	return options
}

// LoadConfigWith reads the configuration, and keeps its files for showing diagnostics.
func (p *Project) LoadConfigWith(ctx context.Context, options config.LoadOptions) (*config.Config, hcl.Diagnostics) {
	defer trace.Phase(ctx, "load configuration")()
	options.Ask = p.askEarly(ctx)
	_, ofSettings := p.DialectChoice()
	// A module must not be fetched from a registry that the settings did not mean.
	options.RootOnly = options.RootOnly || ofSettings.HasErrors()
	cfg, diags := config.Load(ctx, options)
	p.Sources.Add(cfg.Sources)
	return cfg, append(ofSettings, diags...)
}

// LoadModule reads the module in a directory by itself. Unless something tells the project's dialect, that directory may.
func (p *Project) LoadModule(ctx context.Context, dir string, variables []Variable) (*config.Config, hcl.Diagnostics) {
	options := p.LoadOptions(variables)
	options.Alone = path.Clean(filepath.ToSlash(dir))
	if choice, _ := p.DialectChoice(); choice.ToldBy == "" {
		options.Dialect = p.At(p.Path(dir)).Dialect()
	}
	return p.LoadConfigWith(ctx, options)
}

// ConfigIfLoadable gives the whole configuration, or else its root module, or else nil.
func (p *Project) ConfigIfLoadable(ctx context.Context) *config.Config {
	options := p.LoadOptions(nil)
	for _, options.RootOnly = range []bool{false, true} {
		if cfg, diags := p.LoadConfigWith(ctx, options); !diags.HasErrors() {
			return cfg
		}
	}
	return nil
}

// HasConfiguration reports whether there is a configuration to read, in either dialect.
func (p *Project) HasConfiguration() bool {
	if p.FS != nil {
		return true
	}
	entries, _ := os.ReadDir(p.Dir) // A directory that cannot be read has no configuration to go by.
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		extension := filepath.Ext(strings.TrimSuffix(entry.Name(), ".json"))
		return extension == ".tf" || extension == ".tofu"
	})
}

// LoadPolicies gives those of tfhost.hcl and of the options.
func (p *Project) LoadPolicies() (policy.List, hcl.Diagnostics) {
	file, diags := p.readPolicyFile()
	if diags.HasErrors() {
		return nil, diags
	}
	return policy.Parse(append(file.Declarations, p.Policies...))
}

// LoadDestroyLimit gives the most objects that one apply may destroy, or nil.
func (p *Project) LoadDestroyLimit() (*int, hcl.Diagnostics) {
	file, diags := p.readPolicyFile()
	return file.MaxDestroy, diags
}

func (p *Project) readPolicyFile() (policy.File, hcl.Diagnostics) {
	file, source, diags := policy.Read(p.Files())
	if source != nil {
		p.Sources.Add(map[string]*hcl.File{policy.FileName: source})
	}
	return file, diags
}

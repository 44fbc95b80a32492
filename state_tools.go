package tfhost

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// StateProviders say which providers an old state means, and where to find them. They are used
// only for their schemas: none is configured or downloaded, and all may be missing.
type StateProviders struct {
	// PluginDirs are searched for providers, as well as what Init has installed.
	PluginDirs []string
	// Sources gives the source address for the bare name that an old state has, ahead of the configuration.
	Sources map[string]string
}

// StateNote is one thing that a conversion did, or left undone, and why. It has no value from the state.
type StateNote struct {
	// Kind is "provider", "renamed", "repaired", "dropped", "flat" (left for the first plan) or "todo" (left for a person).
	Kind string `json:"kind"`
	// Address is that of an object, a module, an output or a provider. It is empty for the whole state.
	Address string `json:"address,omitempty"`
	Detail  string `json:"detail"`
}

func stateNotes(notes []stateup.Note) []StateNote {
	public := make([]StateNote, len(notes))
	for i, note := range notes {
		public[i] = StateNote{string(note.Kind), note.Address, note.Detail}
	}
	return public
}

// stateTools are the configuration and the providers that are at hand for working on states.
type stateTools struct {
	stateup.Options
	pool *providers.Pool
	// configIgnored says that there is a configuration, and that it does not load.
	configIgnored bool
}

func (t *stateTools) close() { t.pool.Close() }

func (w *Workspace) openStateTools(
	ctx context.Context, given StateProviders, states ...*statefile.State,
) (tools *stateTools, diags hcl.Diagnostics) {
	tools = &stateTools{Options: stateup.Options{Registry: w.defaultRegistry()}}
	tools.Sources, diags = parseSources(tools.Registry, given.Sources)
	if diags.HasErrors() {
		return nil, diags
	}
	if w.options.FS != nil || hasConfiguration(w.dir) {
		tools.Config = w.configIfLoadable(ctx)
		tools.configIgnored = tools.Config == nil
	}
	var wanted []addrs.Provider
	for _, state := range states {
		wanted = append(wanted, stateup.RequiredProviders(state, tools.Options)...)
	}
	tools.pool, tools.Versions, diags = w.offlinePool(ctx, tools.Config, given.PluginDirs, wanted)
	if diags.HasErrors() {
		return nil, diags
	}
	tools.Providers, tools.Versions = tools.pool, versionsIn(tools.pool, tools.Versions)
	return tools, diags
}

// parseSources reads the source address for each bare name.
func parseSources(registry string, given map[string]string) (map[string]addrs.Provider, hcl.Diagnostics) {
	sources := make(map[string]addrs.Provider, len(given))
	for name, source := range given {
		provider, err := addrs.ParseProviderIn(registry, source)
		if err != nil {
			return nil, stateError("Invalid provider source", err)
		}
		sources[strings.ToLower(name)] = provider
	}
	return sources, nil
}

// configIfLoadable gives the whole configuration, or else its root module, or else nil.
func (w *Workspace) configIfLoadable(ctx context.Context) *config.Config {
	options := w.loadOptions(nil)
	for _, options.RootOnly = range []bool{false, true} {
		if cfg, diags := w.loadConfigWith(ctx, options); !diags.HasErrors() {
			return cfg
		}
	}
	return nil
}

func hasConfiguration(dir string) bool {
	entries, _ := os.ReadDir(dir) // A directory that cannot be read has no configuration to go by.
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		extension := filepath.Ext(strings.TrimSuffix(entry.Name(), ".json"))
		return extension == ".tf" || extension == ".tofu"
	})
}

// homeOf gives the workspace whose configuration and providers go with a state file: that of the
// file's directory if it has a configuration, and otherwise this one. It needs no closing.
func (w *Workspace) homeOf(file string, given StateProviders) (*Workspace, StateProviders) {
	dir := filepath.Dir(w.path(file))
	if filepath.Base(filepath.Dir(dir)) == local.WorkspacesDir {
		dir = filepath.Dir(filepath.Dir(dir))
	}
	if file == "" || dir == w.dir || !hasConfiguration(dir) {
		return w, given
	}
	given.PluginDirs = slices.Clone(given.PluginDirs)
	for i, pluginDir := range given.PluginDirs {
		given.PluginDirs[i] = w.path(pluginDir)
	}
	options := w.options
	options.FS, options.Events = nil, nil
	return &Workspace{dir: dir, env: w.env, options: options}, given
}

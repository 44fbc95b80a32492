package tfhost

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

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

func (w *Workspace) openStateTools(ctx context.Context, given StateProviders, states ...*statefile.State) (*stateTools, hcl.Diagnostics) {
	tools := &stateTools{Options: stateup.Options{Registry: w.defaultRegistry(), Sources: map[string]addrs.Provider{}}}
	for name, source := range given.Sources {
		provider, err := addrs.ParseProviderIn(tools.Registry, source)
		if err != nil {
			return nil, stateError("Invalid provider source", err)
		}
		tools.Sources[strings.ToLower(name)] = provider
	}
	if w.options.FS != nil || hasConfiguration(w.dir) {
		tools.Config = w.configIfLoadable(ctx)
		tools.configIgnored = tools.Config == nil
	}
	var wanted []addrs.Provider
	for _, state := range states {
		wanted = append(wanted, stateup.RequiredProviders(state, tools.Options)...)
	}
	var diags hcl.Diagnostics
	if tools.pool, tools.Versions, diags = w.offlinePool(ctx, tools.Config, given.PluginDirs, wanted); diags.HasErrors() {
		return nil, diags
	}
	tools.Providers, tools.Versions = tools.pool, versionsIn(tools.pool, tools.Versions)
	return tools, diags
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

// FindStates gives the files that paths stand for, each once: a file itself, and for a
// directory every *.tfstate below it that is not in a .terraform directory.
func (w *Workspace) FindStates(paths ...string) ([]string, hcl.Diagnostics) {
	var files []string
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := w.statesAt(path)
		if err != nil {
			return nil, stateError("Cannot find the states", err)
		}
		for _, file := range found {
			target, err := filepath.EvalSymlinks(w.path(file))
			if err != nil || !seen[target] {
				seen[target], files = true, append(files, file)
			}
		}
	}
	return files, nil
}

func (w *Workspace) statesAt(path string) (files []string, err error) {
	if info, err := os.Stat(w.path(path)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file or directory %s", path)
	} else if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(w.path(path)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("in %s: %w", path, err)
		case entry.IsDir() && (entry.Name() == ".terraform" || w.path(filepath.Join(path, name)) == w.dataDir()):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(name, ".tfstate"):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("there is no *.tfstate file below %s", path)
	}
	return files, err
}

// readStateFile reads a local file, with what its journal adds, or the workspace's state if the name is empty.
func (w *Workspace) readStateFile(ctx context.Context, file string) (*statefile.State, hcl.Diagnostics) {
	if file == "" {
		return w.existingState(ctx)
	}
	session, diags := w.openState(ctx, stateRequest{file: file})
	if diags.HasErrors() {
		return nil, diags
	}
	if !hasState(session) {
		diags = append(diags, w.noStateIn(file)...)
	}
	return session.State(), append(diags, session.Close(ctx)...)
}

func (w *Workspace) noStateIn(file string) hcl.Diagnostics {
	if file == "" {
		return noStateError()
	}
	problem := "is empty"
	if _, err := os.Stat(w.path(file)); err != nil {
		problem = "does not exist"
	}
	return stateError("No state was found", fmt.Errorf("the file %s %s", file, problem))
}

// sideBySide runs work on each input, as many at a time as there are processors.
func sideBySide[In, Out any](inputs []In, work func(In) Out) []Out {
	results := make([]Out, len(inputs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, input := range inputs {
		group.Go(func() error {
			results[i] = work(input)
			return nil
		})
	}
	_ = group.Wait() // Failures are in the results.
	return results
}

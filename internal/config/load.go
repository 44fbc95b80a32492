package config

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/sync/errgroup"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/workdir"
)

// LoadOptions say where a configuration is, and how its modules are found.
type LoadOptions struct {
	// Dir is the root module.
	Dir     workdir.Dir
	Dialect Dialect
	// RootOnly leaves out the called modules, for commands that need only the backend or the variables.
	RootOnly bool
	// Alone, if set, is the directory of a module to read in place of the root. Its calls have their sources worked out, and
	// are not followed.
	Alone string
	// Queries adds the root's query files to its module.
	Queries bool
	// Overlay has files, by their path from the root module, that take the place of those in Dir. Nil hides one.
	Overlay map[string][]byte
	// Locate finds, or installs, each called module, after its parent and side by side with others.
	// Without it only local modules are found.
	Locate func(context.Context, Request) (Location, hcl.Diagnostics)
	// Values gives what is set for the root's variables, unconverted. It is called at most once,
	// and only if a variable is needed early.
	Values func(root *Module) (map[string]cty.Value, hcl.Diagnostics)
	// Ask, if it is set, may get the value of a required variable that is needed early and is not set. Else it gives cty.NilVal.
	Ask func(*Variable) (cty.Value, hcl.Diagnostics)
	// Workspace gives terraform.workspace. Without it that is not known early.
	Workspace func() string
	// Functions gives the functions for constant expressions. It is called only if there is one.
	Functions func() map[string]function.Function
}

// Request asks for the module that a call leads to.
type Request struct {
	// Path is where the module will be in the tree.
	Path addrs.Module
	// Call has its Source and Version worked out.
	Call *ModuleCall
	// Local is the directory that the source names, if it is a local path.
	Local string
}

// Location is where a module's files are.
type Location struct {
	// Dir is absolute, or relative to the root module.
	Dir string `json:"dir"`
	// Version is set for a module from a registry.
	Version string `json:"version,omitempty"`
}

// Load reads the root module and all that it calls. It gives as much of the tree as it could read, also with errors.
func Load(ctx context.Context, options LoadOptions) (*Config, hcl.Diagnostics) {
	l := newLoader(options, directoryFiles{options.Dir, options.Overlay})
	if options.Alone != "" {
		return l.loadAlone()
	}
	return l.load(ctx)
}

type loader struct {
	LoadOptions
	report
	files fileSystem
	// snapshot, if set, says where every call leads.
	snapshot  *Snapshot
	constants constants
	sources   map[string]*hcl.File
	// reported has the directories whose files and diagnostics have been taken over.
	reported map[*directory]bool
	// parsers bounds the files that are parsed at once.
	parsers chan struct{}

	mu          sync.Mutex
	directories map[string]func() *directory
}

func newLoader(options LoadOptions, files fileSystem) *loader {
	l := &loader{
		LoadOptions: options,
		files:       files,
		sources:     map[string]*hcl.File{},
		reported:    map[*directory]bool{},
		parsers:     make(chan struct{}, min(4, runtime.GOMAXPROCS(0))),
		directories: map[string]func() *directory{},
	}
	l.constants = constants{options: options, report: &l.report, values: map[constantKey]cty.Value{}}
	return l
}

func (l *loader) load(ctx context.Context) (*Config, hcl.Diagnostics) {
	return l.loadFrom(ctx, l.directory("."))
}

func (l *loader) loadFrom(ctx context.Context, dir *directory) (*Config, hcl.Diagnostics) {
	root := &Config{Module: dir.module, Children: map[string]*Config{}, Sources: l.sources}
	if dir.err != nil {
		return root, diag.Errorf("Cannot read the configuration", "The directory cannot be listed: %s.", dir.err)
	}
	l.takeOver(dir)
	if l.RootOnly {
		return root, l.diags
	}
	count := 0
	for parents := []*Config{root}; len(parents) > 0; {
		for _, parent := range parents {
			count += len(parent.Module.Calls)
			if l.snapshot == nil {
				l.constants.checkVariables(parent)
			}
		}
		if count > maxModules {
			return root, append(l.diags,
				diag.Errorf("Too many modules", "The configuration has more than the limit of %d module calls.", maxModules)...)
		}
		parents = l.loadChildren(ctx, parents)
		if err := ctx.Err(); err != nil {
			return root, diag.FromError("Loading was interrupted", err)
		}
	}
	if l.snapshot == nil && !l.diags.HasErrors() {
		l.checkProviderCollections(root)
	}
	return root, distinct(l.diags)
}

func (l *loader) takeOver(dir *directory) {
	if !l.reported[dir] {
		l.reported[dir] = true
		l.add(dir.diags)
		for _, file := range dir.files {
			l.sources[file.name] = file.File
		}
	}
}

// pendingModule is a module on its way into the tree.
type pendingModule struct {
	config *Config
	dir    *directory
	diags  hcl.Diagnostics
}

// loadChildren loads the next level of the tree, side by side, and reports in a steady order.
func (l *loader) loadChildren(ctx context.Context, parents []*Config) []*Config {
	var pending []*pendingModule
	var group errgroup.Group
	group.SetLimit(8)
	for _, parent := range parents {
		for _, name := range slices.Sorted(maps.Keys(parent.Module.Calls)) {
			child := &Config{Path: parent.Path.Child(name), Parent: parent, Children: map[string]*Config{}}
			child.Call = l.resolveCall(child, parent.Module.Calls[name])
			if child.Call == nil {
				continue
			}
			p := &pendingModule{config: child}
			pending = append(pending, p)
			group.Go(func() error {
				var location Location
				location, p.diags = l.locate(ctx, child)
				if !p.diags.HasErrors() && ctx.Err() == nil {
					child.Version, p.dir = location.Version, l.directory(path.Clean(filepath.ToSlash(location.Dir)))
				}
				return nil
			})
		}
	}
	_ = group.Wait()

	var children []*Config
	for _, p := range pending {
		if l.add(p.diags) && p.dir != nil && l.attach(p.config, p.dir) {
			children = append(children, p.config)
		}
	}
	return children
}

// resolveCall gives the call with its source and version for one place in the tree, or nil after an error.
func (l *loader) resolveCall(child *Config, call *ModuleCall) *ModuleCall {
	if len(child.Path.Calls()) > maxModuleDepth {
		l.errorf(call.Range, "Modules nested too deeply", "This call is past the limit of %d modules inside each other.", maxModuleDepth)
		return nil
	}
	resolved := *call
	if l.snapshot != nil {
		recorded := l.snapshot.Modules[child.Path.String()]
		resolved.Source, resolved.Version = recorded.Source, recorded.Constraint
		return &resolved
	}
	ok := true
	if call.Source == "" {
		resolved.Source, ok = l.constants.text(child.Parent, call.SourceExpr, "source")
	}
	if ok && call.Version == "" && call.VersionExpr != nil {
		resolved.Version, ok = l.constants.text(child.Parent, call.VersionExpr, "version")
	}
	switch {
	case !ok:
	case resolved.Source == "":
		l.errorf(call.SourceExpr.Range(), "Invalid module source", "The source cannot be empty.")
	case resolved.Version != "" && IsLocalSource(resolved.Source):
		l.errorf(call.VersionExpr.Range(), "Invalid version constraint",
			"Only a module from a registry has versions, and %q is a local path.", resolved.Source)
	case resolved.Version == "" || l.versionConstraint(resolved.Version, call.VersionExpr.Range()) != "":
		return &resolved
	}
	return nil
}

func (l *loader) locate(ctx context.Context, child *Config) (Location, hcl.Diagnostics) {
	if l.snapshot != nil {
		if recorded, ok := l.snapshot.Modules[child.Path.String()]; ok {
			return recorded.Location, nil
		}
		return Location{}, diag.ErrorAt(child.Call.Range, "Damaged plan", "The saved plan does not hold %s.", child.Path)
	}
	request := Request{Path: child.Path, Call: child.Call}
	if source := child.Call.Source; IsLocalSource(source) {
		request.Local = l.Dir.Resolve(path.Join(child.Parent.Module.Dir, strings.ReplaceAll(source, `\`, "/")))
	}
	switch {
	case l.Locate != nil:
		return l.Locate(ctx, request)
	case request.Local != "":
		return Location{Dir: request.Local}, nil
	default:
		return Location{}, diag.ErrorAt(child.Call.Range, "Module not installed", "Run `tfhost init` to install %s.", child.Path)
	}
}

// attach puts a module into the tree, and reports whether its own calls are to be followed.
func (l *loader) attach(child *Config, dir *directory) bool {
	call := child.Call
	if dir.err != nil {
		l.errorf(call.SourceExpr.Range(), "Unreadable module directory",
			"The directory %s of %s cannot be read: %s.", dir.module.Dir, child.Path, dir.err)
		return false
	}
	for ancestor := child.Parent; ancestor != nil; ancestor = ancestor.Parent {
		if ancestor.Module == dir.module {
			l.errorf(call.SourceExpr.Range(), "Module calls itself",
				"%s leads back to the directory %s, which it is called from, so it would never end.", child.Path, dir.module.Dir)
			return false
		}
	}
	l.takeOver(dir)
	if block := dir.module.Encryption; block != nil {
		l.warnf(block.Range, "Encryption block has no effect", "Only the root module's block counts, and this is in a module that it calls.")
	}
	child.Module = dir.module
	child.Parent.Children[call.Name] = child
	if !dir.diags.HasErrors() {
		l.checkArguments(child)
		l.checkPassedProviders(child)
	}
	return true
}

// distinct drops the repeats that come from a module that is called from several places.
func distinct(diags hcl.Diagnostics) hcl.Diagnostics {
	seen := map[string]bool{}
	return slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool {
		repeat := seen[d.Error()]
		seen[d.Error()] = true
		return repeat
	})
}

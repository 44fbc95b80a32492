// Package configup rewrites a configuration of Terraform 0.11 or 0.12 as one of today, in memory.
//
// It works in two stages. The first (old_*.go) turns the files in 0.11's language into 0.12's, with the same
// meaning. The second (dated_*.go) removes from every file what 0.12 still allowed. Both edit the text in place.
package configup

import (
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/internal/upgrade/syntax"
	"github.com/tfhost/tfhost/internal/workdir"
)

// Options say where the configuration is, and what is known about it.
type Options struct {
	Dir workdir.Dir
	// Roots are the directories of the root modules, from Dir. By default Dir is the only one.
	Roots []string
	// Registry is the host of providers that name none.
	Registry string
	// From is the language of the files that are valid in both. By default it is worked out.
	From Dialect
	// Sources gives the provider for a name that has no source yet.
	Sources map[string]addrs.Provider
	Rules   changes.Catalog
}

// Tree is some root modules and the local modules that they call.
type Tree struct {
	Options
	modules   []*module
	byDir     map[string]*module
	varFiles  []*file
	providers map[addrs.Provider]Provider
	// templates has the new text of files that are not Terraform's own: templates, and Terragrunt's settings.
	templates map[string]*file
}

type module struct {
	dir    string
	files  []*file
	isRoot bool
	// stateRelease is the newest release that wrote a state of a root, if it has one.
	stateRelease *version.Version
	// absolutePaths says that such a state holds the directory's path, as path.root gave it in 0.11.
	absolutePaths bool
	// callers are the module blocks that call it.
	callers []block
	// children has the local modules that it calls, by the name of the call.
	children map[string]*module
	// index has the blocks and local values by the name that refers to them. Override files give a name several.
	index map[string][]block
	// settings are the terraform blocks.
	settings []block
}

// block is a top-level block. In the index, a local value is a locals block with that one item.
type block struct {
	syntax.Block
	file *file
}

func (b block) name() string { return b.Labels[len(b.Labels)-1].Text }

func labelCount(blockType string) int {
	switch blockType {
	case "resource", "data", "ephemeral":
		return 2
	case "variable", "output", "module", "provider", "check":
		return 1
	}
	return 0
}

// blocks yields the module's top-level blocks of some types.
func (m *module) blocks(types ...string) iter.Seq[block] {
	return func(yield func(block) bool) {
		for _, f := range m.files {
			for b := range f.blocks() {
				if slices.Contains(types, b.Item.Name()) && !yield(b) {
					return
				}
			}
		}
	}
}

// Load reads the configuration, in whichever language each file is.
func Load(options Options) (*Tree, hcl.Diagnostics) {
	t := &Tree{Options: options, byDir: map[string]*module{}}
	if t.Roots == nil {
		t.Roots = []string{"."}
	}
	var diags hcl.Diagnostics
	for _, dir := range t.Roots {
		root, problems := t.loadModule(dir)
		if problems.HasErrors() {
			return nil, problems
		}
		if len(root.files) == 0 && options.Roots == nil {
			return nil, diag.Errorf("No configuration", "There is no .tf or .tf.json file in %s.", options.Dir.Path)
		}
		root.isRoot = true
		diags = append(diags, t.loadVarFiles(root, root.dir)...)
	}
	t.link()
	return t, diags
}

// root gives the module in one of the Roots.
func (t *Tree) root(dir string) *module { return t.byDir[t.Dir.Resolve(dir)] }

// withCallers yields a module, and then each that leads to it.
func (m *module) withCallers() iter.Seq[*module] {
	found := []*module{m}
	for i := 0; i < len(found); i++ {
		for _, call := range found[i].callers {
			if !slices.Contains(found, call.file.module) {
				found = append(found, call.file.module)
			}
		}
	}
	return slices.Values(found)
}

// nearestRoot is the directory in which a module's relative paths begin.
func (m *module) nearestRoot() *module {
	for caller := range m.withCallers() {
		if caller.isRoot {
			return caller
		}
	}
	return m
}

func (t *Tree) loadModule(dir string) (*module, hcl.Diagnostics) {
	dir = t.Dir.Resolve(dir)
	if m := t.byDir[dir]; m != nil {
		return m, nil
	}
	m := &module{dir: dir}
	t.modules, t.byDir[dir] = append(t.modules, m), m
	entries, err := t.Dir.ReadDir(dir)
	if err != nil {
		return nil, diag.Errorf("Cannot read module", "%s: %s.", dir, workdir.Cause(err))
	}
	var diags hcl.Diagnostics
	for _, entry := range entries {
		if hasExtension(entry, ".tf") {
			f, problems := t.readFile(path.Join(dir, entry.Name()), m)
			m.files, diags = append(m.files, f), append(diags, problems...)
		}
	}
	if diags.HasErrors() {
		return nil, diags
	}
	for call := range m.blocks("module") {
		if child, ok := t.localSource(call); ok {
			_, problems := t.loadModule(child)
			diags = append(diags, problems...)
		}
	}
	return m, diags
}

// hasExtension passes over hidden files, as Terraform does.
func hasExtension(entry fs.DirEntry, extension string) bool {
	name := strings.TrimSuffix(entry.Name(), ".json")
	return !entry.IsDir() && !strings.HasPrefix(name, ".") && strings.HasSuffix(name, extension)
}

// localSource gives the directory that a module block calls, if it is local. 0.11 did not need the leading "./".
func (t *Tree) localSource(call block) (string, bool) {
	source := strings.ReplaceAll(call.Body.TextOf("source"), `\`, "/")
	dir := path.Join(call.file.module.dir, source)
	if strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../") {
		return dir, call.Body.Item("source").Value.Kind == syntax.String
	}
	info, err := t.Dir.Stat(dir)
	return dir, source != "" && !path.IsAbs(source) && call.Body.Item("version") == nil && err == nil && info.IsDir()
}

// link indexes the files' present outlines.
func (t *Tree) link() {
	for _, m := range t.modules {
		m.callers, m.settings, m.children, m.index = nil, nil, map[string]*module{}, map[string][]block{}
	}
	for _, m := range t.modules {
		for _, f := range m.files {
			for b := range f.blocks() {
				m.add(b)
			}
		}
		for call := range m.blocks("module") {
			if dir, ok := t.localSource(call); ok {
				m.children[call.name()] = t.byDir[t.Dir.Resolve(dir)]
			}
		}
		for call := range m.blocks("module") {
			if child := m.children[call.name()]; child != nil {
				child.callers = append(child.callers, call)
			}
		}
	}
}

func (m *module) add(b block) {
	prefix := b.Item.Name() + "."
	switch b.Item.Name() {
	case "locals":
		for _, item := range b.Body.Items {
			local := block{syntax.Block{Item: b.Item, Labels: item.Keys[:1], Body: &syntax.Node{Items: []*syntax.Item{item}}}, b.file}
			m.index["local."+item.Name()] = append(m.index["local."+item.Name()], local)
		}
		return
	case "terraform":
		m.settings = append(m.settings, b)
	case "variable":
		prefix = "var."
	case "resource":
		prefix = b.Labels[0].Text + "."
	case "data", "ephemeral":
		prefix += b.Labels[0].Text + "."
	}
	if len(b.Labels) > 0 {
		m.index[prefix+b.name()] = append(m.index[prefix+b.name()], b)
	}
}

// files gives every file that may be rewritten.
func (t *Tree) files() []*file {
	var files []*file
	for _, m := range t.modules {
		files = append(files, m.files...)
	}
	for _, name := range slices.Sorted(maps.Keys(t.templates)) {
		files = append(files, t.templates[name])
	}
	return append(files, t.varFiles...)
}

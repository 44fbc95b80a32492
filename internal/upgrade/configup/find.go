package configup

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/workdir"
)

// FindRoots gives the root modules in a directory and below it. Those that share a module are in one group, to be loaded together.
// A module is a root if nothing there calls it, or if it has a backend, a state or variables of its own.
func FindRoots(dir workdir.Dir) (groups [][]string, diags hcl.Diagnostics) {
	t := &Tree{Options: Options{Dir: dir}, byDir: map[string]*module{}}
	var found []*module
	diags = t.search(".", false, func(m *module) { found = append(found, m) })
	if diags.HasErrors() {
		return nil, diags
	}
	if len(found) == 0 {
		return nil, diag.Errorf("No configuration", "There is no .tf or .tf.json file in %s, or below it.", dir.Path)
	}
	t.link()
	linked := t.linkedFiles()
	found = slices.DeleteFunc(found, func(m *module) bool {
		onlyLends := len(m.files) > 0 && !slices.ContainsFunc(m.files, func(f *file) bool { return !linked[f.Name] })
		return !t.isRunIn(m) && (len(m.callers) > 0 || onlyLends)
	})
	for len(found) > 0 {
		connected, group := found[0].connected(), []string{}
		found = slices.DeleteFunc(found, func(m *module) bool {
			if connected[m] {
				group = append(group, m.dir)
			}
			return connected[m]
		})
		groups = append(groups, group)
	}
	return groups, diags
}

// search loads each directory that has a module. One that has only Terragrunt's variables counts too, unless they belong to one above.
func (t *Tree) search(dir string, isClaimed bool, found func(*module)) hcl.Diagnostics {
	entries, err := t.Dir.ReadDir(dir)
	if err != nil {
		return diag.Errorf("Cannot read directory", "%s: %s.", dir, workdir.Cause(err))
	}
	if hasModule(entries) || !isClaimed && t.hasTerragrunt(dir) {
		m, diags := t.loadModule(dir)
		if diags.HasErrors() {
			return diags
		}
		found(m)
		isClaimed = true
	}
	var diags hcl.Diagnostics
	for _, entry := range entries {
		if isSearched(entry) {
			diags = append(diags, t.search(path.Join(dir, entry.Name()), isClaimed, found)...)
		}
	}
	return diags
}

func (t *Tree) hasTerragrunt(dir string) bool {
	f, diags := t.readFile(path.Join(dir, "terraform.tfvars"), nil)
	return !diags.HasErrors() && f.Root.Item(terragrunt) != nil
}

// linkedFiles has the files that a module reads through a symbolic link.
func (t *Tree) linkedFiles() map[string]bool {
	linked := map[string]bool{}
	for _, f := range t.files() {
		if target := t.Dir.Resolve(f.Name); target != f.Name {
			linked[target] = true
		}
	}
	return linked
}

func (t *Tree) isRunIn(m *module) bool {
	entries, _ := t.Dir.ReadDir(m.dir) // It has just been read.
	backendType, _ := t.Backend(m.dir)
	return backendType != "" || slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return strings.HasPrefix(e.Name(), "terraform.tfstate") || m.reads(path.Join(m.dir, e.Name()))
	})
}

// connected gives the modules that calls lead to from this one, in either direction.
func (m *module) connected() map[*module]bool {
	seen := map[*module]bool{}
	var visit func(*module)
	visit = func(m *module) {
		if m == nil || seen[m] {
			return
		}
		seen[m] = true
		for _, child := range m.children {
			visit(child)
		}
		for _, call := range m.callers {
			visit(call.file.module)
		}
	}
	visit(m)
	return seen
}

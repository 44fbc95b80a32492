package configup

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
)

// loadVarFiles finds a root's .tfvars files: in a directory, and in those below it that hold no module.
func (t *Tree) loadVarFiles(root *module, dir string) (diags hcl.Diagnostics) {
	entries, err := t.Dir.ReadDir(dir)
	if err != nil || dir != root.dir && hasModule(entries) {
		return nil
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case isSearched(entry):
			diags = append(diags, t.loadVarFiles(root, name)...)
		case hasExtension(entry, ".tfvars"):
			diags = append(diags, t.loadVarFile(root, name)...)
		}
	}
	return diags
}

func hasModule(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return hasExtension(e, ".tf") })
}

func isSearched(entry fs.DirEntry) bool {
	return entry.IsDir() && !strings.HasPrefix(entry.Name(), ".")
}

// loadVarFile only warns of a file that no run reads by itself: it may well be encrypted.
func (t *Tree) loadVarFile(root *module, name string) hcl.Diagnostics {
	f, diags := t.readFile(name, root)
	switch {
	case !diags.HasErrors():
		t.varFiles = append(t.varFiles, f)
	case !root.reads(name):
		return diag.Warningf("Variables file left alone", "%s is not valid in the old syntax or in today's.", name)
	}
	return diags
}

// reads reports whether a run in the module reads a variables file without being told to.
func (m *module) reads(varFile string) bool {
	name := strings.TrimSuffix(varFile, ".json")
	return path.Dir(name) == m.dir && (path.Base(name) == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars"))
}

func (t *Tree) varFilesOf(m *module) []*file {
	return slices.DeleteFunc(slices.Clone(t.varFiles), func(f *file) bool { return f.module != m })
}

package configup

import (
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/config"
)

// requiredVersion admits today's Terraform, OpenTofu and tfhost alike.
const requiredVersion = ">= 1.0"

// Backend gives the type of a root module's backend and its plain arguments, in either syntax. The type is empty if there is none.
func (t *Tree) Backend(root string) (backendType string, arguments map[string]cty.Value) {
	for _, b := range t.root(root).settings {
		for backend := range b.Body.Blocks("backend", 1) {
			backendType, arguments = backend.Labels[0].Text, map[string]cty.Value{}
			for _, item := range backend.Body.Items {
				if name := strings.Replace(item.Name(), "lock_table", "dynamodb_table", 1); name != "//" {
					arguments[name] = cty.StringVal(item.Value.Text)
				}
			}
		}
	}
	return backendType, arguments
}

func fixSettings(b block, wasOld bool) {
	f := b.file
	if item := b.Body.Item("required_version"); item != nil {
		// A constraint that admits 0.11 is no longer true of what was 0.11's language.
		constraint := item.Value.Text
		if outgrown(constraint, "1.0.0") && excludes(constraint, compat.TerraformVersion) ||
			wasOld && f.changed && !excludes(constraint, "0.11.14") {
			f.setString(item.Value, requiredVersion)
			f.did("required_version %q is now %q", constraint, requiredVersion)
		}
	}
	if item := b.Body.Item("experiments"); item != nil && len(item.Value.Elements) == 1 &&
		item.Value.Elements[0].Text == "variable_validation" {
		f.Remove(item)
		f.did("variable validation is no longer an experiment")
	}
	for backend := range b.Body.Blocks("backend", 1) {
		if item := backend.Body.Item("lock_table"); item != nil && backend.Labels[0].Text == "s3" {
			f.setKey(item, "dynamodb_table")
			f.did("lock_table is now dynamodb_table")
		}
	}
}

// nameRemoteModule marks the call of a module that is not ours to rewrite, and is or may be old.
func (t *Tree) nameRemoteModule(call block, wasOld bool) {
	source := call.Body.Item("source")
	if source == nil || call.file.module.children[call.name()] != nil {
		return
	}
	switch dir := t.installedCopy(source.Value.Text); {
	case dir != "" && t.isDated(dir):
		call.file.note(source, "The module %s is in an old syntax, and is left alone. Choose a version of it for Terraform 1.", source.Value.Text)
	case dir == "" && wasOld:
		call.file.note(source, "The module %s is left alone. Check that this version of it is one for Terraform 1.", source.Value.Text)
	}
}

// installedCopy gives the directory into which any release's init has put a module, or nothing.
func (t *Tree) installedCopy(source string) string {
	if filepath.IsAbs(source) {
		return source
	}
	var manifest struct {
		Modules []struct{ Source, Dir, Root string }
	}
	data, err := t.Dir.Read(filepath.Join(t.Dir.DataDir, "modules", "modules.json"), config.MaxFileSize)
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		return ""
	}
	for _, installed := range manifest.Modules {
		if strings.HasSuffix(installed.Source, source) {
			return path.Join(installed.Dir, installed.Root)
		}
	}
	return ""
}

// isDated reports whether a module has anything that today's releases refuse.
func (t *Tree) isDated(dir string) bool {
	other := &Tree{Options: t.Options, byDir: map[string]*module{}, providers: t.providers}
	m, diags := other.loadModule(dir)
	if diags.HasErrors() {
		return false
	}
	other.link()
	return slices.ContainsFunc(m.files, func(f *file) bool {
		if other.examine(f).old {
			return true
		}
		for b := range f.blocks() {
			other.fixBlock(b, false)
		}
		return slices.ContainsFunc(f.changes, func(change string) bool { return change != quotedReferences })
	})
}

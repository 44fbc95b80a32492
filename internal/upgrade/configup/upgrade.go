package configup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/tfproto"
)

// Provider is the release of a provider that the configuration is upgraded for.
type Provider struct {
	Version string
	Schema  *tfproto.ProviderSchema
}

// Result is an upgraded configuration.
type Result struct {
	// Files are those that change, by name.
	Files []File
	// Todos are the marked comments in all files, changed or not.
	Todos []Todo
	// Overlay has the new text under each name by which it is read, those of symbolic links included.
	Overlay map[string][]byte
}

// File is a file that changes.
type File struct {
	// Name is relative to the root module, with slashes.
	Name string
	// Before is nil for a new file.
	Before, After []byte
	// Changes says what kinds of change were made.
	Changes []string
}

// Todo is a marked comment, and the line of the upgraded file that it is on.
type Todo struct {
	File    string
	Line    int
	Message string
}

// Upgrade rewrites the configuration for these providers. It can be called once.
func (t *Tree) Upgrade(providers map[addrs.Provider]Provider) (*Result, hcl.Diagnostics) {
	t.providers = providers
	diags := t.chooseDialects()
	wasOld := slices.ContainsFunc(t.files(), func(f *file) bool { return f.isOld })
	if wasOld {
		diags = append(diags, t.translate()...)
		if diags.HasErrors() {
			return nil, diags
		}
		diags = append(diags, t.commit()...)
		if diags.HasErrors() {
			return nil, diags
		}
		t.replaceTemplateFiles()
		diags = append(diags, t.commit()...)
		if diags.HasErrors() {
			return nil, diags
		}
	}
	t.modernize(wasOld)
	diags = append(diags, t.commit()...)
	if diags.HasErrors() {
		return nil, diags
	}
	result, problems := t.result()
	return result, append(diags, problems...)
}

func (t *Tree) commit() (diags hcl.Diagnostics) {
	for _, f := range t.files() {
		diags = append(diags, f.commit()...)
	}
	if !diags.HasErrors() {
		t.link()
	}
	return diags
}

func (t *Tree) result() (*Result, hcl.Diagnostics) {
	result := &Result{Overlay: map[string][]byte{}}
	// Through symbolic links, modules can share a file.
	seen := map[string]*file{}
	for _, f := range t.files() {
		name, after := t.Dir.Resolve(f.Name), f.result()
		if !bytes.Equal(after, f.original) {
			result.Overlay[f.Name], result.Overlay[name] = after, after
		}
		if other := seen[name]; other != nil {
			if !bytes.Equal(other.result(), after) {
				return nil, diag.Errorf("Cannot upgrade a shared file",
					"%s and %s are one file, and their modules need it upgraded in different ways. Give each its own copy first.", other.Name, f.Name)
			}
			continue
		}
		seen[name] = f
		if !bytes.Equal(after, f.original) {
			result.Files = append(result.Files, File{Name: name, Before: f.original, After: after, Changes: f.changes})
		}
		result.Todos = append(result.Todos, f.todos(name)...)
	}
	slices.SortFunc(result.Files, func(a, b File) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(result.Todos, func(a, b Todo) int { return cmp.Compare(a.File, b.File) })
	return result, nil
}

func (f *file) todos(name string) (todos []Todo) {
	for i, line := range strings.Split(f.Text, "\n") {
		for _, message := range strings.Split(line, Marker)[1:] {
			if f.JSON {
				_ = json.NewDecoder(strings.NewReader(`"` + message)).Decode(&message) // On failure the line's rest will do.
			}
			todos = append(todos, Todo{File: name, Line: i + 1, Message: strings.TrimSpace(message)})
		}
	}
	return todos
}

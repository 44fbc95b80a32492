package project

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// Variable sets the root variables of a File, or else the one with the Name: to the Value, or failing that from the Text.
type Variable struct {
	Name, Text, File string
	Value            cty.Value
	// at is where a file sets it.
	at hcl.Range
}

// Values are those of the root's variables, not yet converted.
type Values struct {
	ByName map[string]cty.Value
	// Places has the place of each value that comes from a file.
	Places map[string]hcl.Range
}

// givenValues gathers what is set for the root's variables: by an earlier answer, then TF_VAR_, the automatic
// files, the project's inputs and the given variables. The last setting of each wins.
func (p *Project) givenValues(root *config.Module, variables []Variable) (Values, hcl.Diagnostics) {
	last := map[string]Variable{}
	answers := p.Memory.answered()
	for name := range root.Variables {
		if value, ok := answers[name]; ok {
			last[name] = Variable{Name: name, Value: value}
		}
		if text, ok := p.Env.Lookup("TF_VAR_" + name); ok {
			last[name] = Variable{Name: name, Text: text}
		}
	}
	var diags hcl.Diagnostics
	for _, variable := range slices.Concat(p.automaticVarFiles("."), p.Secrets, p.standingVariables(root, variables), variables) {
		switch {
		case variable.File != "":
			diags = append(diags, p.readVarFile(root, variable.File, last)...)
		case root.Variables[variable.Name] == nil:
			diags = append(diags, diag.Errorf("Value for undeclared variable", "%s", noSuchVariable(root, variable.Name))...)
		default:
			last[variable.Name] = variable
		}
	}

	values := Values{make(map[string]cty.Value, len(last)), map[string]hcl.Range{}}
	for _, name := range slices.Sorted(maps.Keys(last)) {
		value := last[name].Value
		if value == cty.NilVal {
			var more hcl.Diagnostics
			value, more = root.Variables[name].ParseText(last[name].Text)
			diags = append(diags, more...)
		}
		values.ByName[name] = value
		if at := last[name].at; at.Filename != "" {
			values.Places[name] = at
		}
	}
	return values, diags
}

// standingVariables gives the project's inputs, less what the given variables repeat and what is not declared:
// an operation that minds an undeclared variable gives it again.
func (p *Project) standingVariables(root *config.Module, given []Variable) []Variable {
	return slices.DeleteFunc(withoutFilesOf(given, p.Inputs.Variables), func(v Variable) bool {
		return v.File == "" && root.Variables[v.Name] == nil
	})
}

// withoutFilesOf gives a copy of earlier without the files that later reads again.
func withoutFilesOf(later, earlier []Variable) []Variable {
	return slices.DeleteFunc(slices.Clone(earlier), func(v Variable) bool {
		return v.File != "" && slices.ContainsFunc(later, func(other Variable) bool { return other.File == v.File })
	})
}

// CheckVariables reads all that sets the root's variables, and gives its faults but for those that are already
// reported: the loader reads the same if a module's source needs a value. No value is held against its type.
func (p *Project) CheckVariables(root *config.Module, variables []Variable, reported hcl.Diagnostics) hcl.Diagnostics {
	_, diags := p.givenValues(root, variables)
	return slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool {
		return slices.ContainsFunc(reported, func(earlier *hcl.Diagnostic) bool { return earlier.Error() == d.Error() })
	})
}

func (p *Project) automaticVarFiles(dir string) []Variable {
	// The configuration has been read from this directory, so it can be listed if it is there.
	entries, _ := p.Files().ReadDir(dir)
	var first, auto []Variable
	for _, entry := range entries {
		switch name := strings.TrimSuffix(entry.Name(), ".json"); {
		case entry.IsDir():
		case name == "terraform.tfvars":
			first = append(first, Variable{File: path.Join(dir, entry.Name())})
		case strings.HasSuffix(name, ".auto.tfvars"):
			auto = append(auto, Variable{File: path.Join(dir, entry.Name())})
		}
	}
	return append(first, auto...)
}

func (p *Project) readVarFile(root *config.Module, name string, last map[string]Variable) hcl.Diagnostics {
	assignments, file, diags := p.Memory.readValues(p.Files(), name)
	// A source line of this file could show a secret value.
	if file != nil && !hasSecretVariables(root) {
		p.Sources.Add(map[string]*hcl.File{name: file})
	}
	for _, assignment := range assignments {
		if root.Variables[assignment.Name] == nil {
			diags = append(diags,
				diag.Warningf("Value for undeclared variable", "%s It is set in %s.", noSuchVariable(root, assignment.Name), name)...)
		} else {
			last[assignment.Name] = Variable{Name: assignment.Name, Value: assignment.Value, at: assignment.Range}
		}
	}
	return diags
}

func hasSecretVariables(root *config.Module) bool {
	for _, variable := range root.Variables {
		if variable.Sensitive || variable.Ephemeral {
			return true
		}
	}
	return false
}

func noSuchVariable(root *config.Module, name string) string {
	return fmt.Sprintf("The root module has no variable %q.%s", name, diag.DidYouMean(name, slices.Collect(maps.Keys(root.Variables))))
}

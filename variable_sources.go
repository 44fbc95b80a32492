package tfhost

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// givenValues gathers what is set for the root's variables: by TF_VAR_, then the automatic files,
// then the given variables. The last setting of each wins. The values are not yet converted.
func (w *Workspace) givenValues(root *config.Module, variables []Variable) (map[string]cty.Value, hcl.Diagnostics) {
	last := map[string]Variable{}
	for name := range root.Variables {
		if text, ok := w.env.Lookup("TF_VAR_" + name); ok {
			last[name] = VarText(name, text)
		}
	}
	var diags hcl.Diagnostics
	for _, variable := range slices.Concat(w.automaticVarFiles(), w.declared.secrets, variables) {
		switch {
		case variable.file != "":
			diags = append(diags, w.readVarFile(root, variable.file, last)...)
		case root.Variables[variable.name] == nil:
			diags = append(diags, diag.Errorf("Value for undeclared variable", "%s", noSuchVariable(root, variable.name))...)
		default:
			last[variable.name] = variable
		}
	}

	values := make(map[string]cty.Value, len(last))
	for _, name := range slices.Sorted(maps.Keys(last)) {
		values[name] = last[name].value
		if values[name] == cty.NilVal {
			value, more := root.Variables[name].ParseText(last[name].text)
			values[name], diags = value, append(diags, more...)
		}
	}
	return values, diags
}

func (w *Workspace) automaticVarFiles() []Variable {
	// The configuration has been read from this directory, so it can be listed.
	entries, _ := w.files().ReadDir(".")
	var first, auto []Variable
	for _, entry := range entries {
		switch name := strings.TrimSuffix(entry.Name(), ".json"); {
		case entry.IsDir():
		case name == "terraform.tfvars":
			first = append(first, VarFile(entry.Name()))
		case strings.HasSuffix(name, ".auto.tfvars"):
			auto = append(auto, VarFile(entry.Name()))
		}
	}
	return append(first, auto...)
}

func (w *Workspace) readVarFile(root *config.Module, name string, last map[string]Variable) hcl.Diagnostics {
	assignments, file, diags := config.ReadValues(w.files(), name)
	// A source line of this file could show a secret value.
	if file != nil && !hasSecretVariables(root) {
		w.addSources(map[string]*hcl.File{name: file})
	}
	for _, assignment := range assignments {
		if root.Variables[assignment.Name] == nil {
			diags = append(diags,
				diag.Warningf("Value for undeclared variable", "%s It is set in %s.", noSuchVariable(root, assignment.Name), name)...)
		} else {
			last[assignment.Name] = Var(assignment.Name, assignment.Value)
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

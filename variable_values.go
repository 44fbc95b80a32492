package tfhost

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// rootValues gives the values of the root variables from every source, and asks for the required ones that are left.
func (w *Workspace) rootValues(ctx context.Context, root *config.Module, inputs Inputs) (map[string]cty.Value, hcl.Diagnostics) {
	values, diags := w.givenValues(root, inputs.Variables)
	if diags.HasErrors() {
		return nil, diags
	}
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		if _, isSet := values[name]; !isSet && root.Variables[name].Required() {
			value, more := inputs.ask(ctx, root.Variables[name])
			values[name], diags = value, append(diags, more...)
		}
	}
	return values, diags
}

func (in Inputs) ask(ctx context.Context, variable *config.Variable) (cty.Value, hcl.Diagnostics) {
	if in.unsetIsUnknown {
		return cty.DynamicVal, nil
	}
	if in.Ask != nil {
		question := VariableQuestion{Name: variable.Name, Description: variable.Description, Secret: variable.Sensitive || variable.Ephemeral}
		if text, err := in.Ask(ctx, question); err == nil {
			return variable.ParseText(text)
		}
	}
	return cty.DynamicVal, diag.ErrorAt(variable.Range, "No value for required variable",
		"The variable %q is not set and has no default. Set it with -var, -var-file or TF_VAR_%[1]s.", variable.Name)
}

// applyValues gives a plan's variables with the ephemeral ones, which a saved plan must be given again.
func (w *Workspace) applyValues(ctx context.Context, p *Plan, inputs Inputs) (map[string]cty.Value, hcl.Diagnostics) {
	if p.origin == nil {
		return p.variables, nil
	}
	root := p.config.Module
	given, diags := w.givenValues(root, inputs.Variables)
	if diags.HasErrors() {
		return nil, diags
	}
	values := maps.Clone(p.data.Variables)
	if values == nil {
		values = map[string]cty.Value{}
	}
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		variable := root.Variables[name]
		value, isSet := given[name]
		switch {
		case variable.Ephemeral && isSet:
			values[name] = value
		case slices.Contains(p.data.EphemeralVariables, name):
			value, more := inputs.ask(ctx, variable)
			values[name], diags = value, append(diags, more...)
		case variable.Ephemeral && variable.Required():
			values[name] = cty.NullVal(cty.DynamicPseudoType)
		case isSet && !sameOnceConverted(variable, value, values[name]) && w.setsExplicitly(root, inputs.Variables, name):
			diags = append(diags, diag.ErrorAt(variable.Range, "Can't change variable when applying a saved plan",
				"The variable %q has another value than the plan was made with. Leave it out, or plan again.", name)...)
		}
	}
	return values, diags
}

func sameOnceConverted(variable *config.Variable, a, b cty.Value) bool {
	a, errA := variable.Convert(a)
	b, errB := variable.Convert(b)
	return errA == nil && errB == nil && a.RawEquals(b)
}

// setsExplicitly reports whether the variable is among those given, and not only in the environment or an automatic file.
func (w *Workspace) setsExplicitly(root *config.Module, variables []Variable, name string) bool {
	explicit := map[string]Variable{}
	for _, variable := range variables {
		explicit[variable.name] = variable
		if variable.file != "" {
			// The file has been read before, and its errors reported.
			_ = w.readVarFile(root, variable.file, explicit)
		}
	}
	_, isSet := explicit[name]
	return isSet
}

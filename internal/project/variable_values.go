package project

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
)

// Question asks for the value of a required variable that nothing has set.
type Question struct {
	Name, Description string
	// Secret answers should not be echoed.
	Secret bool
}

// Inputs are the values of the root variables for one operation.
type Inputs struct {
	Variables []Variable
	// Ask answers with text, as for -var. If it is nil, a missing value is an error.
	Ask func(context.Context, Question) (string, error)

	// UnsetIsUnknown takes the place of that error.
	UnsetIsUnknown bool
}

// Give adds an operation's inputs to the project's, so that the backend and the encryption go by them too.
// It must come before any state is opened.
func (p *Project) Give(inputs Inputs) {
	p.Inputs.Variables = slices.Concat(withoutFilesOf(inputs.Variables, p.Inputs.Variables), inputs.Variables)
	if inputs.Ask != nil {
		p.Inputs.Ask = inputs.Ask
	}
}

// askEarly gives config.LoadOptions its Ask. An answer is remembered, since the rest of the run needs the value too.
func (p *Project) askEarly(ctx context.Context) func(*config.Variable) (cty.Value, hcl.Diagnostics) {
	if p.Inputs.Ask == nil {
		return nil
	}
	return func(variable *config.Variable) (cty.Value, hcl.Diagnostics) {
		if value, ok := p.Memory.answered()[variable.Name]; ok {
			return value, nil
		}
		text, err := p.Inputs.Ask(ctx, questionFor(variable))
		if err != nil {
			return cty.NilVal, nil
		}
		value, diags := variable.ParseText(text)
		if !diags.HasErrors() {
			p.Memory.noteAnswer(variable.Name, value)
		}
		return value, diags
	}
}

func questionFor(variable *config.Variable) Question {
	return Question{Name: variable.Name, Description: variable.Description, Secret: variable.Sensitive || variable.Ephemeral}
}

// RootValues gives the values of the root variables from every source, and asks for the required ones that are left.
func (p *Project) RootValues(ctx context.Context, root *config.Module, inputs Inputs) (Values, hcl.Diagnostics) {
	values, diags := p.givenValues(root, inputs.Variables)
	if diags.HasErrors() {
		return Values{}, diags
	}
	if inputs.Ask == nil {
		inputs.Ask = p.Inputs.Ask
	}
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		if _, isSet := values.ByName[name]; !isSet && root.Variables[name].Required() {
			value, more := inputs.ask(ctx, root.Variables[name])
			values.ByName[name], diags = value, append(diags, more...)
		}
	}
	return values, diags
}

func (in Inputs) ask(ctx context.Context, variable *config.Variable) (cty.Value, hcl.Diagnostics) {
	if in.UnsetIsUnknown {
		return cty.DynamicVal, nil
	}
	if in.Ask != nil {
		if text, err := in.Ask(ctx, questionFor(variable)); err == nil {
			return variable.ParseText(text)
		}
	}
	return cty.DynamicVal, diag.ErrorAt(variable.Range, "No value for required variable",
		"The variable %q is not set and has no default. Set it with -var, -var-file or TF_VAR_%[1]s.", variable.Name)
}

// SavedPlanValues gives a plan's variables with the ephemeral ones, which a saved plan must be given again.
func (p *Project) SavedPlanValues(
	ctx context.Context, root *config.Module, saved *plan.Plan, inputs Inputs,
) (map[string]cty.Value, hcl.Diagnostics) {
	given, diags := p.givenValues(root, inputs.Variables)
	if diags.HasErrors() {
		return nil, diags
	}
	values := maps.Clone(saved.Variables)
	if values == nil {
		values = map[string]cty.Value{}
	}
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		variable := root.Variables[name]
		value, isSet := given.ByName[name]
		switch {
		case variable.Ephemeral && isSet:
			values[name] = value
		case slices.Contains(saved.EphemeralVariables, name):
			value, more := inputs.ask(ctx, variable)
			values[name], diags = value, append(diags, more...)
		case variable.Ephemeral && variable.Required():
			values[name] = cty.NullVal(cty.DynamicPseudoType)
		case isSet && !sameOnceConverted(variable, value, values[name]) && p.setsExplicitly(root, inputs.Variables, name):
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
func (p *Project) setsExplicitly(root *config.Module, variables []Variable, name string) bool {
	explicit := map[string]Variable{}
	for _, variable := range variables {
		explicit[variable.Name] = variable
		if variable.File != "" {
			// The file has been read before, and its errors reported.
			_ = p.readVarFile(root, variable.File, explicit)
		}
	}
	_, isSet := explicit[name]
	return isSet
}

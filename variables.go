package tfhost

import (
	"context"

	"github.com/zclconf/go-cty/cty"
)

// Variable gives values to root variables, after TF_VAR_ and the automatic .tfvars files.
// Of two that set the same variable, the later wins.
type Variable struct {
	name, text, file string
	value            cty.Value
}

// Var sets a variable to a value.
func Var(name string, value cty.Value) Variable { return Variable{name: name, value: value} }

// VarText sets a variable from text, as -var does.
func VarText(name, text string) Variable { return Variable{name: name, text: text} }

// VarFile sets variables from a file, as -var-file does.
func VarFile(path string) Variable { return Variable{file: path} }

// VariableQuestion asks for the value of a required variable that nothing has set.
type VariableQuestion struct {
	Name, Description string
	// Secret answers should not be echoed.
	Secret bool
}

// Inputs are the values of the root variables for one operation.
type Inputs struct {
	Variables []Variable
	// Ask answers with text, as for VarText. If it is nil, a missing value is an error.
	Ask func(context.Context, VariableQuestion) (string, error)

	// unsetIsUnknown takes the place of that error.
	unsetIsUnknown bool
}

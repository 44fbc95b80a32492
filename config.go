package tfhost

import (
	"context"
	"io"

	"github.com/hashicorp/hcl/v2"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/eval/funcs"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/project"
)

// Variable gives values to root variables, after TF_VAR_ and the automatic .tfvars files.
// Of two that set the same variable, the later wins.
type Variable struct {
	setting project.Variable
}

// Var sets a variable to a value.
func Var(name string, value cty.Value) Variable {
	return Variable{project.Variable{Name: name, Value: value}}
}

// VarText sets a variable from text, as -var does.
func VarText(name, text string) Variable {
	return Variable{project.Variable{Name: name, Text: text}}
}

// VarFile sets variables from a file, as -var-file does.
func VarFile(path string) Variable {
	return Variable{project.Variable{File: path}}
}

func settingsOf(variables []Variable) []project.Variable {
	return convertEach(variables, func(v Variable) project.Variable { return v.setting })
}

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
}

func (in Inputs) forProject() project.Inputs {
	inputs := project.Inputs{Variables: settingsOf(in.Variables)}
	if in.Ask != nil {
		inputs.Ask = func(ctx context.Context, question project.Question) (string, error) {
			return in.Ask(ctx, VariableQuestion(question))
		}
	}
	return inputs
}

// Validate checks the configuration for what would be wrong with any state and any values.
// What sets variables must be readable and name declared ones, but a value matters only to a module whose source
// or version depends on it.
func (w *Workspace) Validate(ctx context.Context, variables ...Variable) hcl.Diagnostics {
	return w.runner().Validate(ctx, settingsOf(variables)...)
}

// WriteConfigJSON writes the document of `tofu show -json -config`: the configuration, as a plan's JSON describes it.
// Its modules and providers must be installed.
func (w *Workspace) WriteConfigJSON(ctx context.Context, out io.Writer, variables ...Variable) hcl.Diagnostics {
	return w.runner().WriteConfig(ctx, out, settingsOf(variables))
}

// WriteModuleJSON writes the document of `tofu show -json -module=DIR`: what the module in a directory declares, without
// its expressions and the modules that it calls. Nothing need be installed.
func (w *Workspace) WriteModuleJSON(ctx context.Context, out io.Writer, dir string, variables ...Variable) hcl.Diagnostics {
	return w.runner().WriteModule(ctx, out, dir, settingsOf(variables))
}

// FormatOptions say which files to format.
type FormatOptions struct {
	// Paths are files and directories. None means the workspace's directory.
	Paths     []string
	Recursive bool
	// DryRun leaves the files as they are.
	DryRun bool
}

// FormattedFile is a file that was not in the canonical style.
type FormattedFile struct {
	// Path is relative to the workspace's directory.
	Path          string
	Before, After []byte
}

// Format rewrites configuration and variable files in the canonical style, and gives those
// that were not in it. A file with a syntax error is reported and left alone.
func (w *Workspace) Format(ctx context.Context, options FormatOptions) ([]FormattedFile, hcl.Diagnostics) {
	changed, diags := w.project().Format(ctx, project.FormatOptions(options))
	return convertEach(changed, func(f project.FormattedFile) FormattedFile { return FormattedFile(f) }), diags
}

// FormatSource gives the text of one file in the canonical style. The name is for diagnostics.
func (w *Workspace) FormatSource(name string, text []byte) ([]byte, hcl.Diagnostics) {
	return w.project().FormatSource(name, text)
}

// Functions describes the built-in functions of the language.
func Functions() *tfjson.MetadataFunctions { return funcs.Signatures() }

// GraphOptions say which graph is wanted. The zero value is the configuration's.
type GraphOptions struct {
	// Plan asks for the graph of its apply, and WorstCase for that of an apply that replaces everything.
	Plan      *Plan
	WorstCase bool
	// Report, if set, is told what each step of an apply's graph did.
	Report func(graph.StepReport)
	// Variables matter only to a module whose source or version depends on one.
	Variables []Variable
}

// Graph gives the order in which things are done. A graph with a cycle is given beside the error, to be drawn.
func (w *Workspace) Graph(ctx context.Context, options GraphOptions) (*graph.Graph, hcl.Diagnostics) {
	return w.runner().Graph(ctx, operation.GraphOptions{
		Plan: options.Plan.unwrap(), WorstCase: options.WorstCase, Report: options.Report, Variables: settingsOf(options.Variables),
	})
}

// InspectOptions say which values an Inspector sees.
type InspectOptions struct {
	Variables []Variable
	// Planned gives objects the values that a new plan has for them, in place of the state's.
	Planned bool
}

// Inspector evaluates expressions as if they were in the root module. It holds no lock and changes nothing.
type Inspector struct {
	inspector *operation.Inspector
}

// Inspect gives an inspector, which the caller closes unless there are errors.
// Without Planned, a required variable that is not set is unknown.
func (w *Workspace) Inspect(ctx context.Context, options InspectOptions) (*Inspector, hcl.Diagnostics) {
	inspector, diags := w.runner().Inspect(ctx, operation.InspectOptions{Variables: settingsOf(options.Variables), Planned: options.Planned})
	if inspector == nil {
		return nil, diags
	}
	return &Inspector{inspector}, diags
}

// Evaluate gives an expression's value. Its sensitive and ephemeral parts are marked.
func (i *Inspector) Evaluate(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	return i.inspector.Evaluate(expr)
}

// Close stops the providers, whose functions an expression may have called.
func (i *Inspector) Close(ctx context.Context) hcl.Diagnostics { return i.inspector.Close(ctx) }

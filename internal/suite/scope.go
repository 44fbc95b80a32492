package suite

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/marks"
)

// scope evaluates a test file's own expressions, which can refer to variables and to the outputs of runs. Its user holds the file's mutex.
type scope struct {
	file *file
	// module is the one whose variables OpenTofu lets these expressions see.
	module *config.Module
	// own has the run's variables, where they count. self is the file's variable that is being evaluated.
	own  map[string]cty.Value
	self string

	diags hcl.Diagnostics
	// isBlocked says that something is missing whose failure is not this scope's to report.
	isBlocked bool
}

func (s *scope) report(diags hcl.Diagnostics) { s.diags = s.diags.Extend(diags) }

func (s *scope) failed() bool { return s.isBlocked || s.diags.HasErrors() }

// value gives an expression's value, which is known unless the scope has failed.
func (s *scope) value(expr hcl.Expression) cty.Value {
	context, ok := s.context(expr.Variables())
	if !ok {
		return cty.DynamicVal
	}
	value, diags := expr.Value(context)
	s.report(diags)
	if diags.HasErrors() || !s.requireKnown(value, expr.Range()) {
		return cty.DynamicVal
	}
	return value
}

func (s *scope) requireKnown(value cty.Value, at hcl.Range) bool {
	if !value.IsWhollyKnown() {
		s.report(diag.ErrorAt(at, "Reference to unknown value",
			"This needs an output that its run has left unknown, as one with command = plan does. Have that run apply."))
	}
	return value.IsWhollyKnown()
}

// context gives what the traversals refer to, and whether all of it is there.
func (s *scope) context(traversals []hcl.Traversal) (*hcl.EvalContext, bool) {
	found := map[string]map[string]cty.Value{"var": {}, "run": {}}
	complete := true
	for _, traversal := range traversals {
		if config.IsTypeKeyword(traversal) {
			continue
		}
		if value := s.lookUp(traversal); value != cty.NilVal {
			found[traversal.RootName()][nameIn(traversal)] = value
		} else {
			complete = false
		}
	}
	variables := map[string]cty.Value{"var": cty.ObjectVal(found["var"]), "run": cty.ObjectVal(found["run"])}
	return &hcl.EvalContext{Variables: variables, Functions: s.file.functions}, complete
}

// lookUp gives cty.NilVal if it fails.
func (s *scope) lookUp(traversal hcl.Traversal) cty.Value {
	name, at := nameIn(traversal), traversal.SourceRange()
	switch root := traversal.RootName(); {
	case name != "" && root == "var":
		return s.variable(name, at)
	case name == "" || root != "run":
		s.report(diag.ErrorAt(at, "Invalid reference", "Here a test file can refer only to var.NAME and to run.NAME.OUTPUT."))
	case s.file.runNamed(name) == nil:
		var names []string
		for _, r := range s.file.runs {
			names = append(names, r.Name)
		}
		s.report(diag.ErrorAt(at, "Reference to unknown run block", "This file has no run %q.%s", name, diag.DidYouMean(name, names)))
	case s.file.outputs[name] == cty.NilVal:
		s.isBlocked = true
	default:
		return s.file.outputs[name]
	}
	return cty.NilVal
}

func (s *scope) variable(name string, at hcl.Range) cty.Value {
	if value, ok := s.own[name]; ok {
		return value
	}
	if s.file.defines(name) && name != s.self {
		return s.fileVariable(name)
	}
	if s.file.isOpenTofu() {
		// OpenTofu has no variable blocks in test files, and goes by the module's.
		declared := cmp.Or(s.module.Variables[name], &config.Variable{Name: name, Range: at})
		if value := cmp.Or(s.given(declared), declared.Default); value != cty.NilVal {
			return value
		}
	} else if value := s.given(&config.Variable{Name: name, ParsesAsHCL: true, Range: at}); value != cty.NilVal {
		s.report(diag.WarningAt(at, "Variable referenced without definition",
			"var.%s is set outside the test file. Declare it here with a variable block: without one, its text is read as an expression.", name))
		if !value.IsKnown() {
			return cty.NilVal
		}
		return value
	}
	s.report(diag.ErrorAt(at, "Reference to unavailable variable", "Neither the test file nor anything outside it sets a variable %q.%s",
		name, diag.DidYouMean(name, slices.Collect(maps.Keys(s.file.block.Variables)))))
	return cty.NilVal
}

// given gives what is set for a variable outside the file, or cty.NilVal.
func (s *scope) given(declared *config.Variable) cty.Value {
	value, diags := s.file.settings.Value(declared)
	s.report(diags)
	if value != cty.NilVal && !diags.HasErrors() {
		s.file.given[declared.Name] = value
	}
	return value
}

func (s *scope) fileVariable(name string) cty.Value {
	value := s.file.variable(name)
	s.isBlocked = s.isBlocked || value == cty.NilVal
	return value
}

func (f *file) defines(name string) bool {
	return f.block.Variables[name] != nil || f.block.Declared[name] != nil
}

// variable gives a variable that the file defines, which is evaluated once. After an error, which is the file's, it is cty.NilVal.
func (f *file) variable(name string) cty.Value {
	if value, isKnown := f.variables[name]; isKnown {
		return value
	}
	s := &scope{file: f, module: f.tests.Root.Module, self: name}
	var value cty.Value
	if attr := f.block.Variables[name]; attr != nil {
		value = s.value(attr.Expr)
	} else {
		value = s.declared(f.block.Declared[name])
	}
	if s.failed() {
		value = cty.NilVal
	}
	f.report(s.diags)
	f.variables[name] = value
	return value
}

// declared gives the value of a variable block. As in Terraform it is not marked sensitive, since a module would then have to
// declare its outputs so. A failed assertion hides it all the same.
func (s *scope) declared(variable *config.Variable) cty.Value {
	given := s.given(variable)
	if given == cty.NilVal && variable.Required() {
		s.report(missingValue(variable))
		return cty.DynamicVal
	}
	value, err := variable.Convert(given)
	if err != nil {
		s.report(diag.ErrorAt(variable.Range, "Invalid value for input variable",
			"The value is not suitable for var.%s: %s.", variable.Name, err))
	}
	if variable.Ephemeral {
		return value.Mark(marks.Ephemeral)
	}
	return value
}

func missingValue(variable *config.Variable) hcl.Diagnostics {
	return diag.ErrorAt(variable.Range, "No value for required variable",
		"The variable %q is not set and has no default. Set it in a variables block, or with -var, -var-file or TF_VAR_%[1]s.", variable.Name)
}

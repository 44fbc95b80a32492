package funcs

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// templates renders templates with the functions of one table.
type templates struct {
	Options
	all table
	// parsed has the *template of each templateSource so far.
	parsed *sync.Map
	// depth and nesting are set for the functions that a template calls.
	depth   int
	nesting *nesting
}

type templateSource struct{ name, text string }

type template struct {
	expr      hcl.Expression
	variables []hcl.Traversal
	calls     []string
}

// renderError is a failure inside a template. It may quote the variables, which are unmarked there.
type renderError struct{ hcl.Diagnostics }

func (o Options) templateFunctions(all table) table {
	return (&templates{Options: o, all: all, parsed: &sync.Map{}}).functions()
}

func (t *templates) functions() table {
	vars := function.Parameter{Name: "vars", Type: cty.DynamicPseudoType, AllowMarked: true, AllowUnknown: true}
	functions := table{
		"templatefile": function.New(&function.Spec{
			Description: "Renders the template in a file with the given variables.",
			Params:      parameters{{Name: "path", Type: cty.String, AllowMarked: true, AllowUnknown: true}, vars},
			Type:        function.StaticReturnType(cty.DynamicPseudoType),
			Impl:        func(args []cty.Value, _ cty.Type) (cty.Value, error) { return t.renderFile(args[0], args[1]) },
		}),
		"templatestring": define("Renders the template in a string, given by reference, with the given variables.",
			parameters{{Name: "template", Type: customdecode.ExpressionClosureType},
				{Name: "vars", Type: cty.DynamicPseudoType}}, cty.String, t.renderString),
	}
	if t.Dialect == config.OpenTofu {
		functions["templatestring"] = t.anyStringFunction()
	}
	return functions
}

func (t *templates) renderFile(name, vars cty.Value) (cty.Value, error) {
	vars, varMarks := vars.UnmarkDeep()
	if !name.IsKnown() || !vars.IsKnown() {
		return cty.DynamicVal.WithSameMarks(name).WithMarks(varMarks), nil
	}
	source, err := t.readText(plainText(name))
	if err != nil {
		return cty.NilVal, function.NewArgError(0, err)
	}
	result, err := t.render(templateSource{plainText(name), source}, vars, true)
	if err != nil {
		return cty.NilVal, err
	}
	return result.WithSameMarks(name).WithMarks(varMarks), nil
}

func (t *templates) renderString(args []cty.Value) (cty.Value, error) {
	closure := customdecode.ExpressionClosureFromVal(args[0])
	if !isReference(closure.Expression) {
		return cty.NilVal, function.NewArgErrorf(0,
			"it must be a reference to a string, such as local.template, because a template written here would be rendered twice")
	}
	source, diags := closure.Value()
	switch {
	case diags.HasErrors():
		return cty.NilVal, function.NewArgError(0, diags)
	case source.IsNull() || source.Type() != cty.String && source.Type() != cty.DynamicPseudoType:
		return cty.NilVal, function.NewArgErrorf(0, "a string is required")
	case !source.IsKnown():
		return cty.UnknownVal(cty.String).WithSameMarks(source), nil
	}
	result, err := t.render(templateSource{"<template>", plainText(source)}, args[1], false)
	if err != nil && isSecret(source) {
		return cty.NilVal, withoutDetails(err)
	} else if err != nil {
		return cty.NilVal, err
	}
	result, err = convert.Convert(result, cty.String)
	if err != nil || result.IsNull() {
		return cty.NilVal, errors.New("the template must give a string")
	}
	return result.WithSameMarks(source), nil
}

func isReference(expr hcl.Expression) bool {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return true
	case *hclsyntax.RelativeTraversalExpr:
		return isReference(expr.Source)
	case *hclsyntax.IndexExpr:
		return isReference(expr.Collection)
	case *hclsyntax.SplatExpr:
		return isReference(expr.Source)
	default:
		return false
	}
}

func (t *templates) render(source templateSource, vars cty.Value, mayReadFiles bool) (cty.Value, error) {
	if !vars.Type().IsMapType() && !vars.Type().IsObjectType() {
		return cty.NilVal, function.NewArgErrorf(1, "a map or an object is required")
	}
	parsed, err := t.parse(source)
	if err != nil {
		return cty.NilVal, err
	}
	inner, err := t.inner()
	if err != nil {
		return cty.NilVal, err
	}
	scope := &hcl.EvalContext{Variables: vars.AsValueMap(), Functions: inner.functionsFor(parsed, mayReadFiles)}
	for name := range scope.Variables {
		if !hclsyntax.ValidIdentifier(name) {
			return cty.NilVal, function.NewArgErrorf(1,
				"each key must be a name: letters, digits, underscores and dashes, with no digit or dash first")
		}
	}
	for _, traversal := range parsed.variables {
		name := traversal.RootName()
		if _, ok := scope.Variables[name]; !ok && !config.IsTypeKeyword(traversal) {
			return cty.NilVal, function.NewArgErrorf(1, "the template uses %q at %s, and there is no such key%s", name, traversal.SourceRange(),
				diag.DidYouMean(name, slices.Collect(maps.Keys(scope.Variables))))
		}
	}
	result, diags := parsed.expr.Value(scope)
	if diags.HasErrors() && inner.nesting.exceeded != nil {
		// Each level would repeat it once more.
		return cty.NilVal, inner.nesting.exceeded
	} else if diags.HasErrors() {
		return cty.NilVal, renderError{diags}
	}
	return result, nil
}

func (t *templates) parse(source templateSource) (*template, error) {
	if known, ok := t.parsed.Load(source); ok {
		return known.(*template), nil
	}
	if diags := config.CheckTemplate(source.name, []byte(source.text)); diags.HasErrors() {
		return nil, errors.New(diags[0].Detail)
	}
	expr, diags := hclsyntax.ParseTemplate([]byte(source.text), source.name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	parsed := &template{expr: expr, variables: expr.Variables()}
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			parsed.calls = append(parsed.calls, call.Name)
		}
		return nil
	})
	t.parsed.Store(source, parsed)
	return parsed, nil
}

// functionsFor gives the functions that a template calls.
func (t *templates) functionsFor(parsed *template, mayReadFiles bool) table {
	functions := table{}
	for _, name := range parsed.calls {
		fn, ok := t.all[name]
		switch short := strings.TrimPrefix(name, "core::"); {
		case isTemplateFunction(short) && t.Dialect == config.OpenTofu:
			fn = guarded(short, t.checked(short, t.functions()[short]))
		case isTemplateFunction(short):
			fn = refusal("a template cannot call " + short + "; pass the result in as a variable")
		case ok && readsFiles(short) && !mayReadFiles:
			fn = refusal("the template of templatestring cannot read files; pass the result in as a variable")
		case !ok && t.ProviderFunction != nil && strings.HasPrefix(name, "provider::"):
			fn, ok = t.ProviderFunction(name)
		}
		if ok {
			functions[name] = fn
		}
	}
	return functions
}

package funcs

import (
	"errors"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

type (
	parameters = []function.Parameter
	callFunc   = func(args []cty.Value) (cty.Value, error)
)

func notNull(b *cty.RefinementBuilder) *cty.RefinementBuilder { return b.NotNull() }

func text(name string) function.Parameter   { return function.Parameter{Name: name, Type: cty.String} }
func number(name string) function.Parameter { return function.Parameter{Name: name, Type: cty.Number} }

// anything is a parameter that takes every value as it is: null, unknown or marked.
func anything(name string) function.Parameter {
	return permissive(function.Parameter{Name: name, Type: cty.DynamicPseudoType})
}

func permissive(p function.Parameter) function.Parameter {
	p.AllowNull, p.AllowUnknown, p.AllowDynamicType, p.AllowMarked = true, true, true, true
	return p
}

// define makes a function whose result has one type and is never null.
func define(description string, params parameters, result cty.Type, call callFunc) function.Function {
	return defineVariadic(description, params, nil, result, call)
}

func defineVariadic(description string, params parameters, rest *function.Parameter, result cty.Type, call callFunc) function.Function {
	return function.New(&function.Spec{
		Description:  description,
		Params:       params,
		VarParam:     rest,
		Type:         function.StaticReturnType(result),
		RefineResult: notNull,
		Impl:         func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	})
}

// stringToString makes a function of one string.
func stringToString(description, param string, call func(string) (string, error)) function.Function {
	return define(description, parameters{text(param)}, cty.String, func(args []cty.Value) (cty.Value, error) {
		result, err := call(args[0].AsString())
		return cty.StringVal(result), blameFirst(err)
	})
}

// blameFirst blames the first argument for an error, if there is one.
func blameFirst(err error) error {
	if err == nil {
		return nil
	}
	return function.NewArgError(0, err)
}

func infallible(call func(string) string) func(string) (string, error) {
	return func(s string) (string, error) { return call(s), nil }
}

// around gives a function with fn's parameters that hands every call, whatever its arguments, to call.
func around(fn function.Function, call callFunc) function.Function {
	spec := &function.Spec{
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	}
	for _, p := range fn.Params() {
		spec.Params = append(spec.Params, permissive(p))
	}
	if rest := fn.VarParam(); rest != nil {
		spec.VarParam = new(permissive(*rest))
	}
	return function.New(spec)
}

// refusal is a function that always fails.
func refusal(reason string) function.Function {
	return function.New(&function.Spec{
		VarParam: new(anything("arguments")),
		Type:     func([]cty.Value) (cty.Type, error) { return cty.NilType, errors.New(strings.TrimSuffix(reason, ".")) },
	})
}

// plain gives a value without its own marks, and whether it is known and not null.
func plain(value cty.Value) (cty.Value, bool) {
	value, _ = value.Unmark()
	return value, value.IsKnown() && !value.IsNull()
}

// plainText gives a known string, or nothing.
func plainText(value cty.Value) string {
	if value, ok := plain(value); ok && value.Type() == cty.String {
		return value.AsString()
	}
	return ""
}

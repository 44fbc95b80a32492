package funcs

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func stringFunctions() table {
	subject := function.Parameter{Name: "str", Type: cty.String, AllowUnknown: true}
	return table{
		"startswith": define("Tells whether a string starts with another.", parameters{subject, text("prefix")}, cty.Bool, startsWith),
		"endswith":   define("Tells whether a string ends with another.", parameters{text("str"), text("suffix")}, cty.Bool, endsWith),
		"strcontains": function.New(&function.Spec{
			Description: "Tells whether a string contains another.",
			Params:      parameters{text("str"), text("substr")},
			Type:        function.StaticReturnType(cty.Bool),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				return cty.BoolVal(strings.Contains(args[0].AsString(), args[1].AsString())), nil
			},
		}),
		"replace": define("Replaces each match of a substring, or of a regular expression between slashes.",
			parameters{text("str"), text("substr"), text("replace")}, cty.String, replace),
		"basename": stringToString("Gives the last element of a path.", "path", infallible(filepath.Base)),
		"dirname":  stringToString("Gives a path without its last element.", "path", infallible(filepath.Dir)),
	}
}

func endsWith(args []cty.Value) (cty.Value, error) {
	return cty.BoolVal(strings.HasSuffix(args[0].AsString(), args[1].AsString())), nil
}

// startsWith can answer for an unknown string of which enough of the start is known.
func startsWith(args []cty.Value) (cty.Value, error) {
	prefix := args[1].AsString()
	if args[0].IsKnown() {
		return cty.BoolVal(strings.HasPrefix(args[0].AsString(), prefix)), nil
	}
	if known := args[0].Range().StringPrefix(); len(known) >= len(prefix) {
		return cty.BoolVal(strings.HasPrefix(known, prefix)), nil
	}
	return cty.UnknownVal(cty.Bool), nil
}

func replace(args []cty.Value) (cty.Value, error) {
	subject, search, replacement := args[0].AsString(), args[1].AsString(), args[2].AsString()
	if len(search) < 2 || search[0] != '/' || search[len(search)-1] != '/' {
		if err := checkBytes(float64(strings.Count(subject, search)) * float64(len(replacement))); err != nil {
			return cty.NilVal, err
		}
		return cty.StringVal(strings.ReplaceAll(subject, search, replacement)), nil
	}
	pattern, err := regexp.Compile(search[1 : len(search)-1])
	if err != nil {
		return cty.NilVal, function.NewArgError(1, err)
	}
	// The matches are counted only if the worst case is too large.
	size := float64(len(subject)) * float64(1+strings.Count(replacement, "$"))
	if checkBytes(size+float64(len(subject)+1)*float64(len(replacement))) != nil {
		pattern.ReplaceAllStringFunc(subject, func(string) string {
			size += float64(len(replacement))
			return ""
		})
		if err := checkBytes(size); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.StringVal(pattern.ReplaceAllString(subject, replacement)), nil
}

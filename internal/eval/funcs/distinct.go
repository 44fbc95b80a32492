package funcs

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// distinctFunc is the library's, which compares every element with every other, in linear time.
func distinctFunc() function.Function {
	return function.New(&function.Spec{
		Description:  stdlib.DistinctFunc.Description(),
		Params:       stdlib.DistinctFunc.Params(),
		Type:         func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
		RefineResult: notNull,
		Impl: func(args []cty.Value, result cty.Type) (cty.Value, error) {
			if !args[0].IsWhollyKnown() {
				return cty.UnknownVal(result), nil
			}
			if args[0].LengthInt() == 0 {
				return args[0], nil
			}
			var kept []cty.Value
			seen := valueSet{}
			for _, element := range args[0].Elements() {
				if !seen.has(element) {
					seen.add(element)
					kept = append(kept, element)
				}
			}
			return cty.ListVal(kept), nil
		},
	})
}

// valueSet holds wholly known values without marks, by their fingerprints.
type valueSet map[string][]cty.Value

func (s valueSet) add(value cty.Value) {
	key := fingerprint(value)
	s[key] = append(s[key], value)
}

// alike gives the members that may equal the value.
func (s valueSet) alike(value cty.Value) []cty.Value { return s[fingerprint(value)] }

func (s valueSet) has(value cty.Value) bool {
	return slices.ContainsFunc(s.alike(value), func(other cty.Value) bool { return value.Equals(other).True() })
}

// fingerprint is the same for equal values. cty's own hash tells 0 from -0.
func fingerprint(value cty.Value) string {
	var text []byte
	for _, part := range cty.DeepValues(value) {
		switch {
		case part.IsNull():
		case part.Type() == cty.String:
			text = append(text, part.AsString()...)
		case part.Type() == cty.Number:
			whole, _ := part.AsBigFloat().Int64()
			text = strconv.AppendInt(text, whole, 10)
		}
	}
	return string(text)
}

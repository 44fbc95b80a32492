package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/internal/marks"
)

func markFunctions() table {
	return table{
		"sensitive": remarking("Marks a value as sensitive.", func(value cty.Value) cty.Value { return value.Mark(marks.Sensitive) }),
		"nonsensitive": remarking("Takes the sensitive mark off a value, but not off its elements.", func(value cty.Value) cty.Value {
			return without(marks.Sensitive, value)
		}),
		"ephemeralasnull": remarking("Replaces each ephemeral part of a value with null.", ephemeralAsNull),
		"issensitive": function.New(&function.Spec{
			Description: "Tells whether a value is marked as sensitive.",
			Params:      parameters{anything("value")},
			Type:        function.StaticReturnType(cty.Bool),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				// An unknown value may turn out to be sensitive.
				if sensitive := args[0].HasMark(marks.Sensitive); sensitive || args[0].IsKnown() {
					return cty.BoolVal(sensitive), nil
				}
				return cty.UnknownVal(cty.Bool), nil
			},
		}),
	}
}

// remarking makes a function whose result has the type of its argument.
func remarking(description string, change func(cty.Value) cty.Value) function.Function {
	return function.New(&function.Spec{
		Description: description,
		Params:      parameters{anything("value")},
		Type:        func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
		Impl:        func(args []cty.Value, _ cty.Type) (cty.Value, error) { return change(args[0]), nil },
	})
}

func without(mark marks.Mark, value cty.Value) cty.Value {
	value, others := value.Unmark()
	delete(others, mark)
	return value.WithMarks(others)
}

func ephemeralAsNull(value cty.Value) cty.Value {
	// The callback never fails.
	result, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if !part.HasMark(marks.Ephemeral) {
			return part, nil
		}
		if !part.IsKnown() {
			return without(marks.Ephemeral, cty.UnknownVal(part.Type()).WithSameMarks(part)), nil
		}
		return without(marks.Ephemeral, cty.NullVal(part.Type()).WithSameMarks(part)), nil
	})
	return result
}

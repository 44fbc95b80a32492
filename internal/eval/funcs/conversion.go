package funcs

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/internal/conversion"
)

func conversionFunctions() table {
	return table{
		"convert":  convertFunc(),
		"tobool":   conversionTo(cty.Bool),
		"tolist":   conversionTo(cty.List(cty.DynamicPseudoType)),
		"tomap":    conversionTo(cty.Map(cty.DynamicPseudoType)),
		"tonumber": conversionTo(cty.Number),
		"toset":    conversionTo(cty.Set(cty.DynamicPseudoType)),
		"tostring": conversionTo(cty.String),
	}
}

// conversionTo leaves marks where they are in the value, which the library's functions do not.
func conversionTo(want cty.Type) function.Function {
	return function.New(&function.Spec{
		Description: "Converts a value to " + want.FriendlyNameForConstraint() + ".",
		Params:      parameters{anything("v")},
		Type:        function.StaticReturnType(want),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			converted, err := conversion.Convert(args[0], want)
			if err == nil && !args[0].IsKnown() {
				return cty.UnknownVal(want).WithSameMarks(args[0]), nil
			} else if err == nil {
				return converted, nil
			}
			given := args[0].Type().FriendlyName()
			if s := plainText(args[0]); s != "" && !isSecret(args[0]) {
				given = strconv.Quote(s)
			}
			return cty.NilVal, function.NewArgErrorf(0, "cannot convert %s to %s", given, want.FriendlyNameForConstraint())
		},
	})
}

func convertFunc() function.Function {
	value := anything("value")
	value.AllowMarked = false
	return function.New(&function.Spec{
		Description: "Converts a value to the type that a type constraint describes.",
		Params:      parameters{value, {Name: "type", Type: customdecode.ExpressionType}},
		Type:        function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			want, defaults, diags := typeexpr.TypeConstraintWithDefaults(customdecode.ExpressionFromVal(args[1]))
			if diags.HasErrors() {
				return cty.NilVal, function.NewArgErrorf(1, "%s", strings.TrimSuffix(diags[0].Detail, "."))
			}
			value := args[0]
			if !value.IsKnown() { // As in Terraform, a type that cannot fit is refused only once the value is known.
				return cty.UnknownVal(want.WithoutOptionalAttributesDeep()), nil
			}
			if defaults != nil {
				value = defaults.Apply(value)
			}
			value, err := convert.Convert(value, want)
			return value, blameFirst(err)
		},
	})
}

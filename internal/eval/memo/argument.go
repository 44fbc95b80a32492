package memo

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/conversion"
)

// collectionArgument is an argument that HCL would convert to its parameter's type in quadratic time.
type collectionArgument struct {
	hclsyntax.Expression
	function string
	position int
}

// convertArguments changes the call, if its function has parameters that are lists, sets or maps.
func convertArguments(call *hclsyntax.FunctionCallExpr) {
	switch functionName(call) {
	case "alltrue", "anytrue", "chunklist", "compact", "distinct", "join", "matchkeys",
		"setintersection", "setsubtract", "setunion", "sort", "transpose", "zipmap":
		for position, arg := range call.Args {
			if !call.ExpandFinal {
				call.Args[position] = &collectionArgument{arg, call.Name, position}
			}
		}
	}
}

func (a *collectionArgument) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := a.Expression.Value(scope)
	if !value.Type().IsTupleType() && !value.Type().IsObjectType() {
		return value, diags
	}
	if want := a.parameterType(scope); want.IsCollectionType() {
		if converted, err := conversion.Convert(value, want); err == nil && !converted.Type().HasDynamicTypes() {
			return converted, diags
		}
	}
	return value, diags
}

func (a *collectionArgument) parameterType(scope *hcl.EvalContext) cty.Type {
	scope = functionsIn(scope)
	if scope == nil {
		return cty.DynamicPseudoType
	}
	switch function, exists := scope.Functions[a.function]; {
	case exists && a.position < len(function.Params()):
		return function.Params()[a.position].Type
	case exists && function.VarParam() != nil:
		return function.VarParam().Type
	default:
		return cty.DynamicPseudoType
	}
}

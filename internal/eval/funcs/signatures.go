package funcs

import (
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Signatures describes every built-in function, as `metadata functions -json` prints them.
func Signatures() *tfjson.MetadataFunctions {
	signatures := map[string]*tfjson.FunctionSignature{}
	for name, fn := range merged(pure(), Options{}.functions(nil)) {
		signatures[name] = signature(name, fn)
		signatures["core::"+name] = signatures[name]
	}
	return &tfjson.MetadataFunctions{FormatVersion: "1.0", Signatures: signatures}
}

func signature(name string, fn function.Function) *tfjson.FunctionSignature {
	s := &tfjson.FunctionSignature{Description: fn.Description()}
	var types []cty.Type
	for _, p := range fn.Params() {
		s.Parameters, types = append(s.Parameters, parameter(p)), append(types, p.Type)
	}
	if rest := fn.VarParam(); rest != nil {
		s.VariadicParameter, types = parameter(*rest), append(types, rest.Type)
	}
	var err error
	s.ReturnType, err = fn.ReturnType(types)
	if err != nil {
		s.ReturnType = cty.DynamicPseudoType
	}
	if name == "templatestring" {
		s.Parameters[0].Type, s.ReturnType = cty.String, cty.String
	}
	return s
}

func parameter(p function.Parameter) *tfjson.FunctionParameter {
	// A capsule is how a function takes an expression that is not yet evaluated.
	if p.Type.IsCapsuleType() {
		p.Type = cty.DynamicPseudoType
	}
	return &tfjson.FunctionParameter{Name: p.Name, Description: p.Description, IsNullable: p.AllowNull, Type: p.Type}
}

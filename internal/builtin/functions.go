package builtin

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/tfproto"
)

func functionSignatures() map[string]*tfproto.Function {
	signature := func(parameter string, in, out cty.Type, summary string) *tfproto.Function {
		return &tfproto.Function{
			Parameters: []tfproto.Parameter{{Name: parameter, Type: in}}, Return: out,
			Summary: summary, Description: tfproto.Description{Text: summary + "."},
		}
	}
	return map[string]*tfproto.Function{
		"decode_tfvars": signature("src", cty.String, cty.DynamicPseudoType, "Reads the text of a .tfvars file as an object"),
		"encode_tfvars": signature("value", cty.DynamicPseudoType, cty.String, "Writes an object as the text of a .tfvars file"),
		"encode_expr":   signature("value", cty.DynamicPseudoType, cty.String, "Writes a value as an expression"),
	}
}

func (p *provider) CallFunction(_ context.Context, name string, args []cty.Value) (cty.Value, error) {
	signature := p.schema.Functions[name]
	switch {
	case signature == nil:
		return cty.DynamicVal, fmt.Errorf("the terraform provider has no function %q", name)
	case len(args) != 1:
		return cty.DynamicVal, fmt.Errorf("%s takes one argument", name)
	case args[0].IsNull():
		return cty.DynamicVal, function.NewArgErrorf(0, "must not be null")
	case !args[0].IsWhollyKnown():
		return cty.UnknownVal(signature.Return), nil
	case name == "decode_tfvars":
		return decodeVariables(args[0].AsString())
	case name == "encode_tfvars":
		return encodeVariables(args[0])
	default:
		return cty.StringVal(string(hclwrite.TokensForValue(args[0]).Bytes())), nil
	}
}

func encodeVariables(object cty.Value) (cty.Value, error) {
	if t := object.Type(); !t.IsObjectType() && !t.IsMapType() {
		return cty.DynamicVal, function.NewArgErrorf(0, "must be an object or a map, with a member for each variable")
	}
	file := hclwrite.NewEmptyFile()
	for name, value := range object.Elements() {
		if !hclsyntax.ValidIdentifier(name.AsString()) {
			return cty.DynamicVal, function.NewArgErrorf(0, "has a key that is not a valid name for a variable")
		}
		file.Body().SetAttributeValue(name.AsString(), value)
	}
	return cty.StringVal(string(file.Bytes())), nil
}

func decodeVariables(source string) (cty.Value, error) {
	if diags := config.CheckExpression("the text", []byte(source)); diags.HasErrors() {
		return cty.DynamicVal, function.NewArgErrorf(0, "is too complex: %s", strings.TrimSuffix(diags[0].Detail, "."))
	}
	file, diags := hclsyntax.ParseConfig([]byte(source), "the text", hcl.InitialPos)
	var assignments hcl.Attributes
	if !diags.HasErrors() {
		assignments, diags = file.Body.JustAttributes()
	}
	values := make(map[string]cty.Value, len(assignments))
	for name, assignment := range assignments {
		value, valueDiags := assignment.Expr.Value(nil)
		values[name], diags = value, append(diags, valueDiags...)
	}
	if diags.HasErrors() {
		return cty.DynamicVal, function.NewArgErrorf(0, "is not a valid .tfvars file: %s", diags)
	}
	return cty.ObjectVal(values), nil
}

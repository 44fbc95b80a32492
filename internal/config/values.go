package config

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/workdir"
)

// Assignment is one value of a .tfvars file.
type Assignment struct {
	Name  string
	Value cty.Value
	// Range is where the value is written.
	Range hcl.Range
}

// ParseText reads the text that -var, TF_VAR_ or a prompt gives for the variable. It does not convert the value.
func (v *Variable) ParseText(text string) (cty.Value, hcl.Diagnostics) {
	if !v.ParsesAsHCL {
		return cty.StringVal(text), nil
	}
	value := cty.DynamicVal
	expr, diags := parseExpression(text, "<value for var."+v.Name+">", hcl.InitialPos)
	if !diags.HasErrors() {
		value, diags = expr.Value(nil)
	}
	if !diags.HasErrors() {
		return value, nil
	}
	cause := ""
	if !v.Sensitive && !v.Ephemeral {
		cause = fmt.Sprintf(" %s: %s", diags[0].Summary, diags[0].Detail)
	}
	return cty.DynamicVal, diag.ErrorAt(v.Range, "Invalid value for input variable",
		`The text given for var.%s must be a literal expression, such as ["a"] or {a = 1}.%s`, v.Name, cause)
}

// ReadValues reads a .tfvars file, or a JSON one if the name ends in .json.
// The file, which is for showing diagnostics, is nil if it could not be read.
func ReadValues(dir workdir.Dir, name string) ([]Assignment, *hcl.File, hcl.Diagnostics) {
	data, err := dir.Read(name, MaxFileSize)
	if err != nil {
		return nil, nil, diag.Errorf("Cannot read variables file", "%s: %s.", name, workdir.Cause(err))
	}
	file, diags := parseFile(name, data)
	if diags.HasErrors() {
		return nil, file, diags
	}
	var d decoder
	if body, ok := file.Body.(*hclsyntax.Body); ok && len(body.Blocks) > 0 && body.Blocks[0].Type == "variable" {
		d.errorf(body.Blocks[0].DefRange(), "Variable declaration in a variables file",
			"This file gives values, as NAME = VALUE. Variable blocks belong in .tf files.")
		return nil, file, d.diags
	}
	var assignments []Assignment
	for _, attr := range d.attributes(file.Body) {
		if value, diags := attr.Expr.Value(nil); d.add(diags) {
			assignments = append(assignments, Assignment{Name: attr.Name, Value: value, Range: attr.Expr.Range()})
		}
	}
	return assignments, file, d.diags
}

package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/conversion"
	"github.com/tfhost/tfhost/internal/marks"
)

// Variable is a variable block.
type Variable struct {
	Name        string
	Description string
	// Type is the constraint, with its optional attributes. It is dynamic if none is declared.
	Type     cty.Type
	Defaults *typeexpr.Defaults
	// ParsesAsHCL says that -var and TF_VAR_ give an expression, not a literal string.
	ParsesAsHCL bool
	// Default is already of the type. It is cty.NilVal for a required variable.
	Default                               cty.Value
	Nullable, Sensitive, Ephemeral, Const bool
	Deprecation
	Validations []*Condition
	Range       hcl.Range
}

// Required reports whether the variable has no default.
func (v *Variable) Required() bool { return v.Default == cty.NilVal }

// Convert gives the value that the variable takes when it is given one, or cty.NilVal for none.
// Marks are kept, and none is added. An error does not quote a secret value's keys.
func (v *Variable) Convert(given cty.Value) (cty.Value, error) {
	if given == cty.NilVal {
		if v.Required() {
			return cty.UnknownVal(v.Type.WithoutOptionalAttributesDeep()), errors.New("a value is required")
		}
		return v.Default, nil
	}
	value, err := conform(given, v.Type, v.Defaults, v.Sensitive || v.Ephemeral)
	switch {
	case err != nil || v.Nullable || !value.IsNull():
		return value, err
	case v.Required():
		return cty.UnknownVal(value.Type()), errors.New("it must not be null")
	default:
		return v.Default, nil
	}
}

// conform fills in the defaults of optional attributes and converts. With an error comes an unknown value.
func conform(value cty.Value, want cty.Type, defaults *typeexpr.Defaults, secret bool) (cty.Value, error) {
	if want == cty.DynamicPseudoType {
		return value, nil
	}
	if defaults != nil && !value.IsNull() {
		value = defaults.Apply(value)
	}
	converted, err := conversion.Convert(value, want)
	if err == nil {
		return converted, nil
	}
	if secret || value.HasMark(marks.Sensitive) || value.HasMark(marks.Ephemeral) {
		err = fmt.Errorf("%s required", typeexpr.TypeString(want))
	} else if pathErr, ok := errors.AsType[cty.PathError](err); ok && len(pathErr.Path) > 0 && !value.ContainsMarked() {
		err = fmt.Errorf("at %s: %w", pathText(pathErr.Path), err)
	}
	return cty.UnknownVal(want.WithoutOptionalAttributesDeep()), err
}

func pathText(steps cty.Path) string {
	var text strings.Builder
	for _, step := range steps {
		switch step := step.(type) {
		case cty.GetAttrStep:
			text.WriteString("." + step.Name)
		case cty.IndexStep:
			if key, err := addrs.KeyFromValue(step.Key); err == nil {
				text.WriteString(key.String())
			} else {
				text.WriteString("[...]")
			}
		}
	}
	return text.String()
}

func (d *decoder) variable(block *hcl.Block) {
	content := d.content(block.Body, schema("description default type sensitive ephemeral const nullable deprecated", "validation"))
	attrs := content.Attributes
	v := &Variable{
		Name:        block.Labels[0],
		Description: d.text(attrs["description"]),
		Type:        cty.DynamicPseudoType,
		Nullable:    d.flag(attrs["nullable"], true),
		Sensitive:   d.flag(attrs["sensitive"], false),
		Ephemeral:   d.flag(attrs["ephemeral"], false),
		Const:       d.flag(attrs["const"], false),
		Deprecation: d.deprecation(block.Body),
		Validations: d.conditions(content, "validation"),
		Range:       block.DefRange,
	}
	d.checkName("variable", v.Name, block.LabelRanges[0])
	switch v.Name {
	case "source", "version", "providers", "count", "for_each", "depends_on",
		"lifecycle", "locals", "provider", "_", "ignore_nested_deprecations":
		d.errorf(block.LabelRanges[0], "Invalid variable name", "The name %q has a meaning of its own in module blocks. Choose another.", v.Name)
	}
	if v.Const && (v.Sensitive || v.Ephemeral) {
		d.errorf(v.Range, "Invalid const variable", "A const variable can be neither sensitive nor ephemeral.")
	}
	if attr := attrs["type"]; attr != nil {
		v.Type, v.Defaults = d.variableType(attr.Expr)
		v.ParsesAsHCL = !v.Type.IsPrimitiveType()
	}
	if attr := attrs["default"]; attr != nil {
		v.Default = d.variableDefault(v, asFirstTyped(block.Body, attr))
	}
	for _, validation := range v.Validations {
		used := validation.Condition.Variables()
		if len(used) > 0 && !slices.ContainsFunc(used, func(t hcl.Traversal) bool { return startsWith(t, "var", v.Name) }) {
			d.errorf(validation.Condition.Range(), "Invalid variable validation condition",
				"The condition must refer to var.%s, whose value it tests.", v.Name)
		}
	}
	if first := d.module.Variables[v.Name]; first != nil {
		d.duplicate("variable", v.Name, first.Range, v.Range)
		return
	}
	d.module.Variables[v.Name] = v
}

// variableType also accepts the bare "list" and "map" of old configurations.
func (d *decoder) variableType(expr hcl.Expression) (cty.Type, *typeexpr.Defaults) {
	switch hcl.ExprAsKeyword(expr) {
	case "list":
		return cty.List(cty.DynamicPseudoType), nil
	case "map":
		return cty.Map(cty.DynamicPseudoType), nil
	}
	return d.typeConstraint(expr)
}

func (d *decoder) typeConstraint(expr hcl.Expression) (cty.Type, *typeexpr.Defaults) {
	if _, quoted := quotedText(expr); quoted {
		d.errorf(expr.Range(), "Invalid quoted type constraint",
			"A type is written without quotes, such as string, list(string) or map(string). %s", MigrateHint)
		return cty.DynamicPseudoType, nil
	}
	expr, ok := d.native(expr)
	if !ok {
		return cty.DynamicPseudoType, nil
	}
	constraint, defaults, diags := typeexpr.TypeConstraintWithDefaults(expr)
	if !d.add(diags) {
		return cty.DynamicPseudoType, nil
	}
	return constraint, defaults
}

// asFirstTyped gives a default that an override leaves alone as it was under the type before the override.
func asFirstTyped(body hcl.Body, attr *hcl.Attribute) hcl.Expression {
	merged, ok := body.(mergedBody)
	if !ok {
		return attr.Expr
	}
	var quiet decoder
	before, _ := quiet.partialContent(merged.base, schema("type default"))
	if first := before.Attributes["default"]; first == nil || first.Range != attr.Range || before.Attributes["type"] == nil {
		return attr.Expr
	}
	v := &Variable{Nullable: true}
	v.Type, v.Defaults = quiet.variableType(expression(before, "type"))
	if value := quiet.variableDefault(v, asFirstTyped(merged.base, attr)); !quiet.diags.HasErrors() {
		return hcl.StaticExpr(value, attr.Expr.Range())
	}
	return attr.Expr
}

func (d *decoder) variableDefault(v *Variable, expr hcl.Expression) cty.Value {
	value, diags := expr.Value(nil)
	if !d.add(diags) {
		return cty.DynamicVal
	}
	value, err := conform(value, v.Type, v.Defaults, v.Sensitive || v.Ephemeral)
	if err != nil {
		d.errorf(expr.Range(), "Invalid default value for variable", "The default does not fit the variable's type: %s.", err)
	} else if value.IsNull() && !v.Nullable {
		d.errorf(expr.Range(), "Invalid default value for variable", "The default cannot be null, because nullable is false.")
	}
	return value
}

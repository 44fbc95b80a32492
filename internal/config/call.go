package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
)

// ModuleCall is a module block.
type ModuleCall struct {
	Name string
	// Source and Version are empty in Module.Calls if they are not literal. Config.Call always has them.
	Source, Version string
	// SourceExpr and VersionExpr are the arguments as written. VersionExpr may be nil.
	SourceExpr, VersionExpr hcl.Expression
	// Arguments are the values for the called module's variables. The loader has checked their names.
	Arguments hcl.Attributes
	Repetition
	DependsOn []hcl.Traversal
	Providers []PassedProvider
	// IgnoreNestedDeprecations silences the deprecation warnings from inside the module.
	IgnoreNestedDeprecations bool
	Range                    hcl.Range
}

// PassedProvider is one entry of a module block's providers map.
type PassedProvider struct {
	InChild, InParent addrs.LocalProviderConfig
	// Key chooses an instance, if InParent is a provider block with for_each.
	Key   hcl.Expression
	Range hcl.Range
}

// IsLocalSource reports whether a module source is a path that is read in place, and not installed.
func IsLocalSource(source string) bool {
	source = strings.ReplaceAll(source, `\`, "/")
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

func (d *decoder) call(block *hcl.Block) {
	content, rest := d.partialContent(block.Body, schema("source! version count for_each depends_on providers ignore_nested_deprecations",
		"_", "lifecycle", "locals", "provider type"))
	call := &ModuleCall{
		Name:                     block.Labels[0],
		SourceExpr:               expression(content, "source"),
		VersionExpr:              expression(content, "version"),
		Arguments:                hcl.Attributes{},
		Repetition:               d.repetition(content),
		DependsOn:                d.dependsOn(content),
		Providers:                d.passedProviders(content.Attributes["providers"]),
		IgnoreNestedDeprecations: d.flag(content.Attributes["ignore_nested_deprecations"], false),
		Range:                    block.DefRange,
	}
	call.Source, call.Version = literalText(call.SourceExpr), literalText(call.VersionExpr)
	d.checkName("module", call.Name, block.LabelRanges[0])
	d.reserved(content, "locals", "provider")
	d.callLifecycle(call, content)

	maps.Copy(call.Arguments, d.remainingArguments(rest))
	if escaped := d.single(content, "_"); escaped != nil {
		maps.Copy(call.Arguments, d.remainingArguments(escaped.Body))
	}
	if first := d.module.Calls[call.Name]; first != nil {
		d.duplicate("module call", call.Name, first.Range, call.Range)
	} else if call.SourceExpr != nil {
		d.module.Calls[call.Name] = call
	}
}

// remainingArguments gives all arguments of a body from which some blocks may have been taken, and refuses other blocks.
func (d *decoder) remainingArguments(body hcl.Body) hcl.Attributes {
	attrs, diags := body.JustAttributes()
	if diags.HasErrors() {
		_, diags = body.Content(schema(strings.Join(slices.Collect(maps.Keys(attrs)), " ")))
		for _, problem := range diags {
			problem.Detail += " An argument needs an equals sign. " + MigrateHint
		}
		d.add(diags)
	}
	return attrs
}

// literalText gives the string that an expression is without any scope, or nothing.
func literalText(expr hcl.Expression) string {
	if expr == nil {
		return ""
	}
	value, diags := expr.Value(&hcl.EvalContext{})
	if diags.HasErrors() || value.Type() != cty.String || value.IsNull() || !value.IsKnown() {
		return ""
	}
	return value.AsString()
}

func (d *decoder) passedProviders(attr *hcl.Attribute) []PassedProvider {
	if attr == nil {
		return nil
	}
	pairs, diags := hcl.ExprMap(attr.Expr)
	d.add(diags)
	passed := make([]PassedProvider, 0, len(pairs))
	for _, pair := range pairs {
		inChild, childOK := d.providerRef(pair.Key)
		block, key := d.splitProviderKey(pair.Value)
		inParent, parentOK := d.providerRef(block)
		switch {
		case !childOK || !parentOK:
		case slices.ContainsFunc(passed, func(p PassedProvider) bool { return p.InChild == inChild }):
			d.errorf(pair.Key.Range(), "Duplicate provider address", "This map already gives the module its %s.", inChild)
		default:
			passed = append(passed, PassedProvider{inChild, inParent, key, hcl.RangeBetween(pair.Key.Range(), pair.Value.Range())})
		}
	}
	return passed
}

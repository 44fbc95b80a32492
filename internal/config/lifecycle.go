package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
)

func lifecycleSchema() *hcl.BodySchema {
	return schema("create_before_destroy prevent_destroy ignore_changes replace_triggered_by enabled destroy",
		"precondition", "postcondition", "action_trigger")
}

func (d *decoder) lifecycle(r *Resource, block *hcl.Block) {
	content := d.content(block.Body, lifecycleSchema())
	r.Preconditions = d.conditions(content, "precondition")
	r.Postconditions = d.conditions(content, "postcondition")
	for _, condition := range slices.Concat(r.Preconditions, r.Postconditions) {
		d.refuseOwnAddress(r.Addr, condition)
	}
	for _, trigger := range content.Blocks.OfType("action_trigger") {
		d.unsupported(trigger.DefRange, "actions", "Remove the action_trigger blocks, or run this configuration with Terraform.")
	}
	for _, attr := range sortedAttributes(content.Attributes) {
		switch {
		case attr.Name == "enabled" || attr.Name == "destroy":
			d.unsupported(attr.NameRange, fmt.Sprintf("OpenTofu's lifecycle argument %q", attr.Name), "Use count, or a removed block.")
		case r.Addr.Mode != addrs.Managed:
			d.errorf(attr.NameRange, "Invalid lifecycle argument", "Only a resource block can have %q.", attr.Name)
		case attr.Name == "create_before_destroy":
			r.CreateBeforeDestroy = d.flag(attr, false)
		case attr.Name == "prevent_destroy":
			r.PreventDestroy = d.flag(attr, false)
		case attr.Name == "ignore_changes":
			r.IgnoreChanges, r.IgnoreAllChanges = d.ignoreChanges(attr)
		case attr.Name == "replace_triggered_by":
			r.ReplaceTriggeredBy = d.replaceTriggers(attr)
		}
	}
}

func (d *decoder) refuseOwnAddress(own addrs.Resource, condition *Condition) {
	names := strings.Split(own.String(), ".")
	for _, traversal := range slices.Concat(condition.Condition.Variables(), condition.Message.Variables()) {
		if startsWith(traversal, names...) {
			d.errorf(traversal.SourceRange(), "Invalid reference in condition", "%s cannot refer to itself by address. A postcondition can use self.", own)
		}
	}
}

func (d *decoder) ignoreChanges(attr *hcl.Attribute) (paths []hcl.Traversal, all bool) {
	if hcl.ExprAsKeyword(attr.Expr) == "all" {
		return nil, true
	}
	for _, expr := range d.list(attr) {
		if value, diags := expr.Value(nil); !diags.HasErrors() && value.RawEquals(cty.StringVal("*")) {
			d.errorf(expr.Range(), "Invalid ignore_changes wildcard", "Write ignore_changes = all. %s", MigrateHint)
		} else if traversal, diags := hcl.RelTraversalForExpr(d.unquoted(expr)); d.add(diags) {
			paths = append(paths, traversal)
		}
	}
	return paths, false
}

func (d *decoder) replaceTriggers(attr *hcl.Attribute) []hcl.Expression {
	var triggers []hcl.Expression
	for _, expr := range d.list(attr) {
		expr, ok := d.native(expr)
		if !ok {
			continue
		}
		resources := 0
		for _, traversal := range expr.Variables() {
			switch {
			case startsWith(traversal, "count", "index"), startsWith(traversal, "each", "key"):
			case refersToResource(traversal):
				resources++
			default:
				ok = false
				d.errorf(traversal.SourceRange(), "Invalid reference in replace_triggered_by", "Only resources, count.index and each.key can be used here.")
			}
		}
		if ok && resources != 1 {
			d.errorf(expr.Range(), "Invalid replace_triggered_by expression", "Each element must refer to exactly one resource.")
		}
		triggers = append(triggers, expr)
	}
	return triggers
}

func refersToResource(traversal hcl.Traversal) bool {
	switch traversal.RootName() {
	case "var", "local", "module", "path", "terraform", "self", "count", "each":
		return false
	}
	return stepName(traversal, 1) != ""
}

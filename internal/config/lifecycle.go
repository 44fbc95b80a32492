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

// byFile groups the blocks of a body by their files, of which it has several if it is overridden.
func byFile(blocks hcl.Blocks) []hcl.Blocks {
	var groups []hcl.Blocks
	for i, block := range blocks {
		if i == 0 || block.DefRange.Filename != blocks[i-1].DefRange.Filename {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], block)
	}
	return groups
}

// lifecycle decodes the resource's own lifecycle block, or adds that of an override file.
func (d *decoder) lifecycle(r *Resource, block *hcl.Block) {
	content := d.content(block.Body, lifecycleSchema())
	r.Preconditions = append(r.Preconditions, d.conditions(content, "precondition")...)
	r.Postconditions = append(r.Postconditions, d.conditions(content, "postcondition")...)
	for _, condition := range slices.Concat(r.Preconditions, r.Postconditions) {
		d.refuseOwnAddress(r.Addr, condition)
	}
	d.actionTriggers(r, content.Blocks.OfType("action_trigger"))
	for _, attr := range sortedAttributes(content.Attributes) {
		switch {
		case attr.Name == "enabled":
			d.enabled(&r.Repetition, attr)
		case attr.Name == "destroy":
			d.unsupported(attr.NameRange, `the lifecycle argument "destroy" in a resource, and nor do Terraform 1.15 and OpenTofu 1.11`,
				"Use a removed block, or the policy retain_on_delete.")
		case r.Addr.Mode != addrs.Managed:
			d.errorf(attr.NameRange, "Invalid lifecycle argument", "Only a resource block can have %q.", attr.Name)
		case attr.Name == "create_before_destroy":
			r.CreateBeforeDestroy = d.flag(attr, false)
		case attr.Name == "prevent_destroy":
			r.PreventDestroy = d.flag(attr, false)
		case attr.Name == "ignore_changes":
			d.ignoreChanges(r, attr)
		case isOverrideFile(attr.Range.Filename):
			d.warnf(attr.NameRange, "Override has no effect", "As in Terraform, an override file cannot change %s.", attr.Name)
		case attr.Name == "replace_triggered_by":
			r.ReplaceTriggeredBy = d.replaceTriggers(attr)
		}
	}
}

// callLifecycle decodes the lifecycle blocks of a module block and of its overrides.
func (d *decoder) callLifecycle(call *ModuleCall, content *hcl.BodyContent) {
	for _, blocks := range byFile(content.Blocks.OfType("lifecycle")) {
		block := d.single(&hcl.BodyContent{Blocks: blocks}, "lifecycle")
		if attr := d.content(block.Body, schema("enabled")).Attributes["enabled"]; attr != nil {
			d.enabled(&call.Repetition, attr)
		}
	}
}

func (d *decoder) enabled(r *Repetition, attr *hcl.Attribute) {
	other, name := r.Count, "count"
	if other == nil {
		other, name = r.ForEach, "for_each"
	}
	summary := fmt.Sprintf(`Invalid combination of %q and "enabled"`, name)
	switch {
	case isOverrideFile(attr.Range.Filename):
		d.warnf(attr.NameRange, "Override has no effect", "As in OpenTofu, an override file cannot change enabled.")
	case other == nil:
		r.Enabled = attr.Expr
	case isOverrideFile(other.Range().Filename):
		d.warnf(other.Range(), summary, "With its override the block has both. As in OpenTofu, %s is used.", name)
	default:
		d.errorf(other.Range(), summary, "A block can have only one of them.")
	}
}

func (d *decoder) refuseOwnAddress(own addrs.Resource, condition *Condition) {
	names := strings.Split(own.String(), ".")
	for _, traversal := range slices.Concat(condition.Condition.Variables(), condition.Message.Variables()) {
		if startsWith(traversal, names...) {
			d.errorf(traversal.SourceRange(), "Invalid reference in condition",
				"%s cannot refer to itself by address. A postcondition can use self.", own)
		}
	}
}

// ignoreChanges lets an override replace the list with another, but not take back "all" or empty the list.
func (d *decoder) ignoreChanges(r *Resource, attr *hcl.Attribute) {
	if hcl.ExprAsKeyword(attr.Expr) == "all" {
		r.IgnoreAllChanges = true
		return
	}
	var paths []hcl.Traversal
	for _, expr := range d.list(attr) {
		if value, diags := expr.Value(nil); !diags.HasErrors() && value.RawEquals(cty.StringVal("*")) {
			d.errorf(expr.Range(), "Invalid ignore_changes wildcard", "Write ignore_changes = all. %s", MigrateHint)
		} else if traversal, diags := hcl.RelTraversalForExpr(d.unquoted(expr)); d.add(diags) {
			paths = append(paths, traversal)
		}
	}
	if len(paths) > 0 {
		r.IgnoreChanges = paths
	}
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
				d.errorf(traversal.SourceRange(), "Invalid reference in replace_triggered_by",
					"Only resources, count.index and each.key can be used here.")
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
	return stepName(traversal, 1) != "" && !IsTofuAttribute(traversal)
}

package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/detach"
	"github.com/tfhost/tfhost/internal/engine/ignore"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/policy"
	"github.com/tfhost/tfhost/internal/rules"
)

// needsDetaching reports whether an object is deleted while its dependents would still use it.
// If the new object comes first, they have moved on to that by then.
func (p *planner) needsDetaching(change *plan.Change) bool {
	return change.IsReplace() && change.Ops[0] == plan.Delete && p.settingsOf(change).DetachBeforeReplace
}

// withDetachMark marks the planned value of an object that its dependents must let go of.
func (p *planner) withDetachMark(change *plan.Change, prior, after *object) cty.Value {
	if !p.needsDetaching(change) {
		return after.marked()
	}
	return after.marked().Mark(detach.NewMark(change.Addr, prior.Value, after.Value))
}

// planDetach plans the update that takes an object's references to replaced ones out, and gives
// the update that follows it. If the object must be replaced instead, the proposal says so.
func (p *planner) planDetach(
	ctx context.Context, i *instance, k *kind, prior *object, planned *proposal, c configuration, change *plan.Change,
) (*proposal, hcl.Diagnostics) {
	references := detach.Find(c.marks)
	patterns := p.settingsOf(change).ReplaceOnChanges
	allowed := func(path cty.Path) bool {
		return slices.ContainsFunc(patterns, func(pattern policy.Pattern) bool { return pattern.Covers(path) })
	}
	replacedAnyway := slices.ContainsFunc(planned.replacePaths, func(path cty.Path) bool { return !references.Touch(path) || allowed(path) })
	if len(references) == 0 || replacedAnyway {
		return planned, nil
	}
	config, changed := references.TakeOut(existingConfig(k, prior.Value, c.value), c.value)
	if len(changed) == 0 && len(planned.replacePaths) == 0 {
		return planned, nil
	}
	objects := listOf(references.Objects())

	detached, stuck, why := k.proposeDetached(ctx, i, prior, config, changed)
	stuck = append(stuck, planned.replacePaths...)
	if len(stuck) == 0 {
		change.Ops, change.DetachFrom = []plan.Op{plan.Detach}, references.Objects()
		change.Detached, change.DetachedConfig = detached.marked(), config
		change.Policies = append(change.Policies,
			fmt.Sprintf("detach_before_replace of %s: this is updated to let go of it, and updated again after the replacement.", objects))
		return k.proposeReattached(ctx, i, prior, detached, c, i.ignored(change))
	}
	slices.SortFunc(stuck, comparePaths)
	stuck = slices.CompactFunc(stuck, cty.Path.Equals)
	if uncovered := slices.DeleteFunc(slices.Clone(stuck), allowed); len(uncovered) > 0 {
		return nil, diag.ErrorAt(i.block.Config.Range, "Dependent cannot be detached",
			"%s has detach_before_replace, but %s cannot let go of it in place: "+
				"%s. To have it replaced too, give %[2]s replace_on_changes = [%[4]q].",
			objects, i.addr, why, rules.FormatPath(uncovered[0][:1]))
	}
	planned.replacePaths = stuck
	change.Policies = append(change.Policies,
		fmt.Sprintf("detach_before_replace of %s: this cannot let go of it in place, and its replace_on_changes allows its replacement.",
			objects))
	return planned, nil
}

func listOf(objects []addrs.AbsResourceInstance) string {
	names := make([]string, len(objects))
	for n, addr := range objects {
		names[n] = addr.String()
	}
	return strings.Join(names, " and ")
}

// existingConfig is the configuration that an object has now: a detach makes none of its other changes.
func existingConfig(k *kind, prior, config cty.Value) cty.Value {
	attributes := ignore.Configurable(k.schema.Block, prior).AsValueMap()
	for name, attribute := range k.schema.Block.Attributes {
		if attribute.Computed && config.GetAttr(name).IsNull() {
			attributes[name] = cty.NullVal(attribute.Type)
		}
	}
	return cty.ObjectVal(attributes)
}

// proposeDetached asks the provider. If it cannot make the change in place, it gives the paths and the reason.
func (k *kind) proposeDetached(
	ctx context.Context, i *instance, prior *object, config cty.Value, changed []cty.Path,
) (detached *proposal, stuck []cty.Path, why string) {
	why = "its provider would replace it"
	diags := k.provider.ValidateResourceConfig(ctx, addrs.Managed, k.name, config)
	for _, path := range changed {
		if attribute := rules.AttributeAt(k.schema.Block, path); attribute != nil &&
			attribute.Required && config.GetAttr(rules.FormatPath(path)).IsNull() {
			return nil, []cty.Path{path}, rules.FormatPath(path) + " is required"
		}
	}
	if !diags.HasErrors() {
		detached, diags = k.propose(ctx, i, prior, asConfiguration(config, prior.sensitive), ignore.Rule{})
	}
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			return nil, changed, "its provider refuses that (" + d.Summary + ")"
		}
	}
	return detached, detached.replacePaths, why
}

// proposeReattached plans the update that follows a detach. What the detach leaves unknown stays so.
func (k *kind) proposeReattached(
	ctx context.Context, i *instance, prior *object, detached *proposal, c configuration, ignored ignore.Rule,
) (*proposal, hcl.Diagnostics) {
	basis := &object{Object: prior.Object, sensitive: prior.sensitive}
	attributes := detached.Value.AsValueMap()
	var unknown []string
	for name, value := range attributes {
		if !value.IsWhollyKnown() {
			attributes[name], unknown = prior.Value.GetAttr(name), append(unknown, name)
		}
	}
	basis.Value = cty.ObjectVal(attributes)
	planned, diags := k.propose(ctx, i, basis, c, ignored)
	if diags.HasErrors() {
		return nil, diags
	}
	if len(planned.replacePaths) > 0 {
		return nil, diag.ErrorAt(i.block.Config.Range, "Dependent cannot be detached",
			"For detach_before_replace, %s can let go in place, but its provider would replace it to set %s again. "+
				"Give it replace_on_changes for that.",
			i.addr, rules.FormatPath(planned.replacePaths[0]))
	}
	attributes = planned.Value.AsValueMap()
	for _, name := range unknown {
		if c.value.GetAttr(name).IsNull() {
			attributes[name] = cty.UnknownVal(k.schema.Type.AttributeType(name))
		}
	}
	planned.Value = cty.ObjectVal(attributes)
	return planned, diags
}

// letGoEarly has an update that drops its object's last reference to a replaced one run before the delete.
func (p *planner) letGoEarly(changes []*plan.Change) {
	replaced := map[addrs.ConfigResource][]addrs.AbsResourceInstance{}
	for _, change := range changes {
		if p.needsDetaching(change) {
			replaced[change.Addr.Config()] = append(replaced[change.Addr.Config()], change.Addr)
			change.Policies = append(change.Policies, "detach_before_replace: what uses this lets go of it first.")
		}
	}
	for _, change := range changes {
		if len(replaced) == 0 || !slices.Equal(change.Ops, []plan.Op{plan.Update}) {
			continue
		}
		for _, block := range change.StoredDependencies {
			if len(replaced[block]) > 0 && !slices.Contains(change.Dependencies, block) {
				change.DetachFrom = append(change.DetachFrom, replaced[block]...)
				change.Policies = append(change.Policies, fmt.Sprintf("detach_before_replace of %s: this is updated before that is deleted.", block))
			}
		}
	}
}

// detach makes the planned update that takes an object's references out.
func (a *applier) detach(ctx context.Context, k *kind, change *plan.Change) hcl.Diagnostics {
	i := &instance{addr: change.Addr, block: a.outline.Resource(change.Addr.Config())}
	prior := a.existing(k, change, "")
	planned, diags := k.propose(ctx, i, prior, asConfiguration(change.DetachedConfig, prior.sensitive), ignore.Rule{})
	if diags.HasErrors() {
		return diags
	}
	diags = append(diags, k.checkFinalPlan(i, change.Detached, planned)...)
	if diags.HasErrors() {
		return diags
	}
	planned.standing = prior.standing
	result, more := a.commit(ctx, i, k, change, prior, planned)
	diags = append(diags, more...)
	if !diags.HasErrors() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.detached[change] = result
	}
	return diags
}

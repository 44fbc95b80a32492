package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/ignore"
	"github.com/tfhost/tfhost/internal/engine/refs"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// planChange fills in and records the change of a configured instance, and gives the planned object.
func (p *planner) planChange(
	ctx context.Context, i *instance, k *kind, node *graph.Node, prior *object, change *plan.Change,
) (*object, hcl.Diagnostics) {
	if i.block.Config.Body == nil {
		var diags hcl.Diagnostics
		i, diags = p.generateConfig(ctx, i, k, prior, change)
		if diags.HasErrors() {
			return nil, diags
		}
	}
	triggered, diags := p.triggered(i)
	if diags.HasErrors() {
		return nil, diags
	}
	c, more := p.evaluate(ctx, i, k)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, p.keepGenerated(change, prior, diags)
	}
	basis := prior
	if prior.tainted {
		basis = absent(k.schema)
	}
	planned, more := k.propose(ctx, i, basis, c, i.ignored())
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, p.keepGenerated(change, prior, diags)
	}

	if len(p.policies) > 0 && !basis.Value.IsNull() && !triggered && !slices.Contains(p.request.Replace, i.addr) {
		p.replaceOnChanges(change, prior, planned)
		planned, more = p.planDetach(ctx, i, k, prior, planned, c, change)
		if more.HasErrors() {
			return nil, append(diags, more...)
		}
	}
	change.ReplacePaths = planned.replacePaths
	change.Reason = p.replaceReason(i.addr, prior, planned, triggered)
	switch {
	case prior.Value.IsNull():
		change.Ops = []plan.Op{plan.Create}
	case change.Reason != "":
		p.orderReplacement(change, prior, node.CreateBeforeDestroy)
		if !prior.tainted {
			planned, more = k.proposeSuccessor(ctx, i, prior, planned, c)
			if more.HasErrors() {
				return nil, append(diags, more...)
			}
		}
	case change.Has(plan.Detach) || planned.changes(prior):
		change.Ops = append(change.Ops, plan.Update)
	default:
		planned.Value = prior.Value
	}
	change.Before, change.BeforeIdentity = prior.marked(), prior.Identity
	change.After, change.AfterIdentity, change.Private = planned.marked(), planned.Identity, planned.Private
	if change.IsReplace() && !prior.tainted {
		change.After = k.markedAsSuccessor(planned.object, c)
	}
	p.addChange(change)
	return planned.object, append(diags, p.checkPreventDestroy(i.block.Config, change)...)
}

func (p *planner) replaceReason(addr addrs.AbsResourceInstance, prior *object, planned *proposal, triggered bool) plan.Reason {
	switch {
	case triggered:
		return plan.ReplaceByTriggers
	case prior.Value.IsNull():
		return ""
	case prior.tainted:
		return plan.ReplaceBecauseTainted
	case slices.Contains(p.request.Replace, addr):
		return plan.ReplaceByRequest
	case len(planned.replacePaths) > 0:
		return plan.ReplaceBecauseCannotUpdate
	default:
		return ""
	}
}

// proposeSuccessor plans the new object of a replacement, from the configuration as it is written.
// Terraform tells the provider the old identity here, though it gives it no old object.
func (k *kind) proposeSuccessor(
	ctx context.Context, i *instance, prior *object, first *proposal, c configuration,
) (*proposal, hcl.Diagnostics) {
	nothing := absent(k.schema)
	nothing.Identity, nothing.Private = prior.Identity, first.Private
	return k.propose(ctx, i, nothing, c, ignore.Rule{})
}

// markedAsSuccessor marks a write-only attribute, which is null, only if its argument is sensitive. The plan's JSON shows that.
func (k *kind) markedAsSuccessor(o *object, c configuration) cty.Value {
	given := c.sensitive()
	return marks.Sensitive.Apply(o.Value, slices.DeleteFunc(slices.Clone(o.sensitive), func(path cty.Path) bool {
		attribute := rules.AttributeAt(k.schema.Block, path)
		return attribute != nil && attribute.WriteOnly && !slices.ContainsFunc(given, path.Equals)
	}))
}

func (p *planner) checkPreventDestroy(block *config.Resource, change *plan.Change) hcl.Diagnostics {
	if block == nil || !block.PreventDestroy || !change.Has(plan.Delete) || change.Deposed != "" {
		return nil
	}
	return diag.ErrorAt(block.Range, "Instance cannot be destroyed",
		"%s has lifecycle.prevent_destroy, and the plan would destroy it. "+
			"Remove that setting, or leave the object out with -target or -exclude.", change.Addr)
}

// triggered reports whether something in the instance's replace_triggered_by is to change.
func (p *planner) triggered(i *instance) (bool, hcl.Diagnostics) {
	for _, trigger := range i.block.Triggers {
		ref, diags := triggerReference(trigger, i.scope())
		if diags.HasErrors() {
			return false, diags
		}
		resource := addrs.AbsResource{Module: i.addr.Module, Resource: ref.Resource}
		changes := p.changesOf(resource, ref)
		if len(changes) == 0 {
			if diags := p.checkIdleTrigger(resource, ref, trigger.At); diags.HasErrors() {
				return false, diags
			}
		}
		if slices.ContainsFunc(changes, func(c *plan.Change) bool { return changesAt(c, ref.Rest) }) {
			return true, nil
		}
	}
	return false, nil
}

// checkIdleTrigger refuses, as Terraform does, an entry that names nothing with a change in the plan.
// A whole resource whose last objects are being deleted is still in it.
func (p *planner) checkIdleTrigger(resource addrs.AbsResource, ref eval.Reference, at hcl.Range) hcl.Diagnostics {
	const summary = "Invalid replace_triggered_by reference"
	switch stored := p.previous.Resources[resource]; {
	case ref.Resource.Mode != addrs.Managed:
		return diag.ErrorAt(at, summary,
			"%s is not a managed resource, so it has no change to follow. Make its value the input of a terraform_data, and name that.",
			ref.Resource)
	case ref.Key.Kind() != addrs.KindNone || len(ref.Rest) > 0:
		return diag.ErrorAt(at, summary, "There is no instance %s%s in this plan.", ref.Resource, ref.Key)
	case stored == nil || len(stored.Objects) == 0:
		return diag.ErrorAt(at, summary, "%s has no instance in this plan.", ref.Resource)
	}
	return nil
}

func triggerReference(trigger refs.Trigger, scope *hcl.EvalContext) (eval.Reference, hcl.Diagnostics) {
	traversal := slices.Clone(trigger.Head)
	for _, step := range trigger.Tail {
		traversal = append(traversal, step.Literal...)
		if step.Index == nil {
			continue
		}
		key, diags := step.Index.Value(scope)
		if diags.HasErrors() {
			return eval.Reference{}, diags
		}
		traversal = append(traversal, hcl.TraverseIndex{Key: key, SrcRange: step.Index.Range()})
	}
	if len(trigger.Head) == 0 {
		return eval.Reference{}, diag.ErrorAt(trigger.At, "Invalid replace_triggered_by reference",
			"Each entry names a resource, an instance or an attribute.")
	}
	return eval.ParseReference(traversal)
}

// changesOf gives the changes of the instance that a reference names, or of all the resource's.
func (p *planner) changesOf(resource addrs.AbsResource, ref eval.Reference) []*plan.Change {
	p.mu.Lock()
	defer p.mu.Unlock()
	keys := []addrs.InstanceKey{ref.Key}
	if ref.Key.Kind() == addrs.KindNone && len(ref.Rest) == 0 {
		keys = p.expansions[expansionKey{module: resource.Module, resource: resource.Resource}]
	}
	var changes []*plan.Change
	for _, key := range keys {
		if change := p.current[resource.Instance(key)]; change != nil {
			changes = append(changes, change)
		}
	}
	return changes
}

func changesAt(change *plan.Change, attribute hcl.Traversal) bool {
	if !change.Has(plan.Update) && !change.IsReplace() {
		return false
	}
	if len(attribute) == 0 {
		return true
	}
	at := func(object cty.Value) cty.Value {
		object, _ = object.UnmarkDeep()
		// A part that the object lacks counts as unknown.
		value, _ := attribute.TraverseRel(object)
		return value
	}
	return !at(change.Before).RawEquals(at(change.After))
}

// planDelete fills in the change that deletes an object, about which its provider may have a say.
func (k *kind) planDelete(ctx context.Context, prior *object, change *plan.Change) hcl.Diagnostics {
	nothing := cty.NullVal(k.schema.Type)
	change.Before, change.After, change.Private = prior.marked(), nothing, prior.Private
	if change.Has(plan.Forget) {
		return nil
	}
	change.BeforeIdentity = prior.Identity
	response, diags := k.provider.Plan(ctx,
		tfproto.PlanRequest{TypeName: k.name, Prior: prior.Object, Proposed: nothing, Config: nothing, Meta: k.meta})
	if diags.HasErrors() {
		return diags
	}
	if !response.Planned.Value.IsNull() {
		return append(diags, k.blame("Provider produced invalid plan", change.Addr, errors.New("it plans an object for a delete"))...)
	}
	change.AfterIdentity, change.Private = response.Planned.Identity, response.Planned.Private
	return diags
}

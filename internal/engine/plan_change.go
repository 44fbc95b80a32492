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
	change.Ignored = p.ignoredByPolicies(change, k.schema)
	planned, more := k.propose(ctx, i, basis, c, i.ignored(change))
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, p.keepGenerated(change, prior, diags)
	}

	if len(p.policies) > 0 && !basis.Value.IsNull() && !triggered && !p.replace[i.addr] {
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
		planned.Value, change.Ignored = prior.Value, nil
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
	case p.replace[addr]:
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
	if !change.Has(plan.Delete) || change.Deposed != "" {
		return nil
	}
	if block == nil || !block.PreventDestroy {
		return p.checkProtected(change)
	}
	return diag.ErrorAt(block.Range, "Instance cannot be destroyed",
		"%s has lifecycle.prevent_destroy, and the plan would destroy it. "+
			"Remove that setting, or leave the object out with -target or -exclude.", change.Addr)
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

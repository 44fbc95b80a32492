package engine

import (
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/builtin"
	"github.com/tfhost/tfhost/internal/engine/checks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/statefile"
)

// pendingChanges says which instances of a data source wait for a planned change.
type pendingChanges struct {
	everywhere bool
	within     map[addrs.ModuleInstance]bool
}

func (c pendingChanges) affect(module addrs.ModuleInstance) bool {
	return c.everywhere || c.within[module]
}

func (p *planner) pendingChanges(node *graph.Node) pendingChanges {
	pending := pendingChanges{within: map[addrs.ModuleInstance]bool{}}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, block := range node.Plan.Awaited {
		if block.Resource.Mode != addrs.Managed {
			continue
		}
		for _, change := range p.changes[block] {
			switch {
			case len(change.Ops) == 0:
			case p.request.readBeforeDeletes && change.Has(plan.Delete) && !change.IsReplace():
			case block.Module == node.Module:
				pending.within[change.Addr.Module] = true
			default:
				return pendingChanges{everywhere: true}
			}
		}
	}
	return pending
}

// planRead reads a data source now, or plans to read it during the apply.
func (p *planner) planRead(ctx context.Context, i *instance, k *kind, block *graph.BlockPlan, pending bool) hcl.Diagnostics {
	c, diags := p.evaluate(ctx, i, k)
	if diags.HasErrors() {
		return diags
	}
	change := p.newChange(i.addr, "", k.config)
	change.Ops, change.Dependencies = []plan.Op{plan.Read}, block.Dependencies

	var result *object
	var ofRead hcl.Diagnostics
	switch {
	case !c.value.IsWhollyKnown():
		change.Reason = plan.ReadBecauseConfigUnknown
	case pending:
		change.Reason = plan.ReadBecauseDependencyPending
	default:
		result, ofRead = p.readData(ctx, i, k, c)
		if i.block.Config.Check != "" {
			change.Reason = plan.ReadBecauseCheckNested
		}
	}
	// A read that waits counts as passed, and leaves its check to the assertions.
	diags = append(diags, p.excuseInCheck(i, ofRead)...)
	if diags.HasErrors() {
		return diags
	}
	if result != nil {
		diags = append(diags, p.keep(k, i.addr, "", result)...)
	} else {
		p.drop(i.addr, "")
		result = unmarked(rules.UnknownComputed(k.schema.Block, c.value))
		result.markSensitive(k.schema, c.sensitive())
		if change.Reason == plan.ReadBecauseCheckNested {
			// A check's failed read leaves a record of what was asked for.
			asked := *result
			asked.Value = cty.UnknownAsNull(result.Value)
			diags = append(diags, p.keep(k, i.addr, "", &asked)...)
		}
	}
	if change.Reason != "" && p.request.Mode != plan.RefreshOnly {
		change.Before, change.After = cty.NullVal(k.schema.Type), result.marked()
		p.addChange(change)
	}
	if change.Reason == plan.ReadBecauseConfigUnknown && p.request.Mode == plan.RefreshOnly && p.mode != importing {
		// No read will follow, so references find no instance, as with an object that has gone.
		result = unmarked(cty.UnknownVal(k.schema.Type))
	} else {
		i.publish(result.marked())
	}
	return append(diags, p.postconditions(i, result)...)
}

func (r *run) readData(ctx context.Context, i *instance, k *kind, c configuration) (result *object, diags hcl.Diagnostics) {
	activity := r.Events.begin(Reading, i.addr, "", nil)
	defer func() { activity.end(result, diags) }()
	value, diags := k.provider.ReadData(builtin.ForReader(ctx, i.addr), k.name, c.value, k.meta)
	if !diags.HasErrors() && (value.IsNull() || !value.IsWhollyKnown()) {
		diags = append(diags, k.blame("Provider produced invalid object", i.addr, errors.New("it is null, or has unknown values"))...)
	}
	diags = i.locate(diags)
	if diags.HasErrors() {
		return nil, diags
	}
	result = &object{}
	result.Value = value
	result.markSensitive(k.schema, c.sensitive())
	return result, diags
}

// excuseInCheck makes a failed read of a check's own data source a failure of that check, which only warns.
func (r *run) excuseInCheck(i *instance, diags hcl.Diagnostics) hcl.Diagnostics {
	name := i.block.Config.Check
	if name == "" {
		return diags
	}
	outcome := checks.Outcome{Status: statefile.CheckPass}
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			checks.Excuse(d)
			outcome = checks.Outcome{Status: statefile.CheckFail, Failures: append(outcome.Failures, d.Summary+": "+d.Detail)}
		}
	}
	check := checks.Named(i.addr.Module, statefile.CheckBlock, name)
	r.register(check.Block, func() []string { return []string{check.Instance} })
	r.checks.Report(check, checks.Before, outcome)
	return checks.Attribute(diags, check)
}

package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// orphanTasks plans the end of a block's deposed objects, and of those that no instance claims.
func (p *planner) orphanTasks(ctx context.Context, node *graph.Node, instances []*instance) ([]walk.Task, hcl.Diagnostics) {
	if p.mode == importing {
		return nil, nil
	}
	var orphans []statefile.Entry
	visible := p.visibleOrphans(node)
	for _, entry := range p.orphansOf(node, instances) {
		if p.selection.admitsOrphan(node, plan.CandidateOf(entry)) {
			orphans = append(orphans, entry)
		} else if i := visible(entry); i != nil {
			i.publish(storedValue(entry.Object, i.block.Schema))
		}
	}
	if len(orphans) == 0 {
		return nil, nil
	}
	if node.Resource.Mode == addrs.Data {
		for _, entry := range orphans {
			p.drop(entry.Addr, entry.Deposed)
		}
		return nil, nil
	}
	k, diags := p.kindOf(node)
	if diags.HasErrors() {
		return nil, diags
	}
	if k.provider == nil && k.family == nil {
		return nil, p.explainMissingProvider(&graph.MissingProviderError{Provider: node.Provider, Resource: node.Addr()})
	}
	tasks := make([]walk.Task, len(orphans))
	for n, entry := range orphans {
		i := visible(entry)
		tasks[n] = p.objectTask(ctx, p.kindOfStored(k, entry), keyOfEntry(entry), func(ctx context.Context, k *kind) hcl.Diagnostics {
			return p.planOrphan(ctx, k, entry, i)
		})
	}
	return tasks, diags
}

func (p *planner) orphansOf(node *graph.Node, instances []*instance) []statefile.Entry {
	if len(p.byBlock[node.Addr()]) == 0 {
		return nil
	}
	claimed := addressesOf(instances)
	var orphans []statefile.Entry
	for _, addr := range p.byBlock[node.Addr()] {
		resource := p.previous.Resources[addr]
		if node.Kind == graph.Orphans && resource.Provider != node.Provider {
			continue
		}
		for key, stored := range resource.Objects {
			entry := statefile.Entry{Addr: addr.Instance(key.Instance), Deposed: key.Deposed, Provider: resource.Provider, Object: stored}
			if key.Deposed != "" || !claimed[entry.Addr] {
				orphans = append(orphans, entry)
			}
		}
	}
	slices.SortFunc(orphans, func(a, b statefile.Entry) int { return a.Addr.Compare(b.Addr) })
	return orphans
}

// visibleOrphans gives a way from an orphan to the instance by which references see it, if the run
// leaves it in place. That is nil unless its block and its module instance are still there, with its kind of key.
func (r *run) visibleOrphans(node *graph.Node) func(statefile.Entry) *instance {
	if node.Kind == graph.Orphans {
		return func(statefile.Entry) *instance { return nil }
	}
	block := r.outline.Resource(node.Addr())
	modules := sync.OnceValue(func() map[addrs.ModuleInstance]*eval.Module {
		byAddr := map[addrs.ModuleInstance]*eval.Module{}
		for _, module := range r.instancesOf(node.Module) {
			byAddr[module.Addr] = module
		}
		return byAddr
	})
	return func(entry statefile.Entry) *instance {
		module := modules()[entry.Addr.Module]
		if module == nil || entry.Deposed != "" || entry.Addr.Key.Kind() != block.Config.KeyKind() {
			return nil
		}
		return &instance{addr: entry.Addr, block: block, module: module}
	}
}

func (p *planner) planOrphan(ctx context.Context, k *kind, entry statefile.Entry, visible *instance) hcl.Diagnostics {
	change := p.newChange(entry.Addr, entry.Deposed, k.config)
	change.StoredDependencies, change.CreateBeforeDestroy = entry.Object.Dependencies, entry.Object.CreateBeforeDestroy
	p.orderRemoval(change, entry.Object)

	var prior *object
	var diags hcl.Diagnostics
	if p.goesUnread(change) && p.request.Mode != plan.RefreshOnly {
		prior, diags = p.load(ctx, k, entry)
	} else {
		prior, diags = p.refresh(ctx, k, entry)
	}
	if diags.HasErrors() {
		return diags
	}
	diags = append(diags, p.keep(k, entry.Addr, entry.Deposed, prior)...)
	if diags.HasErrors() {
		return diags
	}
	if prior.Value.IsNull() {
		if entry.Deposed != "" && p.request.Mode == plan.Normal {
			// Terraform lists a deposed object that has gone as unchanged, and not as drift.
			gone := p.newChange(entry.Addr, entry.Deposed, k.config)
			gone.Before, gone.After = prior.Value, prior.Value
			p.addChange(gone)
		}
		return diags
	}
	if p.request.Mode == plan.RefreshOnly && visible != nil {
		visible.publish(prior.marked())
	}
	if p.request.Mode == plan.Destroy {
		// The delete is planned later, with the rest. Data sources that depend on the object must know of it now.
		change.Before, change.After = prior.marked(), absent(k.schema).Value
		p.addChange(change)
	}
	if p.request.Mode != plan.Normal {
		return diags
	}
	diags = append(diags, k.planDelete(ctx, prior, change)...)
	if diags.HasErrors() {
		return diags
	}
	block := p.Config.Resource(entry.Addr.Config())
	if entry.Deposed == "" {
		change.Reason = p.deleteReason(block, change)
	}
	p.addChange(change)
	return append(diags, p.checkPreventDestroy(block, change)...)
}

func (p *planner) deleteReason(block *config.Resource, change *plan.Change) plan.Reason {
	if block == nil {
		if change.Moved() {
			return plan.DeleteBecauseNoMoveTarget
		}
		return plan.DeleteBecauseNoResourceConfig
	}
	p.mu.Lock()
	_, moduleExists := p.expansions[expansionKey{module: change.Addr.Module, resource: change.Addr.Resource}]
	p.mu.Unlock()
	switch kind := change.Addr.Key.Kind(); {
	case !moduleExists:
		return plan.DeleteBecauseNoModule
	case kind != block.KeyKind():
		return plan.DeleteBecauseWrongRepetition
	case block.Enabled != nil:
		return plan.DeleteBecauseEnabledFalse
	case kind == addrs.KindInt:
		return plan.DeleteBecauseCountIndex
	default:
		return plan.DeleteBecauseEachKey
	}
}

package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/statefile"
)

// task is work on one object, whose diagnostics name it.
func task(ctx context.Context, addr addrs.AbsResourceInstance, work func(context.Context) hcl.Diagnostics) walk.Task {
	return func() hcl.Diagnostics { return diag.About(work(trace.About(ctx, addr)), addr) }
}

// resource gives a task for each instance of a block, and for each of its objects that has no instance.
func (p *planner) resource(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	if node.Kind == graph.Orphans {
		return p.orphanTasks(ctx, node, nil)
	}
	if node.Resource.Mode == addrs.List {
		return p.listTasks(ctx, node)
	}
	instances, diags := p.expandBlock(node)
	if diags.HasErrors() {
		return nil, diags
	}
	k, more := p.kindOf(node)
	imports, problems := p.importsInto(node, instances)
	diags = slices.Concat(diags, more, problems)
	if diags.HasErrors() {
		return nil, diags
	}
	orphans, more := p.orphanTasks(ctx, node, instances)
	diags = append(diags, more...)

	instances = slices.DeleteFunc(instances, func(i *instance) bool {
		stored := p.previous.Object(i.addr, "")
		if p.selection.admits(node, plan.Candidate{Addr: i.addr, Tainted: stored != nil && stored.Tainted}) {
			return false
		}
		if stored != nil {
			i.publish(storedValue(stored, k.schema))
		}
		return true
	})
	if p.mode == importing && node.Resource.Mode == addrs.Managed {
		instances = p.hideAbsent(instances)
	}
	p.registerInstances(node, instances)
	p.noteTriggering(node, instances)
	var pending pendingChanges
	if node.Resource.Mode == addrs.Data {
		pending = p.pendingChanges(node)
	}
	tasks := make([]walk.Task, len(instances))
	for n, i := range instances {
		own := p.kindOfInstance(k, i)
		if p.passesOver(own, i) {
			tasks[n] = func() hcl.Diagnostics { return p.publishAsStored(i) }
			continue
		}
		tasks[n] = p.objectTask(ctx, own, objectKey{addr: i.addr}, func(ctx context.Context, k *kind) hcl.Diagnostics {
			if node.Resource.Mode == addrs.Data {
				return p.planRead(ctx, i, k, node.Plan, pending.affect(i.addr.Module))
			}
			return p.planInstance(ctx, i, k, node, imports[i.addr])
		})
	}
	return append(tasks, orphans...), diags
}

// planInstance brings one configured instance of a managed resource up to date, and plans its change.
func (p *planner) planInstance(ctx context.Context, i *instance, k *kind, node *graph.Node, imp *importRequest) hcl.Diagnostics {
	stored := p.previous.Object(i.addr, "")
	change := p.newChange(i.addr, "", k.config)
	change.Dependencies, change.CreateBeforeDestroy = node.Plan.AppliedDependencies, node.CreateBeforeDestroy || p.createsFirst(change)

	var prior *object
	var diags hcl.Diagnostics
	switch {
	case stored != nil:
		change.StoredDependencies = stored.Dependencies
		prior, diags = p.refresh(ctx, k, statefile.Entry{Addr: i.addr, Object: stored})
		diags = append(diags, warnOfLeavingBehind(k, i, stored, prior)...)
	case imp != nil:
		change.Import = new(imp.Import)
		prior, diags = p.importObject(ctx, i, k, imp)
		if prior != nil && imp.ID == "" && prior.Identity != cty.NilVal {
			// The plan shows the whole identity, of which the block may give only a part.
			change.Import.Identity = prior.Identity
		}
	default:
		prior = absent(k.schema)
	}
	diags = i.locate(diags)
	if diags.HasErrors() {
		return diags
	}
	// An imported object gets these below if it stays as it is, and else from the apply or the next refresh.
	if change.Import == nil || p.isOpenTofu() && p.request.SkipRefresh && p.mode != importing {
		prior.createBeforeDestroy = change.CreateBeforeDestroy
		if !p.request.SkipRefresh {
			prior.dependencies = mergeDependencies(prior.dependencies, node.Plan.DependenciesWithOrphans)
		}
	}

	after := prior
	if p.request.Mode == plan.RefreshOnly {
		diags = append(diags, p.preconditions(i)...)
	} else {
		var more hcl.Diagnostics
		after, more = p.planChange(ctx, i, k, node, prior, change)
		diags = append(diags, more...)
		// As in Terraform, the flag is written only along with new dependencies.
		if after != nil && len(change.Ops) == 0 && !slices.Equal(prior.dependencies, node.Plan.DependenciesWithOrphans) {
			prior.dependencies, prior.createBeforeDestroy = node.Plan.DependenciesWithOrphans, change.CreateBeforeDestroy
		}
	}
	if stored != nil || imp != nil {
		diags = append(diags, p.keep(k, i.addr, "", prior)...)
	}
	if diags.HasErrors() {
		return diags
	}
	if !after.Value.IsNull() {
		i.publish(p.withDetachMark(change, prior, after))
	} else {
		after = unmarked(cty.UnknownVal(k.schema.Type))
		if p.mode == importing {
			i.publish(after.Value)
		}
	}
	return append(diags, p.postconditions(i, after)...)
}

func (p *planner) newChange(addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, provider addrs.AbsProviderConfig) *plan.Change {
	change := &plan.Change{Addr: addr, PrevAddr: addr, Deposed: deposed, Provider: provider, Secrets: p.Events.secrets.of(addr)}
	if origin, moved := p.origins[addr]; moved {
		change.PrevAddr = origin.Addr
	}
	return change
}

func (p *planner) addChange(change *plan.Change) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changes[change.Addr.Config()] = append(p.changes[change.Addr.Config()], change)
	if change.Deposed == "" {
		p.current[change.Addr] = change
	}
}

// keep puts an object in the prior state, or takes it out if it is null.
func (p *planner) keep(k *kind, addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, o *object) hcl.Diagnostics {
	if o.Value.IsNull() {
		p.drop(addr, deposed)
		return nil
	}
	stored, err := o.encode(k.schema)
	if err != nil {
		return k.blame("Provider produced invalid object", addr, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prior.SetObject(addr, deposed, k.config, stored)
	return nil
}

func (p *planner) drop(addr addrs.AbsResourceInstance, deposed addrs.DeposedKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prior.RemoveObject(addr, deposed)
}

// mergeDependencies keeps the old dependencies beside the new until the object has been changed.
func mergeDependencies(stored, configured []addrs.ConfigResource) []addrs.ConfigResource {
	if len(stored) == 0 || slices.Equal(stored, configured) {
		return configured
	}
	merged := slices.Concat(stored, configured)
	slices.SortFunc(merged, func(a, b addrs.ConfigResource) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(merged)
}

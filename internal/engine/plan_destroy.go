package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/engine/refs"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/statefile"
)

// planDestroy gives a plan the deletes of the refreshed state. It walks the graph of the
// destroy itself, so that the providers are configured as they will be then.
func (p *planner) planDestroy(ctx context.Context, result *plan.Plan) hcl.Diagnostics {
	defer trace.Phase(ctx, "plan destroy")()
	for _, entry := range p.selection.Doomed(p.prior) {
		if entry.Addr.Resource.Mode != addrs.Managed {
			continue
		}
		change := p.newChange(entry.Addr, entry.Deposed, p.madeBy(entry))
		change.Dependencies, change.CreateBeforeDestroy = entry.Object.Dependencies, entry.Object.CreateBeforeDestroy
		p.orderRemoval(change, entry.Object)
		if !p.request.SkipRefresh {
			// As in Terraform, a move belongs to the refresh before the destroy.
			change.PrevAddr = change.Addr
		}
		if stored := p.previous.Object(entry.Addr, entry.Deposed); stored != nil {
			change.StoredDependencies = stored.Dependencies
		}
		result.Changes = append(result.Changes, change)
	}
	settings := p.settings
	settings.mode = planningDestroy
	d := &destroyPlanner{run: p.newRun(ctx, settings), planner: p}
	d.Events = p.Events
	if p.selection.IsEmpty() {
		for _, name := range slices.Sorted(maps.Keys(p.prior.Outputs)) {
			result.Outputs = append(result.Outputs, outputDeletion(name, p.prior.Outputs[name]))
		}
		for name := range p.Config.Module.Outputs {
			d.registerNamed(&graph.Node{Name: name}, statefile.CheckOutput)
		}
	}
	// A forgotten object is asked about too, as it is shown in the plan.
	builder := p.applyBuilder(result)
	for n := range builder.Changes {
		builder.Changes[n].Ops = []graph.Kind{graph.Delete}
	}
	g, err := builder.Build()
	if err != nil {
		result.Changes = nil
		return p.graphProblems(err)
	}
	d.changes = changesByNode(builder, result)
	diags := d.walk(ctx, g, d)
	result.Changes = slices.DeleteFunc(result.Changes, func(c *plan.Change) bool { return c.Before == cty.NilVal })
	result.Checks, result.FunctionResults = d.checks.List(), p.results.hashes
	return diags
}

type destroyPlanner struct {
	*run
	planner *planner
	changes map[*graph.Change]*plan.Change
}

func (d *destroyPlanner) rootOutput(string, cty.Value) {}

func (d *destroyPlanner) resource(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	if node.Kind == graph.Block {
		d.publishStored(node, d.planner.prior)
	}
	if node.Kind != graph.Delete {
		return nil, nil
	}
	change := d.changes[node.Change]
	return nil, task(ctx, change.Addr, func(ctx context.Context) hcl.Diagnostics {
		k, diags := d.kindOf(node)
		if diags.HasErrors() {
			return diags
		}
		k = d.Testing.kindFor(k, change.Addr)
		entry := statefile.Entry{Addr: change.Addr, Deposed: change.Deposed, Object: d.planner.prior.Object(change.Addr, change.Deposed)}
		load := k.upgrade
		if entry.Object == d.planner.previous.Object(change.Addr, change.Deposed) {
			load = func(ctx context.Context, entry statefile.Entry) (*object, hcl.Diagnostics) {
				return d.planner.load(ctx, k, entry)
			}
		}
		prior, more := load(ctx, entry)
		diags = append(diags, more...)
		if diags.HasErrors() {
			return diags
		}
		change.Provider = k.config
		diags = append(diags, k.planDelete(ctx, prior, change)...)
		if d.Testing != nil {
			// What a test has made is the test's to take away.
			return diags
		}
		return append(diags, d.planner.checkPreventDestroy(d.Config.Resource(node.Addr()), change)...)
	})()
}

// publishStored gives references to a block the values of its objects in a state.
func (r *run) publishStored(node *graph.Node, state *statefile.State) {
	block := r.outline.Resource(node.Addr())
	for _, module := range r.instancesOf(node.Module) {
		resource := state.Resources[addrs.AbsResource{Module: module.Addr, Resource: node.Resource}]
		if resource == nil {
			publishIfDisabled(module, block)
			continue
		}
		module.DeclareResource(node.Resource, block.Config.KeyKind(), block.Schema.Type)
		for key, stored := range resource.Objects {
			if key.Deposed == "" && key.Instance.Kind() == block.Config.KeyKind() {
				module.SetInstance(node.Resource, key.Instance, storedValue(stored, block.Schema))
			}
		}
	}
}

// publishIfDisabled tells a block that has no object because it is disabled from one that has none yet.
func publishIfDisabled(module *eval.Module, block *refs.Resource) {
	if block.Config.Enabled == nil {
		return
	}
	// Whatever is wrong with it leaves the block unknown.
	iterations, _ := eval.Expand(block.Config.Repetition, module.Scope(block.References), true)
	if eval.IsDisabled(block.Config.Repetition, iterations) {
		module.DisableResource(block.Config.Addr)
	}
}

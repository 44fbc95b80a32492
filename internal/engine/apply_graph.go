package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/trace"
)

func kindOfOp(op plan.Op) graph.Kind {
	return [...]graph.Kind{
		plan.Create: graph.Create, plan.Read: graph.Read, plan.Update: graph.Update,
		plan.Delete: graph.Delete, plan.Forget: graph.Forget, plan.Detach: graph.Detach,
	}[op]
}

// applyBuilder describes a plan to the graph package.
func (p *prepared) applyBuilder(planned *plan.Plan) *graph.ApplyBuilder {
	builder := &graph.ApplyBuilder{
		Modules: p.outline.Graph, StoredOutputs: slices.Sorted(maps.Keys(planned.PriorState.Outputs)),
		Destroy: planned.Mode == plan.Destroy, Invocations: busySites(planned), Invoke: planned.Invoke.Config(), OpenTofu: p.isOpenTofu(),
	}
	builder.Targets, builder.Excludes = p.forGraph(selectionOf(planned), planned.PriorState)
	for _, d := range planned.Deferred {
		if !d.OnlyDeletes {
			builder.Deferred = append(builder.Deferred, d.Block)
		}
	}
	for _, change := range planned.Changes {
		var ops []graph.Kind
		for _, op := range change.Ops {
			ops = append(ops, kindOfOp(op))
		}
		if len(ops) == 0 {
			if block := p.outline.Resource(change.Addr.Config()); block == nil || !block.Config.HasConditions() || change.Deposed != "" {
				continue
			}
			ops = []graph.Kind{graph.Verify}
		}
		builder.Changes = append(builder.Changes, graph.Change{
			Addr: change.Addr, Deposed: change.Deposed, Provider: change.Provider, Ops: ops,
			Dependencies: change.Dependencies, DeleteLast: change.DeleteLast, DetachFrom: change.DetachFrom,
		})
		if prior := planned.PriorState.Object(change.Addr, change.Deposed); prior != nil {
			builder.State = append(builder.State, graph.Object{
				Addr: change.Addr, Deposed: change.Deposed, Dependencies: change.StoredDependencies, CreateBeforeDestroy: change.CreateBeforeDestroy,
				// A refresh would have added the configuration's dependencies.
				Unrefreshed: change.Import == nil && slices.Equal(prior.Dependencies, change.StoredDependencies),
			})
		}
	}
	for _, output := range planned.Outputs {
		if output.Op == plan.Delete {
			builder.DeletedOutputs = append(builder.DeletedOutputs, output.Name)
		}
	}
	return builder
}

// changesByNode leads from the builder's changes, which are some of the plan's in the same order, back to those.
func changesByNode(builder *graph.ApplyBuilder, planned *plan.Plan) map[*graph.Change]*plan.Change {
	changes := make(map[*graph.Change]*plan.Change, len(builder.Changes))
	next := 0
	for _, change := range planned.Changes {
		if next < len(builder.Changes) && builder.Changes[next].Addr == change.Addr && builder.Changes[next].Deposed == change.Deposed {
			changes[&builder.Changes[next]] = change
			next++
		}
	}
	return changes
}

// checkApplyGraph finds now a cycle that the apply would meet. Only a delete, or an action before an
// operation, can bring one that the plan graph lacks.
func (p *prepared) checkApplyGraph(ctx context.Context, planned *plan.Plan) hcl.Diagnostics {
	removes := slices.ContainsFunc(planned.Changes, func(c *plan.Change) bool { return c.Has(plan.Delete) || c.Has(plan.Forget) })
	if !removes && (!p.triggersBefore() || countOperations(planned) == 0) {
		return nil
	}
	defer trace.Phase(ctx, "build apply graph")()
	builder := p.applyBuilder(planned)
	builder.DisableReduce = true
	if _, err := builder.Build(); err != nil {
		return p.graphProblems(err)
	}
	return nil
}

package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan/generate"
	"github.com/tfhost/tfhost/statefile"
)

// QueryRequest says how to run the list blocks of a configuration.
type QueryRequest struct {
	// State is not changed, and its objects are not read.
	State     *statefile.State
	Variables map[string]cty.Value
	// GenerateConfig writes a resource block and an import block for each object that is found.
	GenerateConfig bool
}

// List is what one instance of a list block has found.
type List struct {
	Addr    addrs.AbsResourceInstance
	Objects []FoundObject

	// dependencies is the number of blocks that its own depends on.
	dependencies int
}

// FoundObject is one object of a List. Its values have no marks.
type FoundObject struct {
	DisplayName     string
	Identity        cty.Value
	IdentityVersion uint64
	// Value is null unless the block has include_resource, or configuration is generated.
	Value     cty.Value
	Generated generate.Blocks
}

// ListEvent tells of a list that starts, or that is complete and then has its objects.
type ListEvent struct {
	List
	Stage Stage
	// Config is cty.NilVal if the block has none. It has null for each of the parts at Hidden.
	Config cty.Value
	Hidden []cty.Path
}

// query is the part of a planner that runs list blocks. run.mu guards lists.
type query struct {
	generate bool
	lists    []List
}

// Query runs the list blocks. It plans what they refer to as a targeted plan with no refresh would, and gives no plan.
// With errors it gives the lists that are complete. They are in order of address, but each comes after those that it refers to.
func (e *Engine) Query(ctx context.Context, request QueryRequest) ([]List, hcl.Diagnostics) {
	var targets []addrs.Target
	for _, addr := range e.Config.Module.Lists() {
		targets = append(targets, addrs.Target{Resource: addr})
	}
	if len(targets) == 0 {
		return nil, diag.Errorf("No resources to query", "The directory has no .tfquery.hcl file with a list block in it.")
	}
	p, diags := e.prepare(ctx, request.State, preparation{generate: request.GenerateConfig})
	if p == nil {
		return nil, diags
	}
	if diags.HasErrors() {
		return nil, tidy(append(diags, p.validateWhole(ctx, nil)...))
	}
	lists, more := p.query(ctx, request, targets)
	slices.SortFunc(lists, func(a, b List) int {
		return cmp.Or(cmp.Compare(a.dependencies, b.dependencies), a.Addr.Compare(b.Addr))
	})
	return lists, tidy(append(diags, more...))
}

func (p *prepared) query(ctx context.Context, request QueryRequest, targets []addrs.Target) ([]List, hcl.Diagnostics) {
	planner, diags := p.newPlanner(ctx, PlanRequest{
		State: request.State, Variables: request.Variables, SkipRefresh: true, Accepted: &Accepted{},
	})
	if diags.HasErrors() {
		return nil, diags
	}
	// Only now, since targets must cover every move of a plan that is stored, and this one is not.
	planner.request.Targets, planner.selection.Targets = targets, targets
	planner.querying = &query{generate: request.GenerateConfig}
	g, err := planner.buildGraph(ctx)
	if err != nil {
		return nil, append(diags, p.graphProblems(err)...)
	}
	diags = append(diags, planner.validateFirst(ctx, g)...)
	if !diags.HasErrors() {
		diags = append(diags, planner.walkGraph(ctx, g)...)
	}
	return planner.querying.lists, diags
}

package engine

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// GraphRequest says which graph is wanted. The zero value is the configuration's.
type GraphRequest struct {
	// Plan asks for the graph of its apply, and WorstCase for that of one that replaces everything.
	Plan      *plan.Plan
	WorstCase bool
	// Report, if set, is told what each step of an apply graph did.
	Report func(graph.StepReport)
}

// Graph builds a graph. It gives one with a cycle too, beside the error.
func (e *Engine) Graph(ctx context.Context, request GraphRequest) (*graph.Graph, hcl.Diagnostics) {
	var state *statefile.State
	if request.Plan != nil {
		state = request.Plan.PriorState
	}
	p, diags := e.prepare(ctx, state, preparation{generate: true})
	if diags.HasErrors() {
		return nil, tidy(diags)
	}
	var g *graph.Graph
	var err error
	var builder *graph.ApplyBuilder
	if request.Plan != nil {
		builder = p.applyBuilder(request.Plan)
	} else {
		g, err = p.wholeGraph()
		if request.WorstCase {
			builder = graph.WorstCase(p.outline.Graph, g)
		}
	}
	if builder != nil {
		builder.Report = request.Report
		g, err = builder.Build()
	}
	return g, append(diags, p.graphProblems(err)...)
}

package operation

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/project"
)

// GraphOptions has the fields that the library's GraphOptions describes.
type GraphOptions struct {
	Plan      *Plan
	WorstCase bool
	Report    func(graph.StepReport)
	Variables []project.Variable
}

// Graph gives the order in which things are done.
func (r *Runner) Graph(ctx context.Context, options GraphOptions) (*graph.Graph, hcl.Diagnostics) {
	request := engine.GraphRequest{WorstCase: options.WorstCase, Report: options.Report}
	var cfg *config.Config
	var required []addrs.Provider
	var diags hcl.Diagnostics
	if p := options.Plan; p != nil {
		cfg, request.Plan, required = p.Config, p.Data, p.Data.PriorState.Providers()
	} else {
		cfg, diags = r.Project.LoadConfig(ctx, options.Variables...)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	pool, more := r.Project.Pool(ctx, cfg, required)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	defer pool.Close()
	g, more := (&engine.Engine{Config: cfg, Pool: pool}).Graph(ctx, request)
	return g, append(diags, more...)
}

package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/engine"
)

// GraphOptions say which graph is wanted. The zero value is the configuration's.
type GraphOptions struct {
	// Plan asks for the graph of its apply, and WorstCase for that of an apply that replaces everything.
	Plan      *Plan
	WorstCase bool
	// Report, if set, is told what each step of an apply's graph did.
	Report func(graph.StepReport)
	// Variables matter only to a module whose source or version depends on one.
	Variables []Variable
}

// Graph gives the order in which things are done. A graph with a cycle is given beside the error, to be drawn.
func (w *Workspace) Graph(ctx context.Context, options GraphOptions) (*graph.Graph, hcl.Diagnostics) {
	request := engine.GraphRequest{WorstCase: options.WorstCase, Report: options.Report}
	var cfg *config.Config
	var required []addrs.Provider
	var diags hcl.Diagnostics
	if p := options.Plan; p != nil {
		cfg, request.Plan, required = p.config, p.data, p.data.PriorState.Providers()
	} else if cfg, diags = w.loadConfig(ctx, options.Variables...); diags.HasErrors() {
		return nil, diags
	}
	pool, more := w.providerPool(ctx, cfg, required)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	defer pool.Close()
	g, more := (&engine.Engine{Config: cfg, Pool: pool}).Graph(ctx, request)
	return g, append(diags, more...)
}

package engine

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/checks"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/trace"
)

// Validate checks the configuration for what would be wrong with any variables and any state.
func (e *Engine) Validate(ctx context.Context) hcl.Diagnostics {
	p, diags := e.prepare(ctx, nil, preparation{validateOnly: true})
	if p == nil {
		return diags
	}
	g, more := p.validate(ctx, nil)
	diags = append(diags, more...)
	if g == nil {
		return tidy(diags)
	}
	if _, err := graph.WorstCase(p.outline.Graph, g).Build(); err != nil {
		for _, d := range p.graphProblems(err) {
			d.Severity, d.Detail = hcl.DiagWarning, "A plan that replaces these objects together would be refused. "+d.Detail
			diags = append(diags, d)
		}
	}
	return tidy(diags)
}

// validate walks the whole configuration with unknown values, leaving out the blocks that
// have been validated with real ones. It gives the graph, unless that has a fault.
func (p *prepared) validate(ctx context.Context, validated map[addrs.ConfigResource]bool) (*graph.Graph, hcl.Diagnostics) {
	defer trace.Phase(ctx, "validate")()
	g, err := (&graph.PlanBuilder{Modules: p.outline.Graph}).Build()
	if err != nil {
		return nil, p.graphProblems(err)
	}
	v := &validator{run: p.newRun(ctx, settings{purpose: validating}), validated: validated}
	return g, v.walk(ctx, g, v)
}

type validator struct {
	*run
	validated map[addrs.ConfigResource]bool
}

func (v *validator) rootOutput(string, cty.Value) {}

func (v *validator) resource(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	block := v.outline.Resource(node.Addr())
	if block.Broken || block.Config.Body == nil {
		return nil, nil
	}
	instances, diags := v.expandBlock(node)
	for _, i := range instances {
		i.declareUnknown()
		if !v.validated[node.Addr()] {
			diags = append(diags, v.validateBlock(ctx, i)...)
		}
	}
	return nil, diags
}

func (v *validator) validateBlock(ctx context.Context, i *instance) hcl.Diagnostics {
	self := &object{}
	self.Value = cty.DynamicVal
	// A condition that fails here may belong to a block that has no instances.
	diags := slices.DeleteFunc(append(v.preconditions(i), v.postconditions(i, self)...), checks.IsFailure)
	diags = append(diags, v.validateImports(i)...)
	diags = append(diags, i.validateProvisioners()...)
	c, more := i.configuration()
	diags = append(diags, more...)
	if more.HasErrors() {
		return diags
	}
	provider, more := v.Pool.Unconfigured(ctx, i.block.Config.Provider)
	diags = append(diags, more...)
	if more.HasErrors() {
		return diags
	}
	return append(diags, diag.About(i.validate(ctx, provider, c), i.addr)...)
}

// declareUnknown gives references an unknown value of the resource's type, while validating.
func (i *instance) declareUnknown() {
	value := cty.UnknownVal(i.block.Schema.Type)
	if i.iteration.Kind != addrs.KindNone {
		value = cty.DynamicVal
	}
	if i.addr.Resource.Mode == addrs.Ephemeral {
		value = value.Mark(marks.Ephemeral)
	}
	i.module.DeclareResource(i.addr.Resource, addrs.KindNone, value.Type())
	i.publish(value)
}

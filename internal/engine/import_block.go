package engine

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
)

// importsInto evaluates the import blocks that name a block. Each must name one of its instances,
// unless the object has been imported already: that one may have left the configuration since.
func (p *planner) importsInto(node *graph.Node, instances []*instance) (map[addrs.AbsResourceInstance]*importRequest, hcl.Diagnostics) {
	requests, diags := p.importRequests(node)
	for _, request := range requests {
		p.Events.secrets.add(request.to, request.secrets)
	}
	if p.request.Mode == plan.RefreshOnly && p.mode != importing {
		return nil, nil
	}
	if len(requests) == 0 {
		return nil, diags
	}
	declared := addressesOf(instances)
	byAddr := make(map[addrs.AbsResourceInstance]*importRequest, len(requests))
	for _, request := range requests {
		switch other := byAddr[request.to]; {
		case other != nil:
			diags = append(diags,
				diag.ErrorAt(request.at, "Duplicate import configuration", "The block at %s already imports into %s.", other.at, request.to)...)
		case !declared[request.to] && p.previous.Object(request.to, "") == nil:
			diags = append(diags, diag.ErrorAt(request.at, "Configuration for import target does not exist",
				"The configuration has no instance %s. Check the keys against count and for_each, and import first what those refer to.",
				request.to)...)
		}
		byAddr[request.to] = request
	}
	if p.request.Mode == plan.Destroy {
		return nil, diags
	}
	return byAddr, diags
}

func (p *planner) importRequests(node *graph.Node) ([]*importRequest, hcl.Diagnostics) {
	if adopt := p.request.adopt; adopt != nil {
		if adopt.to.Config() == node.Addr() {
			return []*importRequest{adopt}, nil
		}
		return nil, nil
	}
	var requests []*importRequest
	var diags hcl.Diagnostics
	for _, block := range p.outline.Imports[node.Addr()] {
		found, more := p.importer(block, false).requests()
		requests, diags = append(requests, found...), append(diags, more...)
	}
	return requests, diags
}

// validateImports evaluates the import blocks that name a block, as far as their values are known.
func (v *validator) validateImports(i *instance) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, block := range v.outline.Imports[i.addr.Config()] {
		if !block.Broken {
			_, more := v.importer(block, true).requests()
			diags = append(diags, more...)
		}
	}
	return diags
}

package engine

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/engine/checks"
	"github.com/tfhost/tfhost/statefile"
)

func (r *run) evaluateCheck(node *graph.Node) hcl.Diagnostics {
	block := r.outline.Module(node.Module).Checks[node.Name]
	if block.Broken || !r.mode.checksConditions() {
		return nil
	}
	r.registerNamed(node, statefile.CheckBlock)
	var diags hcl.Diagnostics
	for _, module := range r.instancesOf(node.Module) {
		asserts, scope := module.Config.Module.Checks[node.Name].Asserts, module.Scope(block.References)
		check := checks.Named(module.Addr, statefile.CheckBlock, node.Name)
		switch {
		case r.mode == validating:
			diags = append(diags, checks.EvaluateMessages(asserts, scope)...)
		case r.checks.Failed(check, checks.Before):
			// Its data source could not be read, which has been reported.
		default:
			outcome, more := checks.Assert(asserts, scope, r.mode.plans())
			r.checks.Report(check, checks.After, outcome)
			diags = append(diags, checks.Attribute(more, check)...)
		}
	}
	return diags
}

package engine

import (
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
)

// checkRefactoring refuses an import that has no resource block, and a removed block whose resource still has one.
// Neither is in the way of a plan that only refreshes.
func (p *planner) checkRefactoring() hcl.Diagnostics {
	if p.request.Mode == plan.RefreshOnly {
		return nil
	}
	var diags hcl.Diagnostics
	for to, blocks := range p.outline.Imports {
		if p.outline.Resource(to) == nil && p.selection.Names(plan.Candidate{Addr: addrs.AbsResourceInstance{Resource: to.Resource}}) {
			for _, block := range blocks {
				diags = append(diags, block.NoTarget()...)
			}
		}
	}
	for c := range p.Config.All() {
		for _, block := range c.Module.Removed {
			module := c.Descendant(block.From.Module.Module())
			if module != nil && (block.From.IsModule() || module.Module.Resources[block.From.Resource] != nil) {
				diags = append(diags, diag.ErrorAt(block.Range, "Removed object still exists",
					"This block says that %s has been removed, but the configuration still declares it.", block.From)...)
			}
		}
	}
	return diags
}

// warnOfForgetting lists the objects that leave the configuration and stay in the world.
func warnOfForgetting(changes []*plan.Change) hcl.Diagnostics {
	var forgotten []string
	for _, change := range changes {
		if change.Action() == plan.ForgetAction {
			forgotten = append(forgotten, change.Addr.String())
		}
	}
	if len(forgotten) == 0 {
		return nil
	}
	return diag.Warningf("Some objects will no longer be managed",
		"These will be dropped from the state and not destroyed. To manage one again it must be imported.\n  %s",
		strings.Join(forgotten, "\n  "))
}

package engine

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
)

const dialectUnknown = "Cannot tell whether this directory is Terraform's or OpenTofu's"

func (e *Engine) isOpenTofu() bool { return e.Config.Dialect() == config.OpenTofu }

// checkDialect refuses a plan that has had to assume Terraform's dialect, if OpenTofu would do something else to real objects.
func (p *planner) checkDialect(planned *plan.Plan) hcl.Diagnostics {
	if !p.DialectInDoubt || planned.Mode != plan.Normal || p.request.stateOnly || p.mode == importing {
		return nil
	}
	for c := range p.Config.All() {
		if c.Module.HasTofuFiles {
			return diag.Errorf(dialectUnknown,
				"OpenTofu would read the .tofu files in %s, and Terraform would not. %s", c.Module.Dir, config.DialectHint)
		}
	}
	moved := p.moves.ModulesThatOpenTofuMoves(p.previous)
	for _, change := range planned.Changes {
		holdsIt := func(module addrs.ModuleInstance) bool { return module.Contains(change.Addr.Module) }
		if change.Has(plan.Delete) && slices.ContainsFunc(moved, holdsIt) {
			return diag.Errorf(dialectUnknown, "The module of %s has gained or lost count. Terraform would destroy the object, "+
				"and OpenTofu would move it. %s", change.Addr, config.DialectHint)
		}
		if change.Addr.Resource.Mode != addrs.Managed || len(change.Ops) != 1 || p.settingsOf(change).RetainOnDelete {
			continue
		}
		ours, _ := p.outline.RemovedBlock(change.Addr.Config())
		theirs, _ := p.outline.RemovedBlockIn(config.OpenTofu, change.Addr.Config())
		var difference string
		switch {
		case ours == nil:
			continue
		case change.Has(plan.Delete) && theirs.Config.ForgetsInOpenTofu():
			difference = "Terraform would destroy %s, and OpenTofu would only forget it. %s"
		case change.Has(plan.Forget) && !theirs.Config.ForgetsInOpenTofu():
			difference = "OpenTofu would destroy %s, and Terraform would only forget it. %s"
		case change.Has(plan.Delete) && ours != theirs && len(ours.Provisioners)+len(theirs.Provisioners) > 0:
			difference = "Terraform and OpenTofu would run the provisioners of different removed blocks for %s. %s"
		default:
			continue
		}
		return diag.ErrorAt(theirs.Config.Range, dialectUnknown, difference, change.Addr, config.DialectHint)
	}
	return nil
}

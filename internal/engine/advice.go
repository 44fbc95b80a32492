package engine

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/twins"
	"github.com/tfhost/tfhost/internal/plan"
)

// mostListed is how many objects or blocks one piece of advice names.
const mostListed = 20

// advise warns of what a plan does that its user may not expect. It changes nothing of the plan.
func (p *planner) advise(planned *plan.Plan, errored bool) hcl.Diagnostics {
	var diags hcl.Diagnostics
	if planned.Mode == plan.Normal {
		diags = warnOfForgetting(planned.Changes)
	}
	if errored || p.request.stateOnly || p.Testing != nil {
		return diags
	}
	diags = append(diags, p.warnOfSkippedProvisioners(planned.Changes)...)
	return append(diags, p.suggestMoves(planned.Changes)...)
}

// abridged joins the first items of a list, each of which ends its last line.
func abridged(items []string) string {
	text := strings.Join(items[:min(len(items), mostListed)], "")
	if rest := len(items) - mostListed; rest > 0 {
		text += fmt.Sprintf("  (and %d more)\n", rest)
	}
	return text
}

// warnOfSkippedProvisioners gives one warning for each block.
func (p *planner) warnOfSkippedProvisioners(changes []*plan.Change) hcl.Diagnostics {
	skipped := map[hcl.Range][]string{}
	for _, change := range changes {
		cause := p.whyProvisionersAreSkipped(change)
		if cause == "" {
			continue
		}
		provisioners, _ := p.provisionersOf(change.Addr.Config())
		for _, provisioner := range provisioners {
			if at := provisioner.Config.Range; provisioner.Config.OnDestroy {
				skipped[at] = append(skipped[at], fmt.Sprintf("  %s %s.\n", change.Addr, cause))
				break
			}
		}
	}
	var diags hcl.Diagnostics
	for at, objects := range skipped {
		diags = append(diags, diag.WarningAt(at, "Destroy provisioner will not run",
			"As in Terraform, these objects are deleted without their destroy provisioners:\n%s", strings.TrimRight(abridged(objects), "\n"))...)
	}
	return diags
}

func (p *planner) whyProvisionersAreSkipped(change *plan.Change) string {
	if !change.Has(plan.Delete) {
		return ""
	}
	switch stored := p.previous.Object(change.Addr, change.Deposed); {
	case change.Deposed != "":
		return "has an old object left from an earlier replacement; clean up after it by hand"
	case change.Action() == plan.CreateThenDelete:
		return "is replaced by creating its successor first; to have them run, destroy it beforehand with -target"
	case stored != nil && stored.Tainted:
		return "is tainted; to have them run, use `tfhost untaint` and then -replace or destroy"
	default:
		return ""
	}
}

func (p *planner) suggestMoves(changes []*plan.Change) hcl.Diagnostics {
	var blocks []string
	for _, move := range twins.Find(changes, p.schemas, p.previous) {
		blocks = append(blocks, fmt.Sprintf("  moved {\n    from = %s\n    to   = %s\n  }\n", move.From, move.To))
	}
	if len(blocks) == 0 {
		return nil
	}
	return diag.Warningf("Objects may have been renamed",
		"The plan destroys objects, and creates others with the same known arguments at other addresses. "+
			"To keep them instead, add this to the root module:\n\n%s", strings.TrimRight(abridged(blocks), "\n"))
}

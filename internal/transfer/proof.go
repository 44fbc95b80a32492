package transfer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// prove plans both directories with the states that they are to get, and gives those their new outputs.
// Either directory may read such outputs of the other, so the first is planned again if it fails before the second has had its turn.
func prove(ctx context.Context, from, to *side, skipRefresh bool) hcl.Diagnostics {
	foreseen := map[string]*statefile.State{from.run.Session.Location(): from.next, to.run.Session.Location(): to.next}
	from.runner.States.Foreseen, to.runner.States.Foreseen = foreseen, foreseen
	gaining, _ := to.prove(ctx, skipRefresh)
	giving, newOutputs := from.prove(ctx, skipRefresh)
	if newOutputs {
		gaining, newOutputs = to.prove(ctx, skipRefresh)
	}
	if newOutputs {
		giving, _ = from.prove(ctx, skipRefresh)
	}
	return append(giving, gaining...)
}

func (s *side) prove(ctx context.Context, skipRefresh bool) (diags hcl.Diagnostics, newOutputs bool) {
	run := s.run
	spent := run.Engine.Pool
	run.Engine.Pool = spent.Fresh()
	spent.Close()
	trial := operation.Run{Engine: run.Engine, State: s.next, Variables: run.Variables}
	proof, diags := trial.Plan(ctx, operation.PlanOptions{SkipRefresh: skipRefresh})
	if diags.HasErrors() {
		return diag.Below(s.dir, diags), false
	}
	if changes := describe(proof.Data); changes != "" {
		return diag.Errorf("Nothing was moved", "After the transfer, the plan of %s would not be empty:\n%s\n\n"+
			"Move the blocks from one configuration to the other first, and apply any other change before or after.", s.dir, changes), false
	}
	for _, output := range proof.Data.Outputs {
		if output.Op == plan.Update && !slices.Contains(s.mayChange, output.Name) {
			return diag.Errorf("Nothing was moved", "The output %q of %s would get another value. If that comes of the move, name it in that "+
				"directory's changed_outputs. If not, give the variables of the last apply in its var_files.", output.Name, s.dir), false
		}
	}
	s.recordRelations(proof.Data.PriorState)
	for _, output := range proof.Data.Outputs {
		if stored, exists := proof.Data.PriorState.Outputs[output.Name]; exists && output.Op != plan.Delete {
			s.next.Outputs[output.Name] = stored
		} else {
			delete(s.next.Outputs, output.Name)
		}
		newOutputs = newOutputs || output.Op != 0
	}
	return nil, newOutputs
}

// recordRelations stores each object's provider and dependencies as an empty apply would, which nobody has a reason to run.
// They decide how it is deleted once its block is gone.
func (s *side) recordRelations(planned *statefile.State) {
	for entry := range planned.Entries() {
		if stored := s.next.Object(entry.Addr, entry.Deposed); stored != nil && entry.Addr.Resource.Mode == addrs.Managed {
			object := *stored
			object.Dependencies, object.CreateBeforeDestroy = entry.Object.Dependencies, entry.Object.CreateBeforeDestroy
			s.next.SetObject(entry.Addr, entry.Deposed, entry.Provider.Instance(entry.Object.ProviderKey), &object)
		}
	}
}

// describe gives a line for each of the first changes of objects.
func describe(planned *plan.Plan) string {
	const shown = 20
	changes := slices.DeleteFunc(slices.Clone(planned.Changes), func(c *plan.Change) bool {
		return !c.Notable() || c.Addr.Resource.Mode != addrs.Managed
	})
	var text strings.Builder
	for _, c := range changes[:min(shown, len(changes))] {
		action := strings.Join(c.Action().Words(), " and ")
		switch {
		case len(c.Ops) > 0:
		case c.Import != nil:
			action = "import"
		default:
			action = "move " + c.PrevAddr.String() + " to"
		}
		fmt.Fprintf(&text, "\n  %s %s", action, c.Addr)
	}
	if len(changes) > shown {
		fmt.Fprintf(&text, "\n  and %d more", len(changes)-shown)
	}
	return text.String()
}

package refs

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/eval"
)

// ActionTrigger is an action_trigger block, with the references of its condition.
type ActionTrigger struct {
	Config     *config.ActionTrigger
	References []eval.Reference
	// Problems are those of the condition. As in Terraform, they count only once one of the events has come.
	Problems hcl.Diagnostics
}

func actionTriggers(site eval.Site, block *config.Resource) []*ActionTrigger {
	var triggers []*ActionTrigger
	for _, declared := range block.ActionTriggers {
		trigger := &ActionTrigger{Config: declared}
		if declared.Condition != nil {
			trigger.References, trigger.Problems = site.References(declared.Condition.Variables())
		}
		repeats := func(ref eval.Reference) bool { return ref.Kind == eval.Count || ref.Kind == eval.Each }
		if at := slices.IndexFunc(trigger.References, repeats); at >= 0 && declared.HasBefore() {
			trigger.Problems = append(trigger.Problems, diag.ErrorAt(trigger.References[at].Range, "Reference not allowed in this condition",
				`The condition of a trigger with before_create or before_update cannot refer to "count" or "each".`)...)
		}
		triggers = append(triggers, trigger)
	}
	return triggers
}

func describeTriggers(triggers []*ActionTrigger) []graph.Trigger {
	var described []graph.Trigger
	for _, t := range triggers {
		trigger := graph.Trigger{
			Before: t.Config.HasBefore(), After: t.Config.HasAfter(), References: edgesOf(t.References), Place: placeOf(t.Config.Range),
		}
		for _, ref := range t.Config.Actions {
			trigger.Actions = append(trigger.Actions, ref.Action)
		}
		described = append(described, trigger)
	}
	return described
}

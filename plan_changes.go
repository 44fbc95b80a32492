package tfhost

import (
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
)

// Change says what happens to one object, without its values.
type Change struct {
	// PrevAddr differs from Addr if the object moves.
	Addr, PrevAddr addrs.AbsResourceInstance
	Deposed        addrs.DeposedKey
	Actions        tfjson.Actions
	Reason         tfjson.ActionReason
	// Importing is set if the object is adopted: by ImportID, or if that is empty by its identity.
	Importing bool
	ImportID  string
	// GeneratedConfig is the block that was written for an import that had none.
	GeneratedConfig string
}

// OutputChange says what happens to one output of the root module.
type OutputChange struct {
	Name      string
	Actions   tfjson.Actions
	Sensitive bool
}

// Totals are the numbers of objects that a plan affects. A replacement counts twice.
type Totals struct {
	Import, Add, Change, Destroy, Forget int
}

// Changes lists, by address, the objects that are changed, read, moved or imported.
func (p *Plan) Changes() []Change { return notableChanges(p.data.Changes) }

// Drift lists, by address, the objects that the refresh found changed or gone.
// A refresh-only plan, which has no changes, also lists here those that have moved.
func (p *Plan) Drift() []Change {
	return slices.DeleteFunc(notableChanges(p.data.Drift), func(c Change) bool {
		return c.Actions.NoOp() && p.data.Mode != plan.RefreshOnly
	})
}

// OutputChanges lists every output by name, changed or not.
func (p *Plan) OutputChanges() []OutputChange {
	changes := make([]OutputChange, len(p.data.Outputs))
	for i, o := range p.data.Outputs {
		changes[i] = OutputChange{o.Name, actionsOf(o.Action()), o.Sensitive()}
	}
	return changes
}

// Totals adds up the changes.
func (p *Plan) Totals() Totals { return Totals(p.data.Counts()) }

func notableChanges(all []*plan.Change) []Change {
	var changes []Change
	for _, c := range all {
		if !c.Notable() {
			continue
		}
		change := Change{
			Addr: c.Addr, PrevAddr: c.PrevAddr, Deposed: c.Deposed,
			Actions: actionsOf(c.Action()), Reason: tfjson.ActionReason(c.Reason), GeneratedConfig: c.GeneratedConfig,
		}
		if c.Import != nil {
			change.Importing, change.ImportID = true, c.Import.ID
		}
		changes = append(changes, change)
	}
	return changes
}

func actionsOf(action plan.Action) (actions tfjson.Actions) {
	for _, word := range action.Words() {
		actions = append(actions, tfjson.Action(word))
	}
	return actions
}

package plan

import (
	"cmp"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
)

// Invocation is one run of an action.
type Invocation struct {
	Action   addrs.AbsResourceInstance
	Provider addrs.AbsProviderConfig
	// Config has null for each write-only argument, and is null if the action has no config block.
	Config cty.Value
	// Trigger is zero if the action is invoked by name.
	Trigger Trigger
}

// Trigger says which change has an action run, and when.
type Trigger struct {
	Resource addrs.AbsResourceInstance
	Event    config.ActionEvent
	// Block is the position of the action_trigger block, and Index that in its actions, from 0.
	Block, Index int
}

// IsTriggered is false for an action that is invoked by name.
func (v *Invocation) IsTriggered() bool { return v.Trigger != Trigger{} }

// Compare puts the invocations of one object together, in the order in which they run.
func (v *Invocation) Compare(o *Invocation) int {
	side := func(t Trigger) int {
		if t.Event.IsBefore() {
			return 0
		}
		return 1
	}
	a, b := v.Trigger, o.Trigger
	return cmp.Or(a.Resource.Compare(b.Resource), cmp.Compare(side(a), side(b)), cmp.Compare(a.Block, b.Block),
		cmp.Compare(a.Index, b.Index), v.Action.Compare(o.Action))
}

// Events gives those that the change causes.
func (c *Change) Events() []config.ActionEvent {
	switch {
	case c.Has(Create):
		return []config.ActionEvent{config.BeforeCreate, config.AfterCreate}
	case c.Action() == UpdateAction:
		return []config.ActionEvent{config.BeforeUpdate, config.AfterUpdate}
	default:
		return nil
	}
}

// Invokes reports whether the plan is for an action that was asked for by name.
func (p *Plan) Invokes() bool { return p.Invoke != addrs.AbsResourceInstance{} }

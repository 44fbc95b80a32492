package tfhost

import (
	"time"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/plan"
)

// Invocation is one run of an action block's instance.
type Invocation struct {
	// Action has the mode addrs.Action.
	Action addrs.AbsResourceInstance
	// Trigger is nil if the action is invoked by name, with PlanOptions.Invoke.
	Trigger *Trigger
}

// Trigger says which change has an action run, and when.
type Trigger struct {
	Resource addrs.AbsResourceInstance
	// Event is "before_create", "after_create", "before_update" or "after_update".
	Event string
	// Block is the position of the action_trigger block, and Index that in its actions, from 0.
	Block, Index int
}

func newInvocation(v *plan.Invocation) Invocation {
	invocation := Invocation{Action: v.Action}
	if t := v.Trigger; v.IsTriggered() {
		invocation.Trigger = &Trigger{Resource: t.Resource, Event: string(t.Event), Block: t.Block, Index: t.Index}
	}
	return invocation
}

// Invocations lists the actions that an apply would run: by the resource that triggers them, and then in their order.
func (p *Plan) Invocations() []Invocation { return convertEach(p.made.Data.Invocations, newInvocation) }

// InvocationEvent tells of an action that is being run. It is completed only once that is safely recorded.
type InvocationEvent struct {
	Invocation
	Stage Stage
	// Message is the provider's word of progress at StageOutput, and its error at StageFailed.
	// The sensitive values of the action's configuration have been taken out.
	Message string
	// Elapsed is the time since the action started.
	Elapsed time.Duration
}

func (InvocationEvent) event() {}

func (w *Workspace) emitInvocation(e engine.InvocationEvent) {
	w.emit(InvocationEvent{Invocation: newInvocation(e.Invocation), Stage: Stage(e.Stage), Message: e.Message, Elapsed: e.Elapsed})
}

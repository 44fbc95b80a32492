package planfile

import (
	"fmt"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/plan"
)

type actionsRecord struct {
	// Invoke is empty unless an action was asked for by name.
	Invoke      string
	Invocations []invocationRecord
}

type invocationRecord struct {
	Action, Provider string
	Config           valueRecord
	// Resource is empty if nothing triggers the action.
	Resource     string
	Event        config.ActionEvent
	Block, Index int
}

// actions gives nil for a plan that has none.
func (e *encoder) actions(p *plan.Plan) *actionsRecord {
	if !p.Invokes() && len(p.Invocations) == 0 {
		return nil
	}
	record := &actionsRecord{Invocations: mapped(p.Invocations, e.invocation)}
	if p.Invokes() {
		record.Invoke = p.Invoke.String()
	}
	return record
}

func (e *encoder) invocation(v *plan.Invocation) invocationRecord {
	record := invocationRecord{Action: v.Action.String(), Provider: v.Provider.String(), Config: e.value(v.Config)}
	if t := v.Trigger; v.IsTriggered() {
		record.Resource, record.Event, record.Block, record.Index = t.Resource.String(), t.Event, t.Block, t.Index
	}
	return record
}

func (d *decoder) actions(r *actionsRecord, into *plan.Plan) {
	if r == nil {
		return
	}
	into.Invocations = mapped(r.Invocations, d.invocation)
	if r.Invoke != "" {
		into.Invoke = parser(d, addrs.ParseAction)(r.Invoke)
	}
}

func (d *decoder) invocation(r invocationRecord) *plan.Invocation {
	v := &plan.Invocation{Action: parser(d, addrs.ParseAction)(r.Action), Provider: d.provider(r.Provider), Config: d.value(r.Config)}
	if r.Resource != "" {
		v.Trigger = plan.Trigger{Resource: parser(d, addrs.ParseAbsResourceInstance)(r.Resource), Event: r.Event, Block: r.Block, Index: r.Index}
		if !r.Event.IsValid() {
			d.fail(fmt.Errorf("%s has an unknown event", v.Action))
		}
	}
	return v
}

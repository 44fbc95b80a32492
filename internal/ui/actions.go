package ui

import (
	"encoding/json"
	"fmt"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/style"
)

type actionJSON struct {
	Addr            string          `json:"addr"`
	Module          string          `json:"module"`
	Action          string          `json:"action"`
	ImpliedProvider string          `json:"implied_provider"`
	Type            string          `json:"action_type"`
	Name            string          `json:"action_name"`
	Key             json.RawMessage `json:"action_key"`
}

func encodeAction(addr addrs.AbsResourceInstance) actionJSON {
	r := encodeResource(addr)
	return actionJSON{r.Addr, r.Module, r.Resource, r.ImpliedProvider, r.Type, r.Name, r.Key}
}

func (p *Printer) emitInvocation(v tfhost.Invocation) {
	type trigger struct {
		Resource resourceJSON `json:"triggering_resource"`
		Event    string       `json:"triggering_event"`
		Block    int          `json:"action_trigger_block_index"`
		Index    int          `json:"actions_list_index"`
	}
	type invocation struct {
		Action    actionJSON `json:"action_addr"`
		Lifecycle *trigger   `json:"lifecycle_trigger,omitempty"`
		Invoke    *struct{}  `json:"action_trigger,omitempty"`
	}
	planned := invocation{Action: encodeAction(v.Action)}
	if t := v.Trigger; t != nil {
		planned.Lifecycle = &trigger{encodeResource(t.Resource), config.ActionEvent(t.Event).InJSON(), t.Block, t.Index}
	} else {
		planned.Invoke = &struct{}{}
	}
	p.emit(struct {
		Header
		Invocation invocation `json:"invocation"`
	}{newHeader("planned_action_invocation", "planned action invocation: "+planned.Action.Action), planned})
}

type actionHookJSON struct {
	Action    actionJSON       `json:"action"`
	Message   *string          `json:"message,omitempty"`
	Error     *string          `json:"error,omitempty"`
	Lifecycle *hookTriggerJSON `json:"lifecycle,omitempty"`
	Invoke    *struct{}        `json:"invoke,omitempty"`
}

type hookTriggerJSON struct {
	Resource resourceJSON `json:"resource"`
	Block    int          `json:"trigger_index"`
	Index    int          `json:"actions_index"`
	Event    string       `json:"trigger_event"`
}

func (p *Printer) emitActionHook(e tfhost.InvocationEvent) {
	hook := actionHookJSON{Action: encodeAction(e.Action)}
	opening := ""
	if t := e.Trigger; t == nil {
		hook.Invoke = &struct{}{}
	} else {
		hook.Lifecycle = &hookTriggerJSON{encodeResource(t.Resource), t.Block, t.Index, config.ActionEvent(t.Event).InJSON()}
		opening = fmt.Sprintf("%s (%d): ", t.Resource, t.Block)
		if e.Stage == tfhost.StageStarted {
			opening = fmt.Sprintf("%s.trigger[%d]: ", t.Resource, t.Block)
		}
	}
	kind, text := "action_complete", "Action complete: "+e.Action.String()
	switch e.Stage {
	case tfhost.StageStarted:
		kind, text = "action_start", "Action started: "+e.Action.String()
	case tfhost.StageOutput:
		kind, text, hook.Message = "action_progress", e.Action.String()+" - "+e.Message, &e.Message
	case tfhost.StageFailed:
		kind, text, hook.Error = "action_errored", "Action errored: "+e.Action.String()+" - "+e.Message, &e.Message
	}
	p.emit(struct {
		Header
		Hook actionHookJSON `json:"hook"`
	}{newHeader(kind, opening+text), hook})
}

func actionLine(e tfhost.InvocationEvent) string {
	cause := "CLI"
	if e.Trigger != nil {
		cause = e.Trigger.Resource.String()
	}
	subject := fmt.Sprintf("%s (triggered by %s)", e.Action, cause)
	switch e.Stage {
	case tfhost.StageStarted:
		return "Action started: " + subject
	case tfhost.StageOutput:
		return "Action " + subject + ": " + e.Message
	case tfhost.StageFailed:
		return "Action failed: " + subject + " - " + e.Message
	default:
		return "Action complete: " + subject
	}
}

func (p *Progress) invocation(e tfhost.InvocationEvent) {
	if e.Stage == tfhost.StageCompleted || e.Stage == tfhost.StageFailed {
		p.done++
	}
	if p.out.stream {
		p.out.emitActionHook(e)
	} else {
		p.out.print(p.out.Colors.Paint(style.Bold, style.Clean(actionLine(e))) + "\n")
	}
}

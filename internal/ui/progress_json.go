package ui

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
)

type resourceJSON struct {
	Addr            string          `json:"addr"`
	Module          string          `json:"module"`
	Resource        string          `json:"resource"`
	ImpliedProvider string          `json:"implied_provider"`
	Type            string          `json:"resource_type"`
	Name            string          `json:"resource_name"`
	Key             json.RawMessage `json:"resource_key"`
}

func encodeResource(addr addrs.AbsResourceInstance) resourceJSON {
	r := addr.Resource
	encoded := resourceJSON{addr.String(), addr.Module.String(), r.String() + addr.Key.String(), r.ImpliedProvider(), r.Type, r.Name, nil}
	if index, ok := addr.Key.AsInt(); ok {
		encoded.Key = strconv.AppendInt(nil, int64(index), 10)
	} else if name, ok := addr.Key.AsString(); ok {
		encoded.Key, _ = json.Marshal(name) // A string always encodes.
	}
	return encoded
}

type hookJSON struct {
	Resource    resourceJSON  `json:"resource"`
	Action      tfhost.Action `json:"action,omitempty"`
	IDKey       string        `json:"id_key,omitempty"`
	IDValue     string        `json:"id_value,omitempty"`
	Elapsed     *float64      `json:"elapsed_seconds,omitempty"`
	Provisioner string        `json:"provisioner,omitempty"`
	Output      *string       `json:"output,omitempty"`
}

// hookType gives the type of an event's message, or nothing if the stream has none for it.
func hookType(e tfhost.ObjectEvent) string {
	family := "apply"
	switch e.Action {
	case tfhost.ActionImport, tfhost.ActionForget:
		return ""
	case tfhost.ActionRefresh:
		if e.Stage == stageStill || e.Stage == tfhost.StageFailed {
			return ""
		}
		family = "refresh"
	case tfhost.ActionRead:
		// As in Terraform's stream, only a diagnostic tells of a failed read.
		if e.Stage == tfhost.StageFailed {
			return ""
		}
	case tfhost.ActionProvision:
		if e.Stage == stageStill {
			return ""
		}
		family = "provision"
	case tfhost.ActionOpen, tfhost.ActionRenew, tfhost.ActionClose:
		family = "ephemeral_op"
	}
	switch e.Stage {
	case tfhost.StageStarted:
		return family + "_start"
	case tfhost.StageCompleted:
		return family + "_complete"
	case tfhost.StageFailed:
		return family + "_errored"
	}
	return family + "_progress"
}

func (p *Printer) emitHook(e tfhost.ObjectEvent) {
	kind := hookType(e)
	if kind == "" {
		return
	}
	hook := hookJSON{Resource: encodeResource(e.Addr), Provisioner: e.Provisioner}
	if e.Action != tfhost.ActionProvision && (e.Stage == tfhost.StageStarted || e.Stage == tfhost.StageCompleted) {
		hook.IDKey, hook.IDValue = e.IDKey, e.IDValue
	}
	switch {
	case e.Stage == tfhost.StageOutput:
		hook.Output = &e.Output
	case e.Action == tfhost.ActionRefresh || e.Action == tfhost.ActionProvision:
	case e.Stage == tfhost.StageStarted:
		hook.Action = e.Action
	default:
		hook.Action, hook.Elapsed = e.Action, new(e.Elapsed.Round(time.Second).Seconds())
	}
	p.emit(struct {
		Header
		Hook hookJSON `json:"hook"`
	}{newHeader(kind, sentence(e)), hook})
}

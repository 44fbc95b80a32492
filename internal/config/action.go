package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
)

// ActionEvent is a moment in the life of an object at which actions can run.
type ActionEvent string

// The events. A replacement counts as a create.
const (
	BeforeCreate ActionEvent = "before_create"
	AfterCreate  ActionEvent = "after_create"
	BeforeUpdate ActionEvent = "before_update"
	AfterUpdate  ActionEvent = "after_update"
)

func actionEvents() []string {
	return []string{string(BeforeCreate), string(AfterCreate), string(BeforeUpdate), string(AfterUpdate)}
}

// IsValid reports whether e is one of the events.
func (e ActionEvent) IsValid() bool { return slices.Contains(actionEvents(), string(e)) }

// IsBefore reports whether the event comes before its operation.
func (e ActionEvent) IsBefore() bool { return e == BeforeCreate || e == BeforeUpdate }

// InJSON spells the event as plans and streams do: "BeforeCreate".
func (e ActionEvent) InJSON() string {
	return strings.NewReplacer("before_", "Before", "after_", "After", "create", "Create", "update", "Update").Replace(string(e))
}

// ActionTrigger is an action_trigger block.
type ActionTrigger struct {
	Events []ActionEvent
	// Condition is nil if there is none.
	Condition hcl.Expression
	Actions   []ActionRef
	Range     hcl.Range
}

// HasBefore reports whether an event comes before its operation.
func (t *ActionTrigger) HasBefore() bool { return slices.ContainsFunc(t.Events, ActionEvent.IsBefore) }

// HasAfter reports whether an event comes after its operation.
func (t *ActionTrigger) HasAfter() bool {
	return slices.Contains(t.Events, AfterCreate) || slices.Contains(t.Events, AfterUpdate)
}

// ActionRef is one element of a trigger's actions.
type ActionRef struct {
	Action addrs.Resource
	// Key is what follows in brackets, or nil.
	Key   hcl.Expression
	Range hcl.Range
}

// action decodes an action block as a Resource whose body is that of its config block.
func (d *decoder) action(block *hcl.Block) {
	content := d.content(block.Body, schema("count for_each provider", "config"))
	r := &Resource{
		Addr:       addrs.Resource{Mode: addrs.Action, Type: block.Labels[0], Name: block.Labels[1]},
		Repetition: d.repetition(content),
		Range:      block.DefRange,
		TypeRange:  block.LabelRanges[0],
	}
	d.setConfigBlock(r, block.Body)
	d.checkName("action type", r.Addr.Type, block.LabelRanges[0])
	d.checkName("action", r.Addr.Name, block.LabelRanges[1])
	r.ProviderRef, r.Provider = d.providerOf(r.Addr, content.Attributes["provider"], r.TypeRange)
	if first := d.module.Actions[r.Addr]; first != nil {
		d.duplicate("action", r.Addr.String(), first.Range, r.Range)
	} else {
		d.module.Actions[r.Addr] = r
	}
}

// setConfigBlock gives an action or a list block the body of its config block, or else an empty one.
func (d *decoder) setConfigBlock(r *Resource, outer hcl.Body) {
	r.Body = d.configBlock(outer)
	if r.Body == nil {
		r.Body, r.NoConfigBlock = &hclsyntax.Body{SrcRange: r.Range, EndRange: r.Range}, true
	}
}

// configBlock gives nil if there is none. Unlike other nested blocks, it is merged with its override.
func (d *decoder) configBlock(outer hcl.Body) hcl.Body {
	if merged, ok := outer.(mergedBody); ok {
		base, override := d.configBlock(merged.base), d.configBlock(merged.override)
		switch {
		case base == nil:
			return override
		case override == nil:
			return base
		}
		return mergedBody{base, override}
	}
	// The caller has reported what is wrong with the body.
	content, _, _ := outer.PartialContent(schema("", "config"))
	if block := d.single(content, "config"); block != nil {
		return block.Body
	}
	return nil
}

// actionTriggers decodes those of a lifecycle block. If an override file has any, they replace the resource's own.
func (d *decoder) actionTriggers(r *Resource, blocks hcl.Blocks) {
	var triggers []*ActionTrigger
	for _, block := range blocks {
		if r.Addr.Mode != addrs.Managed {
			d.errorf(block.DefRange, "Invalid lifecycle block", "Only a resource block can have an action_trigger.")
			continue
		}
		content := d.content(block.Body, schema("events! actions! condition"))
		trigger := &ActionTrigger{
			Events:    d.actionEvents(content.Attributes["events"]),
			Condition: expression(content, "condition"),
			Actions:   d.actionRefs(content.Attributes["actions"]),
			Range:     block.DefRange,
		}
		if len(trigger.Events) == 0 {
			d.errorf(block.DefRange, "No events specified", "An action_trigger needs at least one event.")
		}
		if len(trigger.Actions) == 0 {
			d.errorf(block.DefRange, "No actions specified", "An action_trigger needs at least one action.")
		}
		triggers = append(triggers, trigger)
	}
	if len(triggers) > 0 {
		r.ActionTriggers = triggers
	}
}

func (d *decoder) actionEvents(attr *hcl.Attribute) []ActionEvent {
	var events []ActionEvent
	for _, expr := range d.list(attr) {
		switch event := ActionEvent(hcl.ExprAsKeyword(expr)); {
		case !event.IsValid():
			d.errorf(expr.Range(), `Invalid "event" value`, "An event is written without quotes, and is one of %s.%s",
				strings.Join(actionEvents(), ", "), diag.DidYouMean(string(event), actionEvents()))
		case slices.Contains(events, event):
			d.errorf(expr.Range(), "Duplicate event", "This action_trigger already has %s.", event)
		default:
			events = append(events, event)
		}
	}
	return events
}

func (d *decoder) actionRefs(attr *hcl.Attribute) []ActionRef {
	var refs []ActionRef
	for _, written := range d.list(attr) {
		expr, ok := d.native(written)
		if !ok {
			continue
		}
		// As in Terraform, an attribute after the name is ignored.
		steps, ok := addressSteps(expr)
		if !ok || len(steps) < 3 || steps[0] != (addressStep{name: "action"}) || steps[1].key != nil {
			d.errorf(written.Range(), "Invalid action reference", "Name an action of this module, without quotes, as action.TYPE.NAME.")
		} else {
			action := addrs.Resource{Mode: addrs.Action, Type: steps[1].name, Name: steps[2].name}
			refs = append(refs, ActionRef{Action: action, Key: steps[2].key, Range: written.Range()})
		}
	}
	return refs
}

// checkActionRefs comes after all blocks have been decoded.
func (d *decoder) checkActionRefs() {
	var diags hcl.Diagnostics
	for _, resource := range d.module.Resources {
		for _, trigger := range resource.ActionTriggers {
			for _, ref := range trigger.Actions {
				if d.module.Actions[ref.Action] == nil {
					diags = append(diags, diag.ErrorAt(ref.Range, "Reference to undeclared action",
						"%s does not exist in this module.%s", ref.Action, d.module.SuggestAction(ref.Action))...)
				}
			}
		}
	}
	d.add(inSourceOrder(diags))
}

// SuggestAction gives a sentence that names a declared action like this one, or nothing.
func (m *Module) SuggestAction(like addrs.Resource) string {
	var names []string
	for action := range m.Actions {
		names = append(names, action.String())
	}
	return diag.DidYouMean(like.String(), names)
}

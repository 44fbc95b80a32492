package engine

import (
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
)

// Action is what is being done to an object.
type Action string

// The actions.
const (
	Refreshing   Action = "refresh"
	Importing    Action = "import"
	Reading      Action = "read"
	Creating     Action = "create"
	Updating     Action = "update"
	Deleting     Action = "delete"
	Forgetting   Action = "forget"
	Provisioning Action = "provision"
	Opening      Action = "open"
	Renewing     Action = "renew"
	Closing      Action = "close"
)

// Stage is how far an action has got.
type Stage string

// The stages.
const (
	Started   Stage = "started"
	Output    Stage = "output"
	Completed Stage = "completed"
	Failed    Stage = "failed"
)

// activity is an action that has been announced.
type activity struct {
	events Events
	event  Event
	start  time.Time
}

func (e Events) begin(action Action, addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, before *object) activity {
	event := Event{Addr: addr, Deposed: deposed, Action: action}
	event.IDKey, event.IDValue = before.label()
	return e.announce(event)
}

func (e Events) announce(event Event) activity {
	a := activity{events: e, event: event, start: time.Now()}
	a.tell(Started)
	return a
}

func (a activity) tell(stage Stage) {
	if a.events.Object != nil {
		a.event.Stage, a.event.Elapsed = stage, time.Since(a.start)
		a.events.Object(a.events.secrets.conceal(a.event))
	}
}

func (a activity) end(after *object, diags hcl.Diagnostics) {
	a.event.IDKey, a.event.IDValue = after.label()
	if diags.HasErrors() {
		a.tell(Failed)
	} else {
		a.tell(Completed)
	}
}

func (e Events) work(applying bool, total int) {
	if e.Work != nil {
		e.Work(applying, total)
	}
}

// label gives the attribute that best names the object for people, if it has one that may be shown.
func (o *object) label() (key, value string) {
	if o == nil || o.Value.IsNull() || !o.Value.IsKnown() {
		return "", ""
	}
	for _, name := range []string{"id", "name"} {
		if !o.Value.Type().HasAttribute(name) {
			continue
		}
		attribute := o.Value.GetAttr(name)
		hidden := slices.ContainsFunc(o.sensitive, func(path cty.Path) bool { return len(path) == 0 || path.HasPrefix(cty.GetAttrPath(name)) })
		if !hidden && attribute.Type() == cty.String && attribute.IsKnown() && !attribute.IsNull() {
			return name, attribute.AsString()
		}
	}
	return "", ""
}

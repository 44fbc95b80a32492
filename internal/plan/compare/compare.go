package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfhost/tfhost/addrs"
)

// Difference is one thing that two plans say differently. It holds no sensitive value.
type Difference struct {
	// Subject is an object, an output or a check, and Aspect the part of what is said about it.
	Subject, Aspect string
	Theirs, Ours    string
}

const none = "(none)"

type differences struct {
	found   []Difference
	subject string
}

func (d *differences) note(aspect, theirs, ours string) {
	if theirs != ours {
		d.found = append(d.found, Difference{d.subject, aspect, cmp.Or(theirs, none), cmp.Or(ours, none)})
	}
}

// Plans lists the differences in changes, actions, drift, outputs and checks, in that order.
func Plans(theirs, ours *Document) []Difference {
	d := &differences{subject: "the plan"}
	outcome := map[bool]string{false: "succeeds", true: "fails"}
	d.note("outcome", outcome[theirs.Errored], outcome[ours.Errored])
	each(d, "", byObject(theirs.Changes), byObject(ours.Changes), d.resource)
	each(d, "", byCause(theirs.Actions), byCause(ours.Actions), d.invocation)
	each(d, "drift of ", byObject(theirs.Drift), byObject(ours.Drift), d.resource)
	each(d, "output.", theirs.Outputs, ours.Outputs, d.change)
	each(d, "", statuses(theirs.Checks), statuses(ours.Checks), func(theirs, ours string) { d.note("conditions", theirs, ours) })
	return d.found
}

// each visits the subjects of both sides in order, with the zero value where one side lacks it.
func each[T any](d *differences, prefix string, theirs, ours map[string]T, compare func(theirs, ours T)) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(theirs)), maps.Keys(ours))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		d.subject = prefix + name
		compare(theirs[name], ours[name])
	}
}

func byObject(changes []resourceChange) map[string]resourceChange {
	objects := make(map[string]resourceChange, len(changes))
	for _, c := range changes {
		if c.Deposed == "" {
			objects[c.Address] = c
		} else {
			objects[c.Address+" (deposed object "+c.Deposed+")"] = c
		}
	}
	return objects
}

func statuses(checks []check) map[string]string {
	all := map[string]string{}
	for _, c := range checks {
		all[c.Address.ToDisplay] = c.Status
		maps.Copy(all, statuses(c.Instances))
	}
	return all
}

func (d *differences) resource(theirs, ours resourceChange) {
	d.change(theirs.Change, ours.Change)
	if theirs.Address == ours.Address {
		d.note("reason", string(theirs.Reason), string(ours.Reason))
		d.note("moved from", theirs.PreviousAddress, ours.PreviousAddress)
		d.note("provider", withoutRegistry(theirs.Provider), withoutRegistry(ours.Provider))
	}
}

// withoutRegistry lets a plan of either peer be compared in a directory that the other initialized.
func withoutRegistry(provider string) string {
	return strings.TrimPrefix(strings.TrimPrefix(provider, addrs.TerraformRegistry+"/"), addrs.OpenTofuRegistry+"/")
}

func (d *differences) change(theirs, ours change) {
	d.note("action", strings.Join(theirs.Actions, ", then "), strings.Join(ours.Actions, ", then "))
	if theirs.Actions == nil || ours.Actions == nil {
		return
	}
	d.note("import", canonical(theirs.Importing), canonical(ours.Importing))
	d.note("replaced for", canonical(theirs.ReplacePaths...), canonical(ours.ReplacePaths...))
	before := sides{newSide(theirs.Before, nil, theirs.BeforeSensitive), newSide(ours.Before, nil, ours.BeforeSensitive)}
	after := sides{
		newSide(theirs.After, theirs.AfterUnknown, theirs.AfterSensitive), newSide(ours.After, ours.AfterUnknown, ours.AfterSensitive),
	}
	d.values("before", before)
	// The two values of an unchanged object are the same, and so are their differences.
	if !slices.Equal(theirs.Actions, []string{"no-op"}) || !slices.Equal(ours.Actions, theirs.Actions) {
		d.values("after", after)
	}
}

// canonical spells a set of values in one way.
func canonical(values ...jsontext.Value) string {
	var texts []string
	for _, value := range values {
		if parsed := parse(value); !parsed.IsNull() {
			texts = append(texts, string(parsed.JSON()))
		}
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), ", ")
}

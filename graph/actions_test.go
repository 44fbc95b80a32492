package graph

import (
	"errors"
	"testing"

	"github.com/tfhost/tfhost/addrs"
)

// withActions has t.a run one action before its operations and another after them.
func withActions(beforeRefers string, changes ...Change) *ApplyBuilder {
	before, after, a := resource("t.before", beforeRefers), resource("t.after"), resource("t.a")
	before.Addr.Mode, after.Addr.Mode = addrs.Action, addrs.Action
	a.Triggers = []Trigger{{Before: true, Actions: []addrs.Resource{before.Addr}}, {After: true, Actions: []addrs.Resource{after.Addr}}}
	return &ApplyBuilder{
		Modules:     []Module{{Resources: []Resource{a, resource("t.needed"), resource("t.user", "t.a")}, Actions: []Resource{before, after}}},
		Changes:     changes,
		Invocations: []TriggerSite{{Resource: blocks("t.a")[0], Before: true}, {Resource: blocks("t.a")[0], Trigger: 1}},
	}
}

const beforeA, afterA = "action.t.before (before t.a)", "action.t.after (after t.a)"

func TestActionsSurroundAReplacement(t *testing.T) {
	g := build(t, withActions("t.needed", change("t.needed", nil, Create), change("t.a", nil, Delete, Create), change("t.user", nil, Update)))
	wantOrder(t, g, "t.needed (create)", beforeA, "t.a (destroy)", "t.a (create)", afterA)
	if inOrder(g, afterA, "t.user (update)") {
		t.Error("a dependent waits for the action after its dependency")
	}
}

func TestDeleteThatComesLastWaitsForActions(t *testing.T) {
	last := change("t.a", nil, Create, Delete)
	last.DeleteLast = true
	wantOrder(t, build(t, withActions("t.needed", last)), beforeA, "t.a (create)", afterA, "t.a (destroy)")
}

func TestActionBeforeItsOwnResourceIsACycleOnlyIfSomethingChanges(t *testing.T) {
	build(t, withActions("t.a"))
	_, err := withActions("t.a", change("t.a", nil, Update)).Build()
	if _, isCycle := errors.AsType[*CycleError](err); !isCycle {
		t.Errorf("the build gives %v", err)
	}
}

package graph

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
)

func TestRemovedCreateFirstDependentGivesWay(t *testing.T) {
	b := stored("t.b", "t.a")
	b.CreateBeforeDestroy = true
	g := build(t, &ApplyBuilder{
		Modules: []Module{{Resources: []Resource{resource("t.a")}}},
		Changes: []Change{change("t.a", nil, Delete, Create), change("t.b", nil, Delete)},
		State:   []Object{stored("t.a"), b},
	})
	wantOrder(t, g, "t.b (destroy)", "t.a (destroy)", "t.a (create)")
}

func TestReversedDependencyDeletesInTheOldOrder(t *testing.T) {
	g := build(t, &ApplyBuilder{
		Modules: []Module{{Resources: []Resource{resource("t.a", "t.b"), resource("t.b")}}},
		Changes: []Change{change("t.a", blocks("t.b"), Delete, Create), change("t.b", nil, Delete, Create)},
		State:   []Object{stored("t.a"), stored("t.b", "t.a")},
	})
	wantOrder(t, g, "t.b (destroy)", "t.a (destroy)", "t.b (create)", "t.a (create)")
}

func TestLiteralIndexWaitsForOneInstance(t *testing.T) {
	g := build(t, &ApplyBuilder{
		Modules: []Module{{Resources: []Resource{resource("t.a"), resource("t.one", "t.a[0]"), resource("t.all", "t.a")}}},
		Changes: []Change{
			change("t.a[0]", nil, Create), change("t.a[1]", nil, Create), change("t.one", nil, Create), change("t.all", nil, Create),
		},
	})
	wantOrder(t, g, "t.a[0] (create)", "t.one (create)")
	wantOrder(t, g, "t.a[1] (create)", "t.all (create)")
	if inOrder(g, "t.a[1] (create)", "t.one (create)") {
		t.Error("t.one waits for an instance that it does not name")
	}
}

func TestEdgesAreLinear(t *testing.T) {
	const instances = 1000
	a := &ApplyBuilder{Modules: []Module{{Resources: []Resource{resource("t.a"), resource("t.b", "t.a")}}}, DisableReduce: true}
	for i := range instances {
		first, second := fmt.Sprintf("t.a[%d]", i), fmt.Sprintf("t.b[%d]", i)
		a.Changes = append(a.Changes, change(first, nil, Delete, Create), change(second, blocks("t.a"), Delete, Create))
		a.State = append(a.State, stored(first), stored(second, "t.a"))
	}
	g := build(t, a)
	wantOrder(t, g, "t.b[7] (destroy)", "t.a[9] (destroy)", "t.a[9] (create)", "t.b[5] (create)")
	if edges := countEdges(g); edges > 30*instances {
		t.Errorf("%d edges for twice %d instances", edges, instances)
	}
}

func TestProviderIsClosedAfterItIsOpenedWhenItsUsersArePruned(t *testing.T) {
	g := build(t, &PlanBuilder{
		Modules: []Module{
			{Resources: []Resource{resource("t.a", "module.m"), resource("u.untargeted")}},
			{Path: addrs.NewModule("m"), Resources: []Resource{resource("v.x")}, Providers: []Provider{{Name: resource("v.x").Provider}}},
		},
		Targets: []addrs.Target{must(addrs.ParseTarget("t.a"))},
	})
	wantOrder(t, g, `module.m.provider["v"]`, "module.m.v.x", `module.m.provider["v"] (close)`)
	if find(g, `provider["u"]`) != noNode {
		t.Error("a provider is opened though targeting has pruned its users")
	}

	b := newBuilder(nil, nil, nil)
	b.add(Node{Kind: ProviderOpen, Provider: providerOf("u.x")})
	b.addCloses()
	wantOrder(t, b.Graph, `provider["u"]`, `provider["u"] (close)`)
}

func TestEphemeralIsClosedAfterTheProviderThatItConfigures(t *testing.T) {
	g := build(t, &PlanBuilder{Modules: []Module{{
		Resources: []Resource{resource("ephemeral.t.token"), resource("u.x")},
		Locals:    []Value{{Name: "l", References: refs("ephemeral.t.token")}},
		Providers: []Provider{{Name: resource("u.x").Provider, References: refs("local.l")}},
	}}})
	wantOrder(t, g, "u.x", `provider["u"] (close)`, "ephemeral.t.token (close)", `provider["t"] (close)`)
}

func TestPlanRecordsAncestorsAndForcesCreateFirst(t *testing.T) {
	top := resource("t.top", "local.l")
	top.CreateBeforeDestroy = true
	g := build(t, &PlanBuilder{Modules: []Module{{
		Resources: []Resource{resource("t.base"), resource("t.middle", "t.base"), top, resource("t.other", "t.base")},
		Locals:    []Value{{Name: "l", References: refs("t.middle")}},
	}}})
	node := func(name string) *Node { return g.Node(find(g, name)) }
	if got := node("t.top").Plan.Dependencies; !slices.Equal(got, blocks("t.base", "t.middle")) {
		t.Errorf("t.top depends on %v", got)
	}
	if !node("t.base").CreateBeforeDestroy || node("t.other").CreateBeforeDestroy {
		t.Error("create_before_destroy must spread to dependencies, and only to them")
	}
}

func TestExcludeDropsDependents(t *testing.T) {
	g := build(t, &PlanBuilder{
		Modules:  []Module{{Resources: []Resource{resource("t.a"), resource("t.b", "t.a"), resource("t.c", "t.b"), resource("t.d")}}},
		Excludes: []addrs.Target{must(addrs.ParseTarget("t.b"))},
	})
	for name, want := range map[string]bool{"t.a": true, "t.b": false, "t.c": false, "t.d": true} {
		if kept := find(g, name) != noNode; kept != want {
			t.Errorf("%s kept: %t", name, kept)
		}
	}
}

func TestCycleIsAShortestOneWithItsPlaces(t *testing.T) {
	g, err := (&PlanBuilder{Modules: []Module{{Resources: []Resource{
		resource("t.a", "t.b"), resource("t.b", "t.c"), resource("t.c", "t.a", "t.b"),
	}}}}).Build()
	cycle, _ := errors.AsType[*CycleError](err)
	if want := "cycle: t.b waits for t.c (main.tf:1); t.c waits for t.b (main.tf:2)"; cycle == nil || cycle.Error() != want {
		t.Fatalf("got %v, want %s", err, want)
	}
	if dot := g.Draw(DrawOptions{BlocksOnly: true, Cycles: true}).DOT(); !strings.Contains(dot, `"t.c" -> "t.b" [color = "red"`) {
		t.Errorf("the cycle is not drawn:\n%s", dot)
	}
}

func TestStoredCycleIsRefused(t *testing.T) {
	_, err := (&ApplyBuilder{
		Changes: []Change{change("t.a", nil, Delete), change("t.b", nil, Delete)},
		State:   []Object{stored("t.a", "t.b"), stored("t.b", "t.a")},
	}).Build()
	if cycle, _ := errors.AsType[*CycleError](err); cycle == nil || len(cycle.Links) != 2 {
		t.Errorf("got %v, want a cycle of two", err)
	}
}

func TestStoredProviderDoesNotInherit(t *testing.T) {
	gone := providerOf("t.x")
	gone.Module = addrs.NewModule("m")
	_, err := (&PlanBuilder{
		Modules: []Module{{}, {Path: gone.Module, Resources: []Resource{resource("t.kept")}}},
		Orphans: []Orphan{{Addr: blocks("module.m.t.x")[0], Provider: gone}},
	}).Build()
	if missing, _ := errors.AsType[*MissingProviderError](err); missing == nil || missing.Provider != gone {
		t.Errorf("got %v, want %s to be missing", err, gone)
	}
}

func TestKeysStayTextInDrawings(t *testing.T) {
	drawing := build(t, &ApplyBuilder{Changes: []Change{change(`t.a["\"]; x <b>&"]`, nil, Delete)}}).Draw(DrawOptions{})
	if want := `[label="t.a[\"\\\"]; x <b>&amp;\"] (destroy)"]`; !strings.Contains(drawing.DOT(), want) {
		t.Errorf("no %s in\n%s", want, drawing.DOT())
	}
	if want := `["t.a[#quot;\#quot;]; x #lt;b#gt;#amp;#quot;] (destroy)"]`; !strings.Contains(drawing.Mermaid(), want) {
		t.Errorf("no %s in\n%s", want, drawing.Mermaid())
	}
}

package graph

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
)

func TestStepOrder(t *testing.T) {
	normal := strings.Fields(`Diff OrphanOutput AttachResourceConfig AttachState DestroyEdge CBDEdge
		MissingProvider Provider DisableProvider ParentProvider AttachProviderConfig MissingProvisioner Provisioner
		RootVariable Local Output ModuleVariable Check Module AttachSchema Reference ForcedCBD DeleteLast WeakEdge
		CountBoundary Targets CloseProvider Root TransitiveReduction`)
	destroy := strings.Fields(`Diff OrphanOutput AttachResourceConfig AttachState DestroyEdge
		MissingProvider Provider DisableProvider ParentProvider AttachProviderConfig
		RootVariable Local Output ModuleVariable Module AttachSchema Reference WeakEdge
		CountBoundary Targets PruneUnusedValues CloseProvider Root TransitiveReduction`)
	for name, test := range map[string]struct {
		builder ApplyBuilder
		want    []string
	}{
		"normal":        {ApplyBuilder{}, normal},
		"Destroy":       {ApplyBuilder{Destroy: true}, destroy},
		"DisableReduce": {ApplyBuilder{DisableReduce: true}, normal[:len(normal)-1]},
	} {
		var ran []string
		test.builder.Report = func(report StepReport) { ran = append(ran, report.Name) }
		build(t, &test.builder)
		want := strings.Fields(strings.Join(test.want, "Transformer ") + "Transformer")
		if got := test.builder.Steps(); !slices.Equal(got, want) || !slices.Equal(ran, want) {
			t.Errorf("%s: the steps are %v, and %v ran; want %v", name, got, ran, want)
		}
	}
}

// everything is an apply with work for each step.
func everything() *ApplyBuilder {
	provisioned, probe := resource("t.a", "var.v", "local.l"), resource("data.t.probe")
	provisioned.Provisioners, probe.InCheck = []string{"local-exec"}, true
	first := resource("t.first")
	first.CreateBeforeDestroy = true
	named := func(kind string) ProviderName { return ProviderName{Provider: providerOf(kind + ".x").Provider} }
	last := change("t.last", nil, Create, Delete)
	last.DeleteLast = true
	return &ApplyBuilder{
		Modules: []Module{
			{
				Variables: []Value{{Name: "v"}}, Locals: []Value{{Name: "l", References: refs("var.v")}},
				Outputs: []Value{{Name: "kept", References: refs("t.a")}, {Name: "deleted"}},
				Checks:  []Value{{Name: "c", References: refs("data.t.probe")}},
				Resources: []Resource{
					provisioned, probe, resource("t.b", "t.a"), first, resource("t.last"), resource("u.x"), resource("t.idle"),
				},
				Providers: []Provider{{Name: named("u"), References: refs("t.a")}, {Name: named("unused")}},
			},
			{
				Path: addrs.NewModule("m"), DependsOn: refs("t.b"), Arguments: map[string][]Reference{"in": refs("t.first")},
				Variables: []Value{{Name: "in"}}, Resources: []Resource{resource("t.inner", "var.in")},
			},
		},
		Changes: []Change{
			change("t.a", nil, Delete, Create), change("t.b", blocks("t.a"), Update), change("t.first", nil, Create, Delete), last,
			change("t.gone", nil, Delete), change("u.x", blocks("t.a"), Delete, Create),
			change("module.m.t.inner", nil, Create), change("data.t.probe", nil, Read),
		},
		State:         []Object{stored("t.a"), stored("t.gone", "t.a"), stored("u.x", "t.a")},
		StoredOutputs: []string{"kept", "orphan"}, DeletedOutputs: []string{"deleted"},
	}
}

// TestEachStepDoesItsWork builds one graph with and without each step.
func TestEachStepDoesItsWork(t *testing.T) {
	order := func(names ...string) func(*Graph) bool { return func(g *Graph) bool { return inOrder(g, names...) } }
	lacks := func(name string) func(*Graph) bool { return func(g *Graph) bool { return find(g, name) == noNode } }
	reduced := countEdges(build(t, everything()))
	works := map[string]func(*Graph) bool{
		"Diff":                 order("t.gone (destroy)"),
		"OrphanOutput":         order("output.orphan (destroy)"),
		"AttachResourceConfig": order("t.a", "t.a (create)", "t.a (all applied)"),
		"AttachState":          order("t.gone (destroy)", "t.a (destroy)"),
		"DestroyEdge":          order("t.a (destroy)", "t.a (create)"),
		"CBDEdge":              order("t.first (create)", "t.first (destroy)"),
		"MissingProvider":      order(`provider["t"]`),
		"Provider":             order(`provider["t"]`, "t.gone (destroy)"),
		"DisableProvider":      lacks(`provider["unused"]`),
		"ParentProvider":       order(`provider["t"]`, `module.m.provider["t"] (inherited)`, "module.m.t.inner (create)"),
		"AttachProviderConfig": order("t.a (create)", `provider["u"]`),
		"MissingProvisioner":   order("provisioner.local-exec"),
		"Provisioner":          order("provisioner.local-exec", "t.a (create)"),
		"RootVariable":         order("var.v", "t.a (create)"),
		"Local":                order("var.v", "local.l", "t.a (create)"),
		"Output": func(g *Graph) bool {
			return inOrder(g, "t.a (create)", "output.kept") && inOrder(g, "output.deleted (destroy)")
		},
		"ModuleVariable":      order("t.first (create)", "module.m.t.inner (create)"),
		"Check":               order("module.m.t.inner (create)", "data.t.probe (read)", "check.c"),
		"Module":              order("t.b (update)", "module.m.t.inner (create)", "module.m (close)"),
		"AttachSchema":        order("t.a (create)", "t.b (update)"),
		"Reference":           order("t.a (create)", "t.b (update)"),
		"ForcedCBD":           func(g *Graph) bool { return g.Node(find(g, "t.first (create)")).CreateBeforeDestroy },
		"DeleteLast":          order("t.b (update)", "t.last (destroy)"),
		"WeakEdge":            func(g *Graph) bool { return g.shortestCycle() == nil },
		"CountBoundary":       order("t.last (destroy)", "count boundary"),
		"Targets":             lacks("t.idle"),
		"PruneUnusedValues":   lacks("output.kept"),
		"CloseProvider":       order("module.m.t.inner (create)", `provider["t"] (close)`),
		"Root":                order(`provider["u"] (close)`, "root"),
		"TransitiveReduction": func(g *Graph) bool { return countEdges(g) == reduced },
	}
	for _, name := range append(everything().Steps(), "PruneUnusedValuesTransformer") {
		t.Run(name, func(t *testing.T) {
			a := everything()
			a.Destroy = name == "PruneUnusedValuesTransformer"
			if name == "TargetsTransformer" {
				a.Targets = []addrs.Target{must(addrs.ParseTarget("t.b"))}
			}
			holds := works[strings.TrimSuffix(name, "Transformer")]
			if g := build(t, a); !holds(g) {
				t.Fatalf("its work is not done:\n%s", g.Draw(DrawOptions{}).DOT())
			}
			others := slices.DeleteFunc(a.steps(), func(s step) bool { return s.name == name })
			if g, _ := newBuilder(a.Modules, a.Targets, nil).build(others, nil); holds(g) {
				t.Error("its work is done without it")
			}
		})
	}
}

func TestReductionKeepsTheOrder(t *testing.T) {
	a := everything()
	reduced := build(t, a)
	a.DisableReduce = true
	whole := build(t, a)
	if countEdges(reduced) >= countEdges(whole) {
		t.Errorf("%d edges are reduced to %d", countEdges(whole), countEdges(reduced))
	}
	for id, node := range whole.Nodes() {
		want, got := make([]bool, whole.Len()), make([]bool, reduced.Len())
		whole.markAncestors(id, want)
		reduced.markAncestors(id, got)
		if !slices.Equal(want, got) {
			t.Errorf("%s waits for other nodes after the reduction", node)
		}
	}
}

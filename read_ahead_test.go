package tfhost_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/testkit/randconfig"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
	"github.com/tfhost/tfhost/internal/testkit/untidy"
	"github.com/tfhost/tfhost/statefile"
)

// TestReadingAheadChangesNoPlan edits generated configurations, lets their objects drift, and plans
// them in order, which is what one slot does, and with reads ahead. Half are of each generator.
func TestReadingAheadChangesNoPlan(t *testing.T) {
	t.Parallel()
	seeds := uint64(8)
	if testenv.IsFull() {
		seeds = 250
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("graph", seed), func(t *testing.T) {
			t.Parallel()
			compareOnRandomGraph(t, seed)
		})
		t.Run(fmt.Sprint("untidy", seed), func(t *testing.T) {
			t.Parallel()
			compareOnUntidyModules(t, seed)
		})
	}
}

func compareOnRandomGraph(t *testing.T, seed uint64) {
	cloud, dice := testprovider.Cloud(t.TempDir()), rand.New(rand.NewPCG(seed, 2))
	r := &trial{world: newWorld(t, cloud), config: randconfig.New(seed, "test_object"), exists: map[string]int{}}
	for n := range 3 {
		round := r.config.Round()
		for name, text := range r.config.Files() {
			r.write(name, text)
		}
		options := tfhost.PlanOptions{Destroy: round.Destroy, Targets: round.Targets, Replace: round.Replace}
		if n == 0 {
			r.init()
			options = tfhost.PlanOptions{}
		} else {
			drift(t, cloud, dice)
		}
		// Failures leave tainted and deposed objects for the next round.
		if plan := r.planEveryWay(options); plan != nil && n < 2 {
			r.inject(round.Failing)
			_ = r.apply(plan)
		}
		r.config.Edit()
	}
}

// drift changes one object, and removes others.
func drift(t *testing.T, cloud testprovider.Cloud, dice *rand.Rand) {
	objects, err := cloud.Objects()
	if err != nil {
		t.Fatal(err)
	}
	for n, i := range dice.Perm(len(objects)) {
		switch {
		case n == 0 || dice.IntN(6) == 0:
			editByHand(t, cloud, objects[i].ID)
		case dice.IntN(8) == 0:
			if err := os.Remove(cloud.Path(objects[i].ID)); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func editByHand(t *testing.T, cloud testprovider.Cloud, id string) {
	data, err := os.ReadFile(cloud.Path(id))
	if err == nil {
		err = os.WriteFile(cloud.Path(id), withAttributes(t, data, "drifted", "value", "output"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func withAttributes(t *testing.T, data []byte, value string, names ...string) []byte {
	var object map[string]any
	if err := json.Unmarshal(data, &object); err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		object[name] = value
	}
	data, _ = json.Marshal(object) // It has just been JSON.
	return data
}

func compareOnUntidyModules(t *testing.T, seed uint64) {
	w, dice := newWorld(t, ""), rand.New(rand.NewPCG(seed, 3))
	files := txtar.Parse([]byte(untidy.Scenario(seed))).Files
	for _, round := range []string{"1/", "2/"} {
		for _, file := range files {
			if name, ok := strings.CutPrefix(file.Name, round); ok {
				w.write(name, string(file.Data))
			}
		}
		if _, diags := w.Init(t.Context(), tfhost.InitOptions{PluginDirs: []string{"."}}); diags.HasErrors() {
			continue // Some are wrong on purpose.
		}
		plan := w.planEveryWay(tfhost.PlanOptions{RefreshOnly: round == "2/" && dice.IntN(5) == 0})
		if plan == nil || round == "2/" {
			continue
		}
		_ = w.apply(plan) // A provisioner may fail.
		if len(w.store.data) == 0 {
			continue
		}
		// The provider finds no object of this name.
		state, first := w.state(), true
		for entry := range w.state().Entries() {
			if entry.Addr.Resource.Mode != addrs.Managed || entry.Addr.Resource.Type == "terraform_data" || !first && dice.IntN(4) > 0 {
				continue
			}
			gone := *entry.Object
			gone.Attributes, first = withAttributes(t, gone.Attributes, "gone", "name"), false
			state.SetObject(entry.Addr, entry.Deposed, entry.Provider, &gone)
		}
		var err error
		w.store.data, err = statefile.Encode(state)
		if err != nil {
			t.Fatal(err)
		}
	}
}

// planned is all that can be seen of a plan.
type planned struct {
	Document                   map[string]any
	Diagnostics, Calls, Events []string
}

func (w *world) observePlan(options tfhost.PlanOptions) (*tfhost.Plan, planned) {
	var seen planned
	w.events = nil
	w.fault = func(call testprovider.Call) testprovider.Fault {
		if slices.Contains([]string{"upgrade", "read", "data", "move", "import"}, call.Op) {
			seen.Calls = append(seen.Calls, call.String()+" "+call.ID)
		}
		return ""
	}
	plan, diags := w.Plan(w.t.Context(), options)
	w.fault = nil
	for _, d := range diags {
		seen.Diagnostics = append(seen.Diagnostics, diag.Address(d)+d.Error())
	}
	for _, event := range w.events {
		seen.Events = append(seen.Events, fmt.Sprint(event.Addr, event.Deposed, event.Action, event.Stage))
	}
	slices.Sort(seen.Calls)
	slices.Sort(seen.Events)
	if plan != nil {
		var document bytes.Buffer
		if err := plan.WriteJSON(&document); err != nil {
			w.t.Fatal(err)
		}
		if err := json.Unmarshal(document.Bytes(), &seen.Document); err != nil {
			w.t.Fatal(err)
		}
		delete(seen.Document, "timestamp")
	}
	if diags.HasErrors() {
		// What a failure keeps the walk from may have been read ahead.
		plan, seen.Calls = nil, nil
	}
	return plan, seen
}

// planEveryWay gives nil if planning fails.
func (w *world) planEveryWay(options tfhost.PlanOptions) *tfhost.Plan {
	options.Parallelism = 1
	plan, inOrder := w.observePlan(options)
	if len(w.store.data) == 0 {
		return plan
	}
	if inOrder.Document["resource_drift"] != nil {
		w.t.Log("compared with drift")
	}
	for _, options.Parallelism = range []int{0, 4} {
		_, ahead := w.observePlan(options)
		if diff := cmp.Diff(inOrder, ahead); diff != "" {
			w.t.Fatalf("with parallelism %d (-in order +ahead)\n%s", options.Parallelism, diff)
		}
	}
	if plan != nil && !options.RefreshOnly {
		w.checkPartialRefresh(options, plan)
	}
	return plan
}

// checkPartialRefresh holds each change that -refresh=changed plans to be one that a whole refresh gives too.
func (w *world) checkPartialRefresh(options tfhost.PlanOptions, whole *tfhost.Plan) {
	options.Parallelism, options.RefreshChanged = 0, true
	partial, seen := w.observePlan(options)
	if partial == nil {
		w.t.Fatalf("-refresh=changed fails: %q", seen.Diagnostics)
	}
	for _, change := range partial.Changes() {
		if !change.Actions.NoOp() && !slices.ContainsFunc(whole.Changes(), func(c tfhost.Change) bool {
			return c.Addr == change.Addr && c.Deposed == change.Deposed && slices.Equal(c.Actions, change.Actions)
		}) {
			w.t.Errorf("only -refresh=changed plans to %s %s", change.Actions, change.Addr)
		}
	}
}

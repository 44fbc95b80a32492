package roundtrip

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// modernized gives an estate's modern configuration with its old state.
func modernized(t *testing.T, estate string) (string, *tfhost.Workspace) {
	dir := copyOf(t, estate, "new")
	write(t, read(t, estate, "old", stateFile), dir, stateFile)
	return dir, open(t, dir)
}

// checkPlan compares a plan's changes with lines of "ADDRESS ACTION[,ACTION]".
func checkPlan(t *testing.T, what string, plan *tfjson.Plan, want []byte) {
	t.Helper()
	var lines []string
	for _, change := range plan.ResourceChanges {
		if actions := change.Change.Actions; !actions.NoOp() {
			lines = append(lines, change.Address+" "+strings.ReplaceAll(strings.Trim(fmt.Sprint(actions), "[]"), " ", ",")+"\n")
		}
	}
	slices.Sort(lines)
	if diff := cmp.Diff(string(want), strings.Join(lines, "")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func ownPlan(t *testing.T, w *tfhost.Workspace) *tfjson.Plan {
	t.Helper()
	_, diags := w.Init(t.Context(), tfhost.InitOptions{PluginDirs: mirror(t).PluginDirs})
	checkDiags(t, diags)
	plan, diags := w.Plan(t.Context(), tfhost.PlanOptions{SkipRefresh: true})
	checkDiags(t, diags)
	document, err := plan.JSON()
	check(t, err)
	return document
}

func peerPlan(t *testing.T, name, dir string, flags ...string) *tfjson.Plan {
	t.Helper()
	run := peer(t, name, copyOf(t, dir), testenv.Mirror(t))
	run(append([]string{"plan", "-refresh=false", "-out=plan"}, flags...)...)
	var plan tfjson.Plan
	check(t, json.Unmarshal([]byte(run("show", "-json", "plan")), &plan))
	return &plan
}

func TestEstatesPlanTheSameBeforeAndAfterAnUpgrade(t *testing.T) {
	each(t, "estates/*", func(t *testing.T, estate string) {
		dir, w := modernized(t, estate)
		original, want := read(t, dir, stateFile), read(t, estate, "plan.txt")
		checkPlan(t, "as it is", ownPlan(t, w), want)
		if trip := roundTrip(t, w, tfhost.RoundTripOptions{}); !trip.OK() || trip.Typed == 0 {
			t.Errorf("round trip: %+v", trip)
		}
		first := upgrade(t, w, tfhost.StateProviders{})
		if !first.Written || first.Flat > 0 || !bytes.Equal(read(t, dir, first.Backup), original) {
			t.Errorf("first upgrade: %+v", first)
		}
		if second := upgrade(t, w, tfhost.StateProviders{}); second.Due {
			t.Errorf("second upgrade: %+v", second)
		}
		checkPlan(t, "upgraded", ownPlan(t, w), want)
	})
}

func TestALaterUpgradeFinishesOneWithNoProviders(t *testing.T) {
	each(t, "estates/*", func(t *testing.T, estate string) {
		atOnce, w := modernized(t, estate)
		upgrade(t, w, mirror(t))
		inSteps, w := modernized(t, estate)
		if first := upgrade(t, w, tfhost.StateProviders{}); first.Shaped > 0 || first.Notes[len(first.Notes)-1].Kind != "todo" {
			t.Errorf("with no providers: %+v", first)
		}
		upgrade(t, w, mirror(t))
		differences, diags := w.DiffStates(t.Context(), filepath.Join(atOnce, stateFile),
			filepath.Join(inSteps, stateFile), tfhost.StateProviders{})
		checkDiags(t, diags)
		if len(differences) > 0 {
			t.Errorf("%+v", differences)
		}
	})
}

func TestListAgreesWithTerraform(t *testing.T) {
	each(t, "estates/*", func(t *testing.T, estate string) {
		dir, w := withState(t, read(t, estate, "old", stateFile))
		instances, diags := w.ListState(t.Context(), tfhost.ListStateOptions{})
		checkDiags(t, diags)
		var got strings.Builder
		for _, instance := range instances {
			fmt.Fprintln(&got, instance)
		}
		if diff := cmp.Diff(testenv.Run(t, dir, testenv.Env(t), testenv.Program(t, "terraform"), "state", "list"), got.String()); diff != "" {
			t.Errorf("(-terraform +tfhost):\n%s", diff)
		}
	})
}

func TestPeersPlanUpgradedEstates(t *testing.T) {
	testenv.Full(t)
	each(t, "estates/*", func(t *testing.T, estate string) {
		dir, w := modernized(t, estate)
		upgrade(t, w, mirror(t))
		for _, name := range []string{"terraform", "tofu"} {
			checkPlan(t, name, peerPlan(t, name, dir), read(t, estate, "plan.txt"))
		}
	})
}

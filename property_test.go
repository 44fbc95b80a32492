package tfhost_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testkit/randconfig"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
	"github.com/tfhost/tfhost/statefile"
)

// TestRandomApplies edits random configurations, and applies them with targets and failures.
func TestRandomApplies(t *testing.T) {
	t.Parallel()
	cases := uint64(150)
	if testenv.IsFull() {
		cases = 10_000
	}
	// These once failed: a target that needs other instances of itself, cycles through deposed objects, a move in a destroy.
	seeds := []uint64{738, 2630, 3271, 3612, 4656, 6273, 9962}
	for seed := range cases {
		seeds = append(seeds, seed)
	}
	slices.Sort(seeds)
	for _, seed := range slices.Compact(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			trial := &trial{world: newWorld(t, ""), config: randconfig.New(seed, "test_object"), exists: map[string]int{}}
			for n := range 3 {
				trial.run(n == 0, trial.config.Round())
				trial.config.Edit()
			}
		})
	}
}

type trial struct {
	*world
	config *randconfig.Config
	// exists counts the real objects by name.
	exists map[string]int
}

func (r *trial) run(first bool, round randconfig.Round) {
	for name, text := range r.config.Files() {
		r.write(name, text)
	}
	defer func() {
		if r.t.Failed() {
			r.t.Logf("%+v\n%v\n%s", round, r.calls, slices.Collect(maps.Values(r.config.Files())))
		}
	}()
	if first {
		r.init()
	}
	options := tfhost.PlanOptions{Destroy: round.Destroy, Targets: round.Targets, Replace: round.Replace}
	plan, diags := r.Plan(r.t.Context(), options)
	if len(round.Targets) > 0 && hasError(diags, "Moved resource instances excluded by targeting") {
		return
	}
	before := r.state()
	if diags.HasErrors() && strings.Contains(diags.Error(), "Cycle: ") && storesCycle(before) {
		return
	}
	r.must(diags)

	failed := r.inject(round.Failing)
	diags = r.apply(plan)
	if diags.HasErrors() != *failed {
		r.t.Fatalf("a failure was injected: %t, and the apply says: %v", *failed, diags.Errs())
	}
	for _, err := range diags.Errs() {
		if !strings.Contains(err.Error(), "injected failure") {
			r.t.Fatal(err)
		}
	}
	r.checkOperations(plan, *failed)
	r.checkOrder(plan, before)
	r.checkNothingLost()
	if !*failed {
		options.Replace = nil
		if again := r.plan(options); len(again.Changes()) > 0 || len(round.Targets) == 0 && again.HasChanges() {
			r.t.Fatalf("after a clean apply the plan has %v, %v", again.Changes(), again.OutputChanges())
		}
	}
}

func hasError(diags hcl.Diagnostics, summary string) bool {
	return slices.ContainsFunc(diags, func(d *hcl.Diagnostic) bool { return d.Severity == hcl.DiagError && d.Summary == summary })
}

// inject has the operations of some blocks fail, half of the creates after the object has been made.
func (r *trial) inject(failing []string) (failed *bool) {
	failed = new(bool)
	r.fault = func(call testprovider.Call) (fault testprovider.Fault) {
		change := map[string]int{"create": 1, "delete": -1}[call.Op]
		block, _, _ := strings.Cut(call.Name, " ")
		if slices.Contains(failing, block) && (change != 0 || call.Op == "update") {
			*failed = true
			if call.Op != "create" || strings.HasSuffix(call.Name, "0") {
				return testprovider.Fail
			}
			fault = testprovider.FailAfter
		}
		r.exists[call.Name] += change
		return fault
	}
	return failed
}

// checkOperations holds the apply to the plan: nothing else, and all of it unless something failed.
func (r *trial) checkOperations(plan *tfhost.Plan, failed bool) {
	left := map[string]int{}
	for _, change := range plan.Changes() {
		for _, action := range change.Actions {
			if action != "no-op" {
				left[fmt.Sprint(action, " ", change.Addr)]++
			}
		}
	}
	for _, event := range r.events {
		if event.Stage == tfhost.StageStarted {
			left[fmt.Sprint(event.Action, " ", event.Addr)]--
		}
	}
	for operation, count := range left {
		// An update is planned for an unknown value, which may turn out to be the old one.
		if count < 0 || count > 0 && !failed && !strings.HasPrefix(operation, "update") {
			r.t.Errorf("%s: planned %d times more than it was run", operation, count)
		}
	}
}

func (r *trial) checkNothingLost() {
	stored := map[string]int{}
	for entry := range r.state().Entries() {
		var attributes struct{ Name string }
		if err := json.Unmarshal(entry.Object.Attributes, &attributes); err != nil {
			r.t.Fatal(err)
		}
		stored[attributes.Name]++
	}
	if diff := cmp.Diff(r.exists, stored, cmpopts.IgnoreMapEntries(func(_ string, count int) bool { return count == 0 })); diff != "" {
		r.t.Errorf("(-existing +stored)\n%s", diff)
	}
}

// checkOrder replays the events. When an operation starts, those that it must follow have been completed.
func (r *trial) checkOrder(plan *tfhost.Plan, before *statefile.State) {
	changes := plan.Changes()
	pending := map[tfhost.Action]map[*tfhost.Change]bool{tfhost.ActionCreate: {}, tfhost.ActionDelete: {}, tfhost.ActionUpdate: {}}
	for i := range changes {
		for _, action := range changes[i].Actions {
			started := slices.ContainsFunc(r.events, func(e tfhost.ObjectEvent) bool {
				return e.Addr == changes[i].Addr && e.Action == tfhost.ActionUpdate
			})
			if action == "create" || action == "delete" || action == "update" && started {
				pending[tfhost.Action(action)][&changes[i]] = true
			}
		}
	}
	for _, event := range r.events {
		own := changeOf(changes, event)
		switch {
		case own == nil:
		case event.Stage == tfhost.StageCompleted:
			delete(pending[event.Action], own)
		case event.Stage == tfhost.StageStarted:
			for action, others := range pending {
				for other := range others {
					if r.mustFollow(event.Action, own, action, other, before) {
						r.t.Errorf("%s %s started before %s %s was complete", event.Action, event.Addr, action, other.Addr)
					}
				}
			}
		}
	}
}

func changeOf(changes []tfhost.Change, event tfhost.ObjectEvent) *tfhost.Change {
	// The old object of a replacement has a deposed key that the plan does not know.
	for _, deposed := range []addrs.DeposedKey{event.Deposed, ""} {
		if i := slices.IndexFunc(changes, func(c tfhost.Change) bool { return c.Addr == event.Addr && c.Deposed == deposed }); i >= 0 {
			return &changes[i]
		}
	}
	return nil
}

func (r *trial) mustFollow(
	action tfhost.Action, own *tfhost.Change, otherAction tfhost.Action, other *tfhost.Change, before *statefile.State,
) bool {
	if own == other {
		return action != otherAction && string(own.Actions[0]) == string(otherAction)
	}
	if own.Addr.Module.Module() == other.Addr.Module.Module() && own.Addr.Module != other.Addr.Module {
		return false
	}
	if action != tfhost.ActionDelete {
		return otherAction != tfhost.ActionDelete && r.uses(own.Addr, other.Addr)
	}
	if otherAction != tfhost.ActionDelete {
		return own.Actions.CreateBeforeDestroy() && r.uses(other.Addr, own.Addr) && !r.tangled(before)
	}
	return slices.Contains(storedObject(before, other).Dependencies, own.Addr.Config()) && !storesCycle(before)
}

// storedObject finds a change's object in the state. A destroy does not tell of a move across the count boundary.
func storedObject(state *statefile.State, change *tfhost.Change) *statefile.Object {
	for _, key := range []addrs.InstanceKey{change.PrevAddr.Key, {}, addrs.IntKey(0)} {
		if object := state.Object(change.PrevAddr.Abs().Instance(key), change.Deposed); object != nil {
			return object
		}
	}
	return nil
}

// uses reports whether the configuration makes one instance depend on another directly.
func (r *trial) uses(user, used addrs.AbsResourceInstance) bool {
	for _, block := range r.config.Live() {
		for _, use := range r.config.UsesOf(block) {
			if block.Name == user.Resource.Name && use.On.Name == used.Resource.Name &&
				(use.Style != randconfig.FirstInstance || len(use.On.Keys) > 0 && use.On.Keys[0] == used.Key) {
				return true
			}
		}
	}
	return false
}

// tangled reports whether the state has a dependency that the configuration has dropped. Only then
// may an object that is replaced create-first have to go before its users have been changed.
func (r *trial) tangled(before *statefile.State) bool {
	order := func(name string) int {
		return slices.IndexFunc(r.config.Live(), func(b *randconfig.Block) bool { return b.Name == name })
	}
	for entry := range before.Entries() {
		for _, dependency := range entry.Object.Dependencies {
			if !r.reaches(entry.Addr.Resource.Name, dependency.Resource.Name) || order(dependency.Resource.Name) < 0 {
				return true
			}
		}
	}
	return false
}

func (r *trial) reaches(from, to string) bool {
	return slices.ContainsFunc(r.config.Live(), func(block *randconfig.Block) bool {
		return block.Name == from && slices.ContainsFunc(r.config.UsesOf(block), func(use randconfig.Use) bool {
			return use.On.Name == to || r.reaches(use.On.Name, to)
		})
	})
}

// storesCycle reports whether a state's dependencies contradict each other, as they can after a
// dependency has been reversed and applied in part. No order of deletes respects them all.
func storesCycle(state *statefile.State) bool {
	edges := map[addrs.ConfigResource][]addrs.ConfigResource{}
	for entry := range state.Entries() {
		edges[entry.Addr.Config()] = append(edges[entry.Addr.Config()], entry.Object.Dependencies...)
	}
	for removed := true; removed; {
		removed = false
		for block, dependencies := range edges {
			if !slices.ContainsFunc(dependencies, func(d addrs.ConfigResource) bool { _, left := edges[d]; return left }) {
				delete(edges, block)
				removed = true
			}
		}
	}
	return len(edges) > 0
}

package tfhost_test

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

const roundTrip = 100 * time.Millisecond

// distantWorld has a provider whose reads and changes take a round trip of simulated time.
type distantWorld struct {
	*world
	cloud testprovider.Cloud
	// admit, if set, is asked about each such call, with the number under way in its process. It may block.
	admit func(call testprovider.Call, underWay int) testprovider.Fault

	counting       sync.Mutex
	underWay, peak int
	log            []string
}

func simulate(t *testing.T, main string, test func(*testing.T, *distantWorld)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := &distantWorld{cloud: testprovider.Cloud(t.TempDir())}
		w.world = newWorld(t, "", func(options *tfhost.Options) {
			options.InProcess[0].Protocol6 = func() tfprotov6.ProviderServer {
				inProcess := 0
				return testprovider.New6(testprovider.Options{Cloud: w.cloud, Hook: func(call testprovider.Call) testprovider.Fault {
					return w.serve(call, &inProcess)
				}})
			}
		})
		w.write("main.tf", main)
		w.init()
		test(t, w)
	})
}

func (w *distantWorld) serve(call testprovider.Call, inProcess *int) testprovider.Fault {
	if !slices.Contains([]string{"read", "data", "create", "update", "delete"}, call.Op) {
		return ""
	}
	count := func(step int) int {
		w.counting.Lock()
		defer w.counting.Unlock()
		w.underWay, *inProcess = w.underWay+step, *inProcess+step
		w.peak = max(w.peak, w.underWay)
		if step > 0 {
			w.log = append(w.log, call.String())
		}
		return *inProcess
	}
	underWay := count(1)
	defer count(-1)
	if w.admit != nil {
		if fault := w.admit(call, underWay); fault != "" {
			return fault
		}
	}
	time.Sleep(roundTrip)
	return ""
}

func (w *distantWorld) create() {
	w.t.Helper()
	w.must(w.apply(w.plan(tfhost.PlanOptions{})))
	w.peak, w.log, w.events = 0, nil, nil
}

// timePlan gives a plan, and the round trips that it took.
func (w *distantWorld) timePlan(options tfhost.PlanOptions) (*tfhost.Plan, int) {
	w.t.Helper()
	w.peak, w.log, w.events = 0, nil, nil
	start := time.Now()
	plan := w.plan(options)
	return plan, int(time.Since(start) / roundTrip)
}

func many(count int) string {
	return fmt.Sprintf("resource \"test_object\" \"many\" {\n  count = %d\n  name = \"m${count.index}\"\n}\n", count)
}

// chain gives the blocks c0, c1 and so on, each with the output of the one before as its value.
func chain(length int, first string) (text string) {
	for n := range length {
		text += fmt.Sprintf("resource \"test_object\" \"c%d\" {\n  name = \"c%[1]d\"\n  value = %s\n}\n", n, first)
		first = fmt.Sprintf("test_object.c%d.output", n)
	}
	return text
}

func TestReadsRunAheadAndWithinAGivenLimit(t *testing.T) {
	simulate(t, chain(20, `"a"`)+many(100), func(t *testing.T, w *distantWorld) {
		w.create()
		for _, c := range []struct{ parallelism, trips, peak int }{{0, 4, 120}, {10, 13, 10}, {1, 120, 1}} {
			plan, trips := w.timePlan(tfhost.PlanOptions{Parallelism: c.parallelism})
			if plan.HasChanges() || trips > c.trips || w.peak > c.peak || len(w.log) != 120 {
				t.Errorf("%+v: %d reads in %d round trips, %d at a time", c, len(w.log), trips, w.peak)
			}
		}
	})
}

func TestReadsWaitForWhatMayOpenTheWay(t *testing.T) {
	const tunnel = `
resource "test_object" "gateway" { name = "gateway" }
ephemeral "test_token" "tunnel" { name = test_object.gateway.id }
resource "test_object" "behind" {
  name       = "behind"
  depends_on = [ephemeral.test_token.tunnel]
}
`
	simulate(t, tunnel+chain(8, "test_object.behind.id"), func(t *testing.T, w *distantWorld) {
		w.create()
		if _, trips := w.timePlan(tfhost.PlanOptions{}); trips != 2 {
			t.Errorf("%d round trips, want one before the tunnel and one through it: %q", trips, w.log)
		}
	})
}

func TestAServerThatRefusesWhatTerraformNeverAsksOfIt(t *testing.T) {
	for name, c := range map[string]struct {
		main string
		most int
	}{
		"ten at a time": {many(60) + "data \"test_echo\" \"d\" { count = 30 }\n", 10},
		"one at a time": {chain(12, `"a"`), 1},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, c.main, func(t *testing.T, w *distantWorld) {
				w.create()
				w.admit = func(_ testprovider.Call, underWay int) testprovider.Fault {
					if underWay > c.most {
						return testprovider.Fail
					}
					return ""
				}
				for _, parallelism := range []int{0, 10} {
					if plan, _ := w.timePlan(tfhost.PlanOptions{Parallelism: parallelism}); plan.HasChanges() {
						t.Errorf("the plan has %v", plan.Changes())
					}
					if slices.ContainsFunc(w.events, func(e tfhost.ObjectEvent) bool { return e.Stage == tfhost.StageFailed }) {
						t.Error("a read that was made again is shown as failed")
					}
				}
			})
		})
	}
}

func TestAProviderThatDeadlocksIsRelieved(t *testing.T) {
	simulate(t, many(100), func(t *testing.T, w *distantWorld) {
		w.create()
		w.admit = func(_ testprovider.Call, underWay int) testprovider.Fault {
			time.Sleep(time.Millisecond)
			w.counting.Lock()
			exhausted := w.underWay > 20 && len(w.log) <= 40
			w.counting.Unlock()
			if exhausted || underWay > 20 {
				time.Sleep(time.Hour)
			}
			return ""
		}
		var last time.Time
		start := time.Now()
		w.onEvent = func(tfhost.ObjectEvent) { last = time.Now() }
		if plan, _ := w.timePlan(tfhost.PlanOptions{}); plan.HasChanges() || last.Sub(start) > 20*time.Second {
			t.Errorf("after %s the plan has %v", last.Sub(start), plan.Changes())
		}
		time.Sleep(time.Hour)
	})
}

func TestSlowDataSourcesAreNotTakenForADeadlock(t *testing.T) {
	simulate(t, "data \"test_echo\" \"d\" { count = 40 }", func(t *testing.T, w *distantWorld) {
		start := time.Now()
		w.admit = func(testprovider.Call, int) testprovider.Fault {
			if time.Since(start) > 0 {
				time.Sleep(2 * time.Minute)
			}
			return ""
		}
		if w.timePlan(tfhost.PlanOptions{}); len(w.log) != 40 || w.peak <= 10 {
			t.Errorf("%d reads, %d at a time", len(w.log), w.peak)
		}
	})
}

func TestARealFailureIsReportedOnce(t *testing.T) {
	simulate(t, many(3), func(t *testing.T, w *distantWorld) {
		w.create()
		w.write("data.tf", `data "test_echo" "d" { name = "d" }`)
		w.admit = func(call testprovider.Call, _ int) testprovider.Fault {
			return map[string]testprovider.Fault{"data d": testprovider.Fail, "read m1": testprovider.Fail}[call.String()]
		}
		// Nothing is bold here, so nothing is tried twice.
		if _, diags := w.Plan(t.Context(), tfhost.PlanOptions{}); len(diags.Errs()) != 2 || len(w.log) != 4 {
			t.Errorf("the calls %q give %v", w.log, diags.Errs())
		}
	})
}

func TestAnInterruptEndsTheReadsThatWait(t *testing.T) {
	simulate(t, many(100), func(t *testing.T, w *distantWorld) {
		w.create()
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(roundTrip/2, cancel)
		if _, diags := w.Plan(ctx, tfhost.PlanOptions{}); !hasError(diags, "Interrupted") || len(diags) > 11 || len(w.log) != 10 {
			t.Errorf("%d reads were started, and there are %d diagnostics: %v", len(w.log), len(diags), diags.Errs())
		}
	})
}

func TestChangesRiseOnlyWithAutoParallelism(t *testing.T) {
	simulate(t, chain(5, `"a"`)+many(100), func(t *testing.T, w *distantWorld) {
		plan, _ := w.timePlan(tfhost.PlanOptions{})
		start := time.Now()
		result, diags := w.Apply(t.Context(), plan, tfhost.ApplyOptions{AutoParallelism: true})
		w.must(diags)
		if trips := time.Since(start) / roundTrip; result.Added != 105 || trips > 6 {
			t.Errorf("%d were added in %d round trips, want about those of the chain", result.Added, trips)
		}
		plan = w.plan(tfhost.PlanOptions{Destroy: true})
		w.peak = 0
		if w.must(w.apply(plan)); w.peak != 10 {
			t.Errorf("%d changes at a time", w.peak)
		}
	})
}

func TestAFailedChangeIsNotRepeatedAndEndsTheRise(t *testing.T) {
	simulate(t, many(100), func(t *testing.T, w *distantWorld) {
		w.admit = func(_ testprovider.Call, underWay int) testprovider.Fault {
			if underWay > 15 {
				time.Sleep(time.Millisecond)
				return testprovider.Fail
			}
			return ""
		}
		result, diags := w.Apply(t.Context(), w.plan(tfhost.PlanOptions{}), tfhost.ApplyOptions{AutoParallelism: true})
		if failed := len(diags.Errs()); failed == 0 || failed > 25 || result.Added+failed != 100 || len(w.log) != 100 {
			t.Errorf("%d calls added %d objects, and %d failed", len(w.log), result.Added, failed)
		}
	})
}

func TestRefreshChangedUpgradesWhileItWaitsForADataSource(t *testing.T) {
	simulate(t, `data "test_echo" "d" { name = "d" }`+"\n"+chain(5, "data.test_echo.d.output"), func(t *testing.T, w *distantWorld) {
		w.create()
		upgrades := func() int { return strings.Count(strings.Join(w.cloud.Calls(), "\n"), "\nupgrade ") }
		for parallelism, want := range map[int]int{0: 5, 2: 5, 1: 0} {
			before, early := upgrades(), 0
			w.admit = func(testprovider.Call, int) testprovider.Fault {
				time.Sleep(roundTrip)
				early = upgrades() - before
				return ""
			}
			plan := w.plan(tfhost.PlanOptions{RefreshChanged: true, Parallelism: parallelism})
			if all := upgrades() - before; plan.HasChanges() || early != want || all != 5 {
				t.Errorf("with parallelism %d, %d of %d upgrades come early; changes: %v", parallelism, early, all, plan.Changes())
			}
		}
	})
}

func TestRefreshChanged(t *testing.T) {
	const main = `
variable "release" { default = "1" }
data "test_echo" "d" { name = "d" }
module "service" {
  source   = "./service"
  for_each = { a = var.release, b = "1" }
  name     = each.key
  release  = each.value
  base     = test_object.c1.id
}
resource "test_object" "follower" {
  name  = "follower"
  value = test_object.c0.output
}
`
	const service = `
variable "name" {}
variable "release" {}
variable "base" {}
resource "test_object" "role" {
  name  = "role-${var.name}"
  value = var.base
}
resource "test_object" "app" {
  name  = "app-${var.name}"
  value = "${test_object.role.id} ${var.release}"
}
`
	simulate(t, "", func(t *testing.T, w *distantWorld) {
		w.write("main.tf", main+chain(2, `"a"`)+many(3))
		w.write("service/main.tf", service)
		w.init()
		w.create()
		expect := func(release string, changes, unread int, reads ...string) *tfhost.Plan {
			t.Helper()
			inputs := tfhost.Inputs{Variables: []tfhost.Variable{tfhost.VarText("release", release)}}
			plan, _ := w.timePlan(tfhost.PlanOptions{Inputs: inputs, RefreshChanged: true})
			slices.Sort(w.log)
			if diff := cmp.Diff(reads, w.log); diff != "" || len(w.events) != 2*len(reads) {
				t.Errorf("%d events; (-want +got)\n%s", len(w.events), diff)
			}
			if len(plan.Changes()) != changes || len(plan.Unread()) != unread {
				t.Errorf("it changes %v, and has not read %v", plan.Changes(), plan.Unread())
			}
			return plan
		}
		expect("1", 0, 10, "data d")
		expect("2", 1, 6, "data d", "read app-a", "read c0", "read c1", "read role-a")

		objects, _ := w.cloud.Objects()
		for _, object := range objects {
			if object.Name == "c0" || object.Name == "m0" {
				editByHand(t, w.cloud, object.ID)
			}
		}
		// The drift of c0 changes its follower, which is therefore read too. That of m0 is not seen.
		plan := expect("2", 4, 5, "data d", "read app-a", "read c0", "read c1", "read follower", "read role-a")

		path := filepath.Join(t.TempDir(), "saved")
		w.must(w.SavePlan(t.Context(), plan, path))
		plan, diags := w.LoadPlan(t.Context(), path)
		w.must(diags)
		var shown bytes.Buffer
		if plan.WriteText(&shown, tfhost.TextOptions{}) != nil || plan.WriteJSON(&shown) != nil {
			t.Fatal("the plan cannot be shown")
		}
		for _, want := range []string{"Not refreshed: 5 objects were not read", `"not_refreshed":["test_object.many[0]",`} {
			if !strings.Contains(shown.String(), want) {
				t.Errorf("the saved plan lacks %s:\n%s", want, &shown)
			}
		}
		w.must(w.apply(plan))
		if _, diags := w.Plan(t.Context(), tfhost.PlanOptions{RefreshChanged: true, RefreshOnly: true}); !diags.HasErrors() {
			t.Error("a refresh-only plan that reads nothing is not refused")
		}
	})
}

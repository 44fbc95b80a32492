package tfhost_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

func targets(t *testing.T, texts ...string) []addrs.Target {
	t.Helper()
	parsed := make([]addrs.Target, len(texts))
	for i, text := range texts {
		var err error
		parsed[i], err = addrs.ParseTarget(text)
		if err != nil {
			t.Fatal(err)
		}
	}
	return parsed
}

func (w *world) wantCalls(options tfhost.PlanOptions, want ...string) {
	w.t.Helper()
	w.must(w.apply(w.plan(options)))
	slices.Sort(w.calls)
	if !slices.Equal(w.calls, want) {
		w.t.Errorf("%+v makes the calls %v, want %v", options, w.calls, want)
	}
}

// Terraform would delete the base at once, since no state says that the imported object uses it.
func TestAnImportedObjectGoesBeforeWhatItDependsOn(t *testing.T) {
	t.Parallel()
	const base = `resource "test_object" "base" {
	  name  = "base"
	  force = %d
	}
	`
	w := newWorld(t, "")
	w.converge(fmt.Sprintf(base, 1))
	calls := w.converge(fmt.Sprintf(base, 2) + `resource "test_object" "user" {
	  name       = "user"
	  force      = "new"
	  depends_on = [test_object.base]
	}
	import {
	  to = test_object.user
	  id = "user"
	}`)
	if want := []string{"delete user", "delete base", "create base", "create user"}; !slices.Equal(calls, want) {
		t.Errorf("the calls are %q, want %q", calls, want)
	}
}

// Terraform crashes on this, as it checks the condition twice.
func TestADeposedObjectThatHasGoneIsNotChecked(t *testing.T) {
	t.Parallel()
	const main = `resource "test_object" "a" {
	  name  = %q
	  force = %[1]q
	  lifecycle {
	    create_before_destroy = true
	    postcondition {
	      condition     = self.id != ""
	      error_message = "No id."
	    }
	  }
	}`
	w := newWorld(t, "")
	// The provider finds no object of this name when it reads.
	w.write("main.tf", fmt.Sprintf(main, "gone"))
	w.must(w.apply(w.plan(tfhost.PlanOptions{})))
	w.fault = func(call testprovider.Call) testprovider.Fault {
		if call.Op == "delete" {
			return testprovider.Fail
		}
		return ""
	}
	w.write("main.tf", fmt.Sprintf(main, "new"))
	if diags := w.apply(w.plan(tfhost.PlanOptions{SkipRefresh: true})); !diags.HasErrors() {
		t.Fatal("the old object was deleted")
	}
	w.wantCalls(tfhost.PlanOptions{})
	if again := w.plan(tfhost.PlanOptions{SkipRefresh: true}); again.HasChanges() {
		t.Errorf("the state still has it: %v", again.Changes())
	}
}

// Terraform plans this, and then meets a cycle in the apply.
func TestReplaceWhileACreateFirstDependentIsRemoved(t *testing.T) {
	t.Parallel()
	const a = `resource "test_object" "a" {
	  name  = "a"
	  force = %d
	}
	`
	w := newWorld(t, "")
	w.converge(fmt.Sprintf(a, 1) + `resource "test_object" "b" {
	  name       = "b"
	  depends_on = [test_object.a]
	  lifecycle { create_before_destroy = true }
	}`)
	if calls := w.converge(fmt.Sprintf(a, 2)); !slices.Equal(calls, []string{"delete b", "delete a", "create a"}) {
		t.Errorf("the calls are %v", calls)
	}
}

// Terraform also destroys what is in the instance that has left.
func TestTargetInOneModuleInstanceSparesTheOthers(t *testing.T) {
	t.Parallel()
	const call = `module "m" {
	  source   = "./m"
	  for_each = toset(["a", %q])
	  key      = each.key
	}`
	for _, target := range []string{`module.m["c"]`, `module.m["c"].test_object.second`} {
		w := newWorld(t, "")
		w.write("m/main.tf", `variable "key" {}
		resource "test_object" "first" { name = "first-${var.key}" }
		resource "test_object" "second" {
		  name  = "second-${var.key}"
		  value = test_object.first.id
		}`)
		w.write("main.tf", fmt.Sprintf(call, "b"))
		w.init()
		w.converge(fmt.Sprintf(call, "b"))
		w.write("main.tf", fmt.Sprintf(call, "c"))
		w.wantCalls(tfhost.PlanOptions{Targets: targets(t, target)}, "create first-c", "create second-c")
		w.wantCalls(tfhost.PlanOptions{}, "delete first-b", "delete second-b")
	}
}

func TestTargetSelectsTaintedAndDeposedObjects(t *testing.T) {
	t.Parallel()
	const main = `resource "test_object" "x" {
	  count = 3
	  name  = "x${count.index}"
	  force = count.index == 2 ? 0 : %d
	  value = %d
	  lifecycle { create_before_destroy = true }
	}`
	w := newWorld(t, "")
	w.converge(fmt.Sprintf(main, 1, 1))
	w.write("main.tf", fmt.Sprintf(main, 2, 1))
	w.fault, _ = testprovider.Faults("delete:x0=fail,create:x1=fail-after")
	if diags := w.apply(w.plan(tfhost.PlanOptions{})); !diags.HasErrors() {
		t.Fatal("the faults were not met")
	}
	w.fault = nil
	w.write("main.tf", fmt.Sprintf(main, 2, 2))
	w.wantCalls(tfhost.PlanOptions{Targets: targets(t, "test_object.x[0].deposed")}, "delete x0")
	w.wantCalls(tfhost.PlanOptions{Targets: targets(t, "test_object.x.tainted")}, "create x1", "delete x1")
	w.wantCalls(tfhost.PlanOptions{Targets: targets(t, "test_object.x[1]")}, "delete x1")
	w.wantCalls(tfhost.PlanOptions{}, "update x0", "update x2")
}

func TestUnusedProviderIsNeverConfigured(t *testing.T) {
	t.Parallel()
	cloud := testprovider.Cloud(t.TempDir())
	w := newWorld(t, cloud)
	w.write("main.tf", `
	provider "test" { label = "used" }
	provider "test" {
	  alias = "idle"
	  label = "idle"
	}
	provider "test" {
	  alias = "pruned"
	  label = "pruned"
	}
	resource "test_object" "a" { name = "a" }
	resource "test_object" "b" {
	  provider = test.pruned
	  name     = "b"
	}`)
	w.wantCalls(tfhost.PlanOptions{Targets: targets(t, "test_object.a")}, "create a")
	configured := slices.DeleteFunc(cloud.Calls(), func(call string) bool { return !strings.HasPrefix(call, "configure") })
	if !slices.Equal(configured, []string{"configure used", "configure used"}) {
		t.Errorf("got %v, want one configuration for the plan and one for the apply", configured)
	}
}

func TestPlanRunsOnlyOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.write("main.tf", `resource "test_object" "a" { name = "a" }`)
	plan := w.plan(tfhost.PlanOptions{})
	w.must(w.apply(plan))
	if diags := w.apply(plan); !hasError(diags, "Saved plan is stale") || len(w.calls) > 0 {
		t.Errorf("the second apply makes %v, and says %v", w.calls, diags)
	}
}

func TestPanicOfOursSavesTheState(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.write("main.tf", `resource "test_object" "a" { name = "a" }
	resource "test_object" "b" { name = test_object.a.id }`)
	plan := w.plan(tfhost.PlanOptions{})
	w.onEvent = func(event tfhost.ObjectEvent) {
		if event.Addr.Resource.Name == "b" {
			panic("secret")
		}
	}
	diags := w.apply(plan)
	if !hasError(diags, "Internal error") || strings.Contains(fmt.Sprint(diags.Errs()), "secret") || len(w.unlisted("test_object.a")) > 0 {
		t.Errorf("the state has %d objects, and the apply says %v", w.state().Len(), diags)
	}
}

package tfhost_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

// rounds applies a configuration until nothing waits. It gives a line for each round, with its calls and what it deferred.
func (w *world) rounds(main string, options tfhost.PlanOptions) []string {
	w.t.Helper()
	w.write("main.tf", main)
	options.AllowDeferral = true
	var lines []string
	for {
		// Each round goes through a file, which must keep all that the apply needs.
		options.After = w.plan(options)
		w.must(w.SavePlan(w.t.Context(), options.After, "round"))
		saved, diags := w.LoadPlan(w.t.Context(), "round")
		w.must(diags)
		w.must(w.apply(saved))
		line := strings.Join(slices.Sorted(slices.Values(w.calls)), ", ")
		for _, d := range saved.Deferred() {
			line += "; " + d.Address + " " + d.Explanation
		}
		lines = append(lines, line)
		if len(saved.Deferred()) == 0 {
			return lines
		}
	}
}

func (w *world) expectRounds(main string, options tfhost.PlanOptions, want ...string) {
	w.t.Helper()
	if got := w.rounds(main, options); !slices.Equal(got, want) {
		w.t.Fatalf("the rounds are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if again := w.plan(tfhost.PlanOptions{}); again.HasChanges() {
		w.t.Fatalf("after the rounds there are still changes: %v", again.Changes())
	}
}

func (w *world) expectRefusal(main string, options tfhost.PlanOptions, want string) {
	w.t.Helper()
	w.write("main.tf", main)
	plan, diags := w.Plan(w.t.Context(), options)
	if !diags.HasErrors() || !strings.Contains(diags.Errs()[0].Error(), want) || plan != nil && !plan.Errored() {
		w.t.Fatalf("got %v, want an error with %q", diags, want)
	}
}

func initialized(t *testing.T) *world {
	t.Parallel()
	w := newWorld(t, testprovider.Cloud(t.TempDir()))
	w.write("main.tf", `resource "test_object" "any" { name = "" }`)
	w.init()
	return w
}

// counted has as many users as a base says, and that is known only once the base has been made.
func counted(base string) string {
	return `
		resource "test_object" "base" {
		  name = "base"
		  ` + base + `
		}
		resource "test_object" "user" {
		  count = test_object.base.id == "" ? 0 : tonumber(test_object.base.value)
		  name  = "user${count.index}"
		  refs  = [test_object.base.id]
		}
		output "users" { value = length(test_object.user) }
		`
}

const usersWait = "; test_object.user waits for test_object.base.id, which its instances depend on"

func TestWhatDependsOnAnUnknownCountWaits(t *testing.T) {
	w := initialized(t)
	main := counted(`value = 2`) + `
		resource "test_object" "last" { name = "after${length(test_object.user)}" }
		resource "test_object" "other" { name = "other" }`
	w.expectRefusal(main, tfhost.PlanOptions{}, "With -allow-deferral")

	document, err := w.plan(tfhost.PlanOptions{AllowDeferral: true}).JSON()
	if err != nil || *document.Complete || len(document.DeferredChanges) != 2 || len(document.OutputChanges) != 0 ||
		document.DeferredChanges[1].Reason != "instance_count_unknown" || document.DeferredChanges[1].ResourceChange.Type != "test_object" {
		t.Fatalf("the JSON is %+v: %v", document, err)
	}
	w.expectRounds(main, tfhost.PlanOptions{},
		"create base, create other; test_object.last waits for test_object.user"+usersWait, "create after2, create user0, create user1")
}

func TestAProviderIsNotConfiguredWithWhatIsUnknown(t *testing.T) {
	w := initialized(t)
	w.expectRounds(`
		provider "test" {
		  alias = "inner"
		  label = test_object.server.id
		}
		provider "test" {
		  alias = "timed"
		  label = substr(timestamp(), 0, 0)
		}
		resource "test_object" "server" { name = "server" }
		resource "test_object" "role" {
		  provider = test.inner
		  name     = "role"
		}
		data "test_echo" "now" { provider = test.timed }`, tfhost.PlanOptions{},
		"create server; test_object.role waits for test_object.server.id, which its provider is configured from", "create role")
}

func TestAProviderMayDefer(t *testing.T) {
	w := initialized(t)
	w.write("main.tf", `
		resource "test_object" "first" { name = "first" }
		resource "test_broken" "second" {
		  name   = "second"
		  breaks = "plan-deferred"
		}`)
	first := w.plan(tfhost.PlanOptions{AllowDeferral: true})
	if deferred := first.Deferred(); len(deferred) != 1 || deferred[0].Reason != "absent_prereq" {
		t.Fatalf("deferred: %v", deferred)
	}
	w.must(w.apply(first))
	_, diags := w.Plan(t.Context(), tfhost.PlanOptions{AllowDeferral: true, After: first})
	if !strings.Contains(diags.Error(), "no progress") {
		t.Errorf("the second round gives %v", diags)
	}
}

func TestAnObjectThatAWaitingOneUsesIsNotDeleted(t *testing.T) {
	w := initialized(t)
	w.rounds(counted(`value = 2`), tfhost.PlanOptions{})
	w.expectRefusal(counted("value = 1\nforce = 1"), tfhost.PlanOptions{AllowDeferral: true}, "test_object.base waits for test_object.user")

	// The cloud refuses to delete what is in use, so the order is checked too.
	w.expectRounds(counted("value = 1\nforce = 1\nlifecycle { create_before_destroy = true }"), tfhost.PlanOptions{},
		"create base; test_object.base keeps its old objects until after test_object.user"+usersWait, "delete base, delete user1, update user0")
}

func TestARemovalWaitsForItsUsers(t *testing.T) {
	w := initialized(t)
	w.converge(`
		resource "test_object" "old" {
		  name = "old"
		  lifecycle { create_before_destroy = true }
		}
		resource "test_object" "user" {
		  name = "user0"
		  refs = [test_object.old.id]
		}`)
	w.expectRounds(counted(`value = 1`), tfhost.PlanOptions{},
		"create base; test_object.old keeps its old objects until after test_object.user"+usersWait, "delete old, update user0")
}

func TestATriggerIsNotLostBetweenRounds(t *testing.T) {
	w := initialized(t)
	configuration := func(version, count string) string {
		return `
			resource "test_object" "version" {
			  name  = "version"
			  value = ` + version + `
			}
			resource "test_object" "user" {
			  count = ` + count + `
			  name  = "user"
			  lifecycle { replace_triggered_by = [test_object.version] }
			}`
	}
	w.converge(configuration("1", "1"))
	w.expectRounds(configuration("2", `test_object.base.id == "" ? 0 : 1`)+"\n"+`resource "test_object" "base" { name = "base" }`,
		tfhost.PlanOptions{}, "create base"+usersWait+"; test_object.version waits for test_object.user",
		"create user, delete user, update version")
}

func TestAnActionIsNotPartedFromItsTrigger(t *testing.T) {
	w := initialized(t)
	const main = `
		provider "test" {
		  alias = "inner"
		  label = test_object.server.id
		}
		action "test_action" "seed" {
		  provider = test.inner
		  config { name = "seed" }
		}
		resource "test_object" "server" {
		  name = "server"
		  lifecycle {
		    action_trigger {
		      events  = [after_create]
		      actions = [action.test_action.seed]
		    }
		  }
		}`
	w.expectRefusal(main, tfhost.PlanOptions{AllowDeferral: true}, "apply that object with -target and without -allow-deferral")

	result, diags := w.Apply(t.Context(), w.plan(tfhost.PlanOptions{Targets: targets(t, "test_object.server")}), tfhost.ApplyOptions{})
	w.must(diags)
	if result.Added != 1 || result.Invoked != 1 {
		t.Errorf("the way out adds %d objects and invokes %d actions", result.Added, result.Invoked)
	}
}

func TestAChangeThatTriggersNothingGoesAhead(t *testing.T) {
	w := initialized(t)
	main := func(value string) string {
		return `
			resource "terraform_data" "source" { input = ` + value + ` }
			resource "test_object" "user" {
			  count = terraform_data.source.output
			  name  = "user${count.index}"
			  lifecycle { replace_triggered_by = [terraform_data.source.id] }
			}`
	}
	w.rounds(main("1"), tfhost.PlanOptions{})
	w.expectRounds(main("2"), tfhost.PlanOptions{},
		"; test_object.user waits for terraform_data.source.output, which its instances depend on", "create user1")
}

func TestAReadDoesNotWaitForADeleteThatWaitsForIt(t *testing.T) {
	w := initialized(t)
	main := func(count string) string {
		return `
			resource "test_object" "base" {
			  count = ` + count + `
			  name  = "base${count.index}"
			}
			data "test_echo" "first" { value = test_object.base[0].name }
			resource "test_object" "user" {
			  for_each = toset([data.test_echo.first.output])
			  name     = "user"
			}`
	}
	w.rounds(main("2"), tfhost.PlanOptions{})
	w.expectRounds(main("1"), tfhost.PlanOptions{}, "delete base1")
}

func TestWhatAnEarlierRoundRemovedNeedNotMatchAgain(t *testing.T) {
	w := initialized(t)
	w.converge(`resource "test_object" "old" { name = "old" }`)
	w.write("tfhost.hcl", `lifecycle "test_object.old" { retain_on_delete = true }`)
	lines := w.rounds(counted(`value = 1`), tfhost.PlanOptions{TargetPatterns: []string{"*.ol*", "*.use*"}})
	if !slices.Equal(lines, []string{"create base" + usersWait, "create user0"}) {
		t.Errorf("the rounds are %q", lines)
	}
}

func TestEachRequestToReplaceIsFollowedOnce(t *testing.T) {
	w := initialized(t)
	const other = `resource "test_object" "other" { name = "other" }` + "\n"
	w.converge(other + "resource \"test_object\" \"user\" {\ncount = 1\nname = \"user0\"\n}")
	w.expectRounds(other+counted(`value = 1`), tfhost.PlanOptions{ReplacePatterns: []string{"test_object.*"}},
		"create base, create other, delete other"+usersWait, "create user0, delete user0")
}

func TestModulesAndImportsWait(t *testing.T) {
	w := initialized(t)
	w.write("m/main.tf", "variable \"name\" {}\nresource \"test_object\" \"in\" { name = var.name }")
	const main = `
		resource "test_object" "base" { name = "base" }
		module "m" {
		  source   = "./m"
		  for_each = test_object.base.id == "" ? {} : { a = 1 }
		  name     = each.key
		}
		resource "test_identity" "found" { name = "found" }
		import {
		  to = test_identity.found
		  id = test_object.base.id == "" ? "" : "found"
		}`
	w.write("main.tf", main)
	w.init()
	lines := w.rounds(main, tfhost.PlanOptions{})
	for _, want := range []string{
		"module.m waits for test_object.base.id, which its instances depend on", "module.m.test_object.in waits for module.m",
		"test_identity.found waits for test_object.base.id, which its import depends on",
	} {
		if !strings.Contains(lines[0], want) || lines[1] != "create a" {
			t.Errorf("the rounds lack %q: %q", want, lines)
		}
	}
}

func TestADestroyGetsPastUnknownCounts(t *testing.T) {
	w := initialized(t)
	w.write("main.tf", counted(`value = 1`)+`
		resource "test_object" "last" {
		  count = test_object.user[0].id == "" ? 0 : 1
		  name  = "last"
		}`)
	w.must(w.apply(w.plan(tfhost.PlanOptions{AllowDeferral: true})))
	w.must(w.apply(w.plan(tfhost.PlanOptions{AllowDeferral: true, Destroy: true})))
	if !slices.Equal(w.calls, []string{"delete base"}) {
		t.Errorf("the destroy has made the calls %q", w.calls)
	}
}

package tfhost_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

// regions is a world that notes the label of the provider that each call came to.
type regions struct {
	*world
	heard   sync.Mutex
	told    []string
	failing string
}

func newRegions(t *testing.T, main string) *regions {
	r := &regions{}
	r.world = newWorld(t, "", func(o *tfhost.Options) { o.InProcess[0].Protocol6 = r.newServer })
	r.write("m/main.tf", `
		terraform {
		  required_providers {
		    test = { source = "hashicorp/test" }
		  }
		}
		variable "name" {}
		resource "test_object" "first" { name = "first-${var.name}" }
		resource "test_object" "second" {
		  name  = "second-${var.name}"
		  value = test_object.first.id
		}`)
	r.configure(main)
	r.init()
	return r
}

func (r *regions) newServer() tfprotov6.ProviderServer {
	var label string
	return testprovider.New6(testprovider.Options{Hook: func(call testprovider.Call) testprovider.Fault {
		r.heard.Lock()
		defer r.heard.Unlock()
		switch call.Op {
		case "configure":
			label = call.Name
			r.told = append(r.told, "configure "+label)
		case "read", "create", "update", "delete", "import", "data", "open", "close":
			r.told = append(r.told, call.String()+" in "+label)
		}
		if call.String() == r.failing {
			return testprovider.Fail
		}
		return ""
	}})
}

func (r *regions) configure(main string) {
	r.write("main.tf", `
		provider "test" {
		  alias    = "r"
		  for_each = toset(["ap", "eu", "us"])
		  label    = each.key
		}
		`+main)
}

// expect compares the calls since the last time, in any order and without repeats.
func (r *regions) expect(want ...string) {
	r.t.Helper()
	slices.Sort(want)
	if diff := cmp.Diff(want, slices.Compact(slices.Sorted(slices.Values(r.told)))); diff != "" {
		r.t.Fatalf("calls (-want +got):\n%s", diff)
	}
	r.told = nil
}

func (r *regions) run(options tfhost.PlanOptions) {
	r.t.Helper()
	r.must(r.apply(r.plan(options)))
}

func (r *regions) refuses(options tfhost.PlanOptions, want string) {
	r.t.Helper()
	r.told = nil
	_, diags := r.Plan(r.t.Context(), options)
	if text := fmt.Sprint(diags.Errs()); !strings.Contains(text, want) {
		r.t.Fatalf("the plan gives %s, without %q", text, want)
	}
}

func placed(objects string) string {
	return `
		resource "test_object" "o" {
		  for_each = ` + objects + `
		  provider = test.r[each.value]
		  name     = each.key
		}
		`
}

func modulesIn(regions string) string {
	return `
		module "m" {
		  source    = "./m"
		  for_each  = toset([` + regions + `])
		  providers = { test = test.r[each.key] }
		  name      = each.key
		}
		`
}

func TestEachObjectIsReachedThroughItsOwnInstance(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]tfhost.PlanOptions{"paced": {}, "one slot": {Parallelism: 1}, "two slots": {Parallelism: 2}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRegions(t, placed(`{ a = "eu", b = "us" }`)+modulesIn(`"eu", "us"`))
			r.run(options)
			r.expect("configure eu", "configure us", "create a in eu", "create b in us",
				"create first-eu in eu", "create second-eu in eu", "create first-us in us", "create second-us in us")

			// What has left the configuration goes by the state, and what has a new key by the configuration.
			r.configure(placed(`{ a = "us" }`) + modulesIn(`"us"`))
			r.run(options)
			r.expect("configure eu", "configure us", "read a in us", "read b in us", "delete b in us",
				"read first-eu in eu", "read second-eu in eu", "delete first-eu in eu", "delete second-eu in eu",
				"read first-us in us", "read second-us in us")

			r.configure("")
			r.run(options)
			r.expect("configure us", "read a in us", "delete a in us",
				"read first-us in us", "read second-us in us", "delete first-us in us", "delete second-us in us")
		})
	}
}

func TestReadingAheadKeepsToTheConfiguredInstance(t *testing.T) {
	t.Parallel()
	const block = `
		resource "test_object" "%s" {
		  for_each = toset(["eu", "us"])
		  provider = test.r[each.key]
		  name     = "made-in-${each.key}"
		}
		`
	r := newRegions(t, fmt.Sprintf(block, "old"))
	r.run(tfhost.PlanOptions{})
	r.told = nil
	r.configure(fmt.Sprintf(block, "new") + `
		moved {
		  from = test_object.old["eu"]
		  to   = test_object.new["us"]
		}
		moved {
		  from = test_object.old["us"]
		  to   = test_object.new["eu"]
		}`)
	for _, options := range []tfhost.PlanOptions{{}, {RefreshChanged: true}} {
		r.plan(options)
		r.expect("configure eu", "configure us", "read made-in-eu in us", "read made-in-us in eu")
	}
}

func TestOnlyTheInstancesThatAreNeededStart(t *testing.T) {
	t.Parallel()
	r := newRegions(t, placed(`{ a = "eu", b = "us", c = "ap" }`))
	object := addrs.AbsResource{Resource: addrs.Resource{Type: "test_object", Name: "o"}}
	r.run(tfhost.PlanOptions{Targets: []addrs.Target{{Resource: object.Resource, Key: addrs.StringKey("b")}}})
	r.expect("configure us", "create b in us")

	r.must(r.Import(t.Context(), object.Instance(addrs.StringKey("a")), "a", tfhost.Inputs{}))
	r.expect("configure eu", "import a in eu", "read a in eu")

	plan := r.plan(tfhost.PlanOptions{})
	r.expect("configure ap", "configure eu", "configure us", "read a in eu", "read b in us")
	r.must(r.apply(plan))
	r.expect("configure ap", "create c in ap")
}

func TestADeposedObjectIsDeletedWhereItWasMade(t *testing.T) {
	t.Parallel()
	const block = `
		resource "test_object" "o" {
		  provider = test.r["%s"]
		  name     = "%s"
		  lifecycle { create_before_destroy = true }
		}`
	r := newRegions(t, fmt.Sprintf(block, "eu", "old"))
	r.run(tfhost.PlanOptions{})
	r.configure(fmt.Sprintf(block, "eu", "new"))
	r.failing = "delete old"
	if !r.apply(r.plan(tfhost.PlanOptions{})).HasErrors() {
		t.Fatal("the delete did not fail")
	}
	r.failing, r.told = "", nil
	r.configure(fmt.Sprintf(block, "us", "new"))
	r.run(tfhost.PlanOptions{})
	r.expect("configure eu", "configure us", "read old in eu", "delete old in eu", "read new in us")
}

func TestAnObjectWhoseInstanceIsGoneIsNotTouched(t *testing.T) {
	t.Parallel()
	const other = `
		provider "test" {
		  alias    = "s"
		  for_each = { eu = 1 }
		  label    = "other-account"
		}
		`
	onOther := func(objects string) string { return other + strings.Replace(placed(objects), "test.r", "test.s", 1) }
	r := newRegions(t, placed(`{ a = "eu" }`))
	r.run(tfhost.PlanOptions{})
	for main, want := range map[string]string{
		"provider \"test\" {\n alias = \"r\"\n for_each = { us = 1 }\n}":    "no longer has the key",
		`provider "test" { alias = "r" }`:                                   "no longer has for_each",
		onOther(`{}`):                                                       `now uses provider["registry.terraform.io/hashicorp/test"].s`,
		"resource \"test_object\" \"o\" {\n for_each = {}\n name = \"\"\n}": "now uses",
	} {
		r.write("main.tf", main)
		for _, options := range []tfhost.PlanOptions{{}, {RefreshOnly: true}, {Destroy: true}, {Destroy: true, SkipRefresh: true}} {
			r.refuses(options, want)
			if slices.ContainsFunc(r.told, func(call string) bool { return !strings.HasPrefix(call, "configure") }) {
				t.Errorf("with %s the provider got %v", main, r.told)
			}
		}
	}

	// A move into a resource of another block does not make it that block's.
	elsewhere := strings.Replace(onOther(`{ x = "eu" }`), `"o"`, `"elsewhere"`, 1)
	r.configure(placed(`{ a = "eu" }`) + elsewhere)
	r.run(tfhost.PlanOptions{})
	r.configure(elsewhere + "moved {\n from = test_object.o[\"a\"]\n to = test_object.elsewhere[\"a\"]\n}")
	r.refuses(tfhost.PlanOptions{}, "now uses")
	r.refuses(tfhost.PlanOptions{Destroy: true, SkipRefresh: true}, "now uses")
}

func TestAnInstanceThatCannotBeConfiguredStopsOnlyItsOwnObjects(t *testing.T) {
	t.Parallel()
	r := newRegions(t, placed(`{ a = "eu", b = "eu", c = "us" }`))
	plan := r.plan(tfhost.PlanOptions{})
	r.failing, r.told = "configure eu", nil
	if errs := r.apply(plan).Errs(); len(errs) != 1 {
		t.Errorf("the apply gives %v", errs)
	}
	r.expect("configure eu", "configure us", "create c in us")
}

func TestAnEphemeralResourceKeepsItsInstanceRunning(t *testing.T) {
	t.Parallel()
	r := newRegions(t, `
		ephemeral "test_token" "t" {
		  provider = test.r["eu"]
		  name     = "t"
		}
		provider "test" { label = ephemeral.test_token.t.value }
		resource "test_object" "o" { name = "o" }`)
	r.run(tfhost.PlanOptions{})
	r.expect("configure eu", "open t in eu", "configure token-of-t", "create o in token-of-t", "close t in eu")
}

func TestAnObjectThatANewKeyLeavesBehindIsWarnedOf(t *testing.T) {
	t.Parallel()
	r := newRegions(t, placed(`{ gone = "eu" }`))
	r.run(tfhost.PlanOptions{})
	for region, want := range map[string]bool{"eu": false, "us": true} {
		r.configure(placed(`{ gone = "` + region + `" }`))
		_, diags := r.Plan(t.Context(), tfhost.PlanOptions{})
		if warned := len(diags) == 1 && diags[0].Summary == "Object may be left behind"; warned != want {
			t.Errorf("with the key %s the plan gives %v", region, diags)
		}
	}
}

func TestAnActionIsRefusedAProviderWithInstances(t *testing.T) {
	t.Parallel()
	r := newRegions(t, modulesIn(`"eu"`))
	r.write("m/action.tf", `
		action "test_action" "a" {
		  config { name = "a" }
		}`)
	r.refuses(tfhost.PlanOptions{}, "supports only for resources")
}

package tfhost_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

const (
	appModule = `
		variable "value" {}
		resource "test_object" "db" {
		  name  = "db"
		  value = var.value
		  tags  = { owner = var.value, size = var.value }
		}
		resource "test_legacy" "web" {
		  count = 2
		  name  = "web"
		  value = var.value
		}`
	records = `
		resource "test_object" "record" {
		  for_each = toset(["*.example.com", "a.example.com", "b.example.org"])
		  name     = each.key
		}
		`
)

func apps(value string) string {
	return records + `
		module "app" {
		  source   = "./app"
		  for_each = toset(["prod-eu", "test"])
		  value    = "` + value + `"
		}`
}

func withApps(t *testing.T) *world {
	w := initialized(t)
	w.write("app/main.tf", appModule)
	w.write("main.tf", apps("one"))
	w.init()
	return w
}

func changed(plan *tfhost.Plan) string {
	var names []string
	for _, c := range plan.Changes() {
		names = append(names, strings.NewReplacer("module.app", "", "test_object.", "", "test_legacy.", "", `"`, "").Replace(c.Addr.String()))
	}
	return strings.Join(names, " ")
}

func TestPatternsSelectInstancesThatDoNotExistYet(t *testing.T) {
	w := withApps(t)
	targets := func(text string) []addrs.Target {
		target, err := addrs.ParseTarget(text)
		if err != nil {
			t.Fatal(err)
		}
		return []addrs.Target{target}
	}
	for want, options := range map[string]tfhost.PlanOptions{
		"[prod-eu].db [test].db":          {TargetPatterns: []string{"module.*.test_object.*"}},
		"[prod-eu].web[1]":                {TargetPatterns: []string{`module.app[prod-*].*.web[1]`}},
		"record[b.example.org] [test].db": {ExcludePatterns: []string{"**.*.web", "module.app[prod*]", "*.record[*.com]"}},
		"record[*.example.com]":           {Targets: targets(`test_object.record["*.example.com"]`)},
		"":                                {Targets: targets(`test_object.record["*.org"]`)},
		"record[a.example.com] [test].db": {
			Targets: targets(`test_object.record["a.example.com"]`), TargetPatterns: []string{"module.app[t*].*.db"},
		},
		"[prod-eu].web[0] [prod-eu].web[1]": {TargetPatterns: []string{"module.app[prod*].test_legacy.*"}},
	} {
		if got := changed(w.plan(options)); got != want {
			t.Errorf("%+v selects %s, want %s", options, got, want)
		}
	}
	for _, options := range []tfhost.PlanOptions{
		{TargetPatterns: []string{"test_object.x*"}}, {TargetPatterns: []string{"module.app[stage*]"}},
		{ExcludePatterns: []string{"*.record[c*]"}}, {ReplacePatterns: []string{"*.*"}}, {TargetPatterns: []string{`module.*["prod-*"]`}},
	} {
		w.expectRefusal(apps("one"), options, "Pattern matches nothing")
	}

	w.must(w.SavePlan(t.Context(), w.plan(tfhost.PlanOptions{TargetPatterns: []string{"**.*.db"}}), "plan"))
	saved, diags := w.LoadPlan(t.Context(), "plan")
	w.must(diags)
	w.must(w.apply(saved))
	if !slices.Equal(w.calls, []string{"create db", "create db"}) {
		t.Errorf("the saved plan makes the calls %q", w.calls)
	}
	w.converge(apps("one"))
	for want, options := range map[string]tfhost.PlanOptions{
		"[prod-eu].web[0] [test].web[0]":        {ReplacePatterns: []string{"module.*.*.web[0]"}},
		"[test].web[0] [test].web[1] [test].db": {TargetPatterns: []string{"module.app[t*]"}, Destroy: true},
	} {
		if got := changed(w.plan(options)); got != want {
			t.Errorf("%+v selects %s, want %s", options, got, want)
		}
	}
}

func TestAPatternWithAKeyFollowsOnlyWhatItsMatchesDependOn(t *testing.T) {
	w := initialized(t)
	main := func(version string) string {
		return strings.ReplaceAll(`
			resource "test_object" "db" { name = "db@" }
			resource "test_object" "web_old" { name = test_object.db.name }
			resource "test_object" "web_test" {
			  for_each = toset(["test"])
			  name     = test_object.db.name
			}
			resource "test_object" "web_net" {
			  count = 1
			  name  = "net@"
			}
			resource "test_object" "web_app" {
			  for_each = toset(["prod", "test"])
			  name     = test_object.web_net[0].name
			}
			resource "test_object" "last" { name = test_object.web_test["test"].name }`, "@", version)
	}
	for _, version := range []string{"1", "2"} {
		w.write("main.tf", main(version))
		left := changed(w.plan(tfhost.PlanOptions{ExcludePatterns: []string{"*.*[prod]"}}))
		if left != "db last web_app[test] web_net[0] web_old web_test[test]" {
			t.Errorf("the exclusion leaves %s", left)
		}
		planned := w.plan(tfhost.PlanOptions{TargetPatterns: []string{"*.web_*[prod]"}})
		if got := changed(planned); got != "web_app[prod] web_net[0]" {
			t.Errorf("the target selects %s", got)
		}
		w.must(w.apply(planned))
		w.converge(main(version))
	}
}

func TestADestroyThatSparesTheLastDataSourceHasNoChanges(t *testing.T) {
	w := initialized(t)
	w.converge(`data "test_echo" "only" { value = "a" }`)
	only, err := addrs.ParseTarget("data.test_echo.only")
	if err != nil {
		t.Fatal(err)
	}
	tainted := only
	tainted.Only = addrs.OnlyTainted
	for _, test := range []struct {
		options tfhost.PlanOptions
		want    bool
	}{
		{tfhost.PlanOptions{Targets: []addrs.Target{only}}, true},
		{tfhost.PlanOptions{Excludes: []addrs.Target{tainted}}, true},
		{tfhost.PlanOptions{Targets: []addrs.Target{tainted}}, false},
		{tfhost.PlanOptions{Excludes: []addrs.Target{only}}, false},
		{tfhost.PlanOptions{ExcludePatterns: []string{"data.test_echo.on*"}}, false},
	} {
		test.options.Destroy = true
		planned := w.plan(test.options)
		w.must(w.SavePlan(t.Context(), planned, "plan"))
		saved, diags := w.LoadPlan(t.Context(), "plan")
		w.must(diags)
		if planned.HasChanges() != test.want || saved.HasChanges() != test.want {
			t.Errorf("%+v has changes: %t, and %t when saved", test.options, planned.HasChanges(), saved.HasChanges())
		}
	}
}

func TestAnApplyStaysTargetedWhenItsOnlyMatchHasVanished(t *testing.T) {
	w := initialized(t)
	w.converge("resource \"test_object\" \"old\" { name = \"old\" }\noutput \"o\" { value = \"one\" }")
	w.write("main.tf", "resource \"test_object\" \"new\" { name = \"new\" }\noutput \"o\" { value = test_object.new.id }")
	if err := os.Remove(w.cloud.Path(w.state().Resources[w.state().Addresses()[0]].Objects[statefile.ObjectKey{}].ID())); err != nil {
		t.Fatal(err)
	}
	w.must(w.apply(w.plan(tfhost.PlanOptions{TargetPatterns: []string{"*.ol*"}})))
	if state := w.state(); state.Len() != 0 || !state.Outputs["o"].Value.RawEquals(cty.StringVal("one")) {
		t.Errorf("the state has %d objects and the outputs %v", state.Len(), state.Outputs)
	}
}

func TestADestroyDoesNotMoveAnObjectOutOfItsGuard(t *testing.T) {
	w := initialized(t)
	w.write("tfhost.hcl", `lifecycle "test_object.db_*" { prevent_destroy = true }`)
	w.converge(`resource "test_object" "db_main" { name = "db" }`)
	w.expectRefusal(`
		resource "test_object" "main" { name = "db" }
		moved {
		  from = test_object.db_main
		  to   = test_object.main
		}`, tfhost.PlanOptions{Destroy: true}, "would destroy test_object.main")
}

func TestPreventDestroyByPatternOutlivesTheBlock(t *testing.T) {
	w := withApps(t)
	w.write("tfhost.hcl", `lifecycle "module.app[prod-*].test_object.*" { prevent_destroy = true }`)
	w.converge(apps("one"))
	const refusal = `would destroy module.app["prod-eu"].test_object.db`
	w.expectRefusal(records, tfhost.PlanOptions{}, refusal)
	w.expectRefusal(apps("one"), tfhost.PlanOptions{Destroy: true}, refusal)
	w.expectRefusal(apps("one"), tfhost.PlanOptions{ReplacePatterns: []string{"**.*.db"}}, refusal)
	w.converge(strings.Replace(apps("two"), `, "test"`, "", 1))

	w.write("tfhost.hcl", `lifecycle "module.app[stage-*]" { prevent_destroy = true }`)
	w.expectRefusal(apps("two"), tfhost.PlanOptions{}, "Policy matches nothing")
}

func TestIgnoreChangesByPattern(t *testing.T) {
	w := withApps(t)
	w.converge(apps("one"))
	w.write("tfhost.hcl", `
		lifecycle "module.*" { ignore_changes = ["value", "tags[\"owner\"]"] }
		lifecycle "module.app[\"test\"].*.*" { ignore_changes = ["*"] }`)
	w.write("main.tf", apps("two"))
	w.must(w.SavePlan(t.Context(), w.plan(tfhost.PlanOptions{}), "plan"))
	// The saved plan needs no file.
	delete(w.files, "tfhost.hcl")
	saved, diags := w.LoadPlan(t.Context(), "plan")
	w.must(diags)
	w.must(w.apply(saved))
	addr, _ := addrs.ParseAbsResourceInstance(`module.app["prod-eu"].test_object.db`)
	stored := string(w.state().Object(addr, "").Attributes)
	for _, want := range []string{`"owner": "one"`, `"size": "two"`, `"value": "one"`} {
		if !strings.Contains(strings.ReplaceAll(stored, `":"`, `": "`), want) || len(w.calls) != 1 {
			t.Errorf("after %q the object lacks %s: %s", w.calls, want, stored)
		}
	}

	w.write("tfhost.hcl", `lifecycle "module.*" { ignore_changes = ["valeu"] }`)
	w.expectRefusal(apps("two"), tfhost.PlanOptions{}, `module.* has nothing at "valeu"`)
	w.write("tfhost.hcl", `lifecycle "module.*" { ignore_changes = ["tags["] }`)
	w.expectRefusal(apps("two"), tfhost.PlanOptions{}, "Invalid ignore_changes path")
}

func TestTheLimitOnDestroying(t *testing.T) {
	w := withApps(t)
	w.converge(apps("one"))
	w.write("tfhost.hcl", "max_destroy = 2")
	w.plan(tfhost.PlanOptions{ReplacePatterns: []string{"**.*.db"}})
	w.expectRefusal(records, tfhost.PlanOptions{}, "would destroy 6, replacements included, and the limit is 2")

	w.must(w.SavePlan(t.Context(), w.plan(tfhost.PlanOptions{MaxDestroy: new(6)}), "plan"))
	saved, diags := w.LoadPlan(t.Context(), "plan")
	w.must(diags)
	if diags := w.apply(saved); !strings.Contains(diags.Error(), "-max-destroy=6") || w.calls != nil {
		t.Fatalf("the saved plan makes the calls %q: %v", w.calls, diags)
	}
	_, diags = w.Apply(t.Context(), saved, tfhost.ApplyOptions{MaxDestroy: new(6)})
	w.must(diags)
}

func TestTheLimitCountsAllRounds(t *testing.T) {
	w := initialized(t)
	w.converge(`resource "test_object" "old" { name = "old" }` +
		"\nresource \"test_object\" \"user\" {\ncount = 2\nname = \"user${count.index}\"\n}")
	w.write("main.tf", counted(`value = 1`))
	options := tfhost.PlanOptions{AllowDeferral: true, MaxDestroy: new(1)}
	options.After = w.plan(options)
	w.must(w.apply(options.After))
	w.expectRefusal(counted(`value = 1`), options, "would destroy 2")
}

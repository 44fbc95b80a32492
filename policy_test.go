package tfhost_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

// stackOf is a disk that a server uses. The provider refuses to delete an object that is in use.
func stackOf(disk, server string) string {
	return fmt.Sprintf(`
resource "test_object" "disk" {
  name = "disk"
  %s
}
resource "test_object" "spare" { name = "spare" }
locals { disks = [test_object.spare.id, test_object.disk.id] }
resource "test_object" "server" {
  name = "server"
  %s
}`, disk, server)
}

func withPolicy(policy tfhost.Policy) func(*tfhost.Options) {
	return func(options *tfhost.Options) { options.Policies = append(options.Policies, policy) }
}

type policyCase struct {
	policies      string
	before, after string
	// calls are the provider's, in order. kept is how many objects are left that the state does not have.
	calls []string
	kept  int
	// says is in the plan's text.
	says string
}

func policyCases() map[string]policyCase {
	const uses, usesFixed = "refs = local.disks", "fixed_refs = local.disks"
	on := func(name, settings string) string {
		return fmt.Sprintf("lifecycle \"test_object.%s\" {\n%s\n}\n", name, settings)
	}
	return map[string]policyCase{
		"retain a replaced object": {
			policies: on("disk", "retain_on_delete = true"), before: stackOf("force = 1", uses), after: stackOf("force = 2", uses),
			calls: []string{"create disk", "update server"}, kept: 1, says: "retain_on_delete",
		},
		"retain a removed object": {
			policies: on("disk", "retain_on_delete = true"), before: stackOf("", uses), after: "",
			calls: []string{"delete server", "delete spare"}, kept: 1, says: "retain_on_delete",
		},
		"replace on changes": {
			policies: on("server", `replace_on_changes = ["tags.*"]`), before: stackOf("",
				"tags = { a = 1 }"), after: stackOf("", "tags = { a = 1, b = 2 }"),
			calls: []string{"delete server", "create server"}, says: `replace_on_changes: tags["b"] changes`,
		},
		"update on other changes": {
			policies: on("server", `replace_on_changes = ["tags.a"]`), before: stackOf("",
				"tags = { a = 1 }"), after: stackOf("", "tags = { a = 1, b = 2 }"),
			calls: []string{"update server"}, says: "updated in-place",
		},
		"create before replace": {
			policies: on("disk", "create_before_replace = true"), before: stackOf("force = 1", uses),
			after: stackOf("force = 2", uses) + "\n" + `resource "test_object" "new" {
			  name  = "new"
			  value = test_object.server.output
			}`,
			calls: []string{"create disk", "update server", "create new", "delete disk"}, says: "deleted last",
		},
		"create before replace, with a dependency": {
			policies: on("server", "create_before_replace = true"), before: stackOf("force = 1", usesFixed), after: stackOf("force = 2", usesFixed),
			calls: []string{"create disk", "create server", "delete server", "delete disk"}, says: "create_before_replace of test_object.server",
		},
		"create before replace, and retain": {
			policies: on("disk", "create_before_replace = true\nretain_on_delete = true"),
			before:   stackOf("force = 1", uses), after: stackOf("force = 2", uses),
			calls: []string{"create disk", "update server"}, kept: 1, says: "forgotten",
		},
		"detach": {
			policies: on("disk", "detach_before_replace = true"), before: stackOf("force = 1", uses), after: stackOf("force = 2", uses),
			calls: []string{"update server", "delete disk", "create disk", "update server"}, says: "updated to let go of it",
		},
		"detach a dependent that drops its reference": {
			policies: on("disk", "detach_before_replace = true"), before: stackOf("force = 1", uses), after: stackOf("force = 2", ""),
			calls: []string{"update server", "delete disk", "create disk"}, says: "updated before that is deleted",
		},
		"detach by a replacement that is allowed": {
			policies: on("disk", "detach_before_replace = true") + on("server", `replace_on_changes = ["fixed_refs"]`),
			before:   stackOf("force = 1", usesFixed), after: stackOf("force = 2", usesFixed),
			calls: []string{"delete server", "delete disk", "create disk", "create server"}, says: "must be replaced",
		},
	}
}

// TestPolicies runs each case whole, and then with each of its calls failing in turn and a second run to finish.
func TestPolicies(t *testing.T) {
	t.Parallel()
	for name, test := range policyCases() {
		for failing := -1; failing < len(test.calls); failing++ {
			t.Run(fmt.Sprint(name, "/", failing), func(t *testing.T) {
				t.Parallel()
				test.run(t, failing)
			})
		}
	}
}

func (test policyCase) run(t *testing.T, failing int) {
	cloud := testprovider.Cloud(t.TempDir())
	w := newWorld(t, cloud)
	w.converge(test.before)
	w.write("tfhost.hcl", test.policies)
	w.write("main.tf", test.after)
	plan := w.savedPlan()
	var text strings.Builder
	if err := plan.WriteText(&text, tfhost.TextOptions{}); err != nil || !strings.Contains(text.String(), test.says) {
		t.Errorf("the plan does not say %q: %v\n%s", test.says, err, &text)
	}

	w.fault = func(call testprovider.Call) testprovider.Fault {
		if len(w.calls) == failing+1 && failing >= 0 && call.String() == w.calls[failing] {
			return testprovider.Fail
		}
		return ""
	}
	want := test.calls
	if failing >= 0 {
		want = want[:failing+1]
	}
	if diags := w.apply(plan); diags.HasErrors() != (failing >= 0) || !slices.Equal(w.calls, want) {
		t.Fatalf("the calls are %v, want %v: %v", w.calls, want, diags.Errs())
	}
	w.fault = nil
	w.checkTerraformReads()
	if unrecorded := w.unrecorded(cloud); unrecorded > test.kept {
		t.Errorf("%d objects exist that the state does not have", unrecorded)
	}
	if failing >= 0 {
		if w.state().Len() > 0 && test.after == "" && len(w.unlisted("test_object.disk")) > 0 {
			delete(w.files, "tfhost.hcl") // The object is forgotten, so the policy would match nothing.
		}
		w.must(w.apply(w.plan(tfhost.PlanOptions{})))
	}
	delete(w.files, "tfhost.hcl")
	if again := w.plan(tfhost.PlanOptions{}); again.HasChanges() || w.unrecorded(cloud) != test.kept {
		t.Errorf("in the end %d objects are kept, want %d, and the plan has %v", w.unrecorded(cloud), test.kept, again.Changes())
	}
}

// savedPlan gives a plan that has been through a file.
func (w *world) savedPlan() *tfhost.Plan {
	w.t.Helper()
	w.must(w.SavePlan(w.t.Context(), w.plan(tfhost.PlanOptions{}), "plan"))
	plan, diags := w.LoadPlan(w.t.Context(), "plan")
	w.must(diags)
	return plan
}

func (w *world) unlisted(addresses ...string) []string {
	for entry := range w.state().Entries() {
		addresses = slices.DeleteFunc(addresses, func(address string) bool { return address == entry.Addr.String() })
	}
	return addresses
}

func (w *world) unrecorded(cloud testprovider.Cloud) int {
	objects, err := cloud.Objects()
	if err != nil {
		w.t.Fatal(err)
	}
	for entry := range w.state().Entries() {
		objects = slices.DeleteFunc(objects, func(o testprovider.Object) bool { return o.ID == entry.Object.ID() })
	}
	return len(objects)
}

func (w *world) checkTerraformReads() {
	dir := w.t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "terraform.tfstate"), w.store.data, 0o600); err != nil {
		w.t.Fatal(err)
	}
	var pulled struct {
		Resources []struct{ Instances []struct{} }
	}
	output := testenv.Run(w.t, dir, testenv.Env(w.t), testenv.Program(w.t, "terraform"), "state", "pull")
	if err := json.Unmarshal([]byte(output), &pulled); err != nil {
		w.t.Fatal(err)
	}
	count := 0
	for _, resource := range pulled.Resources {
		count += len(resource.Instances)
	}
	if count != w.state().Len() {
		w.t.Errorf("Terraform reads %d of %d objects", count, w.state().Len())
	}
}

func TestDetachKeepsTheOtherReferences(t *testing.T) {
	t.Parallel()
	cloud := testprovider.Cloud(t.TempDir())
	w := newWorld(t, cloud, withPolicy(tfhost.Policy{Address: "test_object.disk", DetachBeforeReplace: true}))
	w.converge(stackOf("force = 1", "refs = local.disks\nvalue = 1"))
	var during []testprovider.Object
	w.fault = func(call testprovider.Call) testprovider.Fault {
		if call.String() == "delete disk" {
			during, _ = cloud.Objects()
		}
		return ""
	}
	w.converge(stackOf("force = 2", "refs = local.disks\nvalue = 2"))
	named := func(name string) testprovider.Object {
		return during[slices.IndexFunc(during, func(o testprovider.Object) bool { return o.Name == name })]
	}
	if server := named("server"); !slices.Equal(server.Refs, []string{named("spare").ID}) || server.Value != "1" {
		t.Errorf("while detached the server is %+v", server)
	}
}

func TestDeleteLastWaitsForUnrelatedFailure(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", withPolicy(tfhost.Policy{Address: "test_object.disk", CreateBeforeReplace: true}))
	w.converge(stackOf("force = 1", "value = 1"))
	w.write("main.tf", stackOf("force = 2", "value = 2"))
	w.fault, _ = testprovider.Faults("update:server=fail")
	if diags := w.apply(w.plan(tfhost.PlanOptions{})); !diags.HasErrors() || slices.Contains(w.calls, "delete disk") || w.state().Len() != 4 {
		t.Fatalf("the calls are %v, and the state has %d objects", w.calls, w.state().Len())
	}
	w.fault = nil
	if calls := w.converge(stackOf("force = 2", "value = 2")); !slices.Equal(calls, []string{"update server", "delete disk"}) {
		t.Errorf("the second run makes %v", calls)
	}
}

func TestPolicyFollowsMoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", withPolicy(tfhost.Policy{Address: "test_object.old", RetainOnDelete: true}))
	w.converge(`resource "test_object" "old" { name = "x" }`)
	w.converge(`resource "test_object" "new" {
	  count = 1
	  name  = "x"
	}
	moved {
	  from = test_object.old
	  to   = test_object.new[0]
	}`)
	w.must(w.apply(w.plan(tfhost.PlanOptions{Destroy: true})))
	if len(w.calls) > 0 || w.state().Len() > 0 {
		t.Errorf("the destroy makes %v, and leaves %d objects", w.calls, w.state().Len())
	}
}

func TestPolicyErrors(t *testing.T) {
	t.Parallel()
	for policies, says := range map[string]string{
		`lifecycle "test_object.dsk" {}`:                                `Did you mean "test_object.disk"`,
		`lifecycle "test_object.disk[1]" {}`:                            "Policy matches nothing",
		`lifecycle "data.test_echo.x" {}`:                               "Invalid policy address",
		`lifecycle "test_object.disk" { retain = true }`:                "Unsupported argument",
		`lifecycle "test_object.disk" { replace_on_changes = ["tag"] }`: `Did you mean "tags"`,
		`lifecycle "test_object.disk" { replace_on_changes = ["a["] }`:  "Invalid replace_on_changes path",
		"\ufefflifecycle \"test_object.disk\" {\r\n  detach_before_replace = true\r\n}\r\n": `test_object.disk has detach_before_replace, ` +
			`but test_object.server cannot let go of it in place: ` +
			`its provider would replace it. To have it replaced too, give test_object.server replace_on_changes = ["fixed_refs"]`,
	} {
		w := newWorld(t, "")
		w.converge(stackOf("force = 1", "fixed_refs = local.disks"))
		w.write("main.tf", stackOf("force = 2", "fixed_refs = local.disks"))
		w.write("tfhost.hcl", policies)
		if _, diags := w.Plan(t.Context(), tfhost.PlanOptions{}); !strings.Contains(fmt.Sprint(diags.Errs()), says) {
			t.Errorf("%s: got %v, want %s", policies, diags.Errs(), says)
		}
	}
}

package tfhost_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/registrytest"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

// verdicts runs the tests, and gives each run's status with the details of its errors.
func (w *world) verdicts(ctx context.Context, options tfhost.TestOptions) []string {
	w.t.Helper()
	result, diags := w.Test(ctx, options)
	if result == nil {
		w.t.Fatal(diags)
	}
	var verdicts []string
	for _, file := range result.Files {
		w.must(file.Diagnostics)
		for _, run := range file.Runs {
			verdict := fmt.Sprint(run.Name, " ", run.Status)
			for _, d := range run.Diagnostics {
				verdict += ": " + d.Detail
			}
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts
}

func (w *world) wantVerdicts(ctx context.Context, options tfhost.TestOptions, want ...string) {
	w.t.Helper()
	if diff := cmp.Diff(want, w.verdicts(ctx, options)); diff != "" {
		w.t.Errorf("(-want +got)\n%s", diff)
	}
}

func withDataDir(dir string) func(*tfhost.Options) {
	return func(o *tfhost.Options) { o.Env = []string{"TF_DATA_DIR=" + dir} }
}

func wantObjects(t *testing.T, cloud testprovider.Cloud, want int) {
	t.Helper()
	if objects, err := cloud.Objects(); err != nil || len(objects) != want {
		t.Fatalf("the cloud has %v (%v), want %d objects", objects, err, want)
	}
}

func TestAMockedSuiteStartsItsProviderOnceAndWritesNothing(t *testing.T) {
	starts, data := 0, t.TempDir()
	w := newWorld(t, "", withDataDir(data), func(o *tfhost.Options) {
		start := o.InProcess[0].Protocol6
		o.InProcess[0].Protocol6 = func() tfprotov6.ProviderServer {
			starts++
			return start()
		}
	})
	var reached []string
	w.fault = func(call testprovider.Call) testprovider.Fault {
		if call.Op != "validate" && call.Op != "start" && call.Op != "schema" {
			reached = append(reached, call.String())
		}
		return ""
	}
	w.write("main.tf", `
		variable "value" { default = "a" }
		resource "test_object" "a" { value = var.value }
		data "test_echo" "e" { value = test_object.a.id }
		ephemeral "test_token" "t" {}
		resource "test_secret" "s" { password = ephemeral.test_token.t.value }`)
	for _, name := range []string{"a", "b"} {
		w.write(name+".tftest.hcl", `
			mock_provider "test" {}
			run "plan" { command = plan }
			run "create" {}
			run "update" {
			  variables { value = "b" }
			}`)
	}
	w.wantVerdicts(t.Context(), tfhost.TestOptions{}, "plan pass", "create pass", "update pass", "plan pass", "create pass", "update pass")
	if written, _ := os.ReadDir(data); starts != 1 || len(reached)+len(written) > 0 || w.store.data != nil {
		t.Errorf("%d starts, the calls %v, the files %v and the state %q", starts, reached, written, w.store.data)
	}
}

func TestMadeUpValuesHoldStill(t *testing.T) {
	w := newWorld(t, "")
	w.write("main.tf", `
		resource "terraform_data" "late" {}
		resource "test_object" "a" { count = 2 }
		resource "test_blocks" "b" {
		  set { key = terraform_data.late.id }
		  set { key = "known" }
		}
		output "id" { value = test_object.a[0].id }`)
	w.write("main.tftest.hcl", `
		mock_provider "test" { override_during = plan }
		run "plan" { command = plan }
		run "apply" {
		  assert {
		    condition     = output.id == run.plan.id && output.id != test_object.a[1].id && length(toset(test_blocks.b.set[*].serial)) == 2
		    error_message = "The values moved."
		  }
		}
		run "show" {
		  assert {
		    condition     = output.id == ""
		    error_message = output.id
		  }
		}`)
	first := w.verdicts(t.Context(), tfhost.TestOptions{})
	if len(first) != 3 || !strings.HasPrefix(first[2], "show fail: ") {
		t.Fatal(first)
	}
	w.wantVerdicts(t.Context(), tfhost.TestOptions{}, "plan pass", "apply pass", first[2])
}

// Terraform leaves the mock out where the root module does not name the provider, and creates the real object.
func TestAMockReachesAProviderThatOnlyACalledModuleUses(t *testing.T) {
	w := newWorld(t, "")
	w.write("main.tf", `module "m" { source = "./m" }`)
	w.write("m/main.tf", `resource "test_object" "a" {}`)
	w.write("main.tftest.hcl", "mock_provider \"test\" {}\nrun \"apply\" {}")
	_, diags := w.Init(t.Context(), tfhost.InitOptions{})
	w.must(diags)
	w.wantVerdicts(t.Context(), tfhost.TestOptions{}, "apply pass")
	if len(w.calls) > 0 {
		t.Errorf("the real provider got %v", w.calls)
	}
}

func TestACancelledTestFinishesItsApplyAndDestroysIt(t *testing.T) {
	cloud := testprovider.Cloud(t.TempDir())
	w := newWorld(t, cloud)
	w.write("main.tf", `
		resource "test_object" "a" { name = "a" }
		resource "test_object" "b" {
		  name = "b"
		  refs = [test_object.a.id]
		}`)
	w.write("a.tftest.hcl", "run \"first\" {}\nrun \"second\" {}")
	w.write("b.tftest.hcl", `run "third" {}`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.onEvent = func(tfhost.ObjectEvent) { cancel() }
	w.wantVerdicts(ctx, tfhost.TestOptions{}, "first pass", "second skip", "third skip")
	if diff := cmp.Diff([]string{"create a", "create b", "delete b", "delete a"}, w.calls); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
	wantObjects(t, cloud, 0)
}

const stuckTest = `
	variable "region" {}
	variable "token" {}
	provider "test" { label = var.region }
	run "create" {}`

// leaveAnObject runs a test whose teardown fails.
func leaveAnObject(t *testing.T) (w *world, cloud testprovider.Cloud, data string) {
	cloud, data = testprovider.Cloud(t.TempDir()), t.TempDir()
	w = newWorld(t, cloud, withDataDir(data))
	w.write("main.tf", `
		variable "copy" {
		  ephemeral = true
		  default   = ""
		}
		resource "test_object" "a" { name = "a" }`)
	w.write("main.tftest.hcl", stuckTest+"\nvariables { copy = var.token }")
	w.fault = func(call testprovider.Call) testprovider.Fault {
		if call.Op == "delete" {
			return testprovider.Fail
		}
		return ""
	}
	result, diags := w.Test(t.Context(), tfhost.TestOptions{
		Variables: []tfhost.Variable{tfhost.VarText("region", "north"), tfhost.VarText("token", "swordfish")},
	})
	w.must(diags)
	if result.Status != tfhost.TestErrored || fmt.Sprint(result.Files[0].Teardowns[0].Left) != "[test_object.a]" {
		t.Fatalf("%+v", result)
	}
	w.fault = nil
	return w, cloud, data
}

func (w *world) cleanUp() []tfhost.TestTeardown {
	w.t.Helper()
	teardowns, diags := w.CleanUpTests(w.t.Context(), tfhost.TestOptions{})
	w.must(diags)
	return teardowns
}

func TestACleanupKnowsTheVariablesButForTheEphemeralOnes(t *testing.T) {
	w, cloud, data := leaveAnObject(t)
	records, _ := filepath.Glob(filepath.Join(data, "tests", "*", "run.json"))
	if len(records) != 1 {
		t.Fatal(records)
	}
	if text, _ := os.ReadFile(records[0]); !strings.Contains(string(text), `"region"`) || strings.Contains(string(text), "token") {
		t.Errorf("the record is\n%s", text)
	}
	if info, err := os.Stat(records[0]); err != nil || info.Mode().Perm()&0o077 != 0 && filepath.Separator == '/' {
		t.Errorf("others can read the record: %v, %v", fs.FormatFileInfo(info), err)
	}

	w.write("main.tftest.hcl", strings.Replace(stuckTest, "create", "renamed", 1))
	if teardowns := w.cleanUp(); len(teardowns) != 1 || teardowns[0].Destroyed != 1 || len(teardowns[0].Diagnostics) > 0 {
		t.Errorf("%+v", teardowns)
	}
	wantObjects(t, cloud, 0)
	if left, _ := os.ReadDir(filepath.Join(data, "tests")); len(left) > 0 {
		t.Errorf("%v is still there", left)
	}
}

func TestACleanupKeepsWhatItCannotReach(t *testing.T) {
	w, cloud, _ := leaveAnObject(t)
	for text, want := range map[string]string{
		"mock_provider \"test\" {}\nrun \"create\" {}":                    "now mocks or overrides it",
		"override_resource { target = test_object.a }\nrun \"create\" {}": "now mocks or overrides it",
		"provider \"test\" { label = var.absent }\nrun \"create\" {}":     "cannot be set up",
		`run "other" { state_key = "other" }`:                             "no longer has the run",
	} {
		w.write("main.tftest.hcl", text)
		teardown := w.cleanUp()[0]
		if len(teardown.Left) != 1 || !strings.Contains(fmt.Sprint(teardown.Diagnostics.Errs()), want) {
			t.Errorf("with %s: %+v", text, teardown)
		}
	}
	w.write("main.tftest.hcl", stuckTest)
	w.cleanUp()
	wantObjects(t, cloud, 0)
}

func TestACleanupPassesOverATestUnderWay(t *testing.T) {
	cloud, data := testprovider.Cloud(t.TempDir()), t.TempDir()
	w, other := newWorld(t, cloud, withDataDir(data)), newWorld(t, cloud, withDataDir(data))
	w.write("main.tf", `resource "test_object" "a" {}`)
	w.write("main.tftest.hcl", `run "create" {}`)
	found := -1
	w.onEvent = func(event tfhost.ObjectEvent) {
		if event.Action == tfhost.ActionCreate && event.Stage == tfhost.StageCompleted {
			teardowns, diags := other.CleanUpTests(t.Context(), tfhost.TestOptions{})
			found = len(teardowns) + len(diags)
		}
	}
	w.wantVerdicts(t.Context(), tfhost.TestOptions{}, "create pass")
	if found != 0 {
		t.Errorf("the cleanup found %d things", found)
	}
}

func TestARunTakesAVersionOfAModuleFromARegistry(t *testing.T) {
	s := newSite(t)
	for _, version := range []string{"1.0.0", "2.0.0"} {
		s.registry.Put("/"+version+".zip", registrytest.Zip(t, map[string]string{
			"main.tf":       `module "inner" { source = "./inner" }`,
			"inner/main.tf": fmt.Sprintf(`output "version" { value = %q }`, version),
		}))
		s.registry.PublishModule("acme/setup/aws", version, "/"+version+".zip")
	}
	s.write("main.tf", "")
	s.write("tests/main.tftest.hcl", `
		run "setup" {
		  module {
		    source  = "HOST/acme/setup/aws"
		    version = "~> 1.0"
		  }
		  assert {
		    condition     = module.inner.version == "1.0.0"
		    error_message = "Another version."
		  }
		}`)
	_, diags := s.open().Test(t.Context(), tfhost.TestOptions{})
	s.wantError(diags, "Module not installed")
	s.init()
	// Terraform finds the module under this key, so either can follow the other's init.
	if manifest := s.read(".terraform/modules/modules.json"); !strings.Contains(manifest, `"test.tests.main.setup.inner"`) {
		t.Errorf("the manifest is %s", manifest)
	}
	if result, diags := s.open().Test(t.Context(), tfhost.TestOptions{}); diags.HasErrors() || result.Status != tfhost.TestPassed {
		t.Errorf("%+v, %v", result, diags)
	}
}

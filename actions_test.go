package tfhost_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

const triggering = `
resource "test_object" "source" { name = "source" }
action "test_action" "notify" {
  config {
    name  = "notify"
    value = test_object.source.value
  }
}
resource "test_object" "server" {
  name = "server"
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.test_action.notify]
    }
  }
}`

func notify(t *testing.T) addrs.AbsResourceInstance {
	t.Helper()
	addr, err := addrs.ParseAction("action.test_action.notify")
	if err != nil {
		t.Fatal(err)
	}
	return addr
}

// hearing collects the stages and messages of a world's invocations.
func hearing(heard *[]string) func(*tfhost.Options) {
	return func(options *tfhost.Options) {
		options.Events = func(event tfhost.Event) {
			if e, ok := event.(tfhost.InvocationEvent); ok {
				*heard = append(*heard, strings.TrimSpace(fmt.Sprint(e.Stage, " ", e.Message)))
			}
		}
	}
}

func namesInterruptedAction(w *world) bool {
	w.t.Helper()
	_, diags := w.Plan(w.t.Context(), tfhost.PlanOptions{})
	w.must(diags)
	return slices.ContainsFunc(diags, func(d *hcl.Diagnostic) bool {
		return d.Summary == "An operation on action.test_action.notify was interrupted"
	})
}

func TestInvocationsArePlannedAndToldOf(t *testing.T) {
	t.Parallel()
	var heard []string
	w := newWorld(t, "", hearing(&heard))
	w.write("main.tf", triggering)
	plan := w.plan(tfhost.PlanOptions{})
	invocations := plan.Invocations()
	if len(invocations) != 1 || plan.Totals().Invoke != 1 || invocations[0].Action != notify(t) ||
		invocations[0].Trigger.Resource.String() != "test_object.server" || invocations[0].Trigger.Event != "after_create" {
		t.Fatalf("the plan invokes %+v", invocations)
	}
	result, diags := w.Apply(t.Context(), plan, tfhost.ApplyOptions{})
	w.must(diags)
	if diff := cmp.Diff([]string{"started", "output notify", "completed"}, heard); diff != "" || result.Invoked != 1 {
		t.Errorf("%d invoked:\n%s", result.Invoked, diff)
	}

	named := w.plan(tfhost.PlanOptions{Invoke: notify(t)})
	var markdown bytes.Buffer
	if err := named.WriteMarkdown(&markdown); err != nil || !strings.Contains(markdown.String(), "notify</code> will be invoked") {
		t.Errorf("%v:\n%s", err, &markdown)
	}
	if got := named.Invocations(); len(got) != 1 || got[0].Trigger != nil || !named.HasChanges() {
		t.Errorf("the plan invokes %+v", got)
	}
	if _, diags := w.Plan(t.Context(), tfhost.PlanOptions{Invoke: invocations[0].Trigger.Resource}); !diags.HasErrors() {
		t.Error("a resource can be invoked")
	}
}

// What the store holds while the action runs is what a crash would leave to another machine.
func TestActionUnderWayAtACrashIsNamed(t *testing.T) {
	t.Parallel()
	w, elsewhere := newWorld(t, ""), newWorld(t, "")
	w.fault = func(call testprovider.Call) testprovider.Fault {
		if call.Op == "invoke" {
			elsewhere.store.data = slices.Clone(w.store.data)
		}
		return ""
	}
	w.converge(triggering)
	elsewhere.write("main.tf", triggering)
	if namesInterruptedAction(w) || !namesInterruptedAction(elsewhere) || elsewhere.state().Len() != 2 {
		t.Fatal("the action is to be named after the crash alone, and both objects kept")
	}
	elsewhere.must(elsewhere.apply(elsewhere.plan(tfhost.PlanOptions{RefreshOnly: true})))
	if !namesInterruptedAction(elsewhere) {
		t.Error("a refresh ends the warning")
	}
	elsewhere.must(elsewhere.apply(elsewhere.plan(tfhost.PlanOptions{Invoke: notify(t)})))
	if namesInterruptedAction(elsewhere) {
		t.Error("the warning outlasts the action's next run")
	}
}

func TestOnlyAnActionWithNoAnswerStaysInterrupted(t *testing.T) {
	t.Parallel()
	for fault, inDoubt := range map[testprovider.Fault]bool{testprovider.Fail: false, testprovider.Panic: true} {
		w := newWorld(t, "")
		w.write("main.tf", triggering)
		w.fault, _ = testprovider.Faults("invoke=" + string(fault))
		if diags := w.apply(w.plan(tfhost.PlanOptions{})); !diags.HasErrors() || namesInterruptedAction(w) != inDoubt {
			t.Errorf("%s: %v, and the action is to be named: %t", fault, diags, inDoubt)
		}
	}
}

func TestInterruptedActionIsNamedAndNoOtherStarts(t *testing.T) {
	t.Parallel()
	var heard []string
	w := newWorld(t, "", hearing(&heard))
	w.write("main.tf", strings.Replace(triggering, "[action.test_action.notify]", "[action.test_action.notify, action.test_action.notify]", 1))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.fault = func(call testprovider.Call) testprovider.Fault {
		if call.Op != "invoke" {
			return ""
		}
		cancel()
		return testprovider.Hang
	}
	result, diags := w.Apply(ctx, w.plan(tfhost.PlanOptions{}), tfhost.ApplyOptions{})
	if !diags.HasErrors() || result.Invoked != 0 || len(heard) != 2 || !namesInterruptedAction(w) {
		t.Errorf("%v, after %q", diags, heard)
	}
}

func TestSecretsOfAnActionStayOutOfMessagesAndPlans(t *testing.T) {
	t.Parallel()
	var heard []string
	w := newWorld(t, "", hearing(&heard))
	w.write("main.tf", `
ephemeral "test_token" "t" { name = "short-lived" }
action "test_action" "notify" {
  config {
    name     = "notify"
    value    = sensitive("by-mark")
    secret   = "by-schema"
    password = ephemeral.test_token.t.value
  }
}`)
	path := filepath.Join(t.TempDir(), "plan")
	w.must(w.SavePlan(t.Context(), w.plan(tfhost.PlanOptions{Invoke: notify(t)}), path))
	data, err := os.ReadFile(path)
	if err != nil || bytes.Contains(data, []byte("token-of")) || !bytes.HasPrefix(data, []byte("tfhost plan 3")) {
		t.Errorf("the saved plan has the ephemeral value, or a format that 0.1.0 would read: %v", err)
	}
	saved, diags := w.LoadPlan(t.Context(), path)
	w.must(diags)
	w.must(w.apply(saved))
	if want := "output notify" + strings.Repeat(" (sensitive value)", 3); !slices.Contains(heard, want) {
		t.Errorf("heard %q, want %q", heard, want)
	}
}

func TestMockedActionsDoNotRun(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]int{`mock_provider "test" {}`: 0, `override_resource { target = test_object.server }`: 1} {
		w := newWorld(t, "")
		w.write("main.tf", triggering)
		w.write("main.tftest.hcl", text+"\n"+`run "apply" {}`)
		invoked := 0
		w.fault = func(call testprovider.Call) testprovider.Fault {
			if call.Op == "invoke" {
				invoked++
			}
			return ""
		}
		result, diags := w.Test(t.Context(), tfhost.TestOptions{})
		w.must(diags)
		if result.Status != tfhost.TestPassed || invoked != want {
			t.Errorf("with %s the action runs %d times: %+v", text, invoked, result)
		}
	}
}

func TestActionOfAProviderWithForEachIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.write("main.tf", `
provider "test" {
  alias    = "each"
  for_each = { a = 1 }
}
action "test_action" "a" { provider = test.each }`)
	if _, diags := w.Plan(t.Context(), tfhost.PlanOptions{}); !strings.Contains(diags.Error(), "provider block with for_each") {
		t.Errorf("the plan says: %v", diags)
	}
}

func TestExcludingWhatAnActionNeedsExcludesItsResource(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.write("main.tf", triggering+"\n"+`resource "test_object" "apart" {}`)
	source, _ := addrs.ParseTarget("test_object.source")
	plan := w.plan(tfhost.PlanOptions{Excludes: []addrs.Target{source}})
	if changes := plan.Changes(); len(changes) != 1 || changes[0].Addr.Resource.Name != "apart" || len(plan.Invocations()) > 0 {
		t.Errorf("the plan has %v and %v", changes, plan.Invocations())
	}
	w.must(w.apply(plan))
}

func TestRefreshChangedReadsWhatFeedsAnAction(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.converge(triggering)
	if unread := w.plan(tfhost.PlanOptions{RefreshChanged: true}).Unread(); len(unread) != 2 {
		t.Errorf("with nothing to do, it leaves %v unread", unread)
	}
	server, _ := addrs.ParseAbsResourceInstance("test_object.server")
	plan := w.plan(tfhost.PlanOptions{RefreshChanged: true, Replace: []addrs.AbsResourceInstance{server}})
	if len(plan.Unread()) > 0 || len(plan.Invocations()) != 1 {
		t.Errorf("it leaves %v unread, and invokes %v", plan.Unread(), plan.Invocations())
	}
}

func TestCompareListsDifferentInvocations(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.write("main.tf", triggering)
	var theirs bytes.Buffer
	path := filepath.Join(t.TempDir(), "plan.json")
	if err := w.plan(tfhost.PlanOptions{}).WriteJSON(&theirs); err != nil || os.WriteFile(path, theirs.Bytes(), 0o600) != nil {
		t.Fatal("cannot write the plan: ", err)
	}
	for edit, want := range map[[2]string][]string{
		{"", ""}:                         nil,
		{`name  = "notify"`, `name = 1`}: {"config.name"},
		{"after_create", "after_update"}: {"action"},
	} {
		w.write("main.tf", strings.Replace(triggering, edit[0], edit[1], 1))
		result, diags := w.ComparePlan(t.Context(), path, tfhost.PlanOptions{})
		w.must(diags)
		var aspects []string
		for _, difference := range result.Differences {
			aspects = append(aspects, difference.Aspect)
		}
		if !slices.Equal(aspects, want) || len(result.Unsupported) > 0 {
			t.Errorf("%q: %+v, want %q", edit, result, want)
		}
	}
}

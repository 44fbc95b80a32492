package tfhost_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

func TestGeneratedBlocksImportWhatAQueryFinds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.write("main.tf", `provider "test" {}`)
	w.write("find.tfquery.hcl", `
variable "finds" { type = list(string) }
list "test_identity" "found" {
  provider = test
  config { finds = var.finds }
}`)
	w.must(w.ValidateQuery(t.Context()))
	// It takes no lock.
	w.store.locked = true
	inputs := tfhost.Inputs{Variables: []tfhost.Variable{tfhost.VarText("finds", `["a", "b $${c}"]`)}}
	lists, diags := w.Query(t.Context(), tfhost.QueryOptions{Inputs: inputs, GenerateConfig: true})
	w.must(diags)
	if len(lists) != 1 || lists[0].Addr.String() != "list.test_identity.found" || len(lists[0].Objects) != 2 || w.store.data != nil {
		t.Fatalf("the query finds %+v, and stores %q", lists, w.store.data)
	}
	var blocks []string
	for _, object := range lists[0].Objects {
		blocks = append(blocks, object.ResourceBlock, object.ImportBlock)
	}
	w.store.locked = false
	w.write("generated.tf", strings.Join(blocks, "\n"))
	if totals := w.plan(tfhost.PlanOptions{}).Totals(); totals != (tfhost.Totals{Import: 2}) {
		t.Errorf("the generated blocks plan %+v", totals)
	}
}

func TestEventsOfAListHaveNoSecretOfItsConfiguration(t *testing.T) {
	t.Parallel()
	var events []tfhost.ListEvent
	w := newWorld(t, "", func(options *tfhost.Options) {
		options.Events = func(event tfhost.Event) {
			if e, ok := event.(tfhost.ListEvent); ok {
				events = append(events, e)
			}
		}
	})
	w.write("main.tf", `ephemeral "test_token" "t" { name = "t" }`)
	w.write("find.tfquery.hcl", `
list "test_identity" "found" {
  provider = test
  config {
    name   = ephemeral.test_token.t.value
    secret = "by-schema"
    finds  = ["open"]
    filter { key = sensitive("by-mark") }
  }
}`)
	_, diags := w.Query(t.Context(), tfhost.QueryOptions{})
	w.must(diags)
	if len(events) != 2 || events[0].Stage != tfhost.StageStarted || len(events[1].Objects) != 1 || len(events[0].Hidden) != 3 {
		t.Fatalf("the events are %+v", events)
	}
	var texts []string
	for _, part := range cty.DeepValues(events[0].Config) {
		if part.Type() == cty.String && !part.IsNull() {
			texts = append(texts, part.AsString())
		}
	}
	if !slices.Equal(texts, []string{"open"}) {
		t.Errorf("the configuration shows %q", texts)
	}
}

func TestQueryEndsWithAProviderThatPanicsOrIsInterrupted(t *testing.T) {
	t.Parallel()
	for _, fault := range []testprovider.Fault{testprovider.Panic, testprovider.Hang} {
		w := newWorld(t, "")
		w.write("find.tfquery.hcl", `list "test_identity" "found" { provider = test }`)
		ctx, cancel := context.WithCancel(t.Context())
		w.fault = func(call testprovider.Call) testprovider.Fault {
			if call.Op != "list" {
				return ""
			}
			if fault == testprovider.Hang {
				cancel()
			}
			return fault
		}
		if lists, diags := w.Query(ctx, tfhost.QueryOptions{}); !diags.HasErrors() || len(lists) > 0 {
			t.Errorf("%s: %+v, %v", fault, lists, diags)
		}
		cancel()
	}
}

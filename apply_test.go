package tfhost_test

import (
	"testing"

	"github.com/tfhost/tfhost"
)

func TestAPlanIsAppliedToTheWorkspaceThatItWasMadeFor(t *testing.T) {
	w := newWorld(t, "", func(options *tfhost.Options) { options.State.Store = nil })
	w.write("main.tf", `output "where" { value = terraform.workspace }`)
	plan := w.plan(tfhost.PlanOptions{})
	w.must(w.NewWorkspace(t.Context(), "other", nil))
	w.must(w.apply(plan))

	outputs, diags := w.Outputs(t.Context())
	w.must(diags)
	if len(outputs) > 0 {
		t.Errorf("the other workspace got %v", outputs)
	}
	w.must(w.SelectWorkspace(t.Context(), "default"))
	outputs, diags = w.Outputs(t.Context())
	w.must(diags)
	if len(outputs) != 1 || outputs["where"].Value.AsString() != "default" {
		t.Errorf("the default workspace has %v", outputs)
	}
}

func TestApplyingNoPlanIsAnError(t *testing.T) {
	if diags := newWorld(t, "").apply(nil); !diags.HasErrors() {
		t.Error("a nil plan was applied")
	}
}

package operation_test

import (
	"testing"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/states"
)

func TestRoundsUnderOneLock(t *testing.T) {
	must := func(diags hcl.Diagnostics) {
		t.Helper()
		if diags.HasErrors() {
			t.Fatal(diags.Errs())
		}
	}
	files := fstest.MapFS{"main.tf": {Data: []byte(`
		variable "n" { default = 0 }
		resource "terraform_data" "a" { count = var.n }
	`)}}
	directory := project.New(project.Options{Dir: t.TempDir(), FS: files})
	runner := operation.Runner{Project: directory, States: states.New(directory, states.Options{})}
	run, diags := runner.Begin(t.Context(), "apply", project.Inputs{}, true)
	must(diags)
	defer func() { must(run.Close(t.Context())) }()
	renewProviders := func() {
		used := run.Engine.Pool
		run.Engine.Pool = used.Fresh()
		used.Close()
	}

	for n := 1; n <= 3; n++ {
		run.State, run.Variables["n"] = run.Session.State(), cty.NumberIntVal(int64(n))
		plan, diags := run.Plan(t.Context(), operation.PlanOptions{})
		must(diags)
		renewProviders()
		applied, diags := run.Apply(t.Context(), plan, engine.Parallelism{})
		must(diags)
		renewProviders()
		if applied.Added != 1 || run.Session.State().Len() != n {
			t.Fatalf("round %d added %d, and left %d objects", n, applied.Added, run.Session.State().Len())
		}
		if _, diags := run.Apply(t.Context(), plan, engine.Parallelism{}); !diags.HasErrors() {
			t.Fatalf("the plan of round %d was applied twice", n)
		}
		if _, diags := runner.Plan(t.Context(), operation.PlanOptions{}); !diags.HasErrors() {
			t.Fatalf("another run got the lock after round %d", n)
		}
	}
}

package tfhost_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfhost/tfhost"
)

const sensitiveImport = `
variable "id" {
  default   = "swordfish"
  sensitive = true
}
import {
  to = test_object.a
  id = var.id
}
`

// The provider copies the id into the name, which is an argument.
func TestSensitiveImportIDIsNotGenerated(t *testing.T) {
	w := newWorld(t, "")
	w.write("main.tf", sensitiveImport)
	w.init()
	changes := w.plan(tfhost.PlanOptions{GenerateConfigOut: "generated.tf"}).Changes()
	if len(changes) != 1 || !changes[0].Actions.NoOp() || !strings.Contains(changes[0].GeneratedConfig, "null # sensitive") {
		t.Fatalf("want an import that changes nothing, got %v", changes)
	}
	if shown := fmt.Sprint(changes, w.events); strings.Contains(shown, "swordfish") {
		t.Errorf("the id is in %s", shown)
	}
}

func TestSensitiveImportIDIsNotInErrors(t *testing.T) {
	for stage, condition := range map[string]string{"plan": `self.id == ""`, "apply": `self.id == timestamp()`} {
		w := newWorld(t, "")
		w.write("main.tf", sensitiveImport+`
resource "test_object" "a" {
  name  = nonsensitive(var.id)
  value = "new"
  lifecycle {
    postcondition {
      condition     = `+condition+`
      error_message = "Something is wrong with ${self.id}."
    }
  }
}`)
		w.init()
		plan, diags := w.Plan(t.Context(), tfhost.PlanOptions{})
		if !diags.HasErrors() {
			diags = w.apply(plan)
		}
		if shown := fmt.Sprint(diags.Errs(), w.events); strings.Contains(shown, "swordfish") || !strings.Contains(shown, "(sensitive value)") {
			t.Errorf("a failed %s shows %s", stage, shown)
		}
	}
}

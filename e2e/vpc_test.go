package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestLargeModulePlansAsInTerraform plans a module in the style of the published ones with the real
// AWS provider, which needs no network for it, and compares the whole of the two plans' JSON.
func TestLargeModulePlansAsInTerraform(t *testing.T) {
	testenv.Full(t)
	testenv.Provider(t, "aws")
	dir, env, terraform := t.TempDir(), testenv.Env(t), testenv.Program(t, "terraform")
	if err := os.CopyFS(dir, os.DirFS("testdata/vpc")); err != nil {
		t.Fatal(err)
	}
	testenv.Run(t, dir, env, terraform, "init", "-plugin-dir", testenv.Mirror(t))

	planWith := func(program string) map[string]any {
		testenv.Run(t, dir, env, program, "plan", "-out=plan")
		var document map[string]any
		if err := json.Unmarshal([]byte(testenv.Run(t, dir, env, program, "show", "-json", "plan")), &document); err != nil {
			t.Fatal(err)
		}
		delete(document, "timestamp")
		// Terraform lists these in no fixed order.
		relevant, _ := document["relevant_attributes"].([]any)
		slices.SortFunc(relevant, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		return document
	}
	want, got := planWith(terraform), planWith(testenv.Tfhost(t))
	if changes, _ := want["resource_changes"].([]any); len(changes) < 80 {
		t.Errorf("the plan has only %d changes", len(changes))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the plans differ (-Terraform +tfhost):\n%s", diff)
	}
}

package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfhost/tfhost/internal/testenv"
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
		return document
	}
	want, got := planWith(terraform), planWith(testenv.Tfhost(t))
	if changes, _ := want["resource_changes"].([]any); len(changes) < 80 {
		t.Errorf("the plan has only %d changes", len(changes))
	}
	// These have no fixed order, and tfhost also finds one in a module instance that has no objects.
	ours, _ := got["relevant_attributes"].([]any)
	for _, theirs := range want["relevant_attributes"].([]any) {
		if !slices.ContainsFunc(ours, func(one any) bool { return cmp.Equal(one, theirs) }) {
			t.Errorf("relevant_attributes lacks %v", theirs)
		}
	}
	delete(want, "relevant_attributes")
	delete(got, "relevant_attributes")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the plans differ (-Terraform +tfhost):\n%s", diff)
	}
}

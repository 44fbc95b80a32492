package e2e

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/lockstep"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestScenarios runs testdata/scenarios/**/*.txtar in lockstep with Terraform; those under a full/ folder, in .ci/full.
// To run one: go test ./e2e -run TestScenarios/core/NAME
func TestScenarios(t *testing.T) {
	t.Parallel()
	scenarios := os.DirFS("testdata/scenarios")
	err := fs.WalkDir(scenarios, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".txtar" {
			return err
		}
		data, err := fs.ReadFile(scenarios, name)
		if err != nil {
			return err
		}
		t.Run(strings.TrimSuffix(name, ".txtar"), func(t *testing.T) {
			if slices.Contains(strings.Split(name, "/"), "full") {
				testenv.Full(t)
			}
			t.Parallel()
			runScenario(t, data)
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// runScenario runs one scenario, with the real providers and those of any further mirrors.
func runScenario(t *testing.T, data []byte, mirrors ...string) {
	t.Helper()
	scenario, err := lockstep.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	err = scenario.Run(t.Context(), lockstep.Options{
		Terraform: testenv.Program(t, "terraform"),
		Tofu:      testenv.Program(t, "tofu"),
		Mirrors:   append(mirrors, testenv.Mirror(t)),
		Tool:      testenv.Tfhost(t),
		Env:       testenv.Env(t),
		Dir:       t.ArtifactDir(),
	})
	if err != nil {
		t.Fatal(err)
	}
}

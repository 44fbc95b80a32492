package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/lockstep"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

// testProviderMirror is a mirror with the test provider, speaking protocol "5" or "6".
func testProviderMirror(t *testing.T, protocol string) string {
	t.Helper()
	mirror := t.TempDir()
	if err := lockstep.AddProvider(mirror, testprovider.Address().String(), protocol+".0.0", testenv.Build(t, testprovider.Main)); err != nil {
		t.Fatal(err)
	}
	return mirror
}

// TestProviderScenarios runs testdata/provider in lockstep with Terraform, under both protocols unless a name ends in .6.
func TestProviderScenarios(t *testing.T) {
	t.Parallel()
	quick, _ := filepath.Glob("testdata/provider/*.txtar")
	slow, _ := filepath.Glob("testdata/provider/full/*.txtar")
	for _, protocol := range []string{"5", "6"} {
		mirror := testProviderMirror(t, protocol)
		for i, path := range append(quick, slow...) {
			name, only6 := strings.CutSuffix(strings.TrimSuffix(filepath.Base(path), ".txtar"), ".6")
			if only6 && protocol == "5" {
				continue
			}
			t.Run(protocol+"/"+name, func(t *testing.T) {
				if i >= len(quick) {
					testenv.Full(t)
				}
				t.Parallel()
				data, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				runScenario(t, data, mirror)
			})
		}
	}
}

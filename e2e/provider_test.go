package e2e

import (
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testkit/lockstep"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

// testProviderMirror is a mirror with the test provider, speaking protocol "5" or "6".
func testProviderMirror(t *testing.T, protocol string) string {
	t.Helper()
	return mirrorOfTestProvider(t, map[string]string{"test": protocol + ".0.0"})
}

// standInMirror is a mirror with the stand-ins for hashicorp/null and hashicorp/local.
func standInMirror(t testing.TB) string {
	t.Helper()
	return mirrorOfTestProvider(t, testprovider.StandIns())
}

// mirrorOfTestProvider has the test provider's binary under each name, with the version that the map gives it.
func mirrorOfTestProvider(t testing.TB, versions map[string]string) string {
	t.Helper()
	mirror, binary := t.TempDir(), testenv.Build(t, testprovider.Main)
	for name, version := range versions {
		for _, registry := range []string{addrs.TerraformRegistry, addrs.OpenTofuRegistry} {
			if err := lockstep.AddProvider(mirror, registry+"/hashicorp/"+name, version, binary); err != nil {
				t.Fatal(err)
			}
		}
	}
	return mirror
}

// TestProviderScenarios runs testdata/provider under both protocols, unless a name ends in .6. One recording serves both.
func TestProviderScenarios(t *testing.T) {
	t.Parallel()
	suite := newScenarioSuite(t)
	mirror5, mirror6 := testProviderMirror(t, "5"), testProviderMirror(t, "6")
	for _, path := range testenv.Glob(t, "testdata/provider/**/*.txtar") {
		t.Run(scenarioName("testdata/provider", path), func(t *testing.T) {
			t.Parallel()
			t.Run("6", func(t *testing.T) { suite.run(t, path, testenv.IsUpdate(), mirror6) })
			if !strings.HasSuffix(path, ".6.txtar") {
				t.Run("5", func(t *testing.T) { suite.run(t, path, false, mirror5) })
			}
		})
	}
}

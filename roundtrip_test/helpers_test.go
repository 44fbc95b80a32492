package roundtrip

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/statefile"
)

const stateFile = "terraform.tfstate"

func TestMain(m *testing.M) {
	// The command line is parsed later, so -rapid.seed still overrides this.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Fatal(...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkDiags(t failer, diags hcl.Diagnostics) {
	t.Helper()
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
}

func read(t failer, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return data
}

func write(t failer, data []byte, path ...string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(path...), data, 0o600))
}

func decode(t failer, data []byte) *statefile.State {
	t.Helper()
	state, err := statefile.Decode(data)
	check(t, err)
	return state
}

func encode(t failer, state *statefile.State) []byte {
	t.Helper()
	data, err := statefile.Encode(state)
	check(t, err)
	return data
}

func copyOf(t *testing.T, path ...string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join(path...))))
	return dir
}

func open(t *testing.T, dir string) *tfhost.Workspace {
	t.Helper()
	w, err := tfhost.Open(dir, tfhost.Options{Env: testenv.Env(t)})
	check(t, err)
	t.Cleanup(func() { check(t, w.Close()) })
	return w
}

// withState gives a directory that has only a state.
func withState(t *testing.T, data []byte) (string, *tfhost.Workspace) {
	t.Helper()
	dir := t.TempDir()
	write(t, data, dir, stateFile)
	return dir, open(t, dir)
}

func mirror(t *testing.T) tfhost.StateProviders {
	return tfhost.StateProviders{PluginDirs: []string{testenv.Mirror(t)}}
}

func upgrade(t *testing.T, w *tfhost.Workspace, providers tfhost.StateProviders) tfhost.StateUpgrade {
	t.Helper()
	upgrades, diags := w.UpgradeState(t.Context(), tfhost.UpgradeStateOptions{StateProviders: providers})
	checkDiags(t, diags)
	return upgrades[0]
}

// peer gives a function that runs a real release in dir, once that is initialized.
func peer(t *testing.T, name, dir, pluginDir string) func(args ...string) string {
	t.Helper()
	program, env := testenv.Program(t, name), testenv.Env(t)
	run := func(args ...string) string {
		t.Helper()
		return testenv.Run(t, dir, env, program, args...)
	}
	run("init", "-plugin-dir="+pluginDir)
	return run
}

// each runs a parallel test for every match of a pattern in testdata.
func each(t *testing.T, pattern string, test func(t *testing.T, path string)) {
	paths, err := filepath.Glob(filepath.Join("testdata", pattern))
	check(t, err)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			test(t, path)
		})
	}
}

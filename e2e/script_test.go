package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestScripts runs testdata/script/*.txtar with testscript.
// A script has tfhost on its PATH (exec tfhost ...), and two commands beside testscript's own:
//
//	need NAME...        puts installed programs on the PATH; "mirror" sets $MIRROR, "plugins-0.11" sets $PLUGINS,
//	                    "null" sets $MIRROR to one with hashicorp/null or its stand-in, and "full" marks a slow script
//	status N PROG ARGS  is like exec, but the exit status must be N
//
// TFHOST_UPDATE=1 rewrites the file that a failing cmp names.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Files:         testenv.Glob(t, "testdata/script/**/*.txtar"),
		Setup:         setUpScript,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"need": need, "status": status},
		UpdateScripts: testenv.IsUpdate(),
	})
}

// scriptTest is the key under which a script keeps its test.
type scriptTest struct{}

func setUpScript(env *testscript.Env) error {
	t := env.T().(testing.TB)
	env.Values[scriptTest{}] = t
	for _, entry := range testenv.Env(t) {
		name, value, _ := strings.Cut(entry, "=")
		env.Setenv(name, value)
	}
	// The script's own temporary directory is too long a path for a provider's socket.
	env.Setenv("TMPDIR", os.TempDir())
	env.Setenv("PATH", prependDir(testenv.Tfhost(t), env.Getenv("PATH")))
	return nil
}

func prependDir(program, path string) string {
	return filepath.Dir(program) + string(os.PathListSeparator) + path
}

func need(ts *testscript.TestScript, _ bool, names []string) {
	t := ts.Value(scriptTest{}).(testing.TB)
	for _, name := range names {
		release, isPlugins := strings.CutPrefix(name, "plugins-")
		switch {
		case name == "full":
			testenv.Full(t)
		case name == "null" && !testenv.HasMirror(t):
			ts.Setenv("MIRROR", standInMirror(t))
		case name == "mirror" || name == "null":
			ts.Setenv("MIRROR", testenv.Mirror(t))
		case isPlugins:
			ts.Setenv("PLUGINS", testenv.Plugins(t, release))
		default:
			ts.Setenv("PATH", prependDir(testenv.Program(t, name), ts.Getenv("PATH")))
		}
	}
}

func status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM ARGS...")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

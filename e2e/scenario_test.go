package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfhost/tfhost/internal/cli"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/lockstep"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

// TestScenarios runs testdata/scenarios. To run one: go test ./e2e -run TestScenarios/core/NAME
func TestScenarios(t *testing.T) {
	t.Parallel()
	suite, mirror := newScenarioSuite(t), testProviderMirror(t, "6")
	for _, path := range testenv.Glob(t, "testdata/scenarios/**/*.txtar") {
		t.Run(scenarioName("testdata/scenarios", path), func(t *testing.T) {
			t.Parallel()
			suite.run(t, path, testenv.IsUpdate(), mirror)
		})
	}
}

func TestEveryRecordingHasItsScenario(t *testing.T) {
	for _, path := range testenv.Glob(t, "testdata/**/*.recording") {
		if _, err := os.Stat(strings.TrimSuffix(path, ".recording") + ".txtar"); err != nil {
			t.Errorf("remove %s: %v", path, err)
		}
	}
}

func scenarioName(root, path string) string {
	return strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(path), root+"/"), ".txtar")
}

// scenarioSuite runs a test's scenarios, and counts how each was checked.
type scenarioSuite struct {
	standIns                      string // their mirror, if the real providers are not installed
	inLockstep, replayed, skipped atomic.Int32
}

func newScenarioSuite(t *testing.T) *scenarioSuite {
	s := &scenarioSuite{}
	if !testenv.HasMirror(t) {
		s.standIns = standInMirror(t)
	}
	t.Cleanup(func() {
		fmt.Printf("%s: %d in lockstep, %d replayed, %d not checked for want of a provider\n",
			t.Name(), s.inLockstep.Load(), s.replayed.Load(), s.skipped.Load())
	})
	return s
}

// run runs a scenario in lockstep if its peer is installed, and otherwise replays its recording.
// One under a folder named full is replayed too, except in .ci/full.
func (s *scenarioSuite) run(t *testing.T, path string, update bool, mirror string) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	scenario := parseScenario(t, data)
	recordingPath := strings.TrimSuffix(path, ".txtar") + ".recording"
	recording := readRecording(t, recordingPath, update)

	var options lockstep.Options
	slow := slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "full")
	if testenv.IsUpdate() || (!slow || testenv.IsFull()) && testenv.HasProgram(t, scenario.Peer()) && testenv.HasMirror(t) {
		options = lockstepOptions(t, scenario, mirror)
		s.inLockstep.Add(1)
	} else {
		options = replayOptions(t, mirror)
		if s.standIns == "" {
			options.Mirrors = append(options.Mirrors, testenv.Mirror(t))
		} else if testprovider.StandInsCover(data) {
			options.Mirrors = append(options.Mirrors, s.standIns)
		}
		if missing := missingProviders(recording, options.Mirrors); len(missing) > 0 {
			s.skipped.Add(1)
			t.Skipf("needs %s: run .ci/tools", strings.Join(missing, ", "))
		}
		s.replayed.Add(1)
	}
	options.Recording, options.Update = recording, update
	err = scenario.Run(t.Context(), options)
	if errors.Is(err, lockstep.ErrStale) {
		t.Fatalf("%v\n%s", err, howToRecord(t))
	}
	if err == nil && update {
		err = os.WriteFile(recordingPath, []byte(recording.String()), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// runUnrecorded runs a generated scenario in lockstep.
func runUnrecorded(t *testing.T, data []byte, mirror string) {
	t.Helper()
	scenario := parseScenario(t, data)
	if err := scenario.Run(t.Context(), lockstepOptions(t, scenario, mirror)); err != nil {
		t.Fatal(err)
	}
}

func parseScenario(t *testing.T, data []byte) *lockstep.Scenario {
	t.Helper()
	scenario, err := lockstep.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return scenario
}

func readRecording(t *testing.T, path string, update bool) *lockstep.Recording {
	t.Helper()
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && update {
		return &lockstep.Recording{}
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, howToRecord(t))
	}
	recording, err := lockstep.ParseRecording(string(text))
	if err != nil {
		t.Fatalf("%s: %v\nRemove the file. %s", path, err, howToRecord(t))
	}
	return recording
}

func howToRecord(t *testing.T) string {
	// Protocol 5 is checked against what protocol 6 recorded.
	name := strings.TrimSuffix(t.Name(), "/5")
	return fmt.Sprintf("To record the scenario, run .ci/tools and then:\n  TFHOST_UPDATE=1 go test ./e2e -run '%s$'", name)
}

func lockstepOptions(t *testing.T, scenario *lockstep.Scenario, mirror string) lockstep.Options {
	t.Helper()
	peer := testenv.Program(t, scenario.Peer())
	return lockstep.Options{
		Terraform: peer,
		Tofu:      peer,
		Mirrors:   []string{mirror, testenv.Mirror(t)},
		Tool:      testenv.Tfhost(t),
		Env:       testenv.Env(t),
		Dir:       t.ArtifactDir(),
	}
}

// replayOptions runs tfhost within the test, where go test -coverpkg sees what it does.
func replayOptions(t *testing.T, mirror string) lockstep.Options {
	t.Helper()
	noInput, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { noInput.Close() })
	run := func(ctx context.Context, dir string, args []string, env environ.Env, stdout, stderr io.Writer) int {
		if within, ok := strings.CutPrefix(args[0], "-chdir="); ok {
			dir, args = filepath.Join(dir, within), args[1:]
		}
		return cli.Run(ctx, append([]string{"-chdir=" + dir}, args...), env, noInput, stdout, stderr)
	}
	return lockstep.Options{InProcess: run, Mirrors: []string{mirror}, Env: testenv.Env(t), Dir: t.ArtifactDir()}
}

func missingProviders(recording *lockstep.Recording, mirrors []string) []string {
	return slices.DeleteFunc(recording.Providers(), func(source string) bool {
		return slices.ContainsFunc(mirrors, func(mirror string) bool {
			_, err := os.Stat(filepath.Join(mirror, source))
			return err == nil
		})
	})
}

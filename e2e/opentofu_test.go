package e2e

import (
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/lockstep"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

const unlikeOpenTofu = "testdata/unlike-opentofu.txt"

// TestOpenTofuJudgesTerraformsScenarios runs each scenario that was written for Terraform in lockstep with OpenTofu.
// The steps that differ must be just those that the list has.
func TestOpenTofuJudgesTerraformsScenarios(t *testing.T) {
	testenv.Full(t)
	t.Parallel()
	listed, mirror := readUnlikeOpenTofu(t), testProviderMirror(t, "6")
	for _, file := range slices.Concat(testenv.Glob(t, "testdata/scenarios/**/*.txtar"), testenv.Glob(t, "testdata/provider/**/*.txtar")) {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		scenario, name := parseScenario(t, data), scenarioName("testdata", file)
		if scenario.Peer() == "tofu" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			borrowed := scenario.JudgedByOpenTofu()
			options := lockstepOptions(t, borrowed, mirror)
			options.ExcuseListed = true
			err := borrowed.Run(t.Context(), options)
			differences, ok := errors.AsType[lockstep.Differences](err)
			if err != nil && !ok {
				t.Fatal(err)
			}
			stepsListedFor(listed, name).check(t, differences)
		})
	}
}

// listedSteps are those of one scenario that are known to differ.
type listedSteps struct {
	numbers []int
	// anyStep is for a scenario that OpenTofu cannot run, or not the same way each time.
	anyStep bool
}

func stepsListedFor(listed map[string]listedSteps, name string) listedSteps {
	for pattern, steps := range listed {
		if matches, _ := path.Match(pattern, name); matches {
			return steps
		}
	}
	return listedSteps{}
}

func (l listedSteps) check(t *testing.T, differences lockstep.Differences) {
	for _, number := range slices.Sorted(maps.Keys(differences)) {
		if !l.anyStep && !slices.Contains(l.numbers, number) {
			t.Error(differences[number])
		}
	}
	for _, number := range l.numbers {
		if differences[number] == nil {
			t.Errorf("step %d no longer differs: take it out of %s", number, unlikeOpenTofu)
		}
	}
}

func readUnlikeOpenTofu(t *testing.T) map[string]listedSteps {
	t.Helper()
	text, err := os.ReadFile(unlikeOpenTofu)
	if err != nil {
		t.Fatal(err)
	}
	listed := map[string]listedSteps{}
	for paragraph := range strings.SplitSeq(string(text), "\n\n") {
		if !strings.HasPrefix(paragraph, "# ") {
			t.Fatalf("%s: this has no reason above it:\n%s", unlikeOpenTofu, paragraph)
		}
		for line := range strings.Lines(paragraph) {
			words := strings.Fields(line)
			if len(words) == 0 || words[0] == "#" {
				continue
			}
			steps := listed[words[0]]
			steps.anyStep = steps.anyStep || len(words) == 1
			for _, word := range words[1:] {
				number, err := strconv.Atoi(word)
				if err != nil {
					t.Fatalf("%s: %v", unlikeOpenTofu, err)
				}
				steps.numbers = append(steps.numbers, number)
			}
			listed[words[0]] = steps
		}
	}
	return listed
}

func TestWhatIsListedAsUnlikeOpenTofuIsAScenario(t *testing.T) {
	for name := range readUnlikeOpenTofu(t) {
		testenv.Glob(t, "testdata/"+name+".txtar")
	}
}

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testkit/lockstep"
	"github.com/tfhost/tfhost/internal/testkit/randconfig"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestRandomScenarios runs random configurations and edits in lockstep with Terraform.
func TestRandomScenarios(t *testing.T) {
	t.Parallel()
	const quick, all = 6, 300
	for seed := range uint64(all) {
		if seed >= quick && !testenv.IsFull() {
			break
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			text := randomScenario(seed)
			scenario, err := lockstep.Parse([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			err = scenario.Run(t.Context(), lockstep.Options{
				Terraform: testenv.Program(t, "terraform"), Tool: testenv.Tfhost(t),
				Mirrors: []string{testenv.Mirror(t)}, Env: testenv.Env(t), Dir: t.ArtifactDir(),
			})
			if errors.Is(err, lockstep.ErrKnownFault) {
				t.Log("compared up to", err)
			} else if err != nil {
				t.Fatalf("%v\n%s", err, text)
			}
		})
	}
}

func randomScenario(seed uint64) string {
	config := randconfig.New(seed, "terraform_data")
	var steps, files strings.Builder
	for n := 1; n <= 3; n++ {
		texts := config.Files()
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			fmt.Fprintf(&files, "-- %d/%s --\n%s", n, name, texts[name])
		}
		fmt.Fprintf(&steps, "use %d\n", n)
		round := config.Round()
		if n == 1 {
			steps.WriteString("init\n")
			round.Destroy = false
		}
		command := map[bool]string{false: "apply", true: "destroy"}[round.Destroy]
		for _, target := range round.Targets {
			// With an instance of a module as the target, Terraform also destroys other instances.
			if steps := target.Module.Steps(); n == 1 || len(steps) == 0 || steps[0].Key.Kind() == addrs.KindNone {
				command += " '-target=" + target.String() + "'"
			}
		}
		for _, addr := range round.Replace {
			command += " '-replace=" + addr.String() + "'"
		}
		fmt.Fprintf(&steps, "env FAILING=%s\n? %s\n", strings.Join(round.Failing, ""), command)
		config.Edit()
	}
	return steps.String() + files.String()
}

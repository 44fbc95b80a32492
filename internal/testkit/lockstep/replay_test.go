package lockstep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

const (
	recordedState = `{"version":4,"terraform_version":"1.15.5","serial":1,"lineage":"l","outputs":{},"resources":[
		{"mode":"managed","type":"t","name":"a","provider":"p","instances":[{"attributes":{"path":"{{dir}}/work"}}]}]}`
	recordedSteps = `> = output
prints "one\n"
@ terraform.tfstate
+ head	{"version":4,"terraform_version":"1.15.5","serial":1,"lineage":"l"}
+ object t.a	{"attributes":{"path":"{{dir}}/work"}}
+ resource t.a	{"mode":"managed","type":"t","name":"a","provider":"p"}
`
)

func TestReplayFindsFaults(t *testing.T) {
	tests := []struct {
		name, steps, stdout, state string
		exit                       int
		fault                      error
		message                    string
	}{
		{"none", "= output\nsays one", "one", recordedState, 0, nil, ""},
		{"output", "= output", "two", recordedState, 0, ErrDiffers, "two"},
		{"exit status", "= output", "one", recordedState, 1, ErrDiffers, "exit 1"},
		{"attribute", "= output", "one", strings.Replace(recordedState, "/work", "/other", 1), 0, ErrDiffers, "other"},
		{"words", "= output\nsays three", "one", recordedState, 0, ErrDiffers, "three"},
		{"changed step", "= output -raw a", "one", recordedState, 0, ErrStale, "step 1"},
		{"added step", "= output\nvalidate", "one", recordedState, 0, ErrStale, "step 2"},
		{"removed step", "env A=b", "one", recordedState, 0, ErrStale, "more steps"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			tool := func(_ context.Context, dir string, _ []string, _ environ.Env, stdout, _ io.Writer) int {
				fmt.Fprintln(stdout, test.stdout)
				state := strings.ReplaceAll(test.state, "{{dir}}", filepath.ToSlash(filepath.Dir(dir)))
				if err := os.WriteFile(filepath.Join(dir, "terraform.tfstate"), []byte(state), 0o644); err != nil {
					t.Error(err)
				}
				return test.exit
			}
			recording, err := ParseRecording(recordedSteps)
			if err != nil || recording.String() != recordedSteps {
				t.Fatalf("the recording reads back as %s, %v", recording, err)
			}
			err = mustParse(t, test.steps).Run(t.Context(), Options{InProcess: tool, Recording: recording, Dir: t.TempDir()})
			if !errors.Is(err, test.fault) || err != nil && !strings.Contains(err.Error(), test.message) {
				t.Errorf("got %v, want %v with %q", err, test.fault, test.message)
			}
		})
	}
}

func TestRecordingIsRepeatableAndGoesStale(t *testing.T) {
	terraform := testenv.Program(t, "terraform")
	run := func(config string, recording *Recording, update bool) error {
		return mustParse(t, "apply\n"+config).Run(t.Context(), Options{
			Terraform: terraform, Tool: terraform, Env: testenv.Env(t), Dir: t.TempDir(),
			SkipStateRead: true, Recording: recording, Update: update,
		})
	}
	// The three form a chain, as Terraform's serial depends on timing where objects are made side by side.
	config := files + `resource "terraform_data" "c" { input = [timestamp(), path.cwd, terraform_data.b.id] }` + "\n"
	first, second := &Recording{}, &Recording{}
	if err := errors.Join(run(config, first, true), run(config, second, true)); err != nil {
		t.Fatal(err)
	}
	if first.String() != second.String() {
		t.Errorf("two recordings differ:\n%s\n%s", first, second)
	}
	if err := run(strings.Replace(config, "one", "two", 1), first, false); !errors.Is(err, ErrStale) {
		t.Errorf("got %v, want %v", err, ErrStale)
	}
}

func mustParse(t *testing.T, text string) *Scenario {
	t.Helper()
	scenario, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return scenario
}

//go:build unix

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

const gettingStarted = "../docs/getting-started.md"

// TestGettingStarted runs the page's commands in one shell, and finds in their output all that the page shows.
func TestGettingStarted(t *testing.T) {
	t.Parallel()
	repository, env := newcomersRepository(t)
	script := strings.Join(blocksIn(t, gettingStarted, "sh"), "")
	output := testenv.Run(t, repository, env, "sh", "-c", `echo yes | sh -ec "$0"`, script)
	for _, shown := range blocksIn(t, gettingStarted, "text") {
		if !strings.Contains(output, shown) {
			t.Errorf("the page shows %q, but its commands print:\n%s", shown, output)
		}
	}
	requireApplied(t, repository, env)
}

func TestGettingStartedOnGitHub(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	decodePipeline(t, gettingStarted, "runs-on:", &workflow)
	var commands []string
	for _, step := range workflow.Jobs["infra"].Steps {
		commands = append(commands, step.Run)
	}
	repository, env := newcomersRepository(t)
	checkout, summary := checkOut(t, repository), filepath.Join(t.TempDir(), "summary")
	runJob(t, checkout, env.With("GITHUB_STEP_SUMMARY="+summary), commands)

	if text, err := os.ReadFile(summary); err != nil || !strings.Contains(string(text), "null_resource.new") {
		t.Errorf("the summary lacks the plan: %q, %v", text, err)
	}
	requireApplied(t, repository, env)
}

func TestGettingStartedOnGitLab(t *testing.T) {
	t.Parallel()
	type job struct {
		BeforeScript []string `json:"before_script"`
		Script       []string
		Artifacts    struct{ Paths []string }
	}
	var pipeline struct{ Default, Plan, Apply job }
	decodePipeline(t, gettingStarted, "stages:", &pipeline)
	repository, env := newcomersRepository(t)

	planned, applied := checkOut(t, repository), checkOut(t, repository)
	runJob(t, planned, env, slices.Concat(pipeline.Default.BeforeScript, pipeline.Plan.Script))
	for _, artifact := range pipeline.Plan.Artifacts.Paths {
		if err := os.Rename(filepath.Join(planned, artifact), filepath.Join(applied, artifact)); err != nil {
			t.Fatal(err)
		}
	}
	runJob(t, applied, env, slices.Concat(pipeline.Default.BeforeScript, pipeline.Apply.Script))
	requireApplied(t, repository, env)
}

// newcomersRepository has the directory infra, with one resource that Terraform has applied and one that is new. Its state
// lies outside, so that all copies share it as they would a remote one. Where Terraform is not installed, tfhost plays its part.
func newcomersRepository(t *testing.T) (string, environ.Env) {
	t.Helper()
	repository, outside, env := t.TempDir(), t.TempDir(), testenv.Env(t)
	terraform := testenv.Tfhost(t)
	if testenv.HasProgram(t, "terraform") {
		terraform = testenv.Program(t, "terraform")
	}
	infra := filepath.Join(repository, "infra")
	installation := fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", standInMirror(t))
	backend := fmt.Sprintf("terraform {\n  backend \"local\" {\n    path = %q\n  }\n}\n", filepath.Join(outside, "state"))
	if err := errors.Join(
		os.Symlink(testenv.Tfhost(t), filepath.Join(outside, "tfhost")),
		os.Symlink(terraform, filepath.Join(outside, "terraform")),
		os.WriteFile(env.Get("TF_CLI_CONFIG_FILE"), []byte(installation), 0o600),
		os.Mkdir(infra, 0o755),
		os.WriteFile(filepath.Join(infra, "main.tf"), []byte(backend+`resource "null_resource" "old" {}`), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	env = env.With("PATH=" + outside + ":" + env.Get("PATH"))
	testenv.Run(t, infra, env, "sh", "-c", "terraform init && terraform apply -auto-approve")
	if err := os.WriteFile(filepath.Join(infra, "new.tf"), []byte(`resource "null_resource" "new" {}`), 0o644); err != nil {
		t.Fatal(err)
	}
	return repository, env
}

// requireApplied fails unless Terraform finds nothing left to do.
func requireApplied(t *testing.T, repository string, env environ.Env) {
	t.Helper()
	testenv.Run(t, repository, env, "sh", "-c", "terraform -chdir=infra plan -detailed-exitcode")
}

// checkOut copies what would be committed, as a runner gets it.
func checkOut(t *testing.T, repository string) string {
	t.Helper()
	checkout := t.TempDir()
	testenv.Run(t, repository, testenv.Env(t), "sh", "-c", `mkdir "$0" && cp infra/*.tf infra/.terraform.lock.hcl "$0"`, checkout+"/infra")
	return checkout
}

// runJob leaves out the step that installs tfhost, which would need the network.
func runJob(t *testing.T, dir string, env environ.Env, commands []string) {
	t.Helper()
	commands = slices.DeleteFunc(commands, func(command string) bool { return strings.HasPrefix(command, "go install ") })
	testenv.Run(t, dir, env, "sh", "-ec", strings.Join(commands, "\n"))
}

// decodePipeline reads a page's block of YAML that has the given key.
func decodePipeline[T any](t *testing.T, page, key string, pipeline *T) {
	t.Helper()
	blocks := blocksIn(t, page, "yaml")
	found := slices.IndexFunc(blocks, func(block string) bool { return strings.Contains(block, key) })
	if found < 0 {
		t.Fatalf("the page has no pipeline with %q", key)
	}
	value, err := ctyyaml.Standard.Unmarshal([]byte(blocks[found]), cty.DynamicPseudoType)
	if err != nil {
		t.Fatal(err)
	}
	document, err := ctyjson.Marshal(value, value.Type())
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(document, pipeline); err != nil {
		t.Fatal(err)
	}
}

//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

const pullRequests = "../docs/pull-requests.md"

// standInForGitHub keeps the comment and serves the artifacts in $FORGE.
const standInForGitHub = `#!/bin/sh
case "$1 $2" in
  "pr comment") cat > "$FORGE/comment-$3" ;;
  "run list") echo 7 ;;
  "run download") cp "$FORGE/$5"/* . ;;
  *) exit 2 ;;
esac
`

func TestThePullRequestRecipe(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Run, Uses string
				With      struct{ Name, Path string }
			}
		}
	}
	decodePipeline(t, pullRequests, "runs-on:", &workflow)
	jobs := map[string][]string{}
	for name, job := range workflow.Jobs {
		for _, step := range job.Steps {
			if strings.HasPrefix(step.Uses, "actions/upload-artifact") {
				step.Run = `mkdir "$FORGE/` + step.With.Name + `" && cp ` + step.With.Path + ` "$FORGE/` + step.With.Name + `"`
			}
			jobs[name] = append(jobs[name], step.Run)
		}
	}
	repository, env := newcomersRepository(t)
	forge := writeFiles(t, map[string]string{"gh": standInForGitHub, "policy/keep.rego": blocksIn(t, pullRequests, "rego")[0]})
	if err := os.Chmod(filepath.Join(forge, "gh"), 0o755); err != nil {
		t.Fatal(err)
	}
	env = env.With("FORGE="+forge, "PR=12", "HEAD=abc", "PLAN_KEY=key",
		"PATH="+forge+":"+env.Get("PATH")+":"+filepath.Dir(testenv.Program(t, "conftest")))

	planned := checkOut(t, repository)
	runJob(t, planned, env, append([]string{`cp -r "$FORGE/policy" .`}, jobs["plan"]...))
	published := filesOutsideDataDir(t, forge)
	for name, want := range map[string]bool{"comment-12": true, "page/plan.html": true, "plan/tfplan.enc": false} {
		if published[name] == "" || strings.Contains(published[name], "null_resource") != want {
			t.Errorf("%s is %q", name, published[name])
		}
	}
	runJob(t, checkOut(t, repository), env, jobs["apply"])
	requireApplied(t, repository, env)

	refused := exec.CommandContext(t.Context(), "sh", "-ec", `
		echo 'resource "null_resource" "keep" {}' > infra/keep.tf
		tfhost -chdir=infra apply -auto-approve
		tfhost -chdir=infra plan -destroy -out=tfplan
		tfhost -chdir=infra show -json tfplan > plan.json
		conftest test --no-color --policy policy plan.json`)
	refused.Dir, refused.Env = planned, env
	if output, err := refused.CombinedOutput(); err == nil || !strings.Contains(string(output), "null_resource.keep would be destroyed") {
		t.Errorf("conftest has ended with %v:\n%s", err, output)
	}
}

//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

// killedSuite makes a file for each object. An object's name is also its instance key, and has the run that made it before the dash.
// The provider is configured from a flag and from an earlier run, neither of which the cleanup is told.
const killedSuite = `
-- main.tf --
variable "names" { type = set(string) }
resource "test_object" "first" {
  for_each = var.names
  name     = each.key
}
resource "test_object" "second" {
  for_each = { for name, first in test_object.first : "${name}2" => first }
  name     = each.key
  value    = each.value.id
}
-- setup/main.tf --
resource "test_object" "base" {
  for_each = toset(["setup-a", "setup-b"])
  name     = each.key
}
output "id" { value = test_object.base["setup-a"].id }
-- main.tftest.hcl --
variable "region" {}
provider "test" {
  alias = "main"
  label = "${var.region}/${run.setup.id}"
}
run "setup" {
  module { source = "./setup" }
}
run "create" {
  providers = { test = test.main }
  variables { names = ["create-a", "create-b", "create-c"] }
}
run "change" {
  providers = { test = test.main }
  variables { names = ["create-a", "change-a", "change-b"] }
}
`

// killedSuiteCalls is the number of starts and ends of creates and deletes in a whole run of the suite.
const killedSuiteCalls = 48

func TestCleanupAfterAKilledTest(t *testing.T) {
	t.Parallel()
	kills, mirror := 3, testProviderMirror(t, "6")
	if testenv.IsFull() {
		kills = 30
	}
	for seed := range kills {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			killAndCleanUp(t, mirror, rand.New(rand.NewPCG(uint64(seed), 18)))
		})
	}
}

func killAndCleanUp(t *testing.T, mirror string, random *rand.Rand) {
	dir, cloud := t.TempDir(), testprovider.Cloud(t.TempDir())
	env := testenv.Env(t).With("TESTPROVIDER_CLOUD="+string(cloud), "TESTPROVIDER_DELAY=20ms")
	if err := txtar.Write(txtar.Parse([]byte(killedSuite)), dir); err != nil {
		t.Fatal(err)
	}
	tfhost := func(args ...string) string { return testenv.Run(t, dir, env, testenv.Tfhost(t), args...) }
	tfhost("init", "-plugin-dir="+mirror)

	// The moment is counted in calls, so that it falls inside the suite however slow the machine is.
	var output bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Tfhost(t), "test", "-var", "region=north")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, &output, &output
	after := 1 + random.IntN(killedSuiteCalls-4)
	killWhen(t, cmd, time.Duration(random.IntN(15_000))*time.Microsecond, func() bool { return len(changesIn(cloud)) >= after })
	underWay := unfinished(changesIn(cloud))
	t.Logf("killed after %d calls, with %v under way", len(changesIn(cloud)), underWay)

	if states, _ := filepath.Glob(filepath.Join(dir, ".terraform", "tests", "*", "run.json")); len(states) > 0 {
		if next := tfhost("test", "-filter=none"); !strings.Contains(next, "test -cleanup") {
			t.Errorf("the next test does not say that something is left:\n%s", next)
		}
	}
	said := tfhost("test", "-cleanup")
	isNamed := func(name string) bool { return strings.Contains(said, fmt.Sprintf("[%q] was interrupted", name)) }
	for _, name := range underWay {
		if !isNamed(name) {
			t.Errorf("%s was under way, and the cleanup does not name it:\n%s", name, said)
		}
	}
	left, err := cloud.Objects()
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range left {
		run, _, _ := strings.Cut(object.Name, "-")
		if isReported := strings.Contains(output.String(), fmt.Sprintf("run %q... pass", run)); isReported || !isNamed(object.Name) {
			t.Errorf("%s is left. The test said:\n%s\nThe cleanup said:\n%s", object.Name, &output, said)
		}
	}
	if again := tfhost("test", "-cleanup"); !strings.Contains(again, "No earlier test has left anything") {
		t.Errorf("a second cleanup finds more:\n%s", again)
	}
}

// killWhen runs a command, and kills it a while after the condition holds.
func killWhen(t *testing.T, cmd *exec.Cmd, delay time.Duration, condition func() bool) {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for !condition() {
		select {
		case err := <-ended:
			t.Fatalf("the test ended before it was killed: %v\n%s", err, cmd.Stdout)
		case <-time.After(2 * time.Millisecond):
		}
	}
	time.Sleep(delay)
	_ = cmd.Process.Kill() // It may have just ended.
	<-ended
}

func changesIn(cloud testprovider.Cloud) []string {
	return regexp.MustCompile(`(?m)^(done )?(create|delete) .*$`).FindAllString(strings.Join(cloud.Calls(), "\n"), -1)
}

// unfinished names the objects whose create or delete has started and not ended.
func unfinished(calls []string) []string {
	open := map[string]int{}
	for _, call := range calls {
		if started, isDone := strings.CutPrefix(call, "done "); isDone {
			open[started]--
		} else {
			open[started]++
		}
	}
	var names []string
	for call, count := range open {
		if count > 0 {
			names = append(names, strings.Fields(call)[1])
		}
	}
	return names
}

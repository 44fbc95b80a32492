//go:build unix

package storage

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/lockstep"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
	"github.com/tfhost/tfhost/statefile"
)

// killedInACall gives a directory in which tfhost alone was killed while a provider created local_file.middle.
func killedInACall(t *testing.T) tool {
	tf := newProject(t, `
resource "terraform_data" "first" {}
resource "local_file" "middle" {
  source     = "gate"
  filename   = "middle.txt"
  depends_on = [terraform_data.first]
}`).init("")
	apply, gate := tf.with("TF_STATE_PERSIST_INTERVAL=3600").startToGate("apply -auto-approve")
	apply.await("terraform_data.first: Creation complete")
	must(t, apply.cmd.Process.Kill())
	apply.fails("")
	// The provider has the pipe's other end for as long as it lives.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if _, err := gate.WriteString("x"); err != nil {
			return tf
		} else if time.Now().After(deadline) {
			t.Fatal("the provider outlives tfhost")
		}
	}
}

const middleInterrupted = "local_file.middle was interrupted"

func (tf tool) expectWarning(command, warning string, want bool) {
	tf.t.Helper()
	if output := tf.run(command); strings.Contains(output, warning) != want {
		tf.t.Errorf("%s says %q: %t, want %t:\n%s", command, warning, !want, want, output)
	}
}

func TestKillLeavesAWarningUntilAnApplySettlesIt(t *testing.T) {
	t.Parallel()
	tf := killedInACall(t)
	tf.expectObjects("terraform_data.first")
	before := tf.pull()
	for _, name := range []string{"terraform.tfstate", "terraform.tfstate.journal"} {
		if info, err := os.Stat(tf.path(name)); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s is not private: %v", name, err)
		}
	}
	tf.expectWarning("plan", middleInterrupted, true)
	tf.run("apply -auto-approve -target=terraform_data.first")
	tf.expectWarning("plan -out=plan", middleInterrupted, true)
	tf.run("apply plan")
	tf.expectWarning("plan -detailed-exitcode", middleInterrupted, false)
	tf.fails("apply plan", "stale")
	expectKept(t, before, tf.readState("terraform.tfstate"))
}

func TestRecoverHandsTheStateToTerraform(t *testing.T) {
	t.Parallel()
	tf := killedInACall(t)
	if tf.readState("terraform.tfstate").Len() != 0 {
		t.Fatal("there is nothing to recover")
	}
	before := tf.pull()
	tf.expectWarning("state recover", middleInterrupted, true)
	tf.expectWarning("state recover", "nothing to recover", true)
	tf.terraform().run("apply -auto-approve")
	expectKept(t, before, tf.readState("terraform.tfstate"))
	tf.run("apply -auto-approve")
	tf.expectWarning("plan -detailed-exitcode", "nterrupted", false)
}

func TestTerraformWritesTheStateAfterACrash(t *testing.T) {
	t.Parallel()
	tf := killedInACall(t)
	lost := slices.Collect(tf.pull().Entries())[0].Object.ID()
	tf.terraform().run("apply -auto-approve")
	theirs := tf.readState("terraform.tfstate")
	tf.expectWarning("plan -detailed-exitcode", lost, true)
	tf.fails("state recover", "Nothing has been changed")
	expectKept(t, theirs, tf.pull())
}

func TestFullDiskStopsTheApplyAndPrintsTheState(t *testing.T) {
	t.Parallel()
	tf := newProject(t, `resource "terraform_data" "x" {
  count = 200
  input = range(30)
}`)
	limited := tf
	limited.program = "/bin/sh"
	apply := limited.startArgs("-c", `ulimit -f 40 && exec "$0" apply -auto-approve`, tf.program)
	reported := regexp.MustCompile(`(\S+): Creation complete`).FindAllStringSubmatch(apply.fails("tfhost state push FILE"), -1)
	text := regexp.MustCompile(`(?ms)^\{$.*^\}$`).Find([]byte(apply.stderr.String()))
	printed, err := statefile.Decode(text)
	must(t, err)
	if len(reported) == 0 || printed.Len() < len(reported) || printed.Len() > len(reported)+10 {
		t.Fatalf("%d objects were reported, and %d are in the printed state", len(reported), printed.Len())
	}
	listed := tf.run("state list")
	for _, match := range reported {
		if !strings.Contains(listed, match[1]) {
			t.Errorf("%s was reported and is lost", match[1])
		}
	}
	tf.write("printed.tfstate", string(text))
	tf.run("state push printed.tfstate")
	tf.run("apply -auto-approve")
	expectKept(t, printed, tf.pull())
}

func TestProviderThatDiesInACall(t *testing.T) {
	t.Parallel()
	mirror := t.TempDir()
	must(t, lockstep.AddProvider(mirror, testprovider.Address().String(), "6.0.0", testenv.Build(t, testprovider.Main)))
	for _, fault := range []string{"panic", "exit"} {
		tf := newProject(t, `
resource "test_object" "a" { name = "a" }
resource "test_object" "b" {
  name = "b"
  refs = [test_object.a.id]
}`).init("-plugin-dir=" + mirror)
		tf.with("TESTPROVIDER_FAULTS=create:b="+fault).fails("apply -auto-approve", "injected "+fault)
		tf.terraform().expectObjects("test_object.a")
		tf.expectWarning("plan", "test_object.b was interrupted", true)
	}
}

func TestPanicSavesTheStateFirst(t *testing.T) {
	t.Parallel()
	tf := newProject(t, gated)
	w, err := tfhost.Open(tf.dir, tfhost.Options{Env: tf.env, Events: func(event tfhost.Event) {
		if e, ok := event.(tfhost.ObjectEvent); ok && e.Addr.Resource.Name == "middle" {
			panic("a bug")
		}
	}})
	must(t, err)
	defer w.Close()
	plan, diags := w.Plan(context.Background(), tfhost.PlanOptions{})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	_, diags = w.Apply(context.Background(), plan, tfhost.ApplyOptions{})
	if !diags.HasErrors() || tf.readState("terraform.tfstate").Len() != 1 {
		t.Errorf("the state file lacks the first object, or there is no error: %v", diags)
	}
}

//go:build unix

package storage

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

func TestBackends(t *testing.T) {
	t.Parallel()
	eachBackend(t, map[string]func(*testing.T, store){
		"turns": takeTurns, "locks": keepEachOtherOut, "race": race,
		"outage": outage, "vanish": machineVanishes, "migrate": migrateThereAndBack,
		"peer": peersMeetAJournal, "sigterm": terminated, "return": storeComesBack, "large": largeStates,
		"action": killedInAnAction,
	})
}

const changing = `
variable "value" { default = "one" }
resource "terraform_data" "x" { input = "${var.value} in ${terraform.workspace}" }
output "x" { value = terraform_data.x.output }
`

func takeTurns(t *testing.T, s store) {
	if s.kind == "cloud" {
		// It takes no -backend-config, and has no default workspace. cloud_test.go has its turns and its migrations.
		return
	}
	// With some of the arguments given to init, Terraform depends on the hash in the record of the backend.
	first, rest, _ := strings.Cut(strings.TrimSpace(s.block), "\n")
	ours := store{kind: s.kind, block: rest, env: s.env}.project(t, changing)
	ours.write("backend.hcl", first)
	theirs := ours.init("-backend-config=backend.hcl").terraform()

	ours.run("apply -auto-approve")
	theirs.run("plan -detailed-exitcode")
	theirs.run("apply -auto-approve -var=value=two")
	ours.run("plan -detailed-exitcode -var=value=two")
	if !s.oneState {
		ours.run("workspace new blue")
		theirs.run("apply -auto-approve")
		ours.run("plan -detailed-exitcode")
		theirs.run("workspace new green")
		const sorted = "  default\n  blue\n* green\n\n"
		if listed := ours.run("workspace list"); listed != sorted {
			t.Errorf("tfhost lists %q", listed)
		}
		// With some backends, Terraform's order changes from run to run.
		listed := theirs.run("workspace list")
		if !strings.HasSuffix(listed, sorted) && !strings.HasSuffix(listed, "  default\n* green\n  blue\n\n") {
			t.Errorf("Terraform lists %q", listed)
		}
		ours.fails("workspace delete blue", "not empty")
		ours.with("TF_WORKSPACE=blue").run("destroy -auto-approve")
		theirs.run("workspace delete blue")
		ours.run("workspace select default")
		ours.run("workspace delete green")
	}

	reader := s.project(t, "")
	reader.write("backend.tf", s.asDataSource()+`output "x" { value = data.terraform_remote_state.other.outputs.x }`)
	if got := reader.run("apply -auto-approve"); !strings.Contains(got, "two in default") {
		t.Errorf("terraform_remote_state does not give the output:\n%s", got)
	}

	theirs.init("-reconfigure -backend-config=backend.hcl")
	ours.run("plan -destroy -out=plan")
	ours.run("apply plan")
	theirs.run("plan -destroy -detailed-exitcode")
}

func keepEachOtherOut(t *testing.T, s store) {
	const locked = "Error acquiring the state lock"
	ours, other := s.project(t, gated).init(""), s.project(t, gated).init("")

	apply, gate := ours.startToGate("apply -auto-approve")
	other.terraform().fails("plan", locked)
	other.fails("plan", locked)
	if listed := ours.run("state list"); !strings.Contains(listed, "terraform_data.first") {
		t.Errorf("a reader sees %q", listed)
	}
	waiting := other.start("plan -detailed-exitcode -lock-timeout=10m")
	must(t, gate.Close())
	apply.succeeds()
	waiting.succeeds()

	apply, gate = other.terraform().startToGate("apply -auto-approve -replace=terraform_data.middle")
	ours.fails("plan", locked)
	waiting = ours.start("apply -auto-approve -lock-timeout=10m")
	must(t, gate.Close())
	apply.succeeds()
	if output := waiting.output(); waiting.err != nil || !strings.Contains(output, "0 added, 0 changed, 0 destroyed") {
		t.Errorf("the run that waited did not start from Terraform's state: %s", output)
	}
}

// Each racer adds one object of its own. Terraform waits long between tries, so only .ci/full has eight.
func race(t *testing.T, s store) {
	racers := 8
	if s.kind == "local" && os.Getenv("TFHOST_FULL") == "" {
		racers = 4
	} else {
		testenv.Full(t)
	}
	var tools []tool
	var applies []*process
	var want []string
	for i := range racers {
		tf := s.project(t, `resource "terraform_data" "x" { count = 8 }`)
		if i%2 == 1 {
			tf = tf.terraform()
		}
		tools, want = append(tools, tf.init("")), append(want, fmt.Sprintf("terraform_data.x[%d]", i))
	}
	for i, tf := range tools {
		applies = append(applies, tf.start("apply -auto-approve -lock-timeout=10m -target="+want[i]))
	}
	for i, apply := range applies {
		// Terraform gives up if a lock changes hands just as it asks who has it.
		mayGiveUp := i%2 == 1 && slices.Contains([]string{"local", "s3", "azurerm", "gcs"}, s.kind)
		for try := 0; try < 5 && mayGiveUp && strings.Contains(apply.output(), "Error acquiring the state lock"); try++ {
			apply = tools[i].startArgs(apply.cmd.Args[1:]...)
		}
		apply.succeeds()
	}
	tools[0].expectObjects(strings.Join(want, " "))
}

func outage(t *testing.T, s store) {
	if s.link == nil {
		return
	}
	tf := s.project(t, gated).init("")
	apply, gate := tf.startToGate("apply -auto-approve")
	s.link.Cut()
	must(t, gate.Close())
	apply.fails("errored.tfstate")
	rescued := tf.readState("errored.tfstate")
	if rescued.Len() < 2 {
		t.Errorf("errored.tfstate has %d objects", rescued.Len())
	}
	tf.fails("plan", "Error")

	s.link.Mend()
	tf.run("apply -auto-approve -lock-timeout=1m")
	elsewhere := s.project(t, gated).terraform().init("")
	elsewhere.run("plan -detailed-exitcode")
	expectKept(t, rescued, elsewhere.pull())
}

func migrateThereAndBack(t *testing.T, s store) {
	if s.kind == "cloud" {
		return
	}
	tf := s.project(t, changing)
	must(t, os.Remove(tf.path("backend.tf")))
	workspaces := []string{"default", "blue"}
	if s.oneState {
		workspaces = workspaces[:1]
	}
	for _, name := range workspaces {
		tf.with("TF_WORKSPACE=" + name).run("apply -auto-approve")
	}
	original := tf.readState("terraform.tfstate")

	tf.write("backend.tf", s.configuration())
	tf.fails("plan", "Backend initialization required")
	tf.fails("init", "-force-copy")
	tf.init("-force-copy")
	expectKept(t, original, tf.readState("terraform.tfstate"))
	for _, name := range workspaces {
		tf.terraform().with("TF_WORKSPACE=" + name).run("plan -detailed-exitcode")
	}
	tf.run("apply -auto-approve -var=value=two")

	// The copy that stayed behind is older now, and must never replace the shared state.
	tf.init("-reconfigure")
	must(t, os.RemoveAll(tf.path(".terraform")))
	tf.init("-force-copy").run("plan -detailed-exitcode -var=value=two")

	must(t, os.Remove(tf.path("backend.tf")))
	tf.fails("init", "-migrate-state")
	tf.init("-force-copy").terraform().run("plan -detailed-exitcode -var=value=two")
	expectKept(t, original, tf.readState("default.tfstate.pre-migration.backup"))
}

//go:build unix

package storage

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tfhost/tfhost/internal/backend/settings"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/statefile"
)

const secret = "swordfish"

// encrypted has the secret in values, addresses and an output. Its key takes no time to derive, so that kills fall in the apply.
const encrypted = `
terraform {
  encryption {
    method "aes_gcm" "m" { keys = { encryption_key = range(32), decryption_key = range(32) } }
    state { method = method.aes_gcm.m }
  }
}
variable "secret" {}
variable "round" { default = 0 }
resource "terraform_data" "a" {
  for_each         = toset([for i in range(40) : "${var.secret}-${i}"])
  input            = "${var.secret} of round ${var.round}."
  triggers_replace = var.round
}
output "secret" { value = var.secret }`

func (s store) encryptedProject(t *testing.T) tool {
	return s.project(t, encrypted).with("TF_VAR_secret="+secret, "TFHOST_DIALECT=opentofu")
}

func TestEncryption(t *testing.T) {
	t.Parallel()
	eachBackend(t, map[string]func(*testing.T, store){
		"kills-leave-no-secret": killsLeaveNoSecret,
		"opentofu-takes-turns":  openTofuTakesTurns,
	})
}

// killsLeaveNoSecret kills applies at seeded moments, from the end of the plan to the last write. A plan writes nothing.
func killsLeaveNoSecret(t *testing.T, s store) {
	tf, random := s.encryptedProject(t), rand.New(rand.NewPCG(1, 0))
	tf.run("init")
	start := func(round int) (*process, time.Time) {
		apply := tf.start(fmt.Sprint("apply -auto-approve -parallelism=2 -var=round=", round))
		apply.await("Plan:")
		return apply, time.Now()
	}
	first, began := start(0)
	first.succeeds()
	// Later rounds delete as well as create. One that ends before its kill corrects the estimate.
	length := 2 * time.Since(began)
	kills, peer := 3, tool{}
	if testenv.IsFull() {
		kills, peer = 50, s.encryptedProject(t)
		peer.program = testenv.Program(t, "tofu")
		peer.run("init")
	}
	withJournal := 0
	for round, killed := 1, 0; killed < kills; round++ {
		apply, began := start(round)
		select {
		case <-apply.exited:
			length = time.Since(began)
		case <-time.After(time.Duration(random.Float64() * float64(length))):
			_ = apply.cmd.Process.Kill() // It may just have ended.
		}
		if output := apply.output(); apply.cmd.ProcessState.Exited() && apply.err != nil {
			t.Fatal(output)
		} else if apply.err == nil {
			continue
		}
		killed++
		tf.expectNoSecret()
		if tf.recover() {
			withJournal++
		}
		tf.expectNoSecret()
		state := tf.pull()
		expectReported(t, state, apply.stdout.String(), round)
		if peer.program != "" && !peer.pull().SameContent(state) {
			t.Fatalf("after kill %d OpenTofu reads another state", killed)
		}
	}
	t.Logf("%d of %d kills left results in a journal", withJournal, kills)
	tf.run("apply -auto-approve")
	tf.expectWarning("plan -detailed-exitcode -out=saved", "nterrupted", false)
	tf.expectNoSecret()
}

// recover releases the lock that a killed run may have left, and reports whether the journal had anything for the state.
func (tf tool) recover() bool {
	tf.t.Helper()
	attempt := tf.start("state recover")
	output := attempt.output()
	if attempt.err != nil {
		if unlock := regexp.MustCompile(`tfhost (force-unlock -force \S+)`).FindStringSubmatch(output); unlock != nil {
			tf.run(unlock[1])
		}
		output = tf.run("state recover -lock-timeout=1m")
	}
	return !strings.Contains(output, "nothing to recover")
}

func expectReported(t *testing.T, state *statefile.State, output string, round int) {
	t.Helper()
	current := map[string]bool{}
	for entry := range state.Entries() {
		current[entry.Addr.String()] = bytes.Contains(entry.Object.Attributes, fmt.Appendf(nil, "round %d.", round))
	}
	for _, match := range regexp.MustCompile(`(\S+): Creation complete`).FindAllStringSubmatch(output, -1) {
		if !current[match[1]] {
			t.Fatalf("round %d: %s was reported, and is lost", round, match[1])
		}
	}
}

// expectNoSecret searches the directory, the user's home, and the state and the journal as the store has them.
func (tf tool) expectNoSecret() {
	tf.t.Helper()
	stored, file := tf.stored()
	dirs := []string{tf.dir, tf.env.Home()}
	if file != "" {
		dirs = append(dirs, filepath.Dir(file))
	}
	for _, dir := range dirs {
		must(tf.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				stored[path], err = os.ReadFile(path)
			}
			return err
		}))
	}
	for name, data := range stored {
		if bytes.Contains(data, []byte(secret)) {
			tf.t.Fatalf("%s has the secret", name)
		}
	}
}

// stored gives the bytes of the state and of the journal's pieces, and the state's path if it is a file.
func (tf tool) stored() (objects map[string][]byte, file string) {
	tf.t.Helper()
	ctx := tf.t.Context()
	data, err := os.ReadFile(tf.path(".terraform/" + settings.PointerName))
	must(tf.t, err)
	pointer, err := settings.DecodePointer(data)
	must(tf.t, err)
	chosen, err := pointer.Settings()
	must(tf.t, err)
	place, err := chosen.Open(ctx, tf.dir, tf.env)
	must(tf.t, err)
	defer place.Close()
	store, err := place.Store(strings.TrimSpace(tf.with("TF_CLI_ARGS=").run("workspace show")))
	must(tf.t, err)
	state, err := store.Read(ctx)
	must(tf.t, err)
	if !bytes.Contains(state, []byte(`"encrypted_data"`)) {
		tf.t.Fatalf("the stored state is not encrypted: %.200s", state)
	}
	objects = map[string][]byte{store.Location(): state}
	if store.Log != nil {
		pieces, err := store.Log.Read(ctx)
		must(tf.t, err)
		for _, piece := range pieces {
			objects["the piece "+piece.Name] = piece.Data
		}
	}
	return objects, store.File
}

func openTofuTakesTurns(t *testing.T, s store) {
	tf, peer := s.encryptedProject(t), s.encryptedProject(t)
	peer.program = testenv.Program(t, "tofu")
	tf.run("init")
	tf.run("apply -auto-approve")
	peer.run("init")
	peer.run("plan -detailed-exitcode")
	peer.run(`state rm terraform_data.a["swordfish-0"]`)
	tf.expectWarning("apply -auto-approve", "1 added, 0 changed, 0 destroyed", true)
	peer.run("plan -detailed-exitcode")
	tf.expectNoSecret()
}

//go:build unix

package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

func TestLockRaces(t *testing.T) {
	t.Parallel()
	eachBackend(t, map[string]func(*testing.T, store){"lock-race": raceForTheLock})
}

// contested has an apply that keeps its lock until the test opens the gate, so that two winners cannot pass for one after the other.
const contested = `
variable "round" {}
resource "terraform_data" "x" {
  triggers_replace = var.round
  provisioner "local-exec" { command = "cat gate" }
}`

// raceForTheLock starts tfhost and Terraform together, with no wait for the lock. tfhost is much the quicker, so it starts
// late: by more after each round that it wins and by less after each that it loses, until the two arrive together.
func raceForTheLock(t *testing.T, s store) {
	rounds := 2
	if testenv.IsFull() {
		rounds = 50
	}
	ours, theirs := s.project(t, contested).init(""), s.project(t, contested).terraform().init("")
	for _, tf := range []tool{ours, theirs} {
		must(t, syscall.Mkfifo(tf.path("gate"), 0o600))
	}
	handicap, step, wins := time.Duration(0), 100*time.Millisecond, 0
	for round := range rounds {
		command := fmt.Sprint("apply -auto-approve -var=round=", round)
		slow := theirs.start(command)
		time.Sleep(handicap)
		quick := ours.start(command)
		if soleWinner(t, quick, slow) == quick {
			handicap, wins = handicap+step, wins+1
		} else {
			step = max(step/2, 10*time.Millisecond)
			handicap -= step
		}
	}
	t.Logf("tfhost won %d of %d races", wins, rounds)
	for _, tf := range []tool{ours, theirs} {
		tf.run(fmt.Sprint("plan -detailed-exitcode -var=round=", rounds-1))
	}
}

// soleWinner checks that one apply is refused the lock and that the other then succeeds.
func soleWinner(t *testing.T, a, b *process) *process {
	t.Helper()
	winner, loser := a, b
	select {
	case <-a.exited:
		winner, loser = b, a
	case <-b.exited:
	case <-time.After(2 * time.Minute):
		t.Fatalf("neither is refused the lock:\n%s\n%s", a.stdout.String(), b.stdout.String())
	}
	if output := loser.output(); loser.err == nil || !strings.Contains(output, "Error acquiring the state lock") {
		t.Fatalf("%s ended with %v, and not for the lock: %s", loser.cmd, loser.err, output)
	}
	go func() {
		if gate, err := os.OpenFile(filepath.Join(winner.cmd.Dir, "gate"), os.O_WRONLY, 0); err == nil {
			gate.Close()
		}
	}()
	winner.succeeds()
	return winner
}

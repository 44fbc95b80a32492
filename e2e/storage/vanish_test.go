//go:build unix

package storage

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// kill ends a process at once, and waits until it has gone.
func (p *process) kill() {
	p.t.Helper()
	must(p.t, p.cmd.Process.Kill())
	p.fails("")
}

// takeOver does what a dead run's lock says, and gives that message.
func (tf tool) takeOver(s store) string {
	tf.t.Helper()
	if s.kind == "pg" {
		return ""
	}
	message := tf.fails("plan", "Error acquiring the state lock")
	id := regexp.MustCompile(`Info: ID: (\S+)`).FindStringSubmatch(message)[1]
	tf.fails("force-unlock -force another-id", id)
	tf.run(regexp.MustCompile(`tfhost (force-unlock -force \S+)`).FindStringSubmatch(message)[1])
	return message
}

// machineVanishes kills applies at seeded moments, and goes on in a new directory each time.
func machineVanishes(t *testing.T, s store) {
	if s.link == nil {
		return
	}
	const perKill = 60
	kills, random, out := 2, rand.New(rand.NewPCG(1, 0)), t.TempDir()
	if os.Getenv("TFHOST_FULL") != "" {
		kills = 25
	}
	for kill := range kills {
		count := perKill * (kill + 1)
		// The last operation never ends, so the kill cannot come too late.
		configuration := fmt.Sprintf(`
resource "local_file" "f" {
  count    = %d
  filename = "%s/${count.index}"
  content  = "é <${count.index}>"
}
resource "local_file" "last" {
  source     = "gate"
  filename   = "%[2]s-%[1]d"
  depends_on = [local_file.f]
}`, count, out)
		tf, elsewhere := s.project(t, configuration).init(""), s.project(t, configuration).init("")
		must(t, syscall.Mkfifo(tf.path("gate"), 0o600))
		apply := tf.start("apply -auto-approve")
		apply.await(fmt.Sprintf("local_file.f[%d]: Creation complete", count-perKill+random.IntN(perKill/2)))
		apply.kill()
		must(t, os.RemoveAll(tf.dir))

		elsewhere.takeOver(s)
		plan := elsewhere.run("plan -lock-timeout=1m")
		listed := strings.Fields(elsewhere.run("state list"))
		files, err := os.ReadDir(out)
		must(t, err)
		for _, file := range files {
			addr := "local_file.f[" + file.Name() + "]"
			reported := strings.Contains(apply.stdout.String(), addr+": Creation complete")
			if !slices.Contains(listed, addr) && (reported || !strings.Contains(plan, addr+" was interrupted")) {
				t.Fatalf("kill %d: %s exists, was reported (%t), and is neither in the state nor named", kill, addr, reported)
			}
		}
		elsewhere.write("gate", "")
		elsewhere.run("apply -auto-approve")
		elsewhere.expectWarning("plan -detailed-exitcode", "nterrupted", false)
	}
}

// stuck has an operation that heeds no request to stop, until the test closes the gate.
const stuck = `
resource "terraform_data" "first" {}
resource "local_file" "middle" {
  source     = "gate"
  filename   = "middle.txt"
  depends_on = [terraform_data.first]
}`

func peersMeetAJournal(t *testing.T, s store) {
	if s.link == nil {
		return
	}
	for _, program := range []string{"terraform", "tofu"} {
		tf, elsewhere := s.project(t, stuck).init(""), s.project(t, stuck).init("")
		apply, _ := tf.startToGate("apply -auto-approve")
		apply.kill()
		peer := s.project(t, `resource "terraform_data" "theirs" {}`)
		peer.program = testenv.Program(t, program)
		peer.init("")
		switch s.kind {
		case "pg":
		case "remote", "cloud":
			// The peers do not show a lock's reason.
			peer.fails("plan", "Error acquiring the state lock")
		default:
			peer.fails("plan", "tfhost state recover")
		}
		if !s.oneState && strings.Join(strings.Fields(peer.run("workspace list")), " ") != "* default" {
			t.Errorf("%s takes the journal for a workspace", program)
		}
		if message := elsewhere.takeOver(s); message != "" && !strings.Contains(message, "create local_file.middle") {
			t.Errorf("the lock's message lacks the operation under way: %s", message)
		}
		peer.expectWarning("apply -auto-approve -lock-timeout=1m -target=terraform_data.theirs", "tfhost", false)
		theirs := peer.pull()

		if s.noLog {
			// The peer has the results, and has dropped the intents. Only the machine itself still knows them.
			tf.expectWarning("plan", middleInterrupted, true)
			peer.expectObjects("terraform_data.first terraform_data.theirs")
		} else {
			elsewhere.expectWarning("plan", middleInterrupted, true)
			elsewhere.expectWarning("plan", "terraform_data.first (id ", true)
			elsewhere.fails("state recover", "Nothing has been changed")
		}
		expectKept(t, theirs, elsewhere.pull())
		elsewhere.run("destroy -auto-approve")
		elsewhere.expectWarning("plan", "nterrupted", false)
	}
}

// terminated has the machine go a few seconds after SIGTERM, with a provider still at work.
func terminated(t *testing.T, s store) {
	if s.link == nil {
		return
	}
	tf, elsewhere := s.project(t, stuck).init(""), s.project(t, stuck).init("")
	apply, _ := tf.startToGate("apply -auto-approve")
	must(t, apply.cmd.Process.Signal(syscall.SIGTERM))
	if s.kind == "pg" {
		// Its lock goes with the process.
		time.Sleep(time.Second)
		apply.kill()
	}
	elsewhere.expectWarning("plan -lock-timeout=1m", middleInterrupted, true)
	elsewhere.expectObjects("terraform_data.first")
	if s.kind != "pg" {
		apply.kill()
	}
}

func storeComesBack(t *testing.T, s store) {
	if s.link == nil {
		return
	}
	tf := s.project(t, gated).init("").with("TFHOST_STORE_TIMEOUT=5m")
	apply, gate := tf.startToGate("apply -auto-approve")
	s.link.Cut()
	must(t, gate.Close())
	time.Sleep(2 * time.Second)
	if said := apply.stdout.String(); strings.Contains(said, "middle: Creation complete") || strings.Contains(said, "next: Creating") {
		t.Errorf("the run goes on without its store:\n%s", said)
	}
	s.link.Mend()
	apply.succeeds()
	tf.expectObjects(gatedObjects)
	if left, _ := filepath.Glob(tf.path(".terraform/journals/*")); len(left) > 0 {
		t.Errorf("the run leaves %q", left)
	}
}

func TestRoleThatMayNotKeepAJournalLosesNothing(t *testing.T) {
	t.Parallel()
	server := servers.ForTest(t, servers.StartPostgres, "postgresql")
	s := pgStore(t, server)
	s.project(t, "").init("").run("apply -auto-approve -destroy")
	_, err := server.Query(t.Context(), nameOf(t), "CREATE ROLE narrow LOGIN; GRANT USAGE ON SCHEMA terraform_remote_state TO narrow; "+
		"GRANT SELECT, UPDATE ON terraform_remote_state.states TO narrow")
	must(t, err)
	s.block = strings.Replace(s.block, "postgres@", "narrow@", 1)

	apply, _ := s.project(t, stuck).init("").startToGate("apply -auto-approve")
	apply.kill()
	elsewhere := s.project(t, stuck).init("")
	elsewhere.write("gate", "")
	elsewhere.expectObjects("terraform_data.first")
	output := elsewhere.run("apply -auto-approve -lock-timeout=1m")
	if !strings.Contains(output, middleInterrupted) || strings.Count(output, "The journal cannot be kept beside the state") != 1 {
		t.Errorf("the apply does not name the operation, or does not tell of the fallback once:\n%s", output)
	}
}

// The files are what release 0.1.0 left when it was killed. It named the journal by a hash of the state's address.
func TestJournalOfTheFirstReleaseIsFoundInTheDataDirectory(t *testing.T) {
	t.Parallel()
	const fixture = "../../internal/backend/testdata/0.1.0/"
	state, err := os.ReadFile(fixture + "state.json")
	must(t, err)
	journal, err := os.ReadFile(fixture + "journal")
	must(t, err)
	states := servers.NewStateHandler()
	states.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/state", bytes.NewReader(state)))
	server := httptest.NewServer(states)
	defer server.Close()

	s := store{kind: "http", block: fmt.Sprintf("address = %q", server.URL+"/state")}
	tf, sum := s.project(t, "").init(""), sha256.Sum256([]byte(server.URL+"/state"))
	must(t, os.MkdirAll(tf.path(".terraform/journals"), 0o755))
	tf.write(fmt.Sprintf(".terraform/journals/%x.journal", sum[:12]), string(journal))
	tf.expectWarning("state recover", middleInterrupted, true)
	s.project(t, "").init("").expectObjects("terraform_data.first")
}

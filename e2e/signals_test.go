//go:build unix

package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// The provider reads "gate", a named pipe, so the middle object's creation lasts until the test ends it.
const gatedConfig = `
resource "terraform_data" "first" {}
resource "local_file" "middle" {
  source     = "gate"
  filename   = "middle.txt"
  depends_on = [terraform_data.first]
}
resource "terraform_data" "last" { depends_on = [local_file.middle] }
`

// gatedApply is an apply that is in the middle of a provider's call.
type gatedApply struct {
	t      *testing.T
	dir    string
	env    environ.Env
	cmd    *exec.Cmd
	output *os.File
	gate   *os.File
}

func startGatedApply(t *testing.T) *gatedApply {
	t.Parallel()
	a := &gatedApply{t: t, dir: t.TempDir(), env: testenv.Env(t)}
	a.check(os.WriteFile(filepath.Join(a.dir, "main.tf"), []byte(gatedConfig), 0o600))
	a.check(syscall.Mkfifo(filepath.Join(a.dir, "gate"), 0o600))
	a.run("init", "-plugin-dir="+testenv.Mirror(t))

	reader, writer, err := os.Pipe()
	a.check(err)
	a.output, a.cmd = reader, exec.CommandContext(t.Context(), testenv.Tfhost(t), "apply", "-auto-approve")
	a.cmd.Dir, a.cmd.Env, a.cmd.Stdout, a.cmd.Stderr = a.dir, a.env, writer, writer
	a.check(a.cmd.Start())
	a.check(writer.Close())
	a.await("local_file.middle: Creating...")
	// This returns once the provider has opened the other end.
	a.gate, err = os.OpenFile(filepath.Join(a.dir, "gate"), os.O_WRONLY, 0)
	a.check(err)
	t.Cleanup(func() {
		a.gate.Close()
		a.output.Close()
	})
	return a
}

func (a *gatedApply) check(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *gatedApply) run(args ...string) string {
	a.t.Helper()
	return testenv.Run(a.t, a.dir, a.env, testenv.Tfhost(a.t), args...)
}

func (a *gatedApply) await(text string) {
	a.t.Helper()
	seen := ""
	for lines := bufio.NewScanner(a.output); !strings.Contains(seen, text); seen += lines.Text() + "\n" {
		if !lines.Scan() {
			a.t.Fatalf("the output ended without %q:\n%s", text, seen)
		}
	}
}

func (a *gatedApply) expect(status int, objects string) {
	a.t.Helper()
	if err := a.cmd.Wait(); a.cmd.ProcessState.ExitCode() != status {
		a.t.Errorf("the apply ended with %v, want exit status %d", err, status)
	}
	if got := strings.Join(strings.Fields(a.run("state", "list")), " "); got != objects {
		a.t.Errorf("the state has %q, want %q", got, objects)
	}
}

func TestFirstInterruptWaitsForCallsAndStartsNoMore(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			a := startGatedApply(t)
			a.check(a.cmd.Process.Signal(signal))
			a.await("Interrupted")
			a.check(a.gate.Close())
			a.expect(1, "local_file.middle terraform_data.first")
		})
	}
}

func TestSecondInterruptExitsAtOnceAndTheJournalHolds(t *testing.T) {
	a := startGatedApply(t)
	a.check(a.cmd.Process.Signal(os.Interrupt))
	a.await("Interrupted")
	a.check(a.cmd.Process.Signal(os.Interrupt))
	a.expect(1, "terraform_data.first")
	if plan := a.run("plan"); !strings.Contains(plan, "interrupted") {
		t.Errorf("the plan does not warn of the call under way:\n%s", plan)
	}
}

func TestClosedPipeAndHangupDoNotCutAnApplyShort(t *testing.T) {
	a := startGatedApply(t)
	a.check(a.output.Close())
	a.check(a.cmd.Process.Signal(syscall.SIGHUP))
	a.check(a.gate.Close())
	a.expect(0, "local_file.middle terraform_data.first terraform_data.last")
}

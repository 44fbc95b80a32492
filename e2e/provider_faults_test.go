//go:build unix

package e2e

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

const chainOfThree = `
resource "test_object" "a" { name = "a" }
resource "test_object" "b" {
  name = "b"
  refs = [test_object.a.id]
}
resource "test_object" "c" {
  name = "c"
  refs = [test_object.b.id]
}
`

// faultSite is an initialized directory whose provider keeps its objects in a cloud.
type faultSite struct {
	t     *testing.T
	dir   string
	env   environ.Env
	cloud testprovider.Cloud
}

func newFaultSite(t *testing.T, config string) faultSite {
	t.Parallel()
	s := faultSite{t: t, dir: t.TempDir(), cloud: testprovider.Cloud(t.TempDir())}
	s.env = testenv.Env(t).With("TESTPROVIDER_CLOUD=" + string(s.cloud))
	if err := os.WriteFile(filepath.Join(s.dir, "main.tf"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	s.run("init", "-plugin-dir="+testProviderMirror(t, "6"))
	return s
}

func (s faultSite) run(args ...string) string {
	s.t.Helper()
	return testenv.Run(s.t, s.dir, s.env, testenv.Tfhost(s.t), args...)
}

// faultyRun is a run of tfhost under way.
type faultyRun struct {
	t      *testing.T
	cmd    *exec.Cmd
	output bytes.Buffer
	// witness is a pipe that tfhost and every process below it inherit, so it closes only when all have ended.
	witness *os.File
}

func (s faultSite) start(faults string, args ...string) *faultyRun {
	r := &faultyRun{t: s.t, cmd: exec.CommandContext(s.t.Context(), testenv.Tfhost(s.t), args...)}
	witness, inherited, err := os.Pipe()
	r.cmd.Dir, r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = s.dir, s.env.With("TESTPROVIDER_FAULTS="+faults), &r.output, &r.output
	r.witness, r.cmd.ExtraFiles = witness, []*os.File{inherited}
	if err := errors.Join(err, r.cmd.Start(), inherited.Close()); err != nil {
		s.t.Fatal(err)
	}
	return r
}

func (r *faultyRun) signal(signal os.Signal) {
	if err := r.cmd.Process.Signal(signal); err != nil {
		r.t.Fatal(err)
	}
}

// ends waits for the run, which must print each of the parts and leave no process.
func (r *faultyRun) ends(status int, parts ...string) {
	r.t.Helper()
	defer r.witness.Close()
	err := r.cmd.Wait()
	printed := strings.Join(strings.Fields(r.output.String()), " ")
	if r.cmd.ProcessState.ExitCode() != status || slices.ContainsFunc(parts, func(part string) bool {
		return !strings.Contains(printed, part)
	}) {
		r.t.Errorf("got %v, want status %d and %q in:\n%s", err, status, parts, &r.output)
	}
	err = r.witness.SetReadDeadline(time.Now().Add(time.Minute))
	if _, readErr := io.ReadAll(r.witness); errors.Join(err, readErr) != nil {
		r.t.Errorf("a process outlived the run: %v", errors.Join(err, readErr))
	}
}

func (s faultSite) await(call string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !slices.Contains(s.cloud.Calls(), call); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("%q is not among the calls %q", call, s.cloud.Calls())
		}
	}
}

// holds checks that the state and the cloud both have just the objects named.
func (s faultSite) holds(names string) {
	s.t.Helper()
	objects, err := s.cloud.Objects()
	var existing []string
	for _, object := range objects {
		existing = append(existing, object.Name)
	}
	listed := strings.Fields(strings.ReplaceAll(s.run("state", "list"), "test_object.", ""))
	if want := strings.Fields(names); err != nil || !slices.Equal(existing, want) || !slices.Equal(listed, want) {
		s.t.Errorf("the cloud has %q and the state %q, want %q: %v", existing, listed, want, err)
	}
}

func TestProviderDiesInAnApply(t *testing.T) {
	for fault, tail := range map[string]string{"panic": "panic: injected panic", "exit": "injected exit"} {
		t.Run(fault, func(t *testing.T) {
			s := newFaultSite(t, chainOfThree)
			s.start("create:b="+fault, "apply", "-auto-approve").ends(1, "hashicorp/test", "test_object.b", tail)
			s.holds("a")
			s.start("", "plan").ends(0, "interrupted", "test_object.b")
			s.run("apply", "-auto-approve")
			s.start("delete:b="+fault, "destroy", "-auto-approve").ends(1, "test_object.b", tail)
			s.holds("a b")
		})
	}
}

func TestProviderDiesBeforeAnyChange(t *testing.T) {
	s := newFaultSite(t, chainOfThree)
	s.start("schema=panic", "plan").ends(1, "hashicorp/test", "injected panic")
	s.run("apply", "-auto-approve")
	for _, call := range []string{"start", "configure", "validate:b", "upgrade:b", "read:b", "plan:b"} {
		s.start(call+"=exit", "apply", "-auto-approve").ends(1, "hashicorp/test", "injected exit")
	}
	s.holds("a b c")
}

func TestInterruptEndsAProviderThatHangsAtStart(t *testing.T) {
	s := newFaultSite(t, chainOfThree)
	r := s.start("start=freeze", "plan")
	s.await("start")
	r.signal(os.Interrupt)
	r.ends(1)
}

func TestInterruptAsksTheProviderToStop(t *testing.T) {
	s := newFaultSite(t, chainOfThree)
	r := s.start("create:b=hang", "apply", "-auto-approve")
	s.await("create b")
	r.signal(os.Interrupt)
	r.ends(1)
	s.holds("a b")
}

func TestProvidersEndWhenTfhostAloneIsKilled(t *testing.T) {
	s := newFaultSite(t, chainOfThree)
	r := s.start("create:b=freeze", "apply", "-auto-approve")
	s.await("create b")
	r.signal(syscall.SIGKILL)
	r.ends(-1)
	s.holds("a")
}

func TestEphemeralResourceIsRenewedWhileInUse(t *testing.T) {
	s := newFaultSite(t, `
ephemeral "test_token" "t" {
  name        = "t"
  renew_after = "20ms"
}
resource "test_secret" "a" {
  name     = "a"
  password = ephemeral.test_token.t.value
}
`)
	s.run("plan", "-out=plan")
	if err := os.Remove(filepath.Join(string(s.cloud), "calls.log")); err != nil {
		t.Fatal(err)
	}
	r := s.start("create:a=hang", "apply", "plan")
	s.await("create a")
	s.await("renew t")
	r.signal(os.Interrupt)
	_ = r.cmd.Wait() // The interrupt came too late to leave anything out, so either status is right.
	r.witness.Close()
	if calls := s.cloud.Calls(); slices.Index(calls, "close t") < slices.Index(calls, "done create a") {
		t.Errorf("the calls were %q", calls)
	}
	for _, name := range []string{"plan", "terraform.tfstate"} {
		if data, err := os.ReadFile(filepath.Join(s.dir, name)); err != nil || bytes.Contains(data, []byte("token-of")) {
			t.Errorf("%s has the token: %v", name, err)
		}
	}
}

// The first run fetches the schema, and its apply's process, like all later ones, is spared the call.
func TestProviderThatNeedsTheSchemaCallAfterAll(t *testing.T) {
	s := newFaultSite(t, chainOfThree)
	s.env = s.env.With("TESTPROVIDER_NEEDS_SCHEMA_CALL=1")
	s.run("apply", "-auto-approve")
	s.holds("a b c")
	s.start("", "destroy", "-auto-approve").ends(0)
	s.holds("")
}

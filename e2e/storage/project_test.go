//go:build unix

package storage

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/statefile"
)

// tool is one program in one working directory.
type tool struct {
	t            *testing.T
	program, dir string
	env          environ.Env
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newProject gives tfhost in a new directory with the configuration.
func newProject(t *testing.T, configuration string) tool {
	tf := tool{t, testenv.Tfhost(t), t.TempDir(), testenv.Env(t).With("TF_INPUT=0", "TF_CLI_ARGS=-no-color")}
	tf.write("main.tf", configuration)
	return tf
}

// terraform gives Terraform in the same directory.
func (tf tool) terraform() tool {
	tf.program = testenv.Program(tf.t, "terraform")
	return tf
}

func (tf tool) with(variables ...string) tool {
	tf.env = tf.env.With(variables...)
	return tf
}

func (tf tool) path(name string) string { return filepath.Join(tf.dir, name) }

func (tf tool) write(name, text string) {
	tf.t.Helper()
	must(tf.t, os.WriteFile(tf.path(name), []byte(text), 0o600))
}

func (tf tool) readState(name string) *statefile.State {
	tf.t.Helper()
	state, err := statefile.ReadFile(tf.path(name))
	must(tf.t, err)
	return state
}

// run runs a command that must succeed, and gives its standard output.
func (tf tool) run(command string) string {
	tf.t.Helper()
	return testenv.Run(tf.t, tf.dir, tf.env, tf.program, strings.Fields(command)...)
}

func (tf tool) init(flags string) tool {
	tf.t.Helper()
	tf.run("init -plugin-dir=" + testenv.Mirror(tf.t) + " " + flags)
	return tf
}

// fails runs a command that must fail and say so, and gives all that it printed.
func (tf tool) fails(command, want string) string {
	tf.t.Helper()
	return tf.start(command).fails(want)
}

func (tf tool) pull() *statefile.State {
	tf.t.Helper()
	state, err := statefile.Decode([]byte(tf.with("TF_CLI_ARGS=").run("state pull")))
	must(tf.t, err)
	return state
}

func (tf tool) expectObjects(want string) {
	tf.t.Helper()
	if got := strings.Join(strings.Fields(tf.run("state list")), " "); got != want {
		tf.t.Errorf("%s lists %q, want %q", filepath.Base(tf.program), got, want)
	}
}

// expectKept checks that a later state has the very objects of an earlier one.
func expectKept(t *testing.T, earlier, later *statefile.State) {
	t.Helper()
	for entry := range earlier.Entries() {
		if kept := later.Object(entry.Addr, entry.Deposed); kept == nil || kept.ID() != entry.Object.ID() {
			t.Errorf("%s was lost", entry.Addr)
		}
	}
}

// process is a command under way.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr transcript
	err            error
	exited         chan struct{}
}

// transcript can be read while a process writes it.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func (tf tool) start(command string) *process { return tf.startArgs(strings.Fields(command)...) }

func (tf tool) startArgs(args ...string) *process {
	tf.t.Helper()
	return tf.startCommand(exec.CommandContext(tf.t.Context(), tf.program, args...))
}

func (tf tool) startCommand(cmd *exec.Cmd) *process {
	tf.t.Helper()
	p := &process{t: tf.t, cmd: cmd, exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = tf.dir, tf.env, &p.stdout, &p.stderr
	must(tf.t, p.cmd.Start())
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	return p
}

// await returns once the process has printed a text, which it may keep in a buffer for a moment.
func (p *process) await(text string) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(p.stdout.String(), text); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("%s does not say %q: %s", p.cmd, text, p.stdout.String())
		}
	}
}

// output waits for the end, and gives all that was printed, on one line.
func (p *process) output() string {
	<-p.exited
	return strings.Join(strings.Fields(p.stdout.String()+p.stderr.String()), " ")
}

func (p *process) succeeds() {
	p.t.Helper()
	if output := p.output(); p.err != nil {
		p.t.Fatalf("%s: %v: %s", p.cmd, p.err, output)
	}
}

func (p *process) fails(want string) string {
	p.t.Helper()
	output := p.output()
	if p.err == nil || !strings.Contains(output, want) {
		p.t.Fatalf("%s ended with %v, want a failure that says %q: %s", p.cmd, p.err, want, output)
	}
	return output
}

// gated is a configuration whose apply stops halfway, until the test closes the named pipe "gate".
const (
	gated = `
resource "terraform_data" "first" {}
resource "terraform_data" "middle" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = "cat gate" }
}
resource "terraform_data" "next" { depends_on = [terraform_data.middle] }
`
	gatedObjects = "terraform_data.first terraform_data.middle terraform_data.next"
)

// startToGate starts a command, and returns once something of it reads the gate.
func (tf tool) startToGate(command string) (p *process, gate *os.File) {
	tf.t.Helper()
	must(tf.t, syscall.Mkfifo(tf.path("gate"), 0o600))
	p = tf.start(command)
	opened := make(chan error, 1)
	go func() {
		var err error
		gate, err = os.OpenFile(tf.path("gate"), os.O_WRONLY, 0)
		opened <- err
	}()
	select {
	case err := <-opened:
		must(tf.t, err)
	case <-p.exited:
		tf.t.Fatalf("%s ended before the gate: %s", p.cmd, p.output())
	}
	tf.t.Cleanup(func() { gate.Close() })
	// Later runs pass at once.
	must(tf.t, os.Remove(tf.path("gate")))
	tf.write("gate", "")
	return p, gate
}

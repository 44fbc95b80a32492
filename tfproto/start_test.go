//go:build unix

package tfproto_test

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
	"github.com/tfhost/tfhost/tfproto"
)

// script is a provider that is a shell script, run in a directory of its own.
func script(t *testing.T, text string, env ...string) tfproto.Command {
	dir := t.TempDir()
	path := filepath.Join(dir, "provider")
	if err := os.WriteFile(path, []byte("#!/bin/sh\necho $$ >pid\n"+text+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	return tfproto.Command{Provider: testprovider.Address(), Path: path, Dir: dir, Env: append(env, "PATH="+os.Getenv("PATH"))}
}

func pidOf(c tfproto.Command) int {
	text, _ := os.ReadFile(filepath.Join(c.Dir, "pid"))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return pid
}

func requireEnded(t *testing.T, c tfproto.Command) {
	t.Helper()
	if pid := pidOf(c); pid != 0 && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		t.Errorf("process %d is still there", pid)
	}
}

func TestFailedStarts(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"exits":      {`echo '[DEBUG] secret' >&2; echo '2020/01/01 00:00:00 no libfoo' >&2; exit 3`, []string{"exit status 3", "no libfoo"}},
		"no plugin":  {`echo Usage: thing; exec sleep 600`, []string{`"Usage: thing"`, "handshake"}},
		"too new":    {`echo '1|7|unix|/none|grpc|'; exec sleep 600`, []string{"protocol 7"}},
		"bad schema": {`TESTPROVIDER_FAULTS=schema=panic exec "$REAL"`, []string{"no schema", "injected panic"}},
	} {
		t.Run(name, func(t *testing.T) {
			provider := script(t, c.text, "REAL="+command(t, "6").Path)
			_, err := tfproto.Start(t.Context(), provider)
			says(t, err, append(c.want, "hashicorp/test")...)
			if strings.Contains(err.Error(), "secret") {
				t.Errorf("a log entry is in: %s", err)
			}
			requireEnded(t, provider)
		})
	}
	_, err := tfproto.Start(t.Context(), tfproto.Command{Provider: testprovider.Address(), Path: filepath.Join(t.TempDir(), "absent")})
	says(t, err, "hashicorp/test", "no such file")
}

func TestHangAtStart(t *testing.T) {
	c := script(t, `echo waiting for a licence >&2; touch ready; exec sleep 600`)
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error)
	go func() {
		_, err := tfproto.Start(ctx, c)
		failed <- err
	}()
	eventually(t, "it hangs", func() bool { _, err := os.Stat(filepath.Join(c.Dir, "ready")); return err == nil })
	cancel()
	says(t, <-failed, "canceled", "waiting for a licence")
	requireEnded(t, c)

	c.StartTimeout = 50 * time.Millisecond
	_, err := tfproto.Start(t.Context(), c)
	says(t, err, "did not announce itself within 50ms")
	requireEnded(t, c)
}

func TestStartWaitsForABinaryThatIsOpenForWriting(t *testing.T) {
	c := script(t, `exec "$REAL"`, "REAL="+command(t, "6").Path)
	writer, err := os.OpenFile(c.Path, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(100*time.Millisecond, func() { writer.Close() })
	start(t, c)
}

func TestDeathInACall(t *testing.T) {
	for fault, want := range map[string][]string{"panic": {"panic: injected panic", "goroutine"}, "exit": {"exit status 7", "injected exit"}} {
		s := start(t, command(t, "5", "TESTPROVIDER_FAULTS=create:a="+fault))
		applied, diags := s.create("test_object", "name", "a")
		says(t, diags, append(want, "Provider crashed", "hashicorp/test", "test_object")...)
		if !applied.InDoubt || !applied.New.Value.IsNull() {
			t.Errorf("%s: the answer is %#v", fault, applied)
		}
		_, diags = s.create("test_object", "name", "b")
		says(t, diags, "Provider crashed", "injected")
	}
}

func TestStopLetsACallFinish(t *testing.T) {
	cloud := testprovider.Cloud(t.TempDir())
	s := start(t, command(t, "5", "TESTPROVIDER_FAULTS=create=hang", "TESTPROVIDER_CLOUD="+string(cloud)))
	answered := make(chan cty.Value)
	go func() {
		applied, _ := s.create("test_object", "name", "a")
		answered <- applied.New.Value
	}()
	eventually(t, "the call starts", func() bool { return slices.Contains(cloud.Calls(), "create a") })
	if err := s.Stop(t.Context()); err != nil {
		t.Fatal(err)
	}
	if object := <-answered; object.IsNull() {
		t.Error("the object was lost")
	}
}

func TestCloseEndsAFrozenProcess(t *testing.T) {
	c := script(t, `exec "$REAL"`, "REAL="+command(t, "6").Path)
	s := start(t, c)
	if err := syscall.Kill(pidOf(c), syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	s.Close()
	requireEnded(t, c)
}

func TestSocketIsPrivateAndThenGone(t *testing.T) {
	for _, tmp := range []string{"", filepath.Join(t.TempDir(), strings.Repeat("long", 30))} {
		c := script(t, `ls -ld "$PLUGIN_UNIX_SOCKET_DIR" >listing; exec "$REAL"`, "REAL="+command(t, "6").Path, "TMPDIR="+tmp)
		start(t, c)
		listing, _ := os.ReadFile(filepath.Join(c.Dir, "listing"))
		fields := strings.Fields(string(listing))
		if _, err := os.Stat(fields[len(fields)-1]); !strings.HasPrefix(fields[0], "drwx------") || !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the directory was %s, and now: %v", listing, err)
		}
	}
}

func TestOldProviders(t *testing.T) {
	null := addrs.ImpliedProvider(addrs.TerraformRegistry, "null")
	_, err := tfproto.Start(t.Context(),
		tfproto.Command{Provider: null, Path: filepath.Join(testenv.Plugins(t, "0.11"), "terraform-provider-null_v1.0.0_x4")})
	says(t, err, "hashicorp/null", "protocol 4", "init -upgrade")

	// This one ignores the socket's directory, so it needs TLS where others could reach its socket.
	for umask, wantTLS := range map[string]bool{"022": false, "000": true} {
		c := script(t, `umask `+umask+`; printf %s "$PLUGIN_CLIENT_CERT" >cert; exec "$REAL"`,
			"REAL="+filepath.Join(testenv.Plugins(t, "0.12"), "terraform-provider-null_v2.1.2_x4"))
		s := start(t, c)
		value, diags := s.UpgradeState(t.Context(), "null_resource", tfproto.StoredValue{Flat: map[string]string{"id": "7"}})
		s.ok(diags)
		if cert, _ := os.ReadFile(filepath.Join(c.Dir, "cert")); value.GetAttr("id").AsString() != "7" || len(cert) > 0 != wantTLS {
			t.Errorf("umask %s: %#v, with a certificate of %d bytes", umask, value, len(cert))
		}
	}
}

func TestProviderThatInsistsOnTLS(t *testing.T) {
	for name, text := range map[string]string{
		// A certificate of its own makes go-plugin's server offer TLS unasked, as the Python SDK always does.
		"offers it unasked":   `PLUGIN_CLIENT_CERT="${PLUGIN_CLIENT_CERT:-none}" exec "$REAL"`,
		"gives up without it": `test -n "$PLUGIN_CLIENT_CERT" || exit 1; exec "$REAL"`,
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, script(t, text, "REAL="+command(t, "6").Path))
			_, diags := s.create("test_object", "name", "a")
			s.ok(diags)
		})
	}
}

func TestKnownSchema(t *testing.T) {
	for env, want := range map[string]string{
		"NOTHING=": "start,configure,plan a,create a,done create a",
		// The second process gets the schema call, and the first one's configuration.
		"TESTPROVIDER_NEEDS_SCHEMA_CALL=1": "start,configure,start,schema,configure,plan a,create a,done create a",
	} {
		cloud := testprovider.Cloud(t.TempDir())
		c := command(t, "6", env, "TESTPROVIDER_CLOUD="+string(cloud))
		c.Schema = start(t, command(t, "6")).schema
		s := start(t, c)
		_, diags := s.create("test_object", "name", "a")
		s.ok(diags)
		if got := strings.Join(cloud.Calls(), ","); got != want {
			t.Errorf("%s: the calls were %s", env, got)
		}
	}
}

func TestRenewal(t *testing.T) {
	for binary, renewed := range map[string]bool{testenv.Provider(t, "null"): true, command(t, "6").Path: false} {
		c := script(t, `echo $$ >>pids; exec "$REAL"`, "REAL="+binary)
		c.RenewAfter = 4
		s := start(t, c)
		pids := func() []string {
			text, _ := os.ReadFile(filepath.Join(c.Dir, "pids"))
			return strings.Fields(string(text))
		}
		typeName := s.schema.Types(addrs.Managed)[0]
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				for i := 0; i < 20 || renewed && len(pids()) < 4; i++ {
					if _, diags := s.create(typeName); diags.HasErrors() {
						t.Error(diags)
						return
					}
				}
			})
		}
		workers.Wait()
		s.Close()
		if len(pids()) > 1 != renewed {
			t.Errorf("%s ran as %s", binary, pids())
		}
		for _, text := range pids() {
			if pid, _ := strconv.Atoi(text); syscall.Kill(pid, 0) == nil {
				t.Errorf("process %d is still there", pid)
			}
		}
	}
}

func TestLogs(t *testing.T) {
	for level, want := range map[string]bool{"": false, "error": false, "trace": true} {
		c := command(t, "6", "TF_LOG="+level)
		log, err := os.Create(filepath.Join(t.TempDir(), "log"))
		if err != nil {
			t.Fatal(err)
		}
		c.Log = log
		start(t, c).Close()
		log.Close()
		if text, _ := os.ReadFile(log.Name()); strings.Contains(string(text), "ConfigureProvider") != want {
			t.Errorf("TF_LOG=%s logged:\n%s", level, text)
		}
	}
}

func TestAttachLeavesTheProviderRunning(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), testenv.Provider(t, "null"))
	cmd.Env = []string{"TF_PLUGIN_MAGIC_COOKIE=d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2", "PLUGIN_PROTOCOL_VERSIONS=5"}
	out, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	socket := strings.Split(line, "|")[3]
	t.Cleanup(func() {
		_ = cmd.Wait()
		os.Remove(socket)
	})
	for range 2 {
		provider, err := tfproto.Attach(t.Context(), testprovider.Address(), tfproto.Endpoint{Network: "unix", Address: socket, Protocol: 5})
		s := open(t, provider, err)
		_, diags := s.create("null_resource")
		s.ok(diags)
		s.Close()
	}
	_, err = tfproto.Attach(t.Context(), testprovider.Address(), tfproto.Endpoint{Network: "unix", Address: socket + "-absent", Protocol: 5})
	says(t, err, "hashicorp/test", "no such file")
}

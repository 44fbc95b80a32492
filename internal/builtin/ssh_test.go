//go:build unix

package builtin

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// serve hands each connection to a listener on to handle, until the test ends.
func serve(t *testing.T, network, address string, handle func(net.Conn)) net.Addr {
	listener, err := new(net.ListenConfig).Listen(t.Context(), network, address)
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() {
				defer conn.Close()
				handle(conn)
			})
		}
	})
	t.Cleanup(func() {
		listener.Close()
		serving.Wait()
	})
	return listener.Addr()
}

// machine is a site with a real sshd on loopback, which logs the test's user in to the site's directory.
// It takes the key "user", and any that the key "authority" has signed, such as "signed".
type machine struct {
	site
	user string
	port int
}

func newMachine(t *testing.T) machine {
	t.Parallel()
	bin := filepath.Join(testenv.Package(t, "openssh"), "bin")
	account, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	m := machine{site: newSite(t), user: account.Username}
	keygen := func(args ...string) { testenv.Run(t, m.dir, m.env, filepath.Join(bin, "ssh-keygen"), args...) }
	for _, name := range []string{"host", "user", "signed", "authority"} {
		keygen("-t", "ed25519", "-N", "", "-f", name)
	}
	keygen("-t", "ecdsa", "-N", "", "-f", "host2")
	keygen("-s", "authority", "-I", "test", "-n", m.user, "signed.pub")
	keygen("-s", "authority", "-I", "test", "-h", "-n", "127.0.0.1", "host2.pub")
	m.write("sshd_config", fmt.Sprintf(`
HostKey %[1]s/host
HostKey %[1]s/host2
HostCertificate %[1]s/host2-cert.pub
AuthorizedKeysFile %[1]s/user.pub
TrustedUserCAKeys %[1]s/authority.pub
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
SetEnv HOME=%[1]s
ForceCommand cd %[1]s && PATH=%[2]s:$PATH && eval "$SSH_ORIGINAL_COMMAND"
`, m.dir, bin))
	m.port = serve(t, "tcp", "127.0.0.1:0", func(conn net.Conn) {
		socket, err := conn.(*net.TCPConn).File()
		if err != nil {
			return
		}
		defer socket.Close()
		sshd := exec.CommandContext(t.Context(), filepath.Join(bin, "sshd"), "-i", "-e", "-f", filepath.Join(m.dir, "sshd_config"))
		sshd.Stdin, sshd.Stdout, sshd.Stderr = socket, socket, t.Output()
		_ = sshd.Run() // Its log says why a login failed.
	}).(*net.TCPAddr).Port
	return m
}

// connection has further arguments, with each %q the content of a file. Later ones override earlier ones.
func (m machine) connection(further string, files ...string) string {
	args := []any{m.port, m.user, m.read("user"), filepath.Join(m.dir, "script %RAND%")}
	for _, file := range files {
		args = append(args, m.read(file))
	}
	return fmt.Sprintf(`host="127.0.0.1", port=%d, user=%q, private_key=%q, script_path=%q, timeout="1m", `+further, args...)
}

func TestRemoteExec(t *testing.T) {
	m := newMachine(t)
	m.write("one.sh", "echo one")
	m.write("two.sh", "#!/bin/cat\ntwo")
	connection := m.connection("")
	m.succeeds("remote-exec", `inline=["x=1", "false", "echo $x; echo e >&2"]`, connection, "|1|e|")
	m.succeeds("remote-exec", `scripts=["one.sh", "two.sh"]`, connection, "|one|#!/bin/cat|two|")
	m.succeeds("remote-exec", `script="one.sh"`, m.connection(`script_path="it's $(here)"`), "|one|")
	m.fails("remote-exec", `inline=["echo SECRET", "exit 4"]`, connection, "exit status 4")
	m.fails("remote-exec", `scripts=["one.sh", "absent.sh"]`, connection, "absent.sh")
	scripts, _ := filepath.Glob(filepath.Join(m.dir, "script *"))
	for _, script := range scripts {
		if info, _ := os.Stat(script); info.Size() > 0 || info.Mode().Perm() != 0o700 {
			t.Errorf("%s was left with %d bytes and mode %s", script, info.Size(), info.Mode())
		}
	}
	if len(scripts) != 4 {
		t.Errorf("the scripts were %q", scripts)
	}
	m.fails("remote-exec", `inline=["echo interrupt", "sleep 600"]`, connection, "interrupted")
}

func TestFile(t *testing.T) {
	m := newMachine(t)
	m.write("from/a b", "A\r\n")
	m.write("from/deep/empty", "")
	m.write("to/keep", "")
	connection := m.connection("")
	for config, want := range map[string][2]string{
		`content="x\n", destination="to/it's $(x)"`: {"to/it's $(x)", "x\n"},
		`content="", destination="-f"`:              {"-f", ""},
		`source="from/a b", destination="to/c"`:     {"to/c", "A\r\n"},
		`source="from", destination="to"`:           {"to/from/deep/empty", ""},
		`source="from/", destination="to"`:          {"to/a b", "A\r\n"},
	} {
		m.succeeds("file", config, connection, "")
		if m.read(want[0]) != want[1] {
			t.Errorf("%s: %s has %q", config, want[0], m.read(want[0]))
		}
	}
	m.fails("file", `content="SECRET", destination="absent/a"`, connection, "absent/")
	m.fails("file", `source="absent", destination="a"`, connection, "source cannot be read")
	if err := os.Symlink("..", filepath.Join(m.dir, "from/deep/up")); err != nil {
		t.Fatal(err)
	}
	m.fails("file", `source="from", destination="to"`, connection, "links to a directory")
}

func TestLogins(t *testing.T) {
	m := newMachine(t)
	const hello = `inline=["echo hello"]`
	bastion := fmt.Sprintf(`bastion_host="127.0.0.1", bastion_port=%d, `, m.port)
	for _, connection := range []string{
		m.connection(`host_key=%q`, "host.pub"),
		m.connection(`host_key=%q`, "host2.pub"),
		m.connection(`host_key=%q`, "authority.pub"),
		m.connection(`private_key=%q, certificate=%q`, "signed", "signed-cert.pub"),
		m.connection(bastion+`bastion_host_key=%q, bastion_private_key=%q, bastion_certificate=%q`, "authority.pub", "signed", "signed-cert.pub"),
	} {
		m.succeeds("remote-exec", hello, connection, "|hello|")
	}
	m.fails("remote-exec", hello, m.connection(`private_key="SECRET"`), "private key cannot be read")
	m.fails("remote-exec", hello, m.connection(`agent=true`), "SSH_AUTH_SOCK")
	for _, connection := range []string{
		m.connection(`timeout="1s", private_key=%q`, "signed"),
		m.connection(`timeout="1s", host_key=%q`, "user.pub"),
		m.connection(`timeout="1s", `+bastion+`bastion_host_key=%q`, "user.pub"),
	} {
		m.fails("remote-exec", hello, connection, "no connection within 1s")
	}
}

func TestAgentLogsInAndIsForwarded(t *testing.T) {
	m := newMachine(t)
	keys := agent.NewKeyring()
	// The server allows six attempts, so the last of these is reached only if it is named.
	for i := range 8 {
		name := "user"
		if i < 7 {
			name = fmt.Sprint("other", i)
			testenv.Run(t, m.dir, m.env, filepath.Join(testenv.Package(t, "openssh"), "bin", "ssh-keygen"), "-t", "ed25519", "-N", "", "-f", name)
		}
		key, err := ssh.ParseRawPrivateKey([]byte(m.read(name)))
		if err := errors.Join(err, keys.Add(agent.AddedKey{PrivateKey: key, Comment: "key of " + name})); err != nil {
			t.Fatal(err)
		}
	}
	socket := serve(t, "unix", filepath.Join(m.dir, "agent"), func(conn net.Conn) { _ = agent.ServeAgent(keys, conn) })
	m.env = m.env.With("SSH_AUTH_SOCK=" + socket.String())
	for _, identity := range []string{"user", "key of user"} {
		m.succeeds("remote-exec", `inline=["ssh-add -l | grep -c 'key of'"]`,
			m.connection(`private_key=null, agent_identity="`+identity+`"`), "|8|")
	}
}

func TestProxy(t *testing.T) {
	m := newMachine(t)
	target := fmt.Sprint("127.0.0.1:", m.port)
	var used atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != target || r.Header.Get("Proxy-Authorization") != "Basic dTpw" {
			t.Errorf("the proxy was asked %+v", r)
			return
		}
		used.Store(true)
		far, dialErr := new(net.Dialer).DialContext(t.Context(), "tcp", target)
		near, _, err := http.NewResponseController(w).Hijack()
		if errors.Join(dialErr, err) != nil {
			return
		}
		defer near.Close()
		defer far.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	defer proxy.Close()
	through := fmt.Sprintf(`proxy_host="127.0.0.1", proxy_port=%d, proxy_user_name="u", proxy_user_password="p"`,
		proxy.Listener.Addr().(*net.TCPAddr).Port)
	m.succeeds("remote-exec", `inline=["echo hello"]`, m.connection(through), "|hello|")
	if !used.Load() {
		t.Error("the proxy was passed by")
	}
}

// A real sshd takes passwords only from the system's accounts. This server refuses the first login, as a booting machine may.
func TestPasswordIsTriedAgain(t *testing.T) {
	m := newMachine(t)
	given := make(chan string, 100)
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		given <- string(password)
		if len(given) == 1 {
			return nil, errors.New("not yet")
		}
		return nil, nil
	}}
	hostKey, err := ssh.ParsePrivateKey([]byte(m.read("host")))
	if err != nil {
		t.Fatal(err)
	}
	config.AddHostKey(hostKey)
	m.port = serve(t, "tcp", "127.0.0.1:0", func(conn net.Conn) { _, _, _, _ = ssh.NewServerConn(conn, config) }).(*net.TCPAddr).Port
	m.succeeds("remote-exec", `scripts=[]`, m.connection(`private_key=null, password="pw"`), "Connected.|")
	if len(given) != 2 || <-given != "pw" {
		t.Errorf("%d passwords were given", len(given))
	}
}

package tfproto

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/environ"
)

// Command says how to run a provider binary.
type Command struct {
	// Provider names the provider in errors and logs.
	Provider addrs.Provider
	// Path is the binary's. If it is relative, then to Dir; a bare name is sought in this process's PATH.
	Path string
	// Dir is the working directory, and Env the whole environment, as NAME=VALUE entries.
	Dir string
	Env []string
	// Log takes the provider's logs, at the level that TF_LOG_PROVIDER or TF_LOG in Env names.
	// It must be safe for concurrent use. Without it, or a level, the provider is told to write none.
	Log io.Writer
	// Schema, if an earlier process of the same binary gave one, spares this one the work.
	Schema *ProviderSchema
	// RenewAfter, unless it is zero, replaces the process with a new one whenever it has answered about that
	// many calls, since terraform-plugin-framework keeps some 13 kB of each for good. It applies only to a
	// provider that takes no configuration, and so has no session to lose.
	RenewAfter int
	// StartTimeout is how long the binary may take to announce itself. Zero means a minute.
	StartTimeout time.Duration
}

// shutdownGrace is how long a provider may take to exit when it is asked to.
const shutdownGrace = 2 * time.Second

// Start runs a provider binary. The context bounds the start alone: the process runs until the
// Provider is closed, or until this process ends, however that happens.
func Start(ctx context.Context, command Command) (Provider, error) {
	var useTLS atomic.Bool
	// Windows has no private socket, but loopback TCP.
	useTLS.Store(runtime.GOOS == "windows")
	launch := func(ctx context.Context) (*connection, error) {
		if !useTLS.Load() {
			conn, err := command.launchWhenFree(ctx, false)
			if !mayNeedTLS(err) {
				return conn, err
			}
			useTLS.Store(true)
		}
		return command.launchWhenFree(ctx, true)
	}
	conn, err := launch(ctx)
	if err != nil {
		return nil, fmt.Errorf("provider %s (%s) did not start: %w", command.Provider.ForDisplay(), command.Path, err)
	}
	return newClient(ctx, command, conn, launch)
}

// mayNeedTLS reports whether a start without TLS failed in a way that one with it may not.
// Terraform always sends a certificate, so a provider may well give up without one.
func mayNeedTLS(err error) bool {
	_, exited := errors.AsType[*exitError](err)
	return exited || errors.Is(err, errNeedsTLS)
}

// launchWhenFree waits out "text file busy", for some four seconds. A child that was forked while this
// process wrote the binary keeps it open for writing until its own exec, and any goroutine may fork.
func (c Command) launchWhenFree(ctx context.Context, useTLS bool) (*connection, error) {
	for pause := time.Millisecond; ; pause *= 2 {
		conn, err := c.launch(ctx, useTLS)
		if !errors.Is(err, syscall.ETXTBSY) || pause > 4*time.Second {
			return conn, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func (c Command) launch(ctx context.Context, useTLS bool) (*connection, error) {
	logger := c.logger()
	child := newProcess(c.Path, logger.GetLevel() != hclog.Off)
	timeout := cmp.Or(c.StartTimeout, time.Minute)
	config := &plugin.ClientConfig{
		HandshakeConfig: plugin.HandshakeConfig{
			MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
			MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
		},
		VersionedPlugins: map[int]plugin.PluginSet{5: {}, 6: {}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		AutoMTLS:         useTLS,
		SkipHostEnv:      true,
		StartTimeout:     timeout,
		Logger:           logger,
		SyncStdout:       logWriter(logger),
		SyncStderr:       io.MultiWriter(child.tail.stream(), logWriter(logger)),
		GRPCDialOptions:  dialOptions(),
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketParent(c.Env)},
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, socketDir string) (runner.Runner, error) {
			child.cmd.Dir, child.cmd.Env = c.Dir, c.environment(logger).With(handshake.Env...)
			child.socketDir = socketDir
			return child, nil
		},
	}
	host := plugin.NewClient(config)
	end := func() {
		// go-plugin would wait for good for a frozen provider to answer its request.
		defer time.AfterFunc(shutdownGrace, child.kill).Stop()
		host.Kill()
	}
	starting, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not announce itself within %s", timeout))
	defer cancel()
	spare := context.AfterFunc(starting, child.kill)
	conn, err := connect(host, config)
	// Once the connection stands nobody else can make one, and a kill leaves nothing behind.
	os.RemoveAll(child.socketDir)
	if !spare() || err != nil {
		if deadline, _ := starting.Deadline(); !time.Now().Before(deadline) {
			<-starting.Done()
		}
		child.kill()
		end()
		return nil, child.startFailure(context.Cause(starting), err)
	}
	return &connection{grpc: conn.Conn, protocol: host.NegotiatedVersion(), process: child, end: end}, nil
}

var errNeedsTLS = errors.New("it offers only TLS, or other users can reach its socket")

func connect(host *plugin.Client, config *plugin.ClientConfig) (*plugin.GRPCClient, error) {
	// go-plugin stores a certificate that a provider offers unasked, and panics if it has no place for it.
	offered := &tls.Config{MinVersion: tls.VersionTLS12}
	config.TLSConfig = offered
	address, err := host.Start()
	if err != nil {
		return nil, err
	}
	if !config.AutoMTLS {
		if offered.RootCAs != nil || !isPrivate(address) {
			return nil, errNeedsTLS
		}
		config.TLSConfig = nil
	}
	conn, err := host.Client()
	if err != nil {
		return nil, err
	}
	if info, err := os.Lstat(address.String()); err == nil && info.Mode()&os.ModeSocket != 0 {
		os.Remove(address.String())
	}
	return conn.(*plugin.GRPCClient), nil
}

// isPrivate is for providers from before 2023, which ignore the directory that they are given for their socket.
func isPrivate(address net.Addr) bool {
	socket, socketErr := os.Stat(address.String())
	dir, dirErr := os.Stat(filepath.Dir(address.String()))
	return socketErr == nil && dirErr == nil && (dir.Mode()&0o011 == 0 || socket.Mode()&0o022 == 0)
}

// socketParent is the temporary directory, unless a socket's path in it could pass the 104 bytes that macOS allows.
func socketParent(env environ.Env) string {
	if runtime.GOOS == "windows" {
		return env.Get("TEMP")
	}
	if dir := env.Get("TMPDIR"); filepath.IsAbs(dir) && len(dir) <= 60 {
		return dir
	}
	return "/tmp"
}

// startFailure says why a process that has now ended did not get as far as a connection.
func (p *process) startFailure(interruption, err error) error {
	var core, protocol int
	announced, _ := fmt.Sscanf(p.announcement(), "%d|%d|", &core, &protocol)
	switch {
	case p.cmd.Process == nil && err != nil, errors.Is(err, errNeedsTLS):
		return err
	case interruption != nil:
		return fmt.Errorf("%w%s", interruption, p.tail.report())
	case announced == 2 && protocol < 5:
		return fmt.Errorf("it speaks plugin protocol %d, which only Terraform 0.11 and older can use. Select a release of the provider "+
			"that supports Terraform 0.12 or later and run \"tfhost init -upgrade\"; it can take over the objects in the state", protocol)
	case announced == 2 && protocol > 6:
		return fmt.Errorf("it speaks plugin protocol %d, and tfhost only 5 and 6. Select an earlier release of the provider", protocol)
	case announced == 2:
		return fmt.Errorf("%w%s", err, p.tail.report())
	case strings.TrimSpace(p.announcement()) != "":
		return fmt.Errorf("it printed %q in place of a plugin's handshake%s", p.announcement(), p.tail.report())
	default:
		return p.exitError()
	}
}

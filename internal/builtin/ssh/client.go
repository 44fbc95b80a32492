package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

const (
	keepAliveEvery = 5 * time.Second
	// silenceLimit is how long a machine may leave a keep-alive unanswered before it is taken to be gone.
	silenceLimit = 2 * time.Minute
)

// Client is a login on a machine.
type Client struct {
	ssh          *ssh.Client
	windows      bool
	forwardAgent bool

	cancel     context.CancelFunc
	supervisor sync.WaitGroup
}

// supervise cuts the connection when the context ends, the client is closed or the machine falls silent.
func (c *Client) supervise(ctx context.Context, cut func()) {
	ctx, c.cancel = context.WithCancel(ctx)
	c.supervisor.Go(func() {
		<-ctx.Done()
		cut()
	})
	c.supervisor.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(keepAliveEvery):
			}
			silence := time.AfterFunc(silenceLimit, c.cancel)
			_, _, _ = c.ssh.SendRequest("keepalive@openssh.com", true, nil) // A refusal is an answer too.
			silence.Stop()
		}
	})
}

// Close ends the login.
func (c *Client) Close() {
	c.cancel()
	c.supervisor.Wait()
}

// Execute runs the script at a path on the machine, and writes all its output to out.
func (c *Client) Execute(path string, out io.Writer) error {
	session, err := c.ssh.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	if c.forwardAgent {
		_ = agent.RequestAgentForwarding(session) // Servers may forbid it.
	}
	command := c.quote(path)
	if !c.windows {
		// sudo may demand a terminal, and it makes the script end with the connection. Servers may forbid this too.
		_ = session.RequestPty("xterm", 40, 80, ssh.TerminalModes{ssh.ECHO: 0})
		if !strings.HasPrefix(path, "/") {
			command = c.quote("./" + path)
		}
		command = "chmod 700 " + command + " && " + command
	}
	session.Stdout, session.Stderr = out, out
	err = session.Run(command)
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return fmt.Errorf("the command failed: exit status %d", exit.ExitStatus())
	} else if err != nil {
		return fmt.Errorf("the connection ended before the command did: %w", err)
	}
	return nil
}

// quote makes a path one word for the machine's shell. Windows allows no double quote in a path.
func (c *Client) quote(path string) string {
	if c.windows {
		return `"` + strings.ReplaceAll(path, `"`, "") + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

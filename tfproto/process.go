package tfproto

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tfhost/tfhost/internal/child"
)

// process is a provider's process, as go-plugin's runner.Runner. go-plugin's own would share our
// standard input, outlive us, and wait for whatever has inherited the provider's output.
type process struct {
	cmd       *exec.Cmd
	kill      context.CancelFunc
	socketDir string

	stdout, stderr *io.PipeReader
	pipes          []*io.PipeWriter
	firstLine      headWriter
	tail           tail

	exited   chan struct{}
	reported sync.Once
}

func newProcess(path string, logged bool) *process {
	ctx, kill := context.WithCancel(context.Background())
	p := &process{cmd: exec.CommandContext(ctx, path), kill: kill, exited: make(chan struct{})}
	var stdout, stderr *io.PipeWriter
	p.stdout, stdout = io.Pipe()
	p.stderr, stderr = io.Pipe()
	p.pipes = []*io.PipeWriter{stdout, stderr}
	p.cmd.Stdout, p.cmd.Stderr = io.MultiWriter(&p.firstLine, stdout), p.tail.stream()
	if logged {
		p.cmd.Stderr = io.MultiWriter(p.cmd.Stderr, stderr)
	}
	p.cmd.WaitDelay = 250 * time.Millisecond
	return p
}

func (p *process) Start(context.Context) error {
	wait, err := child.Start(p.cmd)
	if err != nil {
		return err
	}
	go func() {
		_ = wait() // The outcome is in cmd.ProcessState.
		p.kill()
		close(p.exited)
		for _, pipe := range p.pipes {
			pipe.Close()
		}
	}()
	return nil
}

func (p *process) Wait(context.Context) error {
	<-p.exited
	if !p.cmd.ProcessState.Success() {
		return errors.New(p.cmd.ProcessState.String())
	}
	return nil
}

func (p *process) Kill(context.Context) error {
	p.kill()
	return nil
}

// ID is empty until the process has started.
func (p *process) ID() string {
	if p.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(p.cmd.Process.Pid)
}

func (p *process) Name() string                    { return p.cmd.Path }
func (p *process) Stdout() io.ReadCloser           { return p.stdout }
func (p *process) Stderr() io.ReadCloser           { return p.stderr }
func (p *process) Diagnose(context.Context) string { return "" }

func (p *process) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (p *process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// announcement is the first line of the standard output of a process that has ended.
func (p *process) announcement() string {
	line, _, _ := bytes.Cut(p.firstLine, []byte("\n"))
	return string(line)
}

// headWriter keeps the start of what is written to it.
type headWriter []byte

func (h *headWriter) Write(data []byte) (int, error) {
	const limit = 200
	*h = append(*h, data[:min(len(data), limit-len(*h))]...)
	return len(data), nil
}

// exitError says that a provider's process ended unasked.
type exitError struct{ status, output string }

func (e *exitError) Error() string {
	return fmt.Sprintf("its process ended (%s)%s", e.status, e.output)
}

// exitError has all of the last output the first time. Every other call fails too, and gets one line of it.
func (p *process) exitError() error {
	err := &exitError{status: p.cmd.ProcessState.String()}
	if lines := p.tail.lines(); len(lines) > 0 {
		err.output = ": " + strings.TrimSpace(lines[0])
	}
	p.reported.Do(func() { err.output = p.tail.report() })
	return err
}

// explain turns gRPC's account of a failed call into the cause.
func (c *connection) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failure := status.Convert(err)
	if c.process != nil && failure.Code() == codes.Unavailable {
		// The connection breaks a moment before the exit is seen.
		select {
		case <-c.process.exited:
			return c.process.exitError()
		case <-time.After(shutdownGrace):
		}
	}
	return errors.New(failure.Message())
}

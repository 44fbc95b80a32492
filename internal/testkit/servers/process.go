// Package servers starts real PostgreSQL, S3 and DynamoDB servers on loopback, for tests and
// benchmarks. Each Start function takes the directory of a package that .ci/tools installs
// (testenv.Package finds it), and gives a server that the caller must stop.
package servers

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const startTimeout = 3 * time.Minute

// process is a server with a directory of its own.
type process struct {
	// Address is the host and port to connect to.
	Address string
	dir     string
	cmd     *exec.Cmd
	// quit is the signal that ends it at once, with its children.
	quit   os.Signal
	exited chan struct{}
}

func newProcess(port int) (*process, error) {
	dir, err := os.MkdirTemp("", "tfhost-server-")
	return &process{Address: fmt.Sprint("127.0.0.1:", port), dir: dir, quit: os.Kill}, err
}

// start runs the command and waits until ready succeeds.
func (p *process) start(ctx context.Context, cmd *exec.Cmd, ready func(context.Context) error) error {
	logPath := filepath.Join(p.dir, "log")
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err = ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
		}
		output, _ := os.ReadFile(logPath)
		return fmt.Errorf("%s did not start: %w\n%s", filepath.Base(cmd.Path), err, output[max(len(output)-4000, 0):])
	}
}

// Kill ends the server as a crash would, and keeps its data.
func (p *process) Kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Signal(p.quit)
		<-p.exited
	}
}

// Stop ends the server and removes its data.
func (p *process) Stop() {
	p.Kill()
	_ = os.RemoveAll(p.dir)
}

// freePort gives a port that is free, as are those at the offsets from it. It lies below
// the range from which the system hands out ports, so that nothing takes it by chance.
func freePort(ctx context.Context, offsets ...int) int {
	for {
		port, free := 11000+rand.IntN(9000), true
		for _, offset := range append(offsets, 0) {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port+offset))
			free = free && err == nil
			if err == nil {
				_ = listener.Close()
			}
		}
		if free || ctx.Err() != nil {
			return port
		}
	}
}

// command outlives the context that starts it.
func command(program string, args ...string) *exec.Cmd {
	return exec.CommandContext(context.Background(), program, args...)
}

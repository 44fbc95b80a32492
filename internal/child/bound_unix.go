//go:build unix && !linux

package child

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"syscall"
)

// startBound leaves a shell to watch a pipe from us. It kills the child if the pipe closes without a word.
func startBound(cmd *exec.Cmd) (func() error, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	watcher := exec.CommandContext(context.Background(), "/bin/sh", "-c",
		`read -r word || kill -KILL "$1"`, "sh", strconv.Itoa(cmd.Process.Pid))
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, fmt.Errorf("watch the process: %w", err)
	}
	return func() error {
		err := cmd.Wait()
		_, _ = io.WriteString(lifeline, "ended\n")
		_ = watcher.Wait()
		return err
	}, nil
}

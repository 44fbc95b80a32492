//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the command a process group of its own, so that a signal to ours does not cut its work short,
// and cancelling it ends its children too. Under a terminal it stays in ours: only the foreground group
// may prompt there, as credential helpers and sudo do.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if terminal, err := os.Open("/dev/tty"); err == nil {
		terminal.Close()
		return
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

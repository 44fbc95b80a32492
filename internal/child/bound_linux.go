package child

import (
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

// startBound has the kernel kill the child when the thread that started it ends, and so holds that thread meanwhile.
func startBound(cmd *exec.Cmd) (func() error, error) {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	started, ended := make(chan error), make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			ended <- cmd.Wait()
		}
	}()
	return sync.OnceValue(func() error { return <-ended }), <-started
}

//go:build unix

package servers

import (
	"os"
	"syscall"
)

// unprivileged runs a program as nobody if this process is root.
func unprivileged() *syscall.SysProcAttr {
	if os.Geteuid() != 0 {
		return nil
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}

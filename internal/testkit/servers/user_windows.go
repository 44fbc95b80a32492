package servers

import "syscall"

func unprivileged() *syscall.SysProcAttr { return nil }

// Package child starts processes that end when this one does, even if it is killed.
package child

import "os/exec"

// Start starts a command that was made with exec.CommandContext, and gives the function to call in place of its Wait.
func Start(cmd *exec.Cmd) (wait func() error, err error) {
	isolate(cmd)
	return startBound(cmd)
}

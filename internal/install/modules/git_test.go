//go:build unix

package modules

import (
	"os"
	"os/exec"
	"testing"

	"github.com/tfhost/tfhost/internal/environ"
)

func TestGitMayLeaveAProcessRunning(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	git := gitCommand{env: environ.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}}
	// The process lasts as long as the test's directory.
	if err := git.run(t.Context(), dir, []string{"-c", `alias.linger=!while [ -d "$HOME" ]; do sleep 1; done &`, "linger"}); err != nil {
		t.Error(err)
	}
}

package hostlogin

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/tfhost/tfhost/internal/environ"
)

// OpenBrowser shows a page if the system has a program for that. The browser outlives the login.
func OpenBrowser(ctx context.Context, env environ.Env, address string) {
	command := []string{"xdg-open", address}
	switch runtime.GOOS {
	case "darwin":
		command[0] = "open"
	case "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler", address}
	}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		program, err := exec.LookPath(filepath.Join(dir, command[0]))
		if err != nil || !filepath.IsAbs(program) {
			continue
		}
		cmd := exec.CommandContext(context.WithoutCancel(ctx), program, command[1:]...)
		cmd.Env = env
		if cmd.Start() == nil {
			go func() { _ = cmd.Wait() }()
		}
		return
	}
}

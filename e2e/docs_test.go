//go:build unix

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestCommandsInTheDocs runs each page's blocks of commands as written, in a directory with a state of Terraform 0.11's.
func TestCommandsInTheDocs(t *testing.T) {
	t.Parallel()
	found := 0
	for _, page := range append(testenv.Glob(t, "../docs/*.md"), "../README.md") {
		commands := commandsIn(t, page)
		found += len(commands)
		if len(commands) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir, env := documentedDirectory(t), testenv.Env(t)
			env = env.With("PATH=" + filepath.Join(dir, "bin") + ":" + env.Get("PATH"))
			testenv.Run(t, dir, env, "sh", "-c", "tfhost init -plugin-dir=mirror && tfhost -chdir=estates/one init -plugin-dir=../../mirror")
			if strings.HasPrefix(commands[0], "terraform ") {
				testenv.Run(t, dir, env, "sh", "-c", "tfhost state upgrade")
			}
			for _, command := range commands {
				testenv.Run(t, dir, env, "sh", "-c", "echo yes | "+command)
			}
		})
	}
	if found == 0 {
		t.Error("the docs show no command")
	}
}

func commandsIn(t *testing.T, page string) (commands []string) {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	command := regexp.MustCompile(`(?m)^(?: +- )?((?:tfhost|terraform) .*)$`)
	for _, block := range regexp.MustCompile("(?s)```(?:sh|yaml)\n.*?```").FindAllString(string(text), -1) {
		for _, match := range command.FindAllStringSubmatch(block, -1) {
			commands = append(commands, match[1])
		}
	}
	return commands
}

// documentedDirectory has what the docs' commands name: mirror, estates, and both programs.
func documentedDirectory(t *testing.T) string {
	dir, estate := t.TempDir(), os.DirFS("testdata/release")
	if err := errors.Join(
		os.CopyFS(dir, estate),
		os.CopyFS(filepath.Join(dir, "estates", "one"), estate),
		os.Symlink(testenv.Mirror(t), filepath.Join(dir, "mirror")),
		os.Mkdir(filepath.Join(dir, "bin"), 0o755),
		os.Symlink(testenv.Tfhost(t), filepath.Join(dir, "bin", "tfhost")),
		os.Symlink(testenv.Program(t, "terraform"), filepath.Join(dir, "bin", "terraform")),
	); err != nil {
		t.Fatal(err)
	}
	return dir
}

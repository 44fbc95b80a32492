package e2e

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/registrytest"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// twins are two directories with the same files: one for Terraform and one for tfhost.
type twins struct {
	*testing.T
	registry *registrytest.Server
	env      environ.Env
	// theirs and ours are the directories; terraform and tfhost the programs.
	theirs, ours, terraform, tfhost string
}

func newTwins(t *testing.T) *twins {
	t.Parallel()
	registry := registrytest.New(t)
	return &twins{
		T: t, registry: registry, env: testenv.Env(t).With(registry.Trust),
		theirs: t.TempDir(), ours: t.TempDir(), terraform: testenv.Program(t, "terraform"), tfhost: testenv.Tfhost(t),
	}
}

func (t *twins) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *twins) writeFile(path, text string) {
	t.Helper()
	t.must(os.MkdirAll(filepath.Dir(path), 0o755))
	t.must(os.WriteFile(path, []byte(strings.ReplaceAll(text, "HOST", t.registry.Host)), 0o644))
}

// write puts a file into both directories, with the registry's hostname for HOST.
func (t *twins) write(name, text string) {
	t.writeFile(filepath.Join(t.theirs, name), text)
	t.writeFile(filepath.Join(t.ours, name), text)
}

func (t *twins) remove(name string) {
	t.must(errors.Join(os.RemoveAll(filepath.Join(t.theirs, name)), os.RemoveAll(filepath.Join(t.ours, name))))
}

func (t *twins) configure(text string) { t.writeFile(t.env.Get("TF_CLI_CONFIG_FILE"), text) }

func (t *twins) exec(dir, program string, args []string) (string, bool) {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, t.env
	output, err := cmd.CombinedOutput()
	return string(output), err == nil
}

// run gives a command to both programs, which must succeed or fail as said, and leave the same files.
// It gives what Terraform and tfhost printed.
func (t *twins) run(succeeds bool, args ...string) (theirs, ours string) {
	t.Helper()
	theirs, ok := t.exec(t.theirs, t.terraform, args)
	if ok != succeeds {
		t.Fatalf("terraform %q: success is %v:\n%s", args, ok, theirs)
	}
	ours, ok = t.exec(t.ours, t.tfhost, args)
	if ok != succeeds {
		t.Fatalf("tfhost %q: success is %v:\n%s", args, ok, ours)
	}
	if diff := cmp.Diff(t.files(t.theirs), t.files(t.ours)); diff != "" {
		t.Fatalf("after %q the files differ (-terraform +tfhost):\n%s", args, diff)
	}
	return theirs, ours
}

// files gives each file's text, or its size if it is large, and where each link leads.
func (t *twins) files(dir string) map[string]string {
	files := map[string]string{}
	t.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			if err == nil && entry.Name() == ".git" {
				return fs.SkipDir
			}
			return err
		}
		name := strings.TrimPrefix(path, dir)
		if filepath.Ext(name) == ".lock" {
			// OpenTofu leaves one beside each provider.
			return nil
		}
		if target, err := os.Readlink(path); err == nil {
			files[name] = "-> " + strings.TrimPrefix(target, dir)
			return nil
		}
		data, err := os.ReadFile(path)
		files[name] = string(data)
		if len(data) > 1<<20 {
			files[name] = strconv.Itoa(len(data))
		}
		return err
	}))
	if len(files) == 0 {
		t.Fatalf("no files in %s", dir)
	}
	return files
}

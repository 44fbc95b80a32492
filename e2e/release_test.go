//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// cloneCheckout gives a repository of what is committed, which is all that a release may rely on.
func cloneCheckout(t *testing.T) string {
	clone := filepath.Join(t.TempDir(), "tfhost")
	testenv.Run(t, "..", os.Environ(), "git", "clone", "--quiet", ".", clone)
	return clone
}

func TestReleaseArchive(t *testing.T) {
	testenv.Full(t)
	goreleaser, clone, unpacked := testenv.Program(t, "goreleaser"), cloneCheckout(t), t.TempDir()
	testenv.Run(t, clone, os.Environ(), goreleaser, "release", "--snapshot", "--clean", "--parallelism=1", "--timeout=80m")
	archive := func(ending string) string {
		matches, _ := filepath.Glob(filepath.Join(clone, "dist", "tfhost_*_"+ending))
		if len(matches) != 1 {
			t.Fatalf("want one archive that ends in %s, got %v", ending, matches)
		}
		return matches[0]
	}
	archive("linux_arm64.tar.gz")
	archive("darwin_arm64.tar.gz")
	archive("windows_amd64.zip")
	testenv.Run(t, unpacked, os.Environ(), "tar", "-xzf", archive(runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"))
	doMainJob(t, filepath.Join(unpacked, "tfhost"))
}

func TestGoInstallFromAGitURL(t *testing.T) {
	testenv.Full(t)
	const module = "github.com/tfhost/tfhost"
	clone, bin := cloneCheckout(t), t.TempDir()
	commit := strings.TrimSpace(testenv.Run(t, clone, os.Environ(), "git", "rev-parse", "HEAD"))
	env := environ.Env(os.Environ()).With("GOBIN="+bin, "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+clone+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	testenv.Run(t, bin, env, "go", "install", module+"/cmd/tfhost@"+commit)
	doMainJob(t, filepath.Join(bin, "tfhost"))
}

// doMainJob takes over a state of Terraform 0.11's, and adds an object through a real provider.
func doMainJob(t *testing.T, tfhost string) {
	dir, env := t.TempDir(), testenv.Env(t)
	if err := os.CopyFS(dir, os.DirFS("testdata/release")); err != nil {
		t.Fatal(err)
	}
	testenv.Run(t, dir, env, tfhost, "init", "-plugin-dir="+testenv.Mirror(t))
	testenv.Run(t, dir, env, tfhost, "state", "upgrade")
	if output := testenv.Run(t, dir, env, tfhost, "apply", "-auto-approve"); !strings.Contains(output, "1 added, 0 changed, 0 destroyed") {
		t.Errorf("the apply should add one object and keep the old one:\n%s", output)
	}
	testenv.Run(t, dir, env, tfhost, "plan", "-detailed-exitcode")
}

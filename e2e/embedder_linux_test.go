package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestEmbedderLeavesNothingBehind builds testdata/embedder in a module of its own, and runs it.
func TestEmbedderLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	mirror, module := testenv.Mirror(t), t.TempDir()
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(module, os.DirFS("testdata/embedder")); err != nil {
		t.Fatal(err)
	}
	// With the project's own requirements, the build needs nothing but the module cache.
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(module, name), data, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	const project = "github.com/tfhost/tfhost"
	goEnv := environ.Env(os.Environ()).With("GOPROXY=off")
	testenv.Run(t, module, goEnv, "go", "mod", "edit", "-module=example.com/embedder",
		"-require="+project+"@v0.0.0", "-replace="+project+"="+root)
	build, cycles := []string{"build", "-o", "embedder"}, "-cycles=32"
	if testenv.IsFull() {
		build, cycles = append(build, "-race"), "-cycles=500"
	}
	testenv.Run(t, module, goEnv, "go", build...)

	// Short, as the providers' sockets lie in it.
	temporary, err := os.MkdirTemp("", "e")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(temporary)
	report := testenv.Run(t, module, testenv.Env(t).With("TMPDIR="+temporary), filepath.Join(module, "embedder"), cycles, t.TempDir(), mirror)
	t.Log(report)
	if !strings.Contains(report, "cancelled; before") {
		t.Error("the program made no report")
	}
}

package testenv

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// builds holds a func() (string, error) for each package that this test binary has asked for.
var builds sync.Map

// Tfhost is the path of the tfhost binary, built from the working tree.
func Tfhost(t testing.TB) string {
	t.Helper()
	return Build(t, "./cmd/tfhost")
}

// Build builds a main package, named from the module's root, once for a test package, and gives the binary's path.
// The binary lies in bin/test, where the next run overwrites it, or finds it up to date and links nothing.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(t.Context(), pkg) }))
	binary, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

func build(ctx context.Context, pkg string) (string, error) {
	root, testPackage, err := locate()
	if err != nil {
		return "", err
	}
	if err := dependOnSources(root); err != nil {
		return "", err
	}
	// Test packages run side by side, so each has a directory of its own.
	binary := filepath.Join(root, "bin", "test", testPackage, path.Base(pkg))
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, pkg)
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build %s: %w\n%s", pkg, err, output)
	}
	return binary, nil
}

// locate gives the root of the checkout, from a nested module too, and the test package's directory within it.
func locate() (root, testPackage string, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", "", err
	}
	for root = dir; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "cmd", "tfhost")); err == nil {
			testPackage, err = filepath.Rel(root, dir)
			return root, testPackage, err
		}
	}
	return "", "", fmt.Errorf("no checkout of tfhost above %s", dir)
}

// dependOnSources lists every source directory. go test notes what a test opens, but not what its child
// processes do, and would otherwise report a cached pass for a binary that has changed.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == root {
			return err
		}
		if name := entry.Name(); name == "bin" || name == "testdata" || strings.HasPrefix(name, ".") {
			return filepath.SkipDir
		}
		return nil
	})
}

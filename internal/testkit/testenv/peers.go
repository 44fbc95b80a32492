// Package testenv gives tests the real programs and providers that .ci/tools installs, an environment
// that holds nothing of the developer's, and the project's own binaries.
//
// Everything installed lies under $TFHOST_PEERS, by default ~/.cache/tfhost-peers:
//
//	bin/NAME       terraform, tofu, terraform-0.11, terraform-0.12, terraform-0.13, terraform-1.5, ...
//	pkg/NAME       a whole conda package, for programs that need their neighbours
//	mirror/        current providers, in the layout that init -plugin-dir takes
//	plugins-0.11/  providers of 2018, in one flat folder
//	plugins-0.12/  providers of 2020, in one flat folder
//
// A test that asks for something missing is skipped; with TFHOST_REQUIRE_PEERS=1 it fails.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Program is the path of an installed program, such as "terraform".
func Program(t testing.TB, name string) string {
	t.Helper()
	return installed(t, "bin", name)
}

// Package is the directory of an installed conda package, with its own bin and lib.
func Package(t testing.TB, name string) string {
	t.Helper()
	return filepath.Dir(installed(t, "pkg", name, ".complete"))
}

// Mirror is the directory of current providers, for -plugin-dir.
func Mirror(t testing.TB) string {
	t.Helper()
	return filepath.Dir(installed(t, "mirror", "registry.terraform.io"))
}

// Provider is the path of the binary of a current provider, such as "null". Only tests that call Full may ask for "aws".
func Provider(t testing.TB, name string) string {
	t.Helper()
	return installed(t, "mirror", "registry.terraform.io", "hashicorp", name, "*",
		runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-*")
}

// Plugins is the flat directory of the providers that went with an old release: "0.11" or "0.12".
func Plugins(t testing.TB, release string) string {
	t.Helper()
	return filepath.Dir(installed(t, "plugins-"+release, "terraform-provider-*"))
}

// Full skips a slow test, unless TFHOST_FULL=1 as in .ci/full.
func Full(t testing.TB) {
	t.Helper()
	if !IsFull() {
		t.Skip("slow: run .ci/full, or set TFHOST_FULL=1")
	}
}

// IsFull reports whether the slow tests run, for a test that has a quick and a long form.
func IsFull() bool { return os.Getenv("TFHOST_FULL") == "1" }

// IsUpdate reports whether tests rewrite their recordings and expected output.
func IsUpdate() bool { return os.Getenv("TFHOST_UPDATE") == "1" }

// HasProgram reports whether a program is installed, for a test that can do without it.
func HasProgram(t testing.TB, name string) bool {
	t.Helper()
	return find(t, "bin", name) != ""
}

// HasMirror reports whether the current providers are installed, for a test that can do without them.
func HasMirror(t testing.TB) bool {
	t.Helper()
	return find(t, "mirror", "registry.terraform.io") != ""
}

// installed is find for a test that cannot go on without the path.
func installed(t testing.TB, pattern ...string) string {
	t.Helper()
	path := find(t, pattern...)
	if path == "" {
		t.Skipf(notInstalled, filepath.Join(peersDir(t), filepath.Join(pattern...)))
	}
	return path
}

const notInstalled = "%s is not installed: run .ci/tools (for the AWS provider, .ci/tools full)"

// find gives the last path under the peers' directory that matches a pattern, or "".
func find(t testing.TB, pattern ...string) string {
	t.Helper()
	path := filepath.Join(peersDir(t), filepath.Join(pattern...))
	matches, err := filepath.Glob(path)
	if err != nil {
		t.Fatal(err)
	}
	if len(matches) > 0 {
		return matches[len(matches)-1]
	}
	if os.Getenv("TFHOST_REQUIRE_PEERS") == "1" {
		t.Fatalf(notInstalled, path)
	}
	return ""
}

func peersDir(t testing.TB) string {
	t.Helper()
	if dir := os.Getenv("TFHOST_PEERS"); dir != "" {
		return dir
	}
	home, err := os.UserHomeDir()
	if err != nil {
		t.Fatalf("set TFHOST_PEERS: %v", err)
	}
	return filepath.Join(home, ".cache", "tfhost-peers")
}

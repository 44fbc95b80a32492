// Package environ holds an environment as a value, so that no workspace reads or changes the process's.
package environ

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Env is a list of NAME=VALUE entries, as os.Environ gives them. The last entry for a name wins.
type Env []string

// Lookup gives a variable's value, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, entry := range slices.Backward(e) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// Get gives a variable's value, or nothing.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// With gives a copy of e with further entries.
func (e Env) With(entries ...string) Env { return slices.Concat(e, entries) }

// LookPath searches e's PATH, where exec.LookPath would search this process's. It leaves a path as it is.
func (e Env) LookPath(name string) (string, error) {
	if filepath.Base(name) != name {
		return name, nil
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return program, nil
		}
	}
	return "", fmt.Errorf("the program %q is not in PATH", name)
}

// Home is the user's home directory, or nothing.
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return e.Get("USERPROFILE")
	}
	return e.Get("HOME")
}

// CacheDir is the user's directory for caches, or nothing.
func (e Env) CacheDir() string {
	switch xdg := e.Get("XDG_CACHE_HOME"); {
	case filepath.IsAbs(xdg):
		return xdg
	case runtime.GOOS == "windows":
		return e.Get("LocalAppData")
	case e.Home() == "":
		return ""
	case runtime.GOOS == "darwin":
		return filepath.Join(e.Home(), "Library", "Caches")
	default:
		return filepath.Join(e.Home(), ".cache")
	}
}

package ecosystem

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// offlineEnv is a clean environment in which providers come from the mirror and nowhere else.
func offlineEnv(t *testing.T, mirror string) map[string]string {
	t.Helper()
	env := map[string]string{}
	for _, entry := range testenv.Env(t) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	writeFile(t, env["TF_CLI_CONFIG_FILE"], fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror))
	return env
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

func TestAppliesOnce(t *testing.T) {
	dir, env := t.TempDir(), testenv.Env(t)
	var out strings.Builder
	for _, want := range []string{"2 to add", "No changes"} {
		out.Reset()
		if err := run(t.Context(), dir, []string{testenv.Mirror(t)}, env, &out); err != nil || !strings.Contains(out.String(), want) {
			t.Fatalf("want %q: %v\n%s", want, err, &out)
		}
	}
	_, name, _ := strings.Cut(out.String(), "name = ")
	if script, err := os.ReadFile(filepath.Join(dir, "greet.sh")); err != nil || string(script) != "echo ${USER}, meet "+name {
		t.Errorf("the script is %q: %v", script, err)
	}
}

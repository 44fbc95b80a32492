package main

import (
	"os"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

func checkOutput(t *testing.T, output string) {
	t.Helper()
	for _, want := range []string{"Plan: 1 to add, 0 to change, 0 to destroy.", `retirement = "2030-04-01T09:30:00Z"`, "No changes."} {
		if !strings.Contains(output, want) {
			t.Fatalf("the output lacks %q:\n%s", want, output)
		}
	}
}

func TestWithAnInstalledProvider(t *testing.T) {
	var output strings.Builder
	d := demo{tfhost: testenv.Tfhost(t), pluginDir: testenv.Mirror(t), env: testenv.Env(t), out: &output}
	if err := d.run(t.Context()); err != nil {
		t.Fatalf("%v\n%s", err, &output)
	}
	checkOutput(t, output.String())
}

// This builds the provider, which Go may first have to download.
func TestAsTheReadmeRunsIt(t *testing.T) {
	testenv.Full(t)
	checkOutput(t, testenv.Run(t, "../..", os.Environ(), "go", "run", "./examples/upgrade"))
}

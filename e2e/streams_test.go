package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestJSONStreamsEqualTerraforms runs the commands at the top of testdata/streams.txtar with
// both tools, each in a directory of its own. "use NAME" makes that file the configuration.
func TestJSONStreamsEqualTerraforms(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/streams.txtar")
	if err != nil {
		t.Fatal(err)
	}
	want := runForStreams(t, testenv.Program(t, "terraform"), archive)
	if diff := cmp.Diff(want, runForStreams(t, testenv.Tfhost(t), archive)); diff != "" {
		t.Errorf("-Terraform +tfhost:\n%s", diff)
	}
}

type stream struct {
	Command  string
	Status   int
	Messages []string
}

func runForStreams(t *testing.T, program string, archive *txtar.Archive) (streams []stream) {
	dir, env := t.TempDir(), testenv.Env(t)
	for line := range strings.Lines(string(archive.Comment)) {
		switch args := strings.Fields(line); args[0] {
		case "use":
			file := archive.Files[slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == args[1] })]
			if err := os.WriteFile(filepath.Join(dir, "main.tf"), file.Data, 0o600); err != nil {
				t.Fatal(err)
			}
		case "init":
			testenv.Run(t, dir, env, program, "init", "-plugin-dir="+testenv.Mirror(t))
		default:
			cmd := exec.CommandContext(t.Context(), program, slices.Insert(args, 1, "-json")...)
			cmd.Dir, cmd.Env = dir, env
			output, _ := cmd.Output() // The status is compared.
			streams = append(streams, stream{line, cmd.ProcessState.ExitCode(), comparableMessages(t, output)})
		}
	}
	return streams
}

// comparableMessages leaves out what may differ: order, times, new ids, tfhost's own prose, and its diagnostics' details.
func comparableMessages(t *testing.T, output []byte) (messages []string) {
	for line := range bytes.Lines(output) {
		var message map[string]any
		if err := json.Unmarshal(line, &message); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		delete(message, "tfhost")
		blank(message, "@timestamp")
		if kind, _ := message["type"].(string); kind != "change_summary" && !strings.Contains(kind, "action") {
			blank(message, "@message")
		}
		blank(message["hook"], "id_value", "elapsed_seconds", "output")
		if diagnostic, ok := message["diagnostic"].(map[string]any); ok {
			message["diagnostic"] = diagnostic["severity"]
		}
		text, _ := json.Marshal(message)
		messages = append(messages, string(text))
	}
	slices.Sort(messages)
	return messages
}

func blank(object any, keys ...string) {
	members, _ := object.(map[string]any)
	for _, key := range keys {
		if _, ok := members[key]; ok {
			members[key] = ""
		}
	}
}

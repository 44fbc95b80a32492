package cli

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/environ"
)

func TestEveryCommandHasHelpAGroupAndARowInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, c := range commands() {
		if seen[c.name] {
			t.Errorf("%q is listed twice", c.name)
		}
		seen[c.name] = true
		if c.hidden {
			continue
		}
		group, _ := findCommand(strings.Fields(strings.TrimSuffix(c.name, c.word())))
		if !strings.Contains(group.help(), "\n  "+c.word()+" ") || !strings.Contains(c.help(), "\n\n"+strings.Fields(c.summary)[0]) {
			t.Errorf("%q is missing from the help", c.name)
		}
		if c.setup != nil && !strings.Contains(string(manual), "\n| `"+c.name) {
			t.Errorf("%q has no row in docs/commands.md", c.name)
		}
	}
}

func TestArgumentsFromTheEnvironmentComeFirst(t *testing.T) {
	env := environ.Env{"TF_CLI_ARGS=-no-color", `TF_CLI_ARGS_state_replace_provider=-state='a b' -backup="$HOME"`, "TF_CLI_ARGS_plan=-destroy"}
	line, err := parseCommandLine([]string{"-chdir=x", "state", "replace-provider", "--", "-help"}, env)
	want := []string{"-state=a b", "-backup=$HOME", "-no-color", "--", "-help"}
	if err != nil || line.dir != "x" || line.help || line.command.name != "state replace-provider" || !slices.Equal(line.args, want) {
		t.Errorf("got %q in %q with %q: %v", line.command.name, line.dir, line.args, err)
	}
}

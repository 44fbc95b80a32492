package lockstep

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

const files = `
-- main.tf --
resource "terraform_data" "a" { input = "one" }
resource "terraform_data" "b" { input = terraform_data.a.id }
`

// The tool under test is Terraform itself, in a script that then does some damage.
func TestComparisonFindsFaults(t *testing.T) {
	terraform := testenv.Program(t, "terraform")
	tests := []struct {
		name, steps, damage string
		fault               error
		message             string
	}{
		{"none", "= apply\norder create:terraform_data.a create:terraform_data.b\nsays complete", "", nil, ""},
		{"attribute", "apply", "sed -i s/one/two/ terraform.tfstate", ErrDiffers, "two"},
		{"dependency", "apply", `sed -i '/^ *"terraform_data.a"$/d' terraform.tfstate`, ErrDiffers, "Dependencies"},
		{"stray file", "validate", "touch stray", ErrDiffers, "stray"},
		{"exit status", "validate", "exit 1", ErrDiffers, "exit status 1"},
		{"output", "= validate", "echo more", ErrDiffers, "more"},
		{"secret", "validate\nhides swordfish", "echo swordfish", ErrDiffers, "swordfish"},
		{"place", "sh echo 'output \"o\" { value = var.no }' >o.tf\n! @ validate", "", nil, ""},
		{"warning", "@ apply", `echo '{"diagnostic":{"severity":"warning","range":{"filename":"main.tf","start":{"line":2}}}}'`,
			ErrDiffers, "warning main.tf:2"},
		{"turns", "turn tool\napply\nsh test -e stray\nplan\nsays 'no changes'\nturn terraform\nsh rm stray\ndestroy\nsh test ! -e stray",
			"touch stray", nil, ""},
		{"scenario", "! validate", "", ErrBroken, "exit status 0"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			tool := filepath.Join(t.TempDir(), "tool")
			script := "#!/bin/sh\n'" + terraform + "' \"$@\" || exit\ncase $1 in plan | show) exit ;; esac\n" + test.damage
			if err := os.WriteFile(tool, []byte(script), 0o755); err != nil {
				t.Fatal(err)
			}
			scenario, err := Parse([]byte(test.steps + files))
			if err != nil {
				t.Fatal(err)
			}
			err = scenario.Run(t.Context(), Options{Terraform: terraform, Tool: tool, Env: testenv.Env(t), Dir: t.TempDir()})
			if !errors.Is(err, test.fault) || err != nil && !strings.Contains(err.Error(), test.message) {
				t.Errorf("got %v, want %v with %q", err, test.fault, test.message)
			}
		})
	}
}

func TestTurnsReportEveryPlanThatDiffers(t *testing.T) {
	terraform, tool := testenv.Program(t, "terraform"), filepath.Join(t.TempDir(), "tool")
	if err := os.WriteFile(tool, []byte("#!/bin/sh\n'"+terraform+"' \"$@\" | sed s/one/two/"), 0o755); err != nil {
		t.Fatal(err)
	}
	scenario, err := Parse([]byte("turn tool\napply\ndestroy" + files))
	if err != nil {
		t.Fatal(err)
	}
	err = scenario.Run(t.Context(), Options{Terraform: terraform, Tool: tool, Env: testenv.Env(t), Dir: t.TempDir()})
	if !errors.Is(err, ErrDiffers) || !strings.Contains(err.Error(), "`apply`") || !strings.Contains(err.Error(), "`destroy`") {
		t.Errorf("got %v", err)
	}
}

func TestDiagnosticPlaces(t *testing.T) {
	const located = `{"severity":"error","summary":"any","range":{"filename":"m/main.tf","start":{"line":7}}}`
	outputs := map[string]string{
		"validate": "{\n" + `"diagnostics":[{"severity":"warning"},` + located + "," + located + "]}\n",
		"plan":     `{"type":"version"}` + "\n" + `{"diagnostic":{"severity":"warning"}}` + "\n" + `{"diagnostic":` + located + "}\n",
	}
	for command, output := range outputs {
		got, err := diagnosticPlaces([]string{command}, output)
		if want := []string{"error m/main.tf:7", "warning"}; err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", command, got, err, want)
		}
	}
}

func TestSplitWords(t *testing.T) {
	got, err := splitWords(`says  a\\.b|c "x\.y \"z\"" 'k["v"]' ''`)
	if want := []string{"says", `a\.b|c`, `x\.y "z"`, `k["v"]`, ""}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

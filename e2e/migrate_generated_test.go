package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

var (
	oldFrom  = flag.Uint64("old.from", 0, "the first seed of TestUpgradedConfigurationsKeepTheirMeaning")
	oldCount = flag.Uint64("old.count", 0, "how many seeds it runs")
)

// TestUpgradedConfigurationsKeepTheirMeaning generates a root and a module in 0.11's language, with values on the command line.
// The real 0.11.14 and today's Terraform, after the upgrade, must give the same outputs or both fail, unless there is a TODO.
func TestUpgradedConfigurationsKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	count := *oldCount
	if count == 0 {
		count = map[bool]uint64{false: 8, true: 1000}[testenv.IsFull()]
	}
	var marked, failed, spared atomic.Uint64
	t.Cleanup(func() {
		t.Logf("%d configurations: %d have a TODO, %d fail under both, and %d only under 0.11, in a conditional",
			count, marked.Load(), failed.Load(), spared.Load())
		if count >= 1000 && marked.Load()*20 >= count {
			t.Error("a TODO must not stand in for a translation")
		}
	})
	for seed := *oldFrom; seed < *oldFrom+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			files, arguments := hilGenerator{rand.New(rand.NewPCG(seed, 1))}.configuration()
			dir := writeFiles(t, files)
			want, failure := outputsUnder(t, "terraform-0.11", dir, arguments)
			testenv.Run(t, dir, testenv.Env(t), testenv.Tfhost(t), "config", "upgrade", "-from=0.11")
			upgraded := filesOutsideDataDir(t, dir)
			text := upgraded["main.tf"] + upgraded["terraform.tfvars"] + "\n# The module:\n" + upgraded["child/main.tf"]
			if todo := regexp.MustCompile(`TODO\(tfhost\).*`).FindString(text); todo != "" {
				t.Log(todo)
				marked.Add(1)
				return
			}
			got, _ := outputsUnder(t, "terraform", dir, arguments)
			switch diff := cmp.Diff(want, got); {
			case want == nil && got == nil:
				failed.Add(1)
			case want == nil && strings.Contains(failure, " ? "):
				// 0.11 also failed for an error in the result that a conditional did not choose.
				spared.Add(1)
			case diff != "":
				t.Errorf("with %q (-0.11 +today):\n%s\nThe upgrade of\n%s%s\n# The module:\n%s\nis\n%s",
					arguments, diff, files["main.tf"], files["terraform.tfvars"], files["child/main.tf"], text)
			}
		})
	}
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// outputsUnder gives nil, and what the program said, if the apply fails. It leaves nothing behind in the directory.
func outputsUnder(t *testing.T, program, dir string, arguments []string) (outputs map[string]any, failure string) {
	aside := t.TempDir()
	env, state := testenv.Env(t).With("TF_DATA_DIR="+aside, "GOGC=400"), filepath.Join(aside, "state")
	testenv.Run(t, dir, env, testenv.Program(t, program), "get")
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program),
		slices.Concat([]string{"apply", "-no-color", "-auto-approve", "-state=" + state}, arguments)...)
	cmd.Dir, cmd.Env = dir, env
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Logf("%s fails: %s", program, output)
		return nil, string(output)
	}
	text, err := os.ReadFile(state)
	if err != nil {
		t.Fatal(err)
	}
	outputs = storedOutputs(t, string(text))
	for name, value := range outputs {
		// A float could be minus zero, which a number in a state cannot.
		outputs[name] = asStrings(value)
		if value == "-0" {
			outputs[name] = "0"
		}
	}
	return outputs, ""
}

// configuration gives the files of a directory, and the flags of its apply.
func (g hilGenerator) configuration() (files map[string]string, arguments []string) {
	const depth = 2
	child := "output \"count\" { value = " + g.expand(`"<<N>>"`, depth) + " }\n" +
		"output \"switch\" { value = " + g.expand(`"<<C>>"`, depth) + " }\n" +
		"output \"any\" {\nvalue = " + g.output(depth) + "\n}\n"
	kinds := map[string]string{
		"seven": `"<<D>>"`, "digits": "3", "on": `"<<C>>"`, "off": "true", "typed_on": "false", "yes": "false", "word": `"<<S>>"`,
		"words": `["a", "<<L>>"]`, "switches": `[false, "<<C>>"]`, "options": `{ a = "<<C>>", b = true }`, "sizes": `{ a = 2, b = "<<N>>" }`,
	}
	root := "module \"child\" {\nsource = \"./child\"\n"
	for _, name := range usedIn(withPrelude(child), kinds) {
		if g.IntN(3) > 0 {
			root += name + " = " + g.expand(kinds[name], 1) + "\n"
		}
	}
	uses := []string{
		`"${module.child.count / 2}"`, `"${module.child.switch ? <S> : <S>}"`, `"on=${module.child.switch}"`,
		`"${module.child.count == <I>}"`, `"${module.child.switch == 1}"`,
	}
	root += "}\noutput \"of_child\" { value = \"${module.child.any}\" }\n" +
		"output \"with_child\" { value = " + g.expand(uses[g.IntN(len(uses))], 1) + " }\n" +
		"output \"own\" {\nvalue = " + g.output(depth) + "\n}\n"
	files = map[string]string{"main.tf": withPrelude(root), "child/main.tf": withPrelude(child), "terraform.tfvars": "\n"}

	bools, numbers := []string{"true", "false", "1", "0"}, []string{"0", "3", "41"}
	given := map[string][]string{
		"seven": numbers[1:], "minus": {"-9", "4"}, "digits": numbers, "typed": numbers[1:], "on": bools, "off": bools, "typed_on": bools,
		"yes": bools, "word": {"db", "true", "7", ""}, "empty": {"x", "1"},
	}
	for _, name := range usedIn(files["main.tf"], given) {
		switch value := given[name][g.IntN(len(given[name]))]; g.IntN(4) {
		case 0, 1:
			arguments = append(arguments, "-var", name+"="+value)
		case 2:
			if !slices.Contains(bools, value) || g.IntN(2) == 0 {
				value = `"` + value + `"`
			}
			files["terraform.tfvars"] += name + " = " + value + "\n"
		}
	}
	return files, arguments
}

// usedIn gives, in order, those of the variables that a text declares.
func usedIn[T any](text string, variables map[string]T) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(variables)), func(name string) bool {
		return !strings.Contains(text, `variable "`+name+`"`)
	})
}

// withPrelude puts before a text the variables and local values of hilPrelude that it needs.
func withPrelude(text string) string {
	uses := func(name string) bool { return regexp.MustCompile(regexp.QuoteMeta(name) + `\b`).MatchString(text) }
	for _, local := range regexp.MustCompile(`(?m)^  (\w+) +=.*\n`).FindAllStringSubmatch(hilPrelude, -1) {
		if uses("local." + local[1]) {
			text = "locals {\n" + local[0] + "}\n" + text
		}
	}
	for _, variable := range regexp.MustCompile(`(?m)^variable "(\w+)".*\n`).FindAllStringSubmatch(hilPrelude, -1) {
		if uses("var." + variable[1]) {
			text = variable[0] + text
		}
	}
	return text
}

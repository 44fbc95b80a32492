package e2e

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/statefile"
)

var roundsCount = flag.Uint64("rounds.count", 0, "how many seeds TestRoundsEndWhereTargetsDo runs")

const layeredModule = `
variable "words" {}
resource "terraform_data" "first" { input = var.words }
resource "terraform_data" "second" {
  count = length(terraform_data.first.output)
  input = [terraform_data.first.output[count.index]]
}
output "words" { value = flatten(terraform_data.second[*].output) }
`

// layered gives a configuration in which each block's instances may depend on what earlier ones give, and the
// targets of the applies that get there by hand. Each block gives a list of words, known only once it has been applied.
func layered(random *rand.Rand) (main string, byHand [][]string) {
	main = "variable \"words\" { type = list(string) }\nlocals { w0 = var.words }\n"
	var applied []string
	for n := 1; n < 4+random.IntN(4); n++ {
		from, other := fmt.Sprint("local.w", max(random.IntN(n), random.IntN(n))), fmt.Sprint("local.w", random.IntN(n))
		repetition, word, all := "", fmt.Sprintf(`"b%d"`, n), "[%s]"
		switch random.IntN(4) {
		case 0:
			repetition, word, all = "count = length("+from+")", `"c${count.index}"`, "%s"
		case 1, 2:
			repetition, word, all = "for_each = toset("+from+")", "each.key", "values(%s)"
		}
		words := fmt.Sprintf("distinct(concat([%s], slice(%s, 0, min(%d, length(%[2]s)))))", word, other, random.IntN(3))
		address, value := fmt.Sprint("terraform_data.b", n), "output"
		if random.IntN(4) == 0 {
			address, value = fmt.Sprint("module.m", n), "words"
			main += fmt.Sprintf("module \"m%d\" {\nsource = \"./m\"\n%s\nwords = %s\n}\n", n, repetition, words)
			// The module's second block needs its first, and a target cannot name that in all instances.
			byHand = append(byHand, slices.Concat(applied, []string{"instances of " + address + " " + repetition}))
		} else {
			extra := []string{"", "", "triggers_replace = var.words\nlifecycle { create_before_destroy = true }"}
			main += fmt.Sprintf("resource \"terraform_data\" \"b%d\" {\n%s\ninput = %s\n%s\n}\n", n, repetition, words, extra[random.IntN(3)])
		}
		main += fmt.Sprintf("locals { w%d = sort(distinct(flatten([for o in %s : o.%s]))) }\noutput \"w%[1]d\" { value = local.w%[1]d }\n",
			n, fmt.Sprintf(all, address), value)
		applied = append(applied, "-target="+address)
		byHand = append(byHand, slices.Clone(applied))
	}
	return main, byHand
}

// TestRoundsEndWhereTargetsDo has Terraform apply block by block with -target, and tfhost in rounds, of which it
// kills some. Both do so from nothing, and again after an edit.
func TestRoundsEndWhereTargetsDo(t *testing.T) {
	t.Parallel()
	count := *roundsCount
	if count == 0 {
		count = map[bool]uint64{false: 4, true: 300}[testenv.IsFull()]
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			main, byHand := layered(random)
			t.Log(main)
			files := map[string]string{"main.tf": main, "m/main.tf": layeredModule}
			ours, theirs, judge := writeFiles(t, files), writeFiles(t, files), testenv.Tfhost(t)
			if testenv.HasProgram(t, "terraform") {
				judge = testenv.Program(t, "terraform")
			}
			env := testenv.Env(t).With("GOGC=400")
			testenv.Run(t, ours, env, testenv.Tfhost(t), "get")
			testenv.Run(t, theirs, env, judge, "get")
			for _, pick := range random.Perm(4)[:2] {
				env := env.With("TF_VAR_words=" + []string{`["x"]`, `["x", "y"]`, `["z", "y", "w"]`, `[]`}[pick])
				applyByHand(t, theirs, env, judge, byHand)
				reported := killedRounds(t, ours, env, 1+random.IntN(8))
				testenv.Run(t, ours, env, testenv.Tfhost(t), "apply", "-allow-deferral", "-auto-approve")
				got, ids := contentOf(t, ours)
				if want, _ := contentOf(t, theirs); !cmp.Equal(want, got) {
					t.Fatalf("(-by hand +in rounds):\n%s", cmp.Diff(want, got))
				}
				for address, id := range reported {
					if ids[address] != id {
						t.Errorf("%s was reported as %s before the kill, and is %q", address, id, ids[address])
					}
				}
			}
		})
	}
}

func applyByHand(t *testing.T, dir string, env environ.Env, program string, steps [][]string) {
	for _, targets := range steps {
		if call, ok := strings.CutPrefix(targets[len(targets)-1], "instances of "); ok {
			targets = append(slices.Clone(targets[:len(targets)-1]), firstBlocksOf(t, dir, env, call)...)
		}
		if len(targets) > 0 {
			testenv.Run(t, dir, env, program, slices.Concat([]string{"apply", "-auto-approve"}, targets)...)
		}
	}
	testenv.Run(t, dir, env, program, "apply", "-auto-approve")
}

// firstBlocksOf works out a module's instances from the outputs so far, as a person would.
func firstBlocksOf(t *testing.T, dir string, env environ.Env, call string) (targets []string) {
	module, repetition, _ := strings.Cut(call, " ")
	_, from, isRepeated := strings.Cut(strings.TrimSuffix(repetition, ")"), "(local.")
	if !isRepeated {
		return []string{"-target=" + module + ".terraform_data.first"}
	}
	text := env.Get("TF_VAR_words")
	if from != "w0" {
		text = "[]"
		if content, _ := contentOf(t, dir); content[from] != "" {
			text = content[from]
		}
	}
	var words []string
	if err := json.Unmarshal([]byte(text), &words); err != nil {
		t.Fatal(err)
	}
	for i, word := range words {
		key := fmt.Sprintf("%q", word)
		if strings.HasPrefix(repetition, "count") {
			key = fmt.Sprint(i)
		}
		targets = append(targets, "-target="+module+"["+key+"].terraform_data.first")
	}
	return targets
}

// killedRounds kills an apply at one of its completions or new rounds, and gives the ids that it has reported by then.
func killedRounds(t *testing.T, dir string, env environ.Env, moment int) map[string]string {
	cmd := exec.CommandContext(t.Context(), testenv.Tfhost(t), "apply", "-allow-deferral", "-auto-approve", "-json")
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start", err)
	}
	reported := map[string]string{}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var message struct {
			Type string
			Hook struct {
				Resource struct{ Addr string }
				ID       string `json:"id_value"`
			}
		}
		if json.Unmarshal(lines.Bytes(), &message) != nil || message.Type != "apply_complete" && message.Type != "round" {
			continue
		}
		if message.Hook.ID != "" {
			reported[message.Hook.Resource.Addr] = message.Hook.ID
		}
		if moment--; moment == 0 {
			_ = cmd.Process.Kill()
		}
	}
	t.Log("the run to kill has ended with", cmd.Wait())
	return reported
}

// contentOf gives the outputs, and of each object its input, its output and its dependencies. The ids come apart.
func contentOf(t *testing.T, dir string) (content, ids map[string]string) {
	content, ids = map[string]string{}, map[string]string{}
	state, err := statefile.ReadFile(filepath.Join(dir, "terraform.tfstate"))
	if err != nil {
		return content, ids
	}
	for entry := range state.Entries() {
		attributes := jsonscan.Object(entry.Object.Attributes)
		text := fmt.Sprintf("%s %s %s %v %t", attributes["input"], attributes["output"], attributes["triggers_replace"],
			entry.Object.Dependencies, entry.Object.Tainted)
		content[entry.String()], ids[entry.String()] = strings.Join(strings.Fields(text), ""), entry.Object.ID()
	}
	for name, output := range state.Outputs {
		words := []string{}
		for _, word := range output.Value.AsValueSlice() {
			words = append(words, word.AsString())
		}
		text, _ := json.Marshal(words) // Strings cannot fail.
		content[name] = string(text)
	}
	return content, ids
}

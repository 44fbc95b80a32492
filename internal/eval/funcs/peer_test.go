package funcs_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// peer evaluates many expressions in one run of Terraform.
type peer struct {
	t       *testing.T
	program string
	dir     string
	env     environ.Env
}

func newPeer(t *testing.T) peer {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := peer{t, testenv.Program(t, "terraform"), dir, testenv.Env(t)}
	for name, content := range map[string]string{
		"prelude.tf":           prelude,
		"files/text.txt":       "crème\r\n",
		"files/bom.txt":        "\ufeffa",
		"files/binary":         "\xff\x00",
		"files/.hidden":        "",
		"files/a.tftpl":        "%{ if a != null }${jsonencode(a)}%{ endif }",
		"files/whole.tftpl":    "${a}",
		"files/reads.tftpl":    `${file("files/text.txt")}`,
		"files/nests.tftpl":    `${templatestring(a, {})}`,
		"files/sub/deep/x.txt": "",
		"files/sub/[x].txt":    "",
		"other/y.txt":          "",
	} {
		p.write(name, content)
	}
	for link, target := range map[string]string{"files/link": "text.txt", "files/sub/linked": "../../other"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func (p peer) write(name, content string) {
	name = filepath.Join(p.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
		p.t.Fatal(err)
	}
}

// perFile keeps the files small, because Terraform parses a file again for each error in it.
const perFile = 10

// writeCalls makes local.calls a tuple of the expressions, each on a line of its own.
func (p peer) writeCalls(exprs []string, rest string) {
	stale, _ := filepath.Glob(filepath.Join(p.dir, "calls*.tf"))
	for _, name := range stale {
		p.write(filepath.Base(name), "")
	}
	var parts []string
	for chunk := range slices.Chunk(exprs, perFile) {
		name := fmt.Sprintf("calls%d", len(parts))
		p.write(name+".tf", fmt.Sprintf("locals { %s = [\n%s\n] }\n", name, strings.Join(chunk, ",\n")))
		parts = append(parts, "local."+name)
	}
	p.write("main.tf", fmt.Sprintf("locals { calls = concat(%s) }\n%s", strings.Join(parts, ", "), rest))
}

// failures gives the error of each expression that has one. Validating finds some, and planning the others.
func (p peer) failures(exprs []string) map[string]string {
	failures := map[string]string{}
	for {
		exprs = slices.DeleteFunc(slices.Clone(exprs), func(expr string) bool { return failures[expr] != "" })
		p.writeCalls(exprs, "")
		cmd := exec.CommandContext(p.t.Context(), p.program, "plan", "-json")
		cmd.Dir, cmd.Env = p.dir, p.env
		output, err := cmd.CombinedOutput()
		if err == nil {
			return failures
		}
		before := len(failures)
		for line := range bytes.Lines(output) {
			var message struct{ Diagnostic tfjson.Diagnostic }
			_ = json.Unmarshal(line, &message)
			d, file := message.Diagnostic, 0
			if d.Severity != "error" || d.Range == nil {
				continue
			}
			if _, err := fmt.Sscanf(d.Range.Filename, "calls%d.tf", &file); err == nil {
				failures[exprs[file*perFile+d.Range.Start.Line-2]] = d.Summary + ": " + d.Detail
			}
		}
		if len(failures) == before {
			p.t.Fatalf("terraform plan: %v\n%.4000s", err, output)
		}
	}
}

type result struct {
	value any
	// typ is cty.NilType unless it was asked for.
	typ cty.Type
}

// results evaluates expressions that do not fail. A plan has the types only of values that are wholly known.
func (p peer) results(exprs []string, wantsType func(string) bool) map[string]result {
	var typed []int
	for i, expr := range exprs {
		if wantsType(expr) {
			typed = append(typed, i)
		}
	}
	indexes, _ := json.Marshal(typed)
	p.writeCalls(exprs, fmt.Sprintf(`
		resource "terraform_data" "all" { triggers_replace = local.calls }
		output "typed" {
		  value     = [for i in %s : local.calls[i]]
		  sensitive = true
		}`, indexes))
	testenv.Run(p.t, p.dir, p.env, p.program, "plan", "-json", "-out=plan")
	// tfjson.Plan would read the outputs' numbers as float64, for which some are too large.
	var plan struct {
		ResourceChanges []tfjson.ResourceChange `json:"resource_changes"`
		PlannedValues   struct {
			Outputs map[string]struct{ Type cty.Type }
		} `json:"planned_values"`
	}
	decoder := json.NewDecoder(strings.NewReader(testenv.Run(p.t, p.dir, p.env, p.program, "show", "-json", "plan")))
	decoder.UseNumber()
	if err := decoder.Decode(&plan); err != nil {
		p.t.Fatal(err)
	}
	change := plan.ResourceChanges[0].Change
	values := member(combine(change.After, change.AfterUnknown, change.AfterSensitive), "triggers_replace").([]any)
	results := map[string]result{}
	for i, expr := range exprs {
		results[expr] = result{value: values[i]}
	}
	types := plan.PlannedValues.Outputs["typed"].Type
	if !types.IsTupleType() {
		p.t.Errorf("the types cannot be compared, because the plan has them as %#v", types)
		return results
	}
	for n, i := range typed {
		results[exprs[i]] = result{values[i], types.TupleElementType(n)}
	}
	return results
}

// combine makes one tree, like that of describe, of the three that a plan has for a value.
func combine(value, unknowns, sensitives any) any {
	if sensitives == true {
		return sensitive{combine(value, unknowns, nil)}
	}
	if unknowns == true {
		return unknown{}
	}
	switch value := value.(type) {
	case json.Number:
		n, _, _ := big.ParseFloat(value.String(), 10, 512, big.ToNearestEven)
		return rounded(n)
	case []any:
		for i := range value {
			value[i] = combine(value[i], element(unknowns, i), element(sensitives, i))
		}
	case map[string]any:
		unknownMembers, _ := unknowns.(map[string]any)
		for key := range unknownMembers {
			value[key] = member(value, key)
		}
		for key := range value {
			value[key] = combine(value[key], member(unknowns, key), member(sensitives, key))
		}
	}
	return value
}

func element(tree any, i int) any {
	if list, _ := tree.([]any); i < len(list) {
		return list[i]
	}
	return nil
}

func member(tree any, key string) any {
	members, _ := tree.(map[string]any)
	return members[key]
}

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestUpgradedExpressionsKeepTheirValues generates expressions, and has the real 0.11.14 evaluate them and the
// real Terraform of today their upgraded form. Each must have the same value, or be flagged.
func TestUpgradedExpressionsKeepTheirValues(t *testing.T) {
	t.Parallel()
	compareExpressions(t, 1, 4)
}

func TestManyUpgradedExpressionsKeepTheirValues(t *testing.T) {
	testenv.Full(t)
	t.Parallel()
	compareExpressions(t, 100, 50)
}

// compareExpressions uses small configurations, as one use of a variable can change how it is written for all others.
func compareExpressions(t *testing.T, firstSeed, seeds uint64) {
	const perConfiguration = 60
	total, flagged := 0, 0
	for seed := firstSeed; seed < firstSeed+seeds; seed++ {
		g := hilGenerator{rand.New(rand.NewPCG(seed, 0))}
		expressions := map[string]string{}
		for i := range perConfiguration {
			expressions["e"+strconv.Itoa(i)] = g.output(3)
		}
		total, flagged = total+len(expressions), flagged+compareConfiguration(t, expressions)
	}
	t.Logf("%d expressions, %d flagged", total, flagged)
	if flagged*10 > total {
		t.Errorf("%d of %d expressions are flagged: a flag must not stand in for a translation", flagged, total)
	}
}

func compareConfiguration(t *testing.T, expressions map[string]string) (flagged int) {
	dir, env := t.TempDir(), testenv.Env(t)
	main, text := filepath.Join(dir, "main.tf"), hilPrelude
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		text += fmt.Sprintf("output %q {\n  value = %s\n}\n\n", name, expressions[name])
	}
	if err := os.WriteFile(main, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	evaluate := func(program string) map[string]any {
		testenv.Run(t, dir, env, testenv.Program(t, program), "apply", "-no-color", "-auto-approve", "-state="+program)
		return storedOutputs(t, filesOutsideDataDir(t, dir)[program])
	}
	want := evaluate("terraform-0.11")
	testenv.Run(t, dir, env, testenv.Tfhost(t), "config", "upgrade", "-from=0.11")
	got, upgraded := evaluate("terraform"), filesOutsideDataDir(t, dir)["main.tf"]
	for name, old := range expressions {
		block := regexp.MustCompile(`(?s)output "` + name + `" \{.*?\n\}\n`).FindString(upgraded)
		// A float could be minus zero, which a number in a state cannot.
		if want[name] == "-0" && got[name] == json.Number("0") {
			continue
		}
		if strings.Contains(block, "TODO(tfhost)") {
			flagged++
		} else if want[name] == nil || !cmp.Equal(asStrings(want[name]), asStrings(got[name])) {
			t.Errorf("%s\nwas %#v, and is %#v as\n%s", old, want[name], got[name], block)
		}
	}
	return flagged
}

const hilPrelude = `
variable "seven" { default = 7 }
variable "minus" { default = -5 }
variable "digits" { default = "12" }
variable "typed" { type = "string", default = 3 }
variable "ratio" { default = 1.5 }
variable "on" { default = true }
variable "off" { default = false }
variable "typed_on" { type = "string", default = true }
variable "yes" { default = "true" }
variable "shout" { default = "FALSE" }
variable "word" { default = "web-a" }
variable "empty" { default = "" }
variable "words" { default = ["b", "", "a", "b"] }
variable "numbers" { default = [3, 10, 2] }
variable "typed_numbers" { type = "list", default = [4, "5"] }
variable "switches" { default = [true, false] }
variable "none" { default = [] }
variable "sizes" { default = { a = 1, b = 20 } }
variable "options" { default = { a = true, b = false } }
variable "mixed" { default = { a = true, b = "false", c = 1 } }
variable "labels" { type = "map", default = { a = "x", b = 2, c = true } }

locals {
  on     = "${var.on}"
  off    = false
  test   = "${var.seven > 3}"
  sum    = "${var.seven + 2}"
  joined = ["${var.numbers}", 7, "${var.on}", "${1 == 1}"]
  record = { a = "${var.seven * 2}", b = "${var.off}", c = "${var.word != ""}" }
}

`

// hilGenerator makes expressions that 0.11 can evaluate. In a pattern, a capital letter
// between < and > stands for an expression of a kind; see hilGrammar.
type hilGenerator struct{ *rand.Rand }

// hilGrammar gives, for each kind, the patterns that have no parts and those that do.
func hilGrammar(kind byte) (leaves, branches []string) {
	switch kind {
	case 'I': // HIL's int
		return []string{"0", "1", "2", "7", "13", "-3"},
			[]string{"<N> + <N>", "<N> - <N>", "<N> * <N>", "(<N>) / <D>", "(<N>) % <D>", "-(<N>)", "length(<L>)", "length(<M>)", `length("<<S>>")`,
				"floor(<F>)", "ceil(<F>)", "signum(<N>)", "signum(<F>)", "(<C> ? <I> : <N>)",
				"(<C> ? <Z> : <I>)", "(<C> ? <I> : <F>)", `index(concat(<L>, list("1")), 1)`}
	case 'Z': // a string that holds an integer
		return []string{"var.seven", "var.minus", "var.digits", "var.typed", "var.on",
				"var.off", "var.typed_on", "local.on", "local.off", "local.sum", `"4"`,
				"var.numbers[1]", "var.typed_numbers[0]", "var.switches[0]", `var.sizes["b"]`, `var.options["a"]`, `local.record["a"]`},
			[]string{
				`"<<I>>"`, "element(var.numbers, length(<L>))", "element(var.switches, length(<L>))",
				`lookup(var.sizes, <S>, <N>)`, "(<C> ? <Z> : <Z>)",
			}
	case 'N':
		return nil, []string{"<I>", "<Z>"}
	case 'D': // a divisor
		return []string{"2", "3", "-2", "var.seven", "var.minus", "var.typed", "var.on", `"5"`}, nil
	case 'F': // HIL's float
		return []string{"0.5", "2.0", "1.25"},
			[]string{
				"max(<N>, <N>)", "min(<N>, <F>)", "abs(<N>)", "(<N>) / 2.0", "(<F>) * (<N>)",
				"(<F>) + var.ratio", "pow(2, length(<L>))", "(<C> ? <F> : <N>)",
			}
	case 'B': // HIL's bool
		return []string{"true", "false"},
			[]string{"(<S>) == (<S>)", "(<S>) != (<A>)", "(<Z>) == (<I>)", "(<Z>) == (<Z>)",
				"(<I>) == (<N>)", "(<F>) != (<N>)", "(<T>) == (<B>)", "(<B>) == (<C>)", "(<T>) != (<T>)",
				"<N> < <N>", "<F> >= <N>", "(<C>) && (<C>)", "(<C>) || (<C>)", "!(<C>)",
				"contains(<L>, <A>)", "(<C> ? <T> : (<B>))", "(<C> ? (<B>) : <T>)"}
	case 'T': // a string that holds a bool
		return []string{"var.on", "var.off", "var.typed_on", "var.yes", "var.shout", "local.on", "local.off", "local.test", `"1"`, `"false"`,
				"var.switches[1]", `var.options["a"]`, `var.mixed["a"]`, `var.mixed["b"]`, `var.mixed["c"]`, `local.record["c"]`},
			[]string{`"<<B>>"`, "lookup(var.options, <S>, <C>)", "lookup(var.mixed, <S>, <C>)", "(<C> ? <T> : <T>)"}
	case 'C':
		return nil, []string{"<B>", "<T>"}
	case 'S':
		return []string{
				"var.word", "var.empty", "var.ratio", `"a"`, `"b"`, `""`, `"true"`, `"7"`,
				`"%{x}"`, `"a$$b"`, `"q\"\\"`, "var.words[0]", `var.labels["c"]`, "local.joined[4]",
			},
			[]string{"<Z>", "<T>", `"<<A>>-<<A>>"`, `"$$<<A>>"`, "upper(<A>)", "title(<A>)",
				"trimspace(<A>)", "md5(<A>)", "base64encode(<A>)", "urlencode(<A>)", "chomp(<A>)",
				`replace(<A>, "1", <A>)`, `replace(<A>, "/[a-e]/", "_")`, `substr("<<A>>xyz", 1, 2)`,
				"join(<A>, <L>)", `element(concat(<L>, list("z")), length(<L>) / 2)`,
				`lookup(<M>, <A>, <A>)`, `lookup(merge(map("a", <A>), <M>), "a")`, "coalesce(<A>, <A>)",
				"jsonencode(<L>)", "jsonencode(<M>)", "jsonencode(<S>)", "(<C> ? <S> : <S>)",
				`format("%s/%03d/%v", <S>, <I>, <A>)`, `format("%t %.1f", <B>, <F>)`,
				`cidrhost("10.0.0.0/16", length(<L>) * 7 / 2)`, "indent(<D> * 0 + 2, <A>)"}
	case 'A':
		return nil, []string{"<S>", "<S>", "<I>", "<B>", "<F>"}
	case 'L':
		return []string{"var.words", "var.numbers", "var.typed_numbers", "var.switches", "var.none", "local.joined", "list()"},
			[]string{"list(<S>, <S>)", "concat(<L>, <L>)", "compact(<L>)", "distinct(<L>)",
				"sort(<L>)", `split("-", <A>)`, "keys(<M>)", "values(<M>)", "coalescelist(<L>, <L>)",
				`slice(concat(<L>, list("y", "z")), 1, 2)`, `formatlist("%s:%s", concat(<L>, list("z")), <S>)`,
				"flatten(list(<L>, <L>))", "flatten(chunklist(<L>, 2))",
				"matchkeys(var.numbers, list(<S>, <S>, <S>), <L>)"}
	}
	return []string{"var.sizes", "var.options", "var.mixed", "var.labels", "local.record", "map()"},
		[]string{`map("a", <A>, "k<<A>>", <A>)`, "merge(<M>, <M>)", `zipmap(list("a", "b"), list(<S>, <S>))`}
}

func (g hilGenerator) output(depth int) string {
	patterns := []string{
		`"<<A>>"`, `"<<A>>"`, `"<<B>>"`, `"<<I>>"`, `"<<L>>"`, `"<<M>>"`, `["<<L>>", "<<A>>"]`,
		`{ a = "<<A>>", b = ["<<L>>"] }`, "<<-EOF\n  x <<A>>\n   $$<<A>> $${y}\n  EOF",
	}
	return g.expand(patterns[g.IntN(len(patterns))], depth)
}

// expand fills a pattern in. <<X>> is an interpolation.
func (g hilGenerator) expand(pattern string, depth int) string {
	return regexp.MustCompile(`<<[A-Z]>>|<[A-Z]>`).ReplaceAllStringFunc(pattern, func(hole string) string {
		if len(hole) == len("<<X>>") {
			return "${" + g.expand(hole[1:4], depth) + "}"
		}
		leaves, branches := hilGrammar(hole[1])
		switch {
		case leaves == nil:
			return g.expand(branches[g.IntN(len(branches))], depth)
		case branches == nil || depth == 0 || g.IntN(4) == 0:
			return leaves[g.IntN(len(leaves))]
		}
		return g.expand(branches[g.IntN(len(branches))], depth-1)
	})
}

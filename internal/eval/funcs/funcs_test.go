package funcs_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/eval/funcs"
	"github.com/tfhost/tfhost/internal/workdir"
)

func evaluate(t *testing.T, options funcs.Options, source string) (cty.Value, hcl.Diagnostics) {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(source), "call", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return expr.Value(&hcl.EvalContext{Functions: funcs.Table(options)})
}

func holding(t *testing.T, name, content string) funcs.Options {
	return funcs.Options{Dir: workdir.Dir{Path: t.TempDir(), FS: fstest.MapFS{name: {Data: []byte(content)}}}}
}

func TestResultsPastALimitAreRefused(t *testing.T) {
	const wide = `format("%20000s", "")`
	for _, source := range []string{
		`setproduct(range(1000), range(1000), range(1000))`,
		`format("%9999999999s", "")`,
		`format("%.9999999999f", 1)`,
		`format(replace(` + wide + `, " ", "%[1]s"), ` + wide + `)`,
		`formatlist("%999999s", range(1000))`,
		`indent(1e12, "a")`,
		`join(format("%999999s", ""), range(1000))`,
		`replace(` + wide + `, " ", ` + wide + `)`,
		`replace(` + wide + `, "/ /", ` + wide + `)`,
		`split("", format("%1000001s", ""))`,
		`jsondecode(replace(` + wide + `, " ", "["))`,
		`yamldecode(replace(` + wide + `, " ", "["))`,
		`templatefile("deep", {})`,
	} {
		if _, diags := evaluate(t, holding(t, "deep", "${"+strings.Repeat("(", 1000)), source); !strings.Contains(diags.Error(), "the limit of") {
			t.Errorf("%s gives %.200v", source, diags)
		}
	}
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	const secret = `sensitive("swordfish(")`
	for name, signature := range funcs.Signatures().Signatures {
		count := len(signature.Parameters)
		if signature.VariadicParameter != nil {
			count++
		}
		for position := range count {
			for _, other := range []string{`"1"`, `"%d"`, "{}", "[]", secret} {
				args := slices.Repeat([]string{other}, count)
				args[position] = secret
				source := fmt.Sprintf("%s(%s)", name, strings.Join(args, ", "))
				if name == "bcrypt" || strings.HasPrefix(name, "core::") {
					continue
				}
				if _, diags := evaluate(t, funcs.Options{}, source); strings.Contains(fmt.Sprint(diags.Errs()), "swordfish") {
					t.Errorf("%s gives %v", source, diags)
				}
			}
		}
	}
}

func TestErrorsInATemplateQuoteNoSecretVariable(t *testing.T) {
	options := holding(t, "a.tftpl", "${tonumber(a)}")
	for _, call := range []string{`templatefile("a.tftpl", VARS)`, `[for text in ["$${tonumber(a)}"] : templatestring(text, VARS)]`} {
		for vars, want := range map[string]string{
			`{a = sensitive("swordfish")}`: ":1,12-13: Invalid function argument; the cause is not shown",
			`{b = sensitive("swordfish")}`: "there is no such key",
			`{a = "plain"}`:                `"plain"`,
		} {
			_, diags := evaluate(t, options, strings.Replace(call, "VARS", vars, 1))
			if text := diags.Error(); strings.Contains(text, "swordfish") || !strings.Contains(text, want) {
				t.Errorf("%s with %s gives %s", call, vars, text)
			}
		}
	}
}

func TestImpureFunctionsWaitForTheApply(t *testing.T) {
	planned := time.Date(2030, 1, 2, 3, 4, 5, 0, time.FixedZone("", 3600))
	for _, source := range []string{"timestamp()", "uuid()", `bcrypt("a", 4)`} {
		early, _ := evaluate(t, funcs.Options{ImpureUnknown: true}, source)
		late, diags := evaluate(t, funcs.Options{}, source)
		if early.IsKnown() || !late.IsKnown() || diags.HasErrors() {
			t.Errorf("%s is %#v in a plan, and %#v in an apply: %v", source, early, late, diags)
		}
	}
	if got, _ := evaluate(t, funcs.Options{ImpureUnknown: true, PlanTime: planned},
		"plantimestamp()"); got.AsString() != "2030-01-02T02:04:05Z" {
		t.Errorf("plantimestamp() is %#v", got)
	}
}

func TestFileResultsAreChecked(t *testing.T) {
	options := holding(t, "a.txt", "text")
	options.CheckResult = func(name string, args []cty.Value, result cty.Value) error {
		return fmt.Errorf("%s(%s) was %s", name, args[0].AsString(), result.AsString())
	}
	if _, diags := evaluate(t, options, `upper(core::file("a.txt"))`); !strings.Contains(diags.Error(), "file(a.txt) was text") {
		t.Errorf("got %v", diags)
	}
}

func TestTemplatesCallProviderFunctions(t *testing.T) {
	options := holding(t, "a.tftpl", `${provider::p::shout(lower(a))}!`)
	options.ProviderFunction = func(name string) (function.Function, bool) { return stdlib.UpperFunc, name == "provider::p::shout" }
	if got, diags := evaluate(t, options, `templatefile("a.tftpl", {a = "Hi"})`); diags.HasErrors() || got.AsString() != "HI!" {
		t.Errorf("got %#v, %v", got, diags)
	}
}

func BenchmarkTable(b *testing.B) {
	for b.Loop() {
		funcs.Table(funcs.Options{})
	}
}

func TestNestedTemplatesComeToAnEnd(t *testing.T) {
	for template, want := range map[string]string{
		`${templatefile("t", {})}`:                         "limit of 1024 levels",
		`${templatefile("t", {})}${templatefile("t", {})}`: "the limit of",
	} {
		options := holding(t, "t", template)
		options.Dialect = config.OpenTofu
		if _, diags := evaluate(t, options, `templatefile("t", {})`); !strings.Contains(diags.Error(), want) || len(diags.Error()) > 500 {
			t.Errorf("%s gives %.600v", template, diags)
		}
	}
}

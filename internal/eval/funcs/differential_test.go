package funcs_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/eval/funcs"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/workdir"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the generated calls")
	calls = flag.Int("calls", 25, "the number of generated calls of each function")
)

// prelude declares what the calls refer to. ourScope has the same values.
const prelude = `
resource "terraform_data" "later" { input = timestamp() == "" ? null : jsondecode(timestamp()) }
variable "fleeting" {
  default   = "a"
  ephemeral = true
}
locals {
  later     = terraform_data.later.id
  later_any = terraform_data.later.output
  no_list   = true ? null : tolist(["a"])
  no_object = true ? null : {a = 1}
  template  = "<$${a}>"
  templates = ["$${a}", sensitive("$${upper(b)}"), "$${file(\"files/text.txt\")}", "$${templatestring(a, {})}"]
}
`

func ourScope(dir string, env environ.Env) *hcl.EvalContext {
	return &hcl.EvalContext{
		Functions: funcs.Table(funcs.Options{Dir: workdir.Dir{Path: dir}, Env: env, ImpureUnknown: true}),
		Variables: map[string]cty.Value{
			"var": cty.ObjectVal(map[string]cty.Value{"fleeting": cty.StringVal("a").Mark(marks.Ephemeral)}),
			"local": cty.ObjectVal(map[string]cty.Value{
				"later":     cty.UnknownVal(cty.String).RefineNotNull(),
				"later_any": cty.DynamicVal,
				"no_list":   cty.NullVal(cty.List(cty.String)),
				"no_object": cty.NullVal(cty.Object(map[string]cty.Type{"a": cty.Number})),
				"template":  cty.StringVal("<${a}>"),
				"templates": cty.TupleVal([]cty.Value{
					cty.StringVal("${a}"), cty.StringVal("${upper(b)}").Mark(marks.Sensitive),
					cty.StringVal(`${file("files/text.txt")}`), cty.StringVal("${templatestring(a, {})}"),
				}),
			}),
		},
	}
}

func TestSignaturesMatchTerraform(t *testing.T) {
	var theirs tfjson.MetadataFunctions
	text := testenv.Run(t, t.TempDir(), testenv.Env(t), testenv.Program(t, "terraform"), "metadata", "functions", "-json")
	if err := json.Unmarshal([]byte(text), &theirs); err != nil {
		t.Fatal(err)
	}
	ours := funcs.Signatures().Signatures
	for name := range ours {
		if theirs.Signatures[name] == nil && !isOpenTofus(name) {
			t.Errorf("Terraform has no function %s", name)
		}
	}
	for name, signature := range theirs.Signatures {
		if got, want := outline(ours[name]), outline(signature); got != want {
			t.Errorf("%s is %s, and in Terraform %s", name, got, want)
		}
	}
}

// isOpenTofus names the functions that Terraform lacks. Scenarios compare those with OpenTofu's.
func isOpenTofus(name string) bool {
	return slices.Contains([]string{"base64gunzip", "cidrcontains", "urldecode"}, strings.TrimPrefix(name, "core::"))
}

// outline is a signature without its prose.
func outline(s *tfjson.FunctionSignature) string {
	if s == nil {
		return "missing"
	}
	var params []string
	for _, p := range append(slices.Clone(s.Parameters), s.VariadicParameter) {
		if p != nil {
			params = append(params, fmt.Sprintf("%s %#v nullable=%t variadic=%t", p.Name, p.Type, p.IsNullable, p == s.VariadicParameter))
		}
	}
	return fmt.Sprintf("(%s) %#v", strings.Join(params, ", "), s.ReturnType)
}

// TestCallsMatchTerraform wants of each call that it fails in both tools, or gives the same value
// with the same type, unknown parts and sensitive parts.
func TestCallsMatchTerraform(t *testing.T) {
	peer := newPeer(t)
	scope := ourScope(peer.dir, peer.env)
	ours := map[string]cty.Value{}
	var exprs []string
	for _, source := range allCalls(t) {
		if strings.Contains(source, "fleeting") {
			source = "ephemeralasnull(" + source + ")"
		}
		expr, diags := hclsyntax.ParseExpression([]byte(source), "call", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatalf("%s: %s", source, diags)
		}
		value, diags := expr.Value(scope)
		// Terraform has no such limits, and a plan cannot hold an infinity.
		if strings.Contains(diags.Error(), "than the limit") || strings.Contains(value.GoString(), "Inf") {
			continue
		}
		exprs = append(exprs, source)
		if !diags.HasErrors() {
			ours[source] = value
		}
	}

	failures := peer.failures(exprs)
	var compared []string
	for _, source := range exprs {
		value, succeeds := ours[source]
		switch reason, fails := failures[source]; {
		case succeeds && fails:
			t.Errorf("%s gives %#v, and fails in Terraform: %.200s", source, value, reason)
		case !succeeds && !fails:
			t.Errorf("%s fails, but not in Terraform", source)
		case succeeds:
			compared = append(compared, source)
		}
	}
	for source, theirs := range peer.results(compared, func(source string) bool { return ours[source].IsWhollyKnown() }) {
		if got := describe(ours[source]); !reflect.DeepEqual(got, theirs.value) {
			t.Errorf("%s gives %#v, and in Terraform %#v", source, got, theirs.value)
		} else if theirs.typ != cty.NilType && !theirs.typ.Equals(ours[source].Type()) {
			t.Errorf("%s is a %#v, and in Terraform a %#v", source, ours[source].Type(), theirs.typ)
		}
	}
	t.Logf("%d calls, of which %d succeed", len(exprs), len(compared))
}

func allCalls(t *testing.T) []string {
	chosen, err := os.ReadFile("testdata/calls.txt")
	if err != nil {
		t.Fatal(err)
	}
	all := strings.Split(strings.TrimSpace(string(chosen)), "\n")
	g, signatures := generator{rand.New(rand.NewPCG(*seed, 0))}, funcs.Signatures().Signatures
	for _, name := range slices.Sorted(maps.Keys(signatures)) {
		if !strings.HasPrefix(name, "core::") && name != "plantimestamp" && !isOpenTofus(name) {
			for range *calls {
				all = append(all, g.call(name, signatures[name]))
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// These stand in a described value for what JSON cannot say.
type (
	unknown   struct{}
	sensitive struct{ Value any }
)

// describe gives a value as encoding/json would read it.
func describe(value cty.Value) any {
	if value.IsMarked() {
		plain, _ := value.UnmarkDeep()
		return sensitive{describe(plain)}
	}
	switch t := value.Type(); {
	case !value.IsKnown():
		return unknown{}
	case value.IsNull():
		return nil
	case t == cty.String:
		return value.AsString()
	case t == cty.Bool:
		return value.True()
	case t == cty.Number:
		return rounded(value.AsBigFloat())
	case t.IsMapType() || t.IsObjectType():
		members := map[string]any{}
		for key, member := range value.AsValueMap() {
			members[key] = describe(member)
		}
		return members
	default:
		elements := []any{}
		for _, element := range value.Elements() {
			elements = append(elements, describe(element))
		}
		return elements
	}
}

// rounded drops the digits in which a number of 53 bits differs after it has been printed and read again.
func rounded(n *big.Float) json.Number {
	reread, _, _ := big.ParseFloat(n.Text('g', -1), 10, 512, big.ToNearestEven)
	if reread.Sign() == 0 {
		return "0"
	}
	return json.Number(reread.Text('g', 15))
}

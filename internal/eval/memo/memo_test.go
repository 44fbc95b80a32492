package memo_test

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/internal/eval/memo"
)

func TestInstancesShareWhatIsTheSame(t *testing.T) {
	const blocks, instances = 2, 3
	for text, wantCalls := range map[string]int{
		`same(1)`:                                         1,
		`same(list)[count]`:                               blocks,
		`{ a = "${same(list[0])}-${count}" }`:             blocks,
		`count > 0 ? [same(list)] : [list]`:               blocks,
		`[for x in same(list) : x + count]`:               blocks,
		`[for list in [count] : same(list)]`:              blocks * instances,
		`same(count)`:                                     blocks * instances,
		`same(iterator)`:                                  blocks * instances,
		`[uuid(1)]`:                                       blocks * instances,
		`(same([for x in list : { x = x }])[*].x)[count]`: blocks,
	} {
		calls := 0
		same := function.New(&function.Spec{
			Params: []function.Parameter{{Type: cty.DynamicPseudoType}}, Type: function.StaticReturnType(cty.DynamicPseudoType),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { calls++; return args[0], nil },
		})
		functions := &hcl.EvalContext{Functions: map[string]function.Function{"same": same, "uuid": same}}
		expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		shared := memo.Share(expr)
		for b := range int64(blocks) {
			block := functions.NewChild()
			block.Variables = map[string]cty.Value{"list": cty.ListVal([]cty.Value{cty.NumberIntVal(b), cty.NumberIntVal(7), cty.Zero})}
			for i := range int64(instances) {
				instance := block.NewChild()
				instance.Variables = map[string]cty.Value{"count": cty.NumberIntVal(i), "iterator": cty.NumberIntVal(i)}
				got, diags := shared.Value(instance)
				counted := calls
				if want, _ := expr.Value(instance); diags.HasErrors() || !got.RawEquals(want) {
					t.Errorf("%s is %#v, want %#v: %v", text, got, want, diags)
				}
				calls = counted
			}
		}
		if calls != wantCalls {
			t.Errorf("%s: %d calls, want %d", text, calls, wantCalls)
		}
	}
}

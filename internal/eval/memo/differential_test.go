package memo

import (
	"fmt"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/eval/funcs"
	"github.com/tfhost/tfhost/internal/marks"
)

// collections gives every kind of large collection, with each odd element in it, and values that are none.
func collections() []cty.Value {
	all := []cty.Value{
		cty.DynamicVal, cty.UnknownVal(cty.List(cty.String)), cty.NullVal(cty.Map(cty.String)), cty.StringVal("3"),
		cty.EmptyTupleVal, cty.ListValEmpty(cty.String), cty.ListValEmpty(cty.Number), cty.EmptyObjectVal,
	}
	text := func(i int) cty.Value { return cty.StringVal(fmt.Sprint(i % largeCollection)) }
	number := func(i int) cty.Value { return cty.NumberIntVal(int64(i % largeCollection)) }
	for _, usual := range []func(int) cty.Value{text, number} {
		ty := usual(0).Type()
		for _, odd := range []cty.Value{
			usual(3), usual(3).Mark(marks.Sensitive), cty.UnknownVal(ty),
			cty.NullVal(ty), cty.DynamicVal, cty.NumberFloatVal(1.5), cty.EmptyTupleVal,
		} {
			elements, members := make([]cty.Value, largeCollection+2), map[string]cty.Value{}
			for i := range elements {
				elements[i] = usual(i)
				if i == 3 {
					elements[i] = odd
				}
				members[fmt.Sprint(i)] = elements[i]
			}
			all = append(all, cty.TupleVal(elements), cty.ObjectVal(members))
			if odd.Type() == ty {
				all = append(all, cty.ListVal(elements), cty.SetVal(elements), cty.MapVal(members))
			}
		}
	}
	for _, value := range all[:18] {
		all = append(all, value, value.Mark(marks.Ephemeral))
	}
	return all
}

func keys() []cty.Value {
	return []cty.Value{
		cty.StringVal("3"), cty.StringVal("1"), cty.StringVal("absent"), cty.StringVal("5").Mark(marks.Sensitive),
		cty.NumberIntVal(3), cty.NumberIntVal(-1), cty.NumberIntVal(40).Mark(marks.Sensitive), cty.NumberFloatVal(1.5), cty.PositiveInfinity,
		cty.UnknownVal(cty.String), cty.UnknownVal(cty.Number).Mark(marks.Sensitive), cty.DynamicVal, cty.NullVal(cty.String),
		cty.True, cty.False, cty.True.Mark(marks.Sensitive), cty.EmptyTupleVal,
	}
}

func TestTheFastWayGivesThePlainResult(t *testing.T) {
	functions := &hcl.EvalContext{Functions: funcs.Table(funcs.Options{})}
	for _, text := range []string{
		`lookup(var.all, var.key)`, `lookup(var.all, each.key, null)`, `core::lookup(var.all, var.key, [])`, `lookup(var.all, var.key, 1, 2)`,
		`element(var.all, each.key)`, `contains(var.all, var.key)`, `index(var.all, each.key)`, `contains([var.all, var.key]...)`,
		`try(lookup(var.all, var.all[each.key]), var.all.absent, var.all[3], "none")`,
		`true ? 1 : element(var.absent, var.key)`, `var.key ? var.all : []`, `each.key ? null : var.all`,
		`[for key in [var.key, "1"] : contains(var.all, key) if length(var.all) > 0]`, `[for var in [{ all = each.key }] : [var.all]]`,
		`[distinct(var.all), each.key]`, `[sort(var.all), compact(var.all)]`, `join("", var.all, ["a"])`, `setunion(var.all, [var.key])`,
		`var.all[*]`, `"%{ for x in var.all }${x}${var.key}%{ endfor }"`,
	} {
		expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		fast := Share(expr).(*whole).fast
		for _, all := range collections() {
			for _, key := range keys() {
				scope := functions.NewChild()
				scope.Variables = map[string]cty.Value{
					"var":  cty.ObjectVal(map[string]cty.Value{"all": all, "key": key}),
					"each": cty.ObjectVal(map[string]cty.Value{"key": key}),
				}
				got, gotDiags := fast.Value(scope)
				want, wantDiags := expr.Value(scope)
				if len(gotDiags) > 0 != (len(wantDiags) > 0) || !got.RawEquals(want) {
					t.Fatalf("%s of %#v and %#v:\n got %#v, %v\nwant %#v, %v", text, all, key, got, gotDiags, want, wantDiags)
				}
			}
		}
	}
}

func TestSameTellsCopiesFromOtherValues(t *testing.T) {
	values := append(keys(), collections()[:20]...)
	values = append(values, cty.UnknownVal(cty.String).RefineNotNull(), cty.NullVal(cty.Number), cty.SetValEmpty(cty.String), cty.NilVal)
	for _, a := range values {
		if !Same(a, a) {
			t.Errorf("%#v is not itself", a)
		}
		for _, b := range values {
			if a != cty.NilVal && Same(a, b) && !a.RawEquals(b) {
				t.Errorf("%#v is taken for %#v", a, b)
			}
		}
	}
}

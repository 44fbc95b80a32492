package funcs

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tfhost/tfhost/internal/marks"
)

func TestDistinctIsTheLibrarys(t *testing.T) {
	texts := func(a, b string) cty.Value { return cty.ListVal([]cty.Value{cty.StringVal(a), cty.StringVal(b)}) }
	for _, elements := range [][]cty.Value{
		{cty.StringVal(""), cty.NullVal(cty.String), cty.StringVal("a"), cty.StringVal("a").Mark(marks.Sensitive), cty.UnknownVal(cty.String)},
		{cty.Zero, cty.Zero.Negate(), cty.NumberFloatVal(0.1), cty.MustParseNumberVal("0.1"), cty.PositiveInfinity},
		{texts("ab", ""), texts("a", "b"), cty.ListValEmpty(cty.String), cty.NullVal(cty.List(cty.String))},
	} {
		ty := elements[0].Type()
		lists := []cty.Value{cty.ListValEmpty(ty), cty.UnknownVal(cty.List(ty)), cty.NullVal(cty.List(ty)), cty.DynamicVal}
		for _, a := range elements {
			for _, b := range elements {
				lists = append(lists, cty.ListVal([]cty.Value{a, b, elements[0], a}))
			}
		}
		for _, list := range lists {
			got, err := distinctFunc().Call([]cty.Value{list})
			want, wantErr := stdlib.Distinct(list)
			if (err == nil) != (wantErr == nil) || err == nil && !got.RawEquals(want) {
				t.Errorf("%#v: got %#v, %v; want %#v, %v", list, got, err, want, wantErr)
			}
		}
	}
}

package conversion

import (
	"fmt"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/internal/marks"
)

// structures gives a tuple and an object of usual elements, with an odd one in the second batch.
func structures(usual func(int) cty.Value, odd cty.Value) []cty.Value {
	elements, members := make([]cty.Value, 2*batch+1), map[string]cty.Value{}
	for i := range elements {
		elements[i] = usual(i)
		if i == batch+1 {
			elements[i] = odd
		}
		members[fmt.Sprint("k", i)] = elements[i]
	}
	return []cty.Value{cty.TupleVal(elements), cty.ObjectVal(members), cty.TupleVal(elements).Mark(marks.Ephemeral)}
}

func TestTheResultIsCtys(t *testing.T) {
	text := func(i int) cty.Value { return cty.StringVal(fmt.Sprint(i % 20)) }
	record := func(a cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{"a": a}) }
	usuals := []func(int) cty.Value{
		text,
		func(i int) cty.Value { return record(text(i)) },
		func(i int) cty.Value { return cty.TupleVal([]cty.Value{text(i)}) },
	}
	optional := cty.ObjectWithOptionalAttrs(map[string]cty.Type{"a": cty.String, "b": cty.List(cty.Number)}, []string{"b"})
	elements := []cty.Type{cty.DynamicPseudoType, cty.String, cty.Number, optional, cty.List(cty.String), cty.Map(cty.DynamicPseudoType)}
	fast := 0
	for _, usual := range usuals {
		ty := usual(0).Type()
		for _, odd := range []cty.Value{
			usual(0), usual(0).Mark(marks.Sensitive), cty.NullVal(ty), cty.NullVal(ty).Mark(marks.Sensitive), cty.UnknownVal(ty).RefineNotNull(),
			cty.DynamicVal, cty.NullVal(cty.DynamicPseudoType), cty.Zero, cty.StringVal("x"), cty.EmptyTupleVal, cty.EmptyObjectVal,
			record(cty.NullVal(cty.String).Mark(marks.Sensitive)), record(cty.DynamicVal),
		} {
			for _, value := range structures(usual, odd) {
				for _, element := range elements {
					for _, ty := range []cty.Type{cty.List(element), cty.Set(element), cty.Map(element)} {
						got, err := Convert(value, ty)
						want, wantErr := convert.Convert(value, ty)
						if (err == nil) != (wantErr == nil) || err == nil && !got.RawEquals(want) {
							t.Errorf("with %#v to %#v: got %#v, %v; want %#v, %v", odd, ty, got, err, want, wantErr)
						}
						plain, _ := value.Unmark()
						if _, ok := convertLarge(plain, ty); ok {
							fast++
						}
					}
				}
			}
		}
	}
	if fast < 200 {
		t.Errorf("only %d conversions were made in batches", fast)
	}
}

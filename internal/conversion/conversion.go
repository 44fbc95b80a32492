// Package conversion converts large tuples and objects to collections in linear time.
// cty compares the type of each element with that of every other, even if all are the same.
package conversion

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// batch is the number of elements that cty is given at a time.
const batch = 16

// Convert gives what convert.Convert does.
func Convert(value cty.Value, want cty.Type) (cty.Value, error) {
	plain, marks := value.Unmark()
	if converted, ok := convertLarge(plain, want); ok {
		return converted.WithMarks(marks), nil
	}
	return convert.Convert(value, want)
}

func convertLarge(value cty.Value, want cty.Type) (cty.Value, bool) {
	have := value.Type()
	fits := have.IsTupleType() && (want.IsListType() || want.IsSetType()) || have.IsObjectType() && want.IsMapType()
	if !fits || !value.IsKnown() || value.IsNull() || value.LengthInt() <= batch {
		return cty.NilVal, false
	}
	element := want.ElementType()
	if element == cty.DynamicPseudoType {
		element = commonType(have)
	}
	switch {
	case element.HasDynamicTypes():
		// What it stands for depends on all the elements together.
		return cty.NilVal, false
	case want.IsSetType():
		converted, err := convert.Convert(value, cty.Set(element))
		return converted, err == nil
	case want.IsListType():
		return toList(value.AsValueSlice(), element)
	default:
		return toMap(value.AsValueMap(), element)
	}
}

// commonType gives the type that all parts of a tuple or an object have, or the dynamic one if they differ.
func commonType(structure cty.Type) cty.Type {
	var types []cty.Type
	if structure.IsTupleType() {
		types = structure.TupleElementTypes()
	} else {
		types = slices.Collect(maps.Values(structure.AttributeTypes()))
	}
	if slices.ContainsFunc(types, func(t cty.Type) bool { return !t.Equals(types[0]) }) {
		return cty.DynamicPseudoType
	}
	return types[0]
}

func toList(elements []cty.Value, element cty.Type) (cty.Value, bool) {
	all := make([]cty.Value, 0, len(elements))
	for some := range slices.Chunk(elements, batch) {
		converted, err := convert.Convert(cty.TupleVal(some), cty.List(element))
		if err != nil || !converted.Type().ElementType().Equals(element.WithoutOptionalAttributesDeep()) {
			return cty.NilVal, false
		}
		all = append(all, converted.AsValueSlice()...)
	}
	return cty.ListVal(all), true
}

func toMap(members map[string]cty.Value, element cty.Type) (cty.Value, bool) {
	all := make(map[string]cty.Value, len(members))
	for names := range slices.Chunk(slices.Collect(maps.Keys(members)), batch) {
		some := make(map[string]cty.Value, len(names))
		for _, name := range names {
			some[name] = members[name]
		}
		converted, err := convert.Convert(cty.ObjectVal(some), cty.Map(element))
		if err != nil || !converted.Type().ElementType().Equals(element.WithoutOptionalAttributesDeep()) {
			return cty.NilVal, false
		}
		maps.Copy(all, converted.AsValueMap())
	}
	return cty.MapVal(all), true
}

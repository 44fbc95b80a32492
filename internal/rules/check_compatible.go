package rules

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

const otherElements = "has other elements than were planned"

// CheckCompatible gives a Violation for each part of actual that does not keep the promise of planned.
// Actual is a second plan, or the result of the apply.
func CheckCompatible(block *tfproto.Block, planned, actual cty.Value) []error {
	var found violations
	found.keptObject(block, planned, actual, nil)
	return found.sorted()
}

func (v *violations) keptObject(block *tfproto.Block, planned, actual cty.Value, path cty.Path) {
	if !present(planned) || !present(actual) {
		if problem := broken(planned, actual); problem != "" {
			v.add(path, problem)
		}
		return
	}
	for name := range block.Attributes {
		if problem := broken(planned.GetAttr(name), actual.GetAttr(name)); problem != "" {
			v.add(path.GetAttr(name), problem)
		}
	}
	for name, nested := range block.Blocks {
		if want, got := planned.GetAttr(name), actual.GetAttr(name); !want.RawEquals(got) {
			v.keptBlocks(nested, want, got, path.GetAttr(name))
		}
	}
}

func (v *violations) keptBlocks(nested *tfproto.NestedBlock, planned, actual cty.Value, path cty.Path) {
	switch {
	case isSingle(nested):
		v.keptObject(&nested.Block, planned, actual, path)
	case !present(planned) || !present(actual):
		// The old SDK gives null and unknown for blocks as it pleases.
	case nested.Nesting == tfproto.NestingSet:
		fits := func(want, got cty.Value) bool { return len(CheckCompatible(&nested.Block, want, got)) == 0 }
		if !setKept(planned, actual, fits) {
			v.add(path, otherElements)
		}
	case !actual.CanIterateElements() || planned.LengthInt() != actual.LengthInt():
		v.add(path, "has another number of blocks than was planned")
	default:
		for key, want := range planned.Elements() {
			got, _ := element(actual, key)
			v.keptObject(&nested.Block, want, got, elementPath(path, planned, key))
		}
	}
}

// broken says how a value departs from the planned one, or nothing if it does not.
func broken(planned, actual cty.Value) string {
	t := planned.Type()
	switch {
	case planned.RawEquals(actual), !planned.IsKnown() && t == cty.DynamicPseudoType, planned.IsNull() && actual.IsNull():
		return ""
	case planned.IsNull():
		return "was planned as null, but now has a value"
	case planned.IsKnown() && actual.IsNull():
		return "was planned with a value, but is now null"
	case planned.IsKnown() && !actual.IsKnown():
		return "was known in the plan, but is now unknown"
	case actual.Type() != cty.DynamicPseudoType && len(actual.Type().TestConformance(t)) > 0:
		return "has another type than was planned"
	case !planned.IsKnown():
		if actual.IsKnown() && planned.Range().Includes(actual).RawEquals(cty.False) {
			return "is outside the range of values that was planned"
		}
		return ""
	case t.IsSetType():
		if !setKept(planned, actual, func(want, got cty.Value) bool { return broken(want, got) == "" }) {
			return otherElements
		}
		return ""
	case planned.CanIterateElements():
		return brokenElement(planned, actual)
	}
	return "has another value than was planned"
}

func brokenElement(planned, actual cty.Value) string {
	if planned.LengthInt() != actual.LengthInt() {
		return otherElements
	}
	for key, want := range planned.Elements() {
		if got, ok := element(actual, key); !ok || broken(want, got) != "" {
			return otherElements
		}
	}
	return ""
}

// setKept reports whether every element of each set fits one of the other. A set may shrink,
// when unknown elements turn out equal, but never grow.
func setKept(planned, actual cty.Value, fits func(want, got cty.Value) bool) bool {
	wanted, found := planned.AsValueSlice(), actual.AsValueSlice()
	if len(found) > len(wanted) {
		return false
	}
	for _, want := range wanted {
		if !slices.ContainsFunc(found, func(got cty.Value) bool { return fits(want, got) }) {
			return false
		}
	}
	for _, got := range found {
		if !slices.ContainsFunc(wanted, func(want cty.Value) bool { return fits(want, got) }) {
			return false
		}
	}
	return true
}

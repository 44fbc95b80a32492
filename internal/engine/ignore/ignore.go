// Package ignore applies ignore_changes.
package ignore

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// Rule is a block's ignore_changes.
type Rule struct {
	All        bool
	Traversals []hcl.Traversal
}

// IsEmpty reports whether the rule ignores nothing.
func (r Rule) IsEmpty() bool { return !r.All && len(r.Traversals) == 0 }

// InConfig copies the ignored parts of the prior object, with their marks, into a configuration.
func (r Rule) InConfig(block *tfproto.Block, prior, config cty.Value) cty.Value {
	if r.All {
		return Configurable(block, prior)
	}
	return r.InPlan(prior, config)
}

// InPlan does the same for a planned value, which a provider of the old SDK may have changed all the same.
func (r Rule) InPlan(prior, planned cty.Value) cty.Value {
	if r.All {
		return prior
	}
	for _, traversal := range r.Traversals {
		planned = restore(prior, planned, traversal)
	}
	return planned
}

// Configurable is an object without the attributes that only its provider can set.
func Configurable(block *tfproto.Block, object cty.Value) cty.Value {
	// The callback has no errors to give.
	configurable, _ := cty.Transform(object, func(path cty.Path, value cty.Value) (cty.Value, error) {
		if attribute := rules.AttributeAt(block, path); attribute != nil && attribute.Computed && !attribute.Optional {
			return cty.NullVal(value.Type()), nil
		}
		return value, nil
	})
	return configurable
}

// restore gives next with prior's value at the path. A path that either lacks changes nothing,
// unless its last step is a map's key: that is added or removed to match prior.
func restore(prior, next cty.Value, path hcl.Traversal) cty.Value {
	if len(path) == 0 {
		return prior
	}
	key := keyOf(path[0])
	_, isIndex := path[0].(hcl.TraverseIndex)
	if !isIndex && !next.Type().IsObjectType() {
		// As in Terraform, a map's key counts only in brackets.
		return next
	}
	if len(path) == 1 && key.Type() == cty.String && next.Type().IsMapType() && prior.Type().Equals(next.Type()) {
		return restoreKey(prior, next, key.AsString())
	}
	if len(path) == 1 && key.Type() == cty.String && isIndex {
		// Terraform ignores all of a value that is no map when one key of it is named.
		return prior
	}
	before, missingBefore := hcl.Index(prior, key, nil)
	after, missingAfter := hcl.Index(next, key, nil)
	if missingBefore.HasErrors() || missingAfter.HasErrors() || !next.IsKnown() {
		return next
	}
	return withElement(next, key, restore(before, after, path[1:]))
}

func keyOf(step hcl.Traverser) cty.Value {
	if index, ok := step.(hcl.TraverseIndex); ok {
		return index.Key
	}
	return cty.StringVal(step.(hcl.TraverseAttr).Name)
}

func restoreKey(prior, next cty.Value, key string) cty.Value {
	if !next.IsKnown() {
		return next
	}
	plainPrior, priorMarks := prior.Unmark()
	plainNext, nextMarks := next.Unmark()
	elements := map[string]cty.Value{}
	if !plainNext.IsNull() && plainNext.LengthInt() > 0 {
		elements = plainNext.AsValueMap()
	}
	delete(elements, key)
	if !plainPrior.IsNull() {
		if kept, ok := plainPrior.AsValueMap()[key]; ok {
			elements[key] = kept.WithMarks(priorMarks)
		}
	}
	switch {
	case len(elements) > 0:
		return cty.MapVal(elements).WithMarks(nextMarks)
	case plainNext.IsNull():
		return next
	default:
		return cty.MapValEmpty(next.Type().ElementType()).WithMarks(nextMarks)
	}
}

// withElement replaces an element that the container has. A collection cannot take one of another type.
func withElement(container, key, element cty.Value) cty.Value {
	plain, marks := container.Unmark()
	ty := plain.Type()
	if ty.IsCollectionType() && !ty.ElementType().Equals(element.Type()) {
		return container
	}
	if ty.IsObjectType() || ty.IsMapType() {
		name, _ := convert.Convert(key, cty.String)
		members := plain.AsValueMap()
		members[name.AsString()] = element
		if ty.IsMapType() {
			return cty.MapVal(members).WithMarks(marks)
		}
		return cty.ObjectVal(members).WithMarks(marks)
	}
	number, _ := convert.Convert(key, cty.Number)
	index, _ := number.AsBigFloat().Int64()
	elements := plain.AsValueSlice()
	elements[index] = element
	if ty.IsListType() {
		return cty.ListVal(elements).WithMarks(marks)
	}
	return cty.TupleVal(elements).WithMarks(marks)
}

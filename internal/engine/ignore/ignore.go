// Package ignore applies ignore_changes.
package ignore

import (
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/internal/config"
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
func (r Rule) InConfig(block *tfproto.Block, prior, configured cty.Value) cty.Value {
	if r.All {
		return Configurable(block, prior)
	}
	return r.InPlan(prior, configured)
}

// InPlan does the same for a planned value, which a provider of the old SDK may have changed all the same.
func (r Rule) InPlan(prior, planned cty.Value) cty.Value {
	if r.All {
		return prior
	}
	for _, traversal := range r.Traversals {
		planned = restore(prior, planned, config.PathOf(traversal))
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
func restore(prior, next cty.Value, path cty.Path) cty.Value {
	if !next.IsKnown() && next.Type().IsMapType() {
		// Terraform ignores nothing of a map until it is known, though it does ignore any other unknown value.
		return next
	}
	if len(path) == 0 {
		return prior
	}
	if index, ok := path[0].(cty.IndexStep); ok && len(path) == 1 && index.Key.Type() == cty.String {
		if !next.Type().IsMapType() {
			// Terraform ignores all of a value that is no map when one key of it is named.
			return prior
		}
		return restoreKey(prior, next, index.Key.AsString())
	}
	before, missingBefore := path[0].Apply(prior)
	after, missingAfter := path[0].Apply(next)
	if missingBefore != nil || missingAfter != nil || !next.IsKnown() {
		return next
	}
	restored := restore(before, after, path[1:])
	if restored.RawEquals(after) {
		// An element has taken on its container's marks, which must not count as a change.
		return next
	}
	return withElement(next, path[0], restored)
}

// restoreKey gives the known map next with the element that prior has at the key, or with none.
// Prior may have another type. If its element cannot stand in the map, nothing is ignored.
func restoreKey(prior, next cty.Value, key string) cty.Value {
	prior, _ = prior.Unmark()
	plain, marks := next.Unmark()
	hasKeys := prior.IsNull() || prior.Type().IsMapType() || prior.Type().IsObjectType()
	if !hasKeys {
		return next
	}
	elements := map[string]cty.Value{}
	if !plain.IsNull() {
		maps.Copy(elements, plain.AsValueMap())
	}
	delete(elements, key)
	if !prior.IsNull() {
		if kept, ok := prior.AsValueMap()[key]; ok {
			converted, err := convert.Convert(kept, plain.Type().ElementType())
			if err != nil {
				return next
			}
			elements[key] = converted
		}
	}
	switch {
	case len(elements) > 0 && cty.CanMapVal(elements):
		return cty.MapVal(elements).WithMarks(marks)
	case len(elements) > 0 || plain.IsNull():
		return next
	default:
		return cty.MapValEmpty(plain.Type().ElementType()).WithMarks(marks)
	}
}

// withElement replaces an element that the container has. A collection cannot take one of another type.
func withElement(container cty.Value, step cty.PathStep, element cty.Value) cty.Value {
	plain, marks := container.Unmark()
	ty := plain.Type()
	if ty.IsCollectionType() && !ty.ElementType().Equals(element.Type()) {
		return container
	}
	if attribute, ok := step.(cty.GetAttrStep); ok {
		members := plain.AsValueMap()
		members[attribute.Name] = element
		return cty.ObjectVal(members).WithMarks(marks)
	}
	key := step.(cty.IndexStep).Key
	if ty.IsMapType() {
		members := plain.AsValueMap()
		members[key.AsString()] = element
		return cty.MapVal(members).WithMarks(marks)
	}
	index, _ := key.AsBigFloat().Int64()
	elements := plain.AsValueSlice()
	elements[index] = element
	if ty.IsListType() {
		return cty.ListVal(elements).WithMarks(marks)
	}
	return cty.TupleVal(elements).WithMarks(marks)
}

package rules

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

// CheckPlan gives a Violation for each part of a planned object that its configuration does not allow.
// Answers with the legacy type system are excused from it.
func CheckPlan(block *tfproto.Block, prior, config, planned cty.Value) []error {
	var found violations
	found.plannedObject(block, prior, config, planned, nil)
	return found.sorted()
}

// plannedPresence reports whether both values can be looked into, and notes it if only one can.
func (v *violations) plannedPresence(config, planned cty.Value, path cty.Path) bool {
	switch {
	case present(config) && present(planned):
		return true
	case config.IsNull() && !planned.IsNull():
		v.add(path, "is planned with a value, but the configuration has none")
	case !config.IsNull() && planned.IsNull():
		v.add(path, "is planned as null, but the configuration sets it")
	case config.IsKnown() && !planned.IsKnown():
		v.add(path, "is planned as unknown, but the configuration gives its value")
	case !config.IsKnown() && planned.IsKnown():
		v.add(path, "is planned as known, but the configuration's value is not known yet")
	}
	return false
}

func (v *violations) plannedObject(block *tfproto.Block, prior, config, planned cty.Value, path cty.Path) {
	if !v.plannedPresence(config, planned, path) {
		return
	}
	for name, attribute := range block.Attributes {
		old, configured, value := member(prior, name), config.GetAttr(name), planned.GetAttr(name)
		switch {
		case attribute.WriteOnly, attribute.Computed && (configured.IsNull() || !attribute.Optional):
		case same(value, configured):
		case !old.IsNull() && !configured.IsNull() && value.RawEquals(old):
		case attribute.Nested != nil && attribute.Sensitive:
			var inner violations
			inner.plannedNested(attribute.Nested, old, configured, value, nil, true)
			if len(inner) > 0 {
				v.add(path.GetAttr(name), "is planned with members that the configuration does not allow")
			}
		case attribute.Nested != nil:
			v.plannedNested(attribute.Nested, old, configured, value, path.GetAttr(name), true)
		case v.plannedPresence(configured, value, path.GetAttr(name)):
			v.add(path.GetAttr(name), "is planned with a value that is neither the configured nor the prior one")
		}
	}
	for name, nested := range block.Blocks {
		if configured, value := config.GetAttr(name), planned.GetAttr(name); !value.RawEquals(configured) {
			v.plannedNested(nested, member(prior, name), configured, value, path.GetAttr(name), false)
		}
	}
}

func (v *violations) plannedNested(nested *tfproto.NestedBlock, prior, config, planned cty.Value, path cty.Path, isAttribute bool) {
	const otherCount = "is planned with another number of elements than the configuration has"
	switch {
	case isSingle(nested):
		v.plannedObject(&nested.Block, prior, config, planned, path)
	case !v.plannedPresence(config, planned, path):
	case !planned.CanIterateElements():
		v.add(path, "is planned as something other than a collection")
	case nested.Nesting == tfproto.NestingSet:
		// Elements with computed members cannot be paired with their configuration.
		if isAttribute && config.IsWhollyKnown() && planned.LengthInt() != config.LengthInt() {
			v.add(path, otherCount)
		}
		if !isAttribute && hasUnknownElement(planned) && !hasUnknownElement(config) {
			v.add(path, "is planned with an unknown block; only a block's attributes may be unknown")
		}
	case planned.LengthInt() != config.LengthInt():
		v.add(path, otherCount)
	default:
		for key, configured := range config.Elements() {
			value, ok := element(planned, key)
			if !ok {
				v.add(path, "is planned with other keys than the configuration has")
				return
			}
			old, _ := element(prior, key)
			v.plannedObject(&nested.Block, old, configured, value, elementPath(path, config, key))
		}
	}
}

func hasUnknownElement(collection cty.Value) bool {
	return collection.ForEachElement(func(_, element cty.Value) bool { return !element.IsKnown() })
}

// same is RawEquals but for what is known about unknown values, which providers do not send back.
func same(a, b cty.Value) bool {
	return a.RawEquals(b) || !a.IsWhollyKnown() && unrefined(a).RawEquals(unrefined(b))
}

func unrefined(value cty.Value) cty.Value {
	plain, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.IsKnown() {
			return part, nil
		}
		return cty.UnknownVal(part.Type()), nil
	})
	return plain
}

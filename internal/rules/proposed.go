package rules

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

// ProposedNew is what a provider is asked to plan: the configuration, with the prior value of
// each computed attribute that it leaves null.
func ProposedNew(block *tfproto.Block, prior, config cty.Value) cty.Value {
	proposed, _ := propose(block, prior, config)
	return proposed
}

func propose(block *tfproto.Block, prior, config cty.Value) (cty.Value, bool) {
	if !present(prior) || !present(config) {
		return config, false
	}
	e := edit{object: config}
	for name, attribute := range block.Attributes {
		switch {
		case attribute.Computed && config.GetAttr(name).IsNull():
			// A null of a dynamic attribute has a type of its own to keep.
			if old := prior.GetAttr(name); (!old.IsNull() || attribute.Type.HasDynamicTypes()) && !wasConfigured(attribute, old) {
				e.set(name, old)
			}
		case attribute.Nested != nil:
			e.rewrite(name, attribute.Nested, proposeFrom(attribute.Nested, prior.GetAttr(name)))
		}
	}
	for name, nested := range block.Blocks {
		e.rewrite(name, nested, proposeFrom(nested, prior.GetAttr(name)))
	}
	return e.result()
}

// proposeFrom pairs each configured object with its prior one.
func proposeFrom(nested *tfproto.NestedBlock, prior cty.Value) rewrite {
	var unused []cty.Value
	if nested.Nesting == tfproto.NestingSet && present(prior) {
		unused = prior.AsValueSlice()
	}
	return func(key, config cty.Value) (cty.Value, bool) {
		old := prior
		switch nested.Nesting {
		case tfproto.NestingList, tfproto.NestingMap:
			old, _ = element(prior, key)
		case tfproto.NestingSet:
			i := slices.IndexFunc(unused, func(candidate cty.Value) bool { return couldComeFrom(&nested.Block, candidate, config) })
			if i < 0 {
				return config, false
			}
			old = unused[i]
			unused = slices.Delete(unused, i, i+1)
		}
		return propose(&nested.Block, old, config)
	}
}

// wasConfigured reports whether an optional nested attribute holds something that only a
// configuration can have put there. Leaving it out then removes it.
func wasConfigured(attribute *tfproto.Attribute, value cty.Value) bool {
	return attribute.Optional && attribute.Nested != nil && holdsArgument(attribute.Nested, value)
}

func holdsArgument(nested *tfproto.NestedBlock, value cty.Value) bool {
	for _, object := range objects(nested, value, nil) {
		for name, attribute := range nested.Attributes {
			inner := object.GetAttr(name)
			if !attribute.Computed && !inner.IsNull() || attribute.Nested != nil && holdsArgument(attribute.Nested, inner) {
				return true
			}
		}
	}
	return false
}

// couldComeFrom reports whether prior differs from config only in computed attributes that config leaves null.
func couldComeFrom(block *tfproto.Block, prior, config cty.Value) bool {
	if !present(prior) || !present(config) {
		return prior.RawEquals(config)
	}
	for name, attribute := range block.Attributes {
		old, configured := prior.GetAttr(name), config.GetAttr(name)
		switch {
		case attribute.Computed && configured.IsNull():
		case attribute.Nested != nil:
			if !nestedCouldComeFrom(attribute.Nested, old, configured) {
				return false
			}
		case !old.RawEquals(configured):
			return false
		}
	}
	for name, nested := range block.Blocks {
		if !nestedCouldComeFrom(nested, prior.GetAttr(name), config.GetAttr(name)) {
			return false
		}
	}
	return true
}

func nestedCouldComeFrom(nested *tfproto.NestedBlock, prior, config cty.Value) bool {
	switch {
	case nested.Nesting == tfproto.NestingSet || !present(prior) || !present(config):
		return prior.RawEquals(config)
	case isSingle(nested):
		return couldComeFrom(&nested.Block, prior, config)
	}
	// Objects added at the end do not make it another element.
	for key, old := range prior.Elements() {
		if configured, ok := element(config, key); !ok || !couldComeFrom(&nested.Block, old, configured) {
			return false
		}
	}
	return true
}

// UnknownComputed is the planned value of a data source whose reading is put off: the
// configuration, with each computed attribute that it leaves null unknown.
func UnknownComputed(block *tfproto.Block, config cty.Value) cty.Value {
	planned, _ := replaceAttributes(block, config, func(attribute *tfproto.Attribute, value cty.Value) (cty.Value, bool) {
		return cty.UnknownVal(attribute.Type), attribute.Computed && value.IsNull()
	})
	return planned
}

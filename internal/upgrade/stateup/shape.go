package stateup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/legacy"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// shape turns a flatmap into JSON. The schema version stays, so that the provider still runs its own upgrade.
func (r *resourceUpgrade) shape(name string, object *statefile.Object) (*statefile.Object, error) {
	value, unused, err := legacy.Expand(r.renameFlat(name, object.Flat), r.schema.Type)
	if r.mode == addrs.Data && (err != nil || r.provider.IsBuiltin()) {
		r.Add(Dropped, name, "the whole object: it does not fit today's schema, and the next plan reads it again")
		return nil, nil
	}
	if err != nil {
		r.Add(Todo, name, "stays flat, as it does not fit the schema of %s: %s", r.provider.ForDisplay(), err)
		return object, nil
	}
	for _, key := range unused {
		if !isEmptyCount(key, object.Flat[key]) {
			r.Add(Dropped, name, "the attribute %q: %s", key, r.dropReason(key))
		}
	}
	value, err = r.fillSingleBlocks(rules.NormalizeRead(r.schema.Block, value))
	if err != nil {
		return nil, err
	}
	shaped := *object
	shaped.Attributes, err = ctyjson.Marshal(value, r.schema.Type)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	shaped.Flat = nil
	r.Shaped++
	if r.mode == addrs.Data {
		shaped.SchemaVersion = r.schema.Version
	}
	return r.repair(name, &shaped, true), nil
}

// fillSingleBlocks does as the providers that read flatmap do: to them a missing block, such as timeouts, is one with nothing set.
func (r *resourceUpgrade) fillSingleBlocks(object cty.Value) (cty.Value, error) {
	values := object.AsValueMap()
	for name, nested := range r.schema.Block.Blocks {
		if r.mode != addrs.Managed || nested.Nesting != tfproto.NestingSingle || !values[name].IsNull() {
			continue
		}
		if accepts, err := r.acceptsFlatmap(); err != nil || !accepts {
			return object, err
		}
		values[name] = rules.EmptyValue(&nested.Block)
	}
	return cty.ObjectVal(values), nil
}

func isEmptyCount(key, value string) bool {
	return value == "0" && (strings.HasSuffix(key, ".#") || strings.HasSuffix(key, ".%"))
}

func (r *resourceUpgrade) dropReason(key string) string {
	attribute, _, _ := strings.Cut(key, ".")
	for _, rule := range r.rules {
		if rule.Action == changes.Removed && rule.Attribute == attribute {
			return "the provider has removed it; " + rule.Reason
		}
	}
	if r.schema.Type.HasAttribute(attribute) {
		return "its value was never known, or today's schema has no place for it"
	}
	return "today's schema does not have it"
}

// renameFlat applies renames before shaping, which would drop the old names.
func (r *resourceUpgrade) renameFlat(name string, flat map[string]string) map[string]string {
	for _, rule := range r.rules {
		if rule.Action != changes.Renamed || r.schema.Type.HasAttribute(rule.Attribute) {
			continue
		}
		flat = maps.Clone(flat)
		for _, key := range slices.Collect(maps.Keys(flat)) {
			if attribute, _, _ := strings.Cut(key, "."); attribute == rule.Attribute {
				flat[rule.To+key[len(attribute):]] = flat[key]
				delete(flat, key)
				r.Add(Repaired, name, "%s is now %s: %s", rule.Attribute, rule.To, rule.Reason)
			}
		}
	}
	return flat
}

package policy

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Pattern is a path into an object, in which "*" stands for any name, key or index.
type Pattern struct {
	text  string
	steps []patternStep
}

type patternStep struct {
	name     string
	wildcard bool
}

var errPattern = errors.New(`a path is written like size, tags.*, rule[0].port or tags["a.b"]`)

// parsePattern reads one entry of replace_on_changes.
func parsePattern(text string) (Pattern, error) {
	pattern := Pattern{text: text}
	for rest := "." + text; rest != ""; {
		var name string
		quoted := false
		switch rest[0] {
		case '.':
			end := strings.IndexAny(rest[1:]+".", ".[") + 1
			name, rest = rest[1:end], rest[end:]
		case '[':
			literal, err := strconv.QuotedPrefix(rest[1:])
			quoted = err == nil
			if !quoted {
				literal, _, _ = strings.Cut(rest[1:], "]")
			}
			var closed bool
			rest, closed = strings.CutPrefix(rest[1+len(literal):], "]")
			if !closed {
				return Pattern{}, errPattern
			}
			name = literal
			if quoted {
				name, _ = strconv.Unquote(literal) // QuotedPrefix has checked it.
			}
		}
		if !quoted && (name == "" || name != "*" && strings.ContainsAny(name, "*]\" ")) {
			return Pattern{}, errPattern
		}
		pattern.steps = append(pattern.steps, patternStep{name, name == "*" && !quoted})
	}
	return pattern, nil
}

func (p Pattern) String() string { return p.text }

// Fits reports whether an object of the type can have anything at the pattern.
func (p Pattern) Fits(ty cty.Type) bool { return fits(p.steps, ty) }

func fits(steps []patternStep, ty cty.Type) bool {
	switch {
	case len(steps) == 0 || ty == cty.DynamicPseudoType:
		return true
	case ty.IsObjectType():
		for name, attribute := range ty.AttributeTypes() {
			if steps[0].matches(name) && fits(steps[1:], attribute) {
				return true
			}
		}
		return false
	case ty.IsMapType():
		return fits(steps[1:], ty.ElementType())
	case ty.IsCollectionType():
		_, err := strconv.Atoi(steps[0].name)
		return (steps[0].wildcard || err == nil && ty.IsListType()) && fits(steps[1:], ty.ElementType())
	default:
		return ty.IsTupleType()
	}
}

func (s patternStep) matches(name string) bool { return s.wildcard || s.name == name }

// Covers reports whether a path lies in the pattern, or the pattern in it.
func (p Pattern) Covers(path cty.Path) bool {
	for i := range min(len(path), len(p.steps)) {
		if !p.steps[i].matches(nameOf(path[i])) {
			return false
		}
	}
	return true
}

func nameOf(step cty.PathStep) string {
	if attribute, ok := step.(cty.GetAttrStep); ok {
		return attribute.Name
	}
	key, err := convert.Convert(step.(cty.IndexStep).Key, cty.String)
	if err != nil {
		return ""
	}
	return key.AsString()
}

// Changed gives the paths in the pattern at which two unmarked objects differ, or may.
func (p Pattern) Changed(before, after cty.Value) []cty.Path {
	return changed(p.steps, nil, before, after)
}

// changed takes cty.NilVal for a part that one side lacks.
func changed(steps []patternStep, at cty.Path, before, after cty.Value) []cty.Path {
	isAbsent := func(v cty.Value) bool { return v == cty.NilVal || v.IsNull() }
	isSet := func(v cty.Value) bool { return v != cty.NilVal && v.Type().IsSetType() }
	switch {
	case isAbsent(before) && isAbsent(after):
		return nil
	case after != cty.NilVal && !after.IsKnown():
		return []cty.Path{at}
	case !isAbsent(before) && !isAbsent(after) && before.RawEquals(after):
		return nil
	case len(steps) == 0:
		return []cty.Path{at}
	case isSet(before) || isSet(after):
		// A set's elements have no address, so what they hold at the pattern is compared as a set.
		if sameParts(partsAt(steps, before), partsAt(steps, after)) {
			return nil
		}
		return []cty.Path{at}
	}
	was, is := members(before), members(after)
	all := maps.Clone(was)
	maps.Copy(all, is)
	var paths []cty.Path
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if steps[0].matches(name) {
			paths = append(paths, changed(steps[1:], append(at.Copy(), all[name].step), was[name].value, is[name].value)...)
		}
	}
	return paths
}

type member struct {
	step  cty.PathStep
	value cty.Value
}

func members(container cty.Value) map[string]member {
	found := map[string]member{}
	if container == cty.NilVal || container.IsNull() || !container.IsKnown() || !container.CanIterateElements() {
		return found
	}
	for key, value := range container.Elements() {
		var step cty.PathStep = cty.IndexStep{Key: key}
		if container.Type().IsObjectType() {
			step = cty.GetAttrStep{Name: key.AsString()}
		} else if container.Type().IsSetType() {
			step = cty.IndexStep{Key: cty.NumberIntVal(int64(len(found)))}
		}
		found[nameOf(step)] = member{step, value}
	}
	return found
}

func partsAt(steps []patternStep, value cty.Value) []cty.Value {
	if value != cty.NilVal && (len(steps) == 0 || !value.IsKnown()) {
		return []cty.Value{value}
	}
	var parts []cty.Value
	for name, m := range members(value) {
		if steps[0].matches(name) {
			parts = append(parts, partsAt(steps[1:], m.value)...)
		}
	}
	return parts
}

func sameParts(a, b []cty.Value) bool {
	lacks := func(in []cty.Value) func(cty.Value) bool {
		return func(v cty.Value) bool { return !slices.ContainsFunc(in, v.RawEquals) }
	}
	return !slices.ContainsFunc(a, lacks(b)) && !slices.ContainsFunc(b, lacks(a))
}

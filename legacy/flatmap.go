package legacy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

const (
	// unknownValue stood for a value that an interrupted apply never learned.
	unknownValue = "74D93920-ED26-11E3-AC10-0800200C9A66"
	// maxEmptyElements bounds the elements that counts may claim beyond those with keys.
	maxEmptyElements = 100_000
)

// Expand decodes a flatmap as an object type. In a flatmap, a list has "x.#" and "x.0", a set has
// "x.#" and "x.HASH", and a map has "x.%" and "x.KEY". What is missing is null.
//
// It also gives, in order, the keys whose values the result does not have: those that the type has
// no place for, and those that were unknown. Errors name a key, never a value.
func Expand(flat map[string]string, objectType cty.Type) (value cty.Value, unused []string, err error) {
	if !objectType.IsObjectType() {
		return cty.NilVal, nil, errors.New("a flatmap holds an object, not a value of another type")
	}
	e := &expander{flat: flat, used: make(map[string]bool, len(flat))}
	keys := slices.Sorted(maps.Keys(flat))
	value = e.object(keys, "", objectType)
	if e.err != nil {
		return cty.NilVal, nil, e.err
	}
	return value, slices.DeleteFunc(keys, func(key string) bool { return e.used[key] }), nil
}

// expander's methods take the sorted keys among which those of their value lie.
type expander struct {
	flat          map[string]string
	used          map[string]bool
	emptyElements int
	err           error
}

func (e *expander) fail(key, problem string, ty cty.Type) cty.Value {
	if e.err == nil {
		e.err = fmt.Errorf("the attribute %q %s", key, problem)
	}
	return cty.NullVal(ty)
}

func withPrefix(keys []string, prefix string) []string {
	start, _ := slices.BinarySearch(keys, prefix)
	end := start
	for end < len(keys) && strings.HasPrefix(keys[end], prefix) {
		end++
	}
	return keys[start:end]
}

func (e *expander) take(key string) (string, bool) {
	text, found := e.flat[key]
	if !found || text == unknownValue {
		return "", false
	}
	e.used[key] = true
	return text, true
}

func (e *expander) value(keys []string, path string, ty cty.Type) cty.Value {
	if ty.IsPrimitiveType() {
		return e.primitive(path, ty)
	}
	keys = withPrefix(keys, path+".")
	_, isScalar := e.flat[path]
	switch {
	case ty == cty.DynamicPseudoType && (isScalar || len(keys) > 0):
		return e.fail(path, "can be of any type, which a flatmap does not record", ty)
	case len(keys) == 0 || e.flat[path+".#"] == unknownValue || e.flat[path+".%"] == unknownValue:
		return cty.NullVal(ty)
	case ty.IsObjectType():
		return e.single(keys, path, ty)
	case ty.IsMapType():
		return e.mapping(keys, path, ty.ElementType())
	default:
		return e.sequence(keys, path, ty)
	}
}

func (e *expander) primitive(key string, ty cty.Type) cty.Value {
	text, found := e.take(key)
	switch {
	case found && ty == cty.String:
		return cty.StringVal(text)
	case text == "":
		return cty.NullVal(ty)
	case ty == cty.Bool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return e.fail(key, "is not a bool", ty)
		}
		return cty.BoolVal(b)
	}
	// The range of a float64 keeps out exponents that would take for ever to write in full.
	number, err := cty.ParseNumberVal(text)
	if err != nil || number.AsBigFloat().IsInf() || max(number.AsBigFloat().MantExp(nil), -number.AsBigFloat().MantExp(nil)) > 1074 {
		return e.fail(key, "is not a number", ty)
	}
	return number
}

func (e *expander) object(keys []string, prefix string, ty cty.Type) cty.Value {
	e.take(prefix + "%")
	attributes := make(map[string]cty.Value, len(ty.AttributeTypes()))
	for _, name := range slices.Sorted(maps.Keys(ty.AttributeTypes())) {
		attributes[name] = e.value(keys, prefix+name, ty.AttributeType(name))
	}
	return cty.ObjectVal(attributes)
}

// single reads a nested object, which old providers could only store as a list of at most one.
func (e *expander) single(keys []string, path string, ty cty.Type) cty.Value {
	if _, listed := e.flat[path+".#"]; !listed {
		return e.object(keys, path+".", ty)
	}
	switch list := e.sequence(keys, path, cty.List(ty)); {
	case list.IsNull() || list.LengthInt() == 0:
		return cty.NullVal(ty)
	case list.LengthInt() == 1:
		return list.AsValueSlice()[0]
	default:
		return e.fail(path, "has several elements, where the type has one object", ty)
	}
}

func (e *expander) mapping(keys []string, path string, elementType cty.Type) cty.Value {
	countKey := "%"
	if _, found := e.take(path + ".%"); !found {
		countKey = "#" // Formats 1 and 2.
		e.take(path + ".#")
	}
	elements := map[string]cty.Value{}
	for _, key := range keys {
		name := key[len(path)+1:]
		if !elementType.IsPrimitiveType() {
			name, _, _ = strings.Cut(name, ".")
		}
		if _, seen := elements[name]; !seen && name != countKey && e.flat[key] != unknownValue {
			elements[name] = e.value(keys, path+"."+name, elementType)
		}
	}
	if len(elements) == 0 {
		return cty.MapValEmpty(elementType)
	}
	return cty.MapVal(elements)
}

func (e *expander) sequence(keys []string, path string, ty cty.Type) cty.Value {
	text, counted := e.take(path + ".#")
	if !counted {
		return cty.NullVal(ty)
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return e.fail(path+".#", "is not a count", ty)
	}
	tokens := e.tokens(keys, path, count, ty.IsSetType())
	if ty.IsTupleType() && len(tokens) != ty.Length() {
		return e.fail(path, "has the wrong number of elements", ty)
	}
	elements := make([]cty.Value, len(tokens))
	for i, token := range tokens {
		if ty.IsTupleType() {
			elements[i] = e.element(keys, path+"."+token, ty.TupleElementType(i))
		} else {
			elements[i] = e.element(keys, path+"."+token, ty.ElementType())
		}
	}
	switch {
	case ty.IsTupleType():
		return cty.TupleVal(elements)
	case len(elements) == 0 && ty.IsSetType():
		return cty.SetValEmpty(ty.ElementType())
	case len(elements) == 0:
		return cty.ListValEmpty(ty.ElementType())
	case ty.IsSetType():
		return cty.SetVal(elements)
	default:
		return cty.ListVal(elements)
	}
}

// element differs from value in that a block with nothing set still exists.
func (e *expander) element(keys []string, path string, ty cty.Type) cty.Value {
	if ty.IsObjectType() {
		return e.object(withPrefix(keys, path+"."), path+".", ty)
	}
	return e.value(keys, path, ty)
}

// tokens gives the step that leads to each element. A list's count is trusted and a set's is not.
// A list that was a set when it was stored has hashes for steps, and is read as one.
func (e *expander) tokens(keys []string, path string, count int, isSet bool) []string {
	var tokens []string
	positional := true
	for _, key := range keys {
		if token, _, _ := strings.Cut(key[len(path)+1:], "."); token != "#" {
			tokens = append(tokens, token)
		}
	}
	slices.Sort(tokens)
	tokens = slices.Compact(tokens)
	for _, token := range tokens {
		// Stale elements past the count are small numbers, unlike hashes.
		if index, err := strconv.Atoi(token); err != nil || index < 0 || index-len(tokens) >= count {
			positional = false
		}
	}
	switch {
	case isSet && count == 1 && len(tokens) == 0:
		return []string{"0"}
	case isSet || !positional && count > 0:
		return tokens
	case count-len(tokens) > maxEmptyElements-e.emptyElements:
		e.fail(path+".#", "counts far more elements than there are", cty.Number)
		return nil
	}
	e.emptyElements += max(count-len(tokens), 0)
	tokens = tokens[:0]
	for index := range count {
		tokens = append(tokens, strconv.Itoa(index))
	}
	return tokens
}

// Package detach works out what an object looks like with its references to others taken out.
//
// An object that is to be replaced is marked while planning, so the marks in a dependent's
// configuration show which arguments come from it, through any local values and modules.
// What is taken out is the part of the existing object at those places.
package detach

import (
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/addrs"
)

// Mark is on every value that is derived from an object which its dependents must let go of.
type Mark struct {
	Addr addrs.AbsResourceInstance
	// tokens are the strings by which others may know the old object.
	tokens []string
}

// NewMark gives the mark for an object's replacement, from its unmarked values.
func NewMark(addr addrs.AbsResourceInstance, before, after cty.Value) *Mark {
	m := &Mark{Addr: addr}
	for name, old := range before.AsValueMap() {
		isName := name == "id" || name == "name" || name == "arn"
		if old.Type() == cty.String && !old.IsNull() && old.AsString() != "" && (isName || !old.RawEquals(after.GetAttr(name))) {
			m.tokens = append(m.tokens, old.AsString())
		}
	}
	return m
}

// References are the places in a configuration that are derived from marked objects.
type References []reference

type reference struct {
	path cty.Path
	mark *Mark
}

// Find picks the references from the result of UnmarkDeepWithPaths.
func Find(marked []cty.PathValueMarks) References {
	var found References
	for _, entry := range marked {
		for mark := range entry.Marks {
			if m, ok := mark.(*Mark); ok {
				found = append(found, reference{entry.Path, m})
			}
		}
	}
	return found
}

// Objects gives the objects that are referred to, in order.
func (r References) Objects() []addrs.AbsResourceInstance {
	objects := make([]addrs.AbsResourceInstance, len(r))
	for i, ref := range r {
		objects[i] = ref.mark.Addr
	}
	slices.SortFunc(objects, addrs.AbsResourceInstance.Compare)
	return slices.Compact(objects)
}

// Touch reports whether a path lies in a reference, or a reference in it.
func (r References) Touch(path cty.Path) bool {
	return slices.ContainsFunc(r, func(ref reference) bool { return ref.path.HasPrefix(path) || path.HasPrefix(ref.path) })
}

// TakeOut gives an existing object without the references, and the paths of its attributes that
// have changed. config is the unmarked configuration that the references were found in.
func (r References) TakeOut(existing, config cty.Value) (cty.Value, []cty.Path) {
	attributes := existing.AsValueMap()
	var changed []cty.Path
	for name, old := range attributes {
		path := cty.GetAttrPath(name)
		attributes[name] = r.strip(old, config.GetAttr(name), path)
		if attributes[name] == cty.NilVal {
			attributes[name] = cty.NullVal(old.Type())
		}
		if !attributes[name].RawEquals(old) {
			changed = append(changed, path)
		}
	}
	return cty.ObjectVal(attributes), changed
}

// strip gives cty.NilVal for a value that is to go. Where the old value's parts cannot be paired
// with the configuration's, as in a set, config is cty.NilVal and the tokens tell what goes.
func (r References) strip(old, config cty.Value, path cty.Path) cty.Value {
	if old.IsNull() || !r.Touch(path) {
		return old
	}
	if !old.CanIterateElements() {
		if config != cty.NilVal || r.named(old) {
			return cty.NilVal
		}
		return old
	}
	paired := config != cty.NilVal && config.IsKnown() && !config.IsNull() && config.CanIterateElements() && !old.Type().IsSetType() &&
		config.LengthInt() == old.LengthInt() && !slices.ContainsFunc(r, func(ref reference) bool { return path.HasPrefix(ref.path) })
	var keys, kept []cty.Value
	for key, element := range old.Elements() {
		part, at := cty.NilVal, path
		if paired {
			part, at = partOf(config, key, path)
		}
		element = r.strip(element, part, at)
		if element != cty.NilVal {
			keys, kept = append(keys, key), append(kept, element)
		} else if old.Type().IsObjectType() {
			return cty.NilVal // A block that is about the object goes whole.
		}
	}
	return rebuild(old.Type(), keys, kept)
}

func partOf(container, key cty.Value, path cty.Path) (cty.Value, cty.Path) {
	ty := container.Type()
	switch {
	case ty.IsObjectType() && key.Type() == cty.String && ty.HasAttribute(key.AsString()):
		return container.GetAttr(key.AsString()), path.GetAttr(key.AsString())
	case !ty.IsObjectType() && !ty.IsSetType() && container.HasIndex(key).True():
		return container.Index(key), path.Index(key)
	default:
		return cty.NilVal, path
	}
}

func (r References) named(value cty.Value) bool {
	return value.Type() == cty.String && slices.ContainsFunc(r, func(ref reference) bool {
		return slices.ContainsFunc(ref.mark.tokens, func(token string) bool { return hasWord(value.AsString(), token) })
	})
}

// hasWord finds "vol-1" in "arn/vol-1/*", and not in "vol-12".
func hasWord(text, word string) bool {
	isWordByte := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '-' || text[i] == '_' || unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	for from := 0; ; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return false
		}
		from += i + 1
		if !isWordByte(from-2) && !isWordByte(from-1+len(word)) {
			return true
		}
	}
}

func rebuild(ty cty.Type, keys, elements []cty.Value) cty.Value {
	members := map[string]cty.Value{}
	if ty.IsObjectType() || ty.IsMapType() {
		for i, key := range keys {
			members[key.AsString()] = elements[i]
		}
	}
	switch {
	case ty.IsObjectType():
		return cty.ObjectVal(members)
	case ty.IsTupleType():
		return cty.TupleVal(elements)
	}
	loose := cty.TupleVal(elements)
	if ty.IsMapType() {
		loose = cty.ObjectVal(members)
	}
	collection, err := convert.Convert(loose, ty)
	if err != nil {
		return cty.NilVal
	}
	return collection
}

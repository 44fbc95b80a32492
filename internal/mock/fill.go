package mock

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/tfproto"
)

// filler gives computed attributes their values: the given ones, or else ones that follow from the seed and the path.
type filler struct {
	seed string
	// strict refuses a given value that no computed attribute takes, as OpenTofu does.
	strict bool
	// unsettled is set inside a set that is not known yet. Its order may change, so nothing is made up there until it is.
	unsettled bool
	problems  *[]string
}

func (f filler) fail(path, format string, args ...any) {
	*f.problems = append(*f.problems, path[1:]+": "+fmt.Sprintf(format, args...))
}

// object fills the computed attributes that are null in a configuration, at any depth.
func (f filler) object(block *tfproto.Block, object, given cty.Value, path string) cty.Value {
	if object.IsNull() || !object.IsKnown() || object.LengthInt() == 0 {
		return object
	}
	if !given.IsNull() && !HasMembers(given) {
		f.fail(path, "one object is needed, which then counts for each of the nested ones")
		return object
	}
	if f.strict && !given.IsNull() {
		f.checkNames(block, given, path)
	}
	members := object.AsValueMap()
	for name, attribute := range block.Attributes {
		value, isGiven := member(given, name)
		switch {
		case attribute.Computed && members[name].IsNull() && !attribute.WriteOnly:
			members[name] = f.attribute(attribute, value, isGiven, path+"."+name)
		case attribute.Nested != nil:
			members[name] = f.nested(attribute.Nested, members[name], value, path+"."+name)
		}
	}
	for name, nested := range block.Blocks {
		value, _ := member(given, name)
		members[name] = f.nested(nested, members[name], value, path+"."+name)
	}
	return cty.ObjectVal(members)
}

func (f filler) checkNames(block *tfproto.Block, given cty.Value, path string) {
	for name := range given.AsValueMap() {
		switch attribute := block.Attributes[name]; {
		case attribute == nil && block.Blocks[name] == nil:
			f.fail(path+"."+name, "there is no such attribute")
		case attribute != nil && !attribute.Computed && attribute.Nested == nil:
			f.fail(path+"."+name, "it is not computed, so only the configuration can set it")
		}
	}
}

func (f filler) nested(nested *tfproto.NestedBlock, value, given cty.Value, path string) cty.Value {
	switch {
	case value.IsNull() || !value.IsKnown() || !hasComputed(&nested.Block):
		return value
	case nested.Nesting == tfproto.NestingSingle || nested.Nesting == tfproto.NestingGroup:
		return f.object(&nested.Block, value, given, path)
	}
	f.unsettled = f.unsettled || nested.Nesting == tfproto.NestingSet && !value.IsWhollyKnown()
	return mapElements(value, value.Type(), func(key string, element cty.Value) cty.Value {
		return f.object(&nested.Block, element, given, path+key)
	})
}

func hasComputed(block *tfproto.Block) bool {
	for _, attribute := range block.Attributes {
		if attribute.Computed || attribute.Nested != nil && hasComputed(&attribute.Nested.Block) {
			return true
		}
	}
	for _, nested := range block.Blocks {
		if hasComputed(&nested.Block) {
			return true
		}
	}
	return false
}

func (f filler) attribute(attribute *tfproto.Attribute, given cty.Value, isGiven bool, path string) cty.Value {
	want := attribute.Type
	switch {
	case !isGiven && f.unsettled:
		return cty.UnknownVal(want)
	case !isGiven:
		return f.generate(want, path)
	case attribute.Nested != nil && (want.IsListType() || want.IsSetType()) && HasMembers(given):
		// It counts for each of the nested objects, and the configuration has none.
		return f.generate(want, path)
	}
	value, err := convert.Convert(f.complete(want, given, path), want)
	if err != nil {
		f.fail(path, "%s", err)
		return cty.NullVal(want)
	}
	return value
}

// complete makes up the attributes that the objects in a given value lack, and drops those that they should not have.
func (f filler) complete(want cty.Type, given cty.Value, path string) cty.Value {
	switch {
	case given.IsNull():
		return given
	case want.IsObjectType() && HasMembers(given):
		members := map[string]cty.Value{}
		for name, inner := range want.AttributeTypes() {
			if value, ok := member(given, name); ok {
				members[name] = f.complete(inner, value, path+"."+name)
			} else {
				members[name] = f.attribute(&tfproto.Attribute{Type: inner}, value, false, path+"."+name)
			}
		}
		return cty.ObjectVal(members)
	case want.IsCollectionType() && given.CanIterateElements():
		like := cty.EmptyTuple
		if HasMembers(given) {
			like = cty.EmptyObject
		}
		return mapElements(given, like, func(key string, element cty.Value) cty.Value {
			return f.complete(want.ElementType(), element, path+key)
		})
	}
	return given
}

// mapElements gives a collection of the kind of like, with each element changed.
func mapElements(collection cty.Value, like cty.Type, change func(key string, element cty.Value) cty.Value) cty.Value {
	if collection.LengthInt() == 0 {
		return collection
	}
	if HasMembers(collection) {
		named := collection.AsValueMap()
		for name, element := range named {
			named[name] = change("["+strconv.Quote(name)+"]", element)
		}
		if like.IsMapType() && cty.CanMapVal(named) {
			return cty.MapVal(named)
		}
		return cty.ObjectVal(named)
	}
	elements := collection.AsValueSlice()
	for i, element := range elements {
		elements[i] = change("["+strconv.Itoa(i)+"]", element)
	}
	switch {
	case like.IsTupleType() || !cty.CanListVal(elements):
		return cty.TupleVal(elements)
	case like.IsSetType():
		return cty.SetVal(elements)
	}
	return cty.ListVal(elements)
}

// generate gives the plainest value of a type, but for a string: that is one of its own.
func (f filler) generate(want cty.Type, path string) cty.Value {
	switch {
	case want == cty.String:
		return cty.StringVal(f.text(path))
	case want == cty.Number:
		return cty.Zero
	case want == cty.Bool:
		return cty.False
	case want.IsListType():
		return cty.ListValEmpty(want.ElementType())
	case want.IsSetType():
		return cty.SetValEmpty(want.ElementType())
	case want.IsMapType():
		return cty.MapValEmpty(want.ElementType())
	case want.IsObjectType():
		return f.complete(want, cty.EmptyObjectVal, path)
	}
	return cty.NullVal(want)
}

// text has the length and the alphabet that Terraform's made-up strings have.
func (f filler) text(path string) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789"
	sum := sha256.Sum256([]byte(f.seed + path))
	text := make([]byte, 8)
	for i := range text {
		text[i] = alphabet[int(sum[i])%len(alphabet)]
	}
	return string(text)
}

// fill gives a configuration with its computed attributes, and what is wrong with the given values.
func (f filler) fill(block *tfproto.Block, config, given cty.Value) (cty.Value, error) {
	if !given.IsNull() && !HasMembers(given) {
		return config, errors.New("they must be an object")
	}
	f.problems = new([]string)
	value := f.object(block, config, given, "")
	if len(*f.problems) > 0 {
		slices.Sort(*f.problems)
		return config, errors.New(strings.Join(*f.problems, "; "))
	}
	return value, nil
}

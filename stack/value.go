package stack

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Value is an argument's value. The zero value is null.
type Value struct {
	kind valueKind
	// literal is the value of a literal or a secret.
	literal  cty.Value
	elements []Value
	members  map[string]Value
	// from and path are what a reference names.
	from *Resource
	path []cty.Value
}

type valueKind uint8

const (
	null valueKind = iota
	literal
	secret
	list
	object
	concatenation
	reference
)

// String is text, taken as it is: "${" in it means nothing.
func String(text string) Value { return Literal(cty.StringVal(text)) }

// Int is a whole number.
func Int(number int64) Value { return Literal(cty.NumberIntVal(number)) }

// Bool is true or false.
func Bool(truth bool) Value { return Literal(cty.BoolVal(truth)) }

// Literal is any known value without marks.
func Literal(value cty.Value) Value { return Value{kind: literal, literal: value} }

// Secret is a sensitive value. It shows in no plan and no diagnostic, but a state holds it like any other.
func Secret(value cty.Value) Value { return Value{kind: secret, literal: value} }

// List is a list, set or tuple, or repeated blocks.
func List(elements ...Value) Value { return Value{kind: list, elements: slices.Clone(elements)} }

// Map is a map or an object, or a nested block.
func Map(members map[string]Value) Value { return Value{kind: object, members: maps.Clone(members)} }

// Concat is the text of its parts, one after another.
func Concat(parts ...Value) Value { return Value{kind: concatenation, elements: slices.Clone(parts)} }

// Attr is an attribute of the resource, which whatever takes it depends on. Further steps lead
// into it: a string for a member's name or key, a number for an index.
func (r *Resource) Attr(name string, steps ...cty.Value) Value {
	return Value{kind: reference, from: r, path: append([]cty.Value{cty.StringVal(name)}, steps...)}
}

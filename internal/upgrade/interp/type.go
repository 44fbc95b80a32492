// Package interp translates the interpolations of Terraform 0.11 (HIL) into today's expressions with the same meaning.
//
// In 0.11 every stored scalar was a string, and operators converted what they were given. Today values keep their
// types. The translation lets a value have its natural type, tracks that in a Type, and converts only where the
// difference could be seen. Its invariant: today's value, made a string, is the old string. The one exception is a
// Flag, which is converted wherever its text matters.
//
// A value inside a collection cannot be converted where it is used, so the place where it was stored is pinned
// instead, and a further pass writes it as a string there.
package interp

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// Forms is the set of types that a scalar may have today.
type Forms uint8

// The forms of a scalar.
const (
	Text Forms = 1 << iota
	Number
	// Boolean was "true" or "false" in 0.11.
	Boolean
	// Flag is a bool that was "1" or "0" in 0.11, as an unquoted true or false became.
	Flag
)

// Quirks are the things about a value that make an operation on it differ between the releases.
type Quirks uint16

// What a value may be.
const (
	Negative Quirks = 1 << iota
	// AnySign is a value from outside, of whose sign nothing is known.
	AnySign
	Fraction
	// Rounded is a number that 64 bits hold less exactly than today's 512.
	Rounded
	// Quotient is Rounded by one division only, which does not change its floor or ceiling.
	Quotient
	// Octal is a string such as "010" or "0x10", which 0.11 did not read as decimal.
	Octal
	// OddBool is a string such as "True" or "t", which is no longer a bool.
	OddBool
	Empty
	NonASCII
	// Unordered is a list made of a set, whose order has changed.
	Unordered
	// zero is 0, or a bool that was "1" or "0".
	zero
	// untyped is a value that a caller elsewhere gives, with no type to make it a string.
	untyped
	// inexact is a decimal such as 0.1: it prints as it was written, but arithmetic on it is Rounded.
	inexact
)

const signs = Negative | AnySign

// Type is all that a value may be. The zero Type is that of no value, such as an empty list's elements.
type Type struct {
	Forms  Forms
	Quirks Quirks
	// List and Map are the types of the elements, if the value may be such a collection.
	List, Map *Type
	// Opaque values come from where nothing is known, and may be collections.
	Opaque bool
	// Constant is set if the value is always the same string.
	Constant *Constant

	// emptyAt, if it is known, has the keys of a map under which an element may be "".
	emptyAt   *[]string
	magnitude float64 // of the largest number seen
	sites     *origin // where the scalar was stored
	inputs    *origin // the root variables whose type it has
	outside   *origin // the variables through which a caller elsewhere may give it
}

// Constant is a known string, or the content of a known file.
type Constant struct {
	Text   string
	IsFile bool
}

// Opaque is the type of a value of which nothing is known.
func Opaque() Type { return Type{Forms: Text | Boolean, Quirks: AnySign, Opaque: true} }

// ListOf is the type of a list.
func ListOf(element Type) Type { return Type{List: &element} }

// MapOf is the type of a map.
func MapOf(element Type) Type { return Type{Map: &element} }

// MapWith is the type of a map whose keys are known.
func MapWith(elements map[string]Type) Type {
	var element Type
	emptyAt := []string{}
	for _, key := range slices.Sorted(maps.Keys(elements)) {
		element = element.Join(elements[key])
		if elements[key].Quirks&Empty != 0 {
			emptyAt = append(emptyAt, key)
		}
	}
	return Type{Map: &element, emptyAt: &emptyAt}
}

// AsMap is t, where 0.11 allowed only a map.
func (t Type) AsMap() Type { return Type{Map: new(t.Element()), emptyAt: t.emptyAt} }

// HasFlag reports whether the value is or holds a bool that was "1" or "0".
func (t Type) HasFlag() bool { return t.leaves().Forms&Flag != 0 }

// IsZero reports whether t is the type of no value.
func (t Type) IsZero() bool { return t.Forms == 0 && !t.IsCollection() }

// IsCollection reports whether the value may be a list or a map.
func (t Type) IsCollection() bool { return t.List != nil || t.Map != nil }

// Join is the type of a value that is one or the other.
func (t Type) Join(o Type) Type {
	switch {
	case t.IsZero():
		return o
	case o.IsZero():
		return t
	case t.Constant == nil || o.Constant == nil || *t.Constant != *o.Constant:
		t.Constant = nil
	}
	switch {
	case t.Map == nil:
		t.emptyAt = o.emptyAt
	case o.Map == nil:
	case t.emptyAt == nil || o.emptyAt == nil:
		t.emptyAt = nil
	default:
		t.emptyAt = new(slices.Compact(slices.Sorted(slices.Values(slices.Concat(*t.emptyAt, *o.emptyAt)))))
	}
	t.Forms, t.Quirks, t.Opaque = t.Forms|o.Forms, t.Quirks|o.Quirks, t.Opaque || o.Opaque
	t.List, t.Map = joinElements(t.List, o.List), joinElements(t.Map, o.Map)
	t.magnitude = max(t.magnitude, o.magnitude)
	t.sites, t.inputs, t.outside = t.sites.join(o.sites), t.inputs.join(o.inputs), t.outside.join(o.outside)
	return t
}

func joinElements(a, b *Type) *Type {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(a.Join(*b))
}

// Element is the type of a collection's elements.
func (t Type) Element() Type {
	var element Type
	if joined := joinElements(t.List, t.Map); joined != nil {
		element = *joined
	}
	if t.Opaque {
		return element.Join(Opaque())
	}
	return element
}

// member is the type of an element that exists. Where none is known it came from outside, as a string.
func (t Type) member() Type {
	if element := t.Element(); !element.IsZero() {
		return element
	}
	return Type{Forms: Text, Quirks: AnySign | t.Quirks&untyped, outside: t.outside}
}

// memberAt is the type of the element under a key.
func (t Type) memberAt(key Value) Type {
	member := t.member()
	if key.literal && t.List == nil && t.emptyAt != nil && !slices.Contains(*t.emptyAt, key.Constant.Text) {
		member.Quirks &^= Empty
	}
	return member
}

// Scalar is t, where 0.11 allowed no collection.
func (t Type) Scalar() Type {
	t.List, t.Map, t.Opaque = nil, nil, false
	if t.Forms == 0 {
		t.Forms = Text
	}
	return t
}

// leaves joins the scalars at every depth.
func (t Type) leaves() Type {
	var inner Type
	if element := joinElements(t.List, t.Map); element != nil {
		inner = element.leaves()
	}
	t.List, t.Map = nil, nil
	return t.Join(inner)
}

// Stringified is the type after every scalar in it has been converted to a string.
func (t Type) Stringified() Type {
	if t.Forms != 0 {
		t.Forms, t.sites, t.inputs = Text, nil, nil
	}
	if t.List != nil {
		t.List = new(t.List.Stringified())
	}
	if t.Map != nil {
		t.Map = new(t.Map.Stringified())
	}
	return t
}

// Constraint writes a type constraint that every value of t fits, with strings for its scalars.
func (t Type) Constraint() string {
	kind := "list"
	switch {
	case t.Opaque || t.IsZero() || t.IsCollection() && t.Forms != 0 || t.List != nil && t.Map != nil:
		return "any"
	case t.Forms != 0:
		return "string"
	case t.Map != nil:
		kind = "map"
	}
	// list(any) would convert its elements to one type, so it is only for when none is known.
	element := t.Element().Constraint()
	if element == "any" && !t.Element().IsZero() {
		return "any"
	}
	return kind + "(" + element + ")"
}

var negativeNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|\W)-\d`) })

// typeOfText is the type of a known string.
func typeOfText(text string) Type {
	t := Type{Forms: Text, Constant: &Constant{Text: text}}
	mark := func(quirk Quirks, present bool) {
		if present {
			t.Quirks |= quirk
		}
	}
	mark(Empty, text == "")
	mark(Negative, negativeNumber().MatchString(text))
	mark(NonASCII, utf8.RuneCountInString(text) != len(text))
	if _, err := strconv.ParseBool(text); err == nil {
		mark(OddBool, text != "1" && text != "0" && text != "true" && text != "false")
	}
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		decimal, err := strconv.ParseInt(text, 10, 64)
		mark(Octal, err != nil || decimal != n)
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		const binaryPlaces = 1 << 16
		t.magnitude = max(f, -f)
		mark(zero, f == 0)
		mark(Fraction, strings.Contains(text, ".") && f != float64(int64(f)))
		mark(inexact, strings.Contains(text, ".") && f*binaryPlaces != float64(int64(f*binaryPlaces)))
	}
	return t
}

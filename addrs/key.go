package addrs

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
)

// KeyKind tells how a block is repeated: not at all, with count, or with for_each.
type KeyKind uint8

// The kinds of key, in the order in which instances are listed.
const (
	KindNone KeyKind = iota
	KindInt
	KindString
)

// InstanceKey tells one instance of a resource or module call from the others.
// The zero value is the key of a block with neither count nor for_each.
type InstanceKey struct {
	kind  KeyKind
	index int
	name  string
}

// IntKey is the key of an instance of a block with count. The index is not negative.
func IntKey(index int) InstanceKey { return InstanceKey{kind: KindInt, index: index} }

// StringKey is the key of an instance of a block with for_each.
func StringKey(name string) InstanceKey { return InstanceKey{kind: KindString, name: name} }

// KeyFromValue converts a known string, or a whole number that is not negative.
func KeyFromValue(value cty.Value) (InstanceKey, error) {
	if value.IsKnown() && !value.IsNull() && !value.IsMarked() {
		if value.Type() == cty.String {
			return StringKey(value.AsString()), nil
		}
		if value.Type() == cty.Number {
			if index, accuracy := value.AsBigFloat().Int64(); accuracy == big.Exact && index >= 0 {
				return IntKey(int(index)), nil
			}
		}
	}
	return InstanceKey{}, errInvalidKey
}

// Kind tells which kind of key k is.
func (k InstanceKey) Kind() KeyKind { return k.kind }

// AsInt gives the index of a count key.
func (k InstanceKey) AsInt() (int, bool) { return k.index, k.kind == KindInt }

// AsString gives the name of a for_each key.
func (k InstanceKey) AsString() (string, bool) { return k.name, k.kind == KindString }

// Value gives the key as a number or a string, or null if there is none.
func (k InstanceKey) Value() cty.Value {
	switch k.kind {
	case KindInt:
		return cty.NumberIntVal(int64(k.index))
	case KindString:
		return cty.StringVal(k.name)
	default:
		return cty.NullVal(cty.DynamicPseudoType)
	}
}

// String gives `[0]`, `["a"]` or nothing.
func (k InstanceKey) String() string {
	switch k.kind {
	case KindInt:
		return "[" + strconv.Itoa(k.index) + "]"
	case KindString:
		return "[" + quote(k.name) + "]"
	default:
		return ""
	}
}

// Compare puts no key first, then indexes by value, then names.
func (k InstanceKey) Compare(o InstanceKey) int {
	return cmp.Or(cmp.Compare(k.kind, o.kind), cmp.Compare(k.index, o.index), cmp.Compare(k.name, o.name))
}

// DeposedKey names an old object that waits to be destroyed. It is empty for the current object.
type DeposedKey string

// quote writes an HCL string literal, with nothing in it that a terminal would act on.
func quote(text string) string {
	var out strings.Builder
	out.Grow(len(text) + 2)
	out.WriteByte('"')
	for i, r := range text {
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case r == '"' || r == '\\':
			out.WriteByte('\\')
			out.WriteRune(r)
		case (r == '$' || r == '%') && strings.HasPrefix(text[i+1:], "{"):
			out.WriteRune(r)
			out.WriteRune(r)
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	out.WriteByte('"')
	return out.String()
}

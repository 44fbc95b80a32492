// Package tree holds values in the form in which they are shown: the shapes of JSON, with the
// unknown and sensitive parts flagged. Unlike cty's, they are cheap to walk more than once.
package tree

import (
	"math/big"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/marks"
)

// Kind is the shape of a value.
type Kind uint8

// The kinds. An unknown value is a List or a Map if its type says so, and else Null.
const (
	Null Kind = iota
	String
	Number
	Bool
	List
	Map
)

// Value is one value. A nil *Value is one that is absent, which is not the same as null.
type Value struct {
	Kind               Kind
	Unknown, Sensitive bool
	// Set says that a List has no order of its own.
	Set bool
	// Text is a String, or a Number or Bool as JSON spells it.
	Text string
	// Keys are a Map's, sorted. Items are its values in that order, or a List's elements.
	Keys  []string
	Items []Value
}

// From converts a value. cty.NilVal is null.
func From(value cty.Value) *Value {
	v := new(Value)
	if value != cty.NilVal {
		v.fill(value)
	}
	return v
}

func (v *Value) fill(value cty.Value) {
	if value.IsMarked() {
		v.Sensitive = value.HasMark(marks.Sensitive) || value.HasMark(marks.Ephemeral)
		value, _ = value.Unmark()
	}
	if value.IsNull() {
		return
	}
	ty := value.Type()
	v.Unknown = !value.IsKnown()
	switch {
	case ty.IsObjectType() || ty.IsMapType():
		v.Kind = Map
		v.fillMap(value)
	case ty.IsCollectionType() || ty.IsTupleType():
		v.Kind, v.Set = List, ty.IsSetType()
		v.fillList(value)
	case v.Unknown:
	case ty == cty.String:
		v.Kind, v.Text = String, value.AsString()
	case ty == cty.Number:
		v.Kind, v.Text = Number, formatNumber(value.AsBigFloat())
	case ty == cty.Bool:
		v.Kind, v.Text = Bool, strconv.FormatBool(value.True())
	}
}

func (v *Value) fillMap(value cty.Value) {
	if v.Unknown {
		return
	}
	length := value.LengthInt()
	v.Keys, v.Items = make([]string, 0, length), make([]Value, length)
	for key, item := range value.Elements() {
		v.Items[len(v.Keys)].fill(item)
		v.Keys = append(v.Keys, key.AsString())
	}
}

func (v *Value) fillList(value cty.Value) {
	if v.Unknown {
		return
	}
	items := value.AsValueSlice()
	v.Items = make([]Value, len(items))
	for i, item := range items {
		v.Items[i].fill(item)
	}
}

func formatNumber(number *big.Float) string {
	if whole, accuracy := number.Int64(); accuracy == big.Exact && whole != 0 && number.Prec() >= 64 {
		return strconv.FormatInt(whole, 10)
	}
	return number.Text('f', -1)
}

// IsNull reports whether the value is absent or known to be null.
func (v *Value) IsNull() bool { return v == nil || v.Kind == Null && !v.Unknown }

// IsSensitive reports whether the value as a whole is sensitive.
func (v *Value) IsSensitive() bool { return v != nil && v.Sensitive }

// IsUnknown reports whether the value as a whole is unknown.
func (v *Value) IsUnknown() bool { return v != nil && v.Unknown }

// WhollyKnown reports whether no part of the value is unknown.
func (v *Value) WhollyKnown() bool {
	for i := range v.Len() {
		if !v.Items[i].WhollyKnown() {
			return false
		}
	}
	return !v.IsUnknown()
}

// Len is the number of items.
func (v *Value) Len() int {
	if v == nil {
		return 0
	}
	return len(v.Items)
}

// At gives an item by its position, or nil.
func (v *Value) At(index int) *Value {
	if index < 0 || index >= v.Len() {
		return nil
	}
	return &v.Items[index]
}

// Get gives an item of a Map, or nil.
func (v *Value) Get(key string) *Value {
	if v == nil {
		return nil
	}
	if index, found := slices.BinarySearch(v.Keys, key); found {
		return &v.Items[index]
	}
	return nil
}

// Equal reports whether two values are alike, in their unknown and sensitive parts too.
func (v *Value) Equal(o *Value) bool {
	if v == nil || o == nil {
		return v == o
	}
	if v.Kind != o.Kind || v.Unknown != o.Unknown || v.Sensitive != o.Sensitive || v.Text != o.Text ||
		len(v.Items) != len(o.Items) || !slices.Equal(v.Keys, o.Keys) {
		return false
	}
	for i := range v.Items {
		if !v.Items[i].Equal(&o.Items[i]) {
			return false
		}
	}
	return true
}

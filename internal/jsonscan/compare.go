package jsonscan

import (
	"bytes"
	"maps"
	"math/big"
	"slices"
	"strconv"
)

// Equal reports whether two valid values mean the same, whatever their spacing, escapes, order of
// keys and spelling of numbers. An empty slice is a missing value, and equals only another.
func Equal(a, b []byte) bool {
	equal := true
	Differences(a, b, func([]Step, []byte, []byte) { equal = false })
	return equal
}

// Step is a key of an object, or an index of an array.
type Step struct {
	Key     string
	IsIndex bool
}

// Differences calls found with each innermost place where two valid values differ, in order.
// A side that lacks the place is nil. The path is valid only during the call.
func Differences(a, b []byte, found func(path []Step, a, b []byte)) {
	differences(nil, bytes.TrimSpace(a), bytes.TrimSpace(b), found)
}

func differences(path []Step, a, b []byte, found func([]Step, []byte, []byte)) {
	switch {
	case bytes.Equal(a, b):
	case len(a) == 0 || len(b) == 0:
		found(path, a, b)
	case a[0] == '{' && b[0] == '{':
		left, right := Object(a), Object(b)
		both := maps.Clone(left)
		maps.Copy(both, right)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			differences(append(path, Step{Key: key}), left[key], right[key], found)
		}
	case a[0] == '[' && b[0] == '[':
		left, right := Array(a), Array(b)
		length := max(len(left), len(right))
		left, right = append(left, make([][]byte, length-len(left))...), append(right, make([][]byte, length-len(right))...)
		for i := range length {
			differences(append(path, Step{Key: strconv.Itoa(i), IsIndex: true}), left[i], right[i], found)
		}
	case !sameScalar(a, b):
		found(path, a, b)
	}
}

func sameScalar(a, b []byte) bool {
	if a[0] == '"' && b[0] == '"' {
		return New(a).Text() == New(b).Text()
	}
	left, leftIsNumber := new(big.Rat).SetString(string(a))
	right, rightIsNumber := new(big.Rat).SetString(string(b))
	return leftIsNumber && rightIsNumber && left.Cmp(right) == 0
}

// Object gives the members of a valid object.
func Object(value []byte) map[string][]byte {
	members := map[string][]byte{}
	s := New(value)
	for key := range s.Members() {
		members[key] = s.Raw()
	}
	return members
}

// Array gives the elements of a valid array.
func Array(value []byte) [][]byte {
	var elements [][]byte
	s := New(value)
	for range s.Elements() {
		elements = append(elements, s.Raw())
	}
	return elements
}

// Member gives the value of one key of an object, or nil. It reads no further than that.
func Member(object []byte, key string) []byte {
	s := Scanner{data: object}
	for name := range s.Members() {
		if value := s.Raw(); name == key {
			return value
		}
	}
	return nil
}

// JoinObject is the reverse of Object, on one line with the keys in order.
func JoinObject(members map[string][]byte) []byte {
	out := []byte{'{'}
	for i, key := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(AppendText(out, key), ':'), members[key]...)
	}
	return append(out, '}')
}

// JoinArray is the reverse of Array.
func JoinArray(elements [][]byte) []byte {
	return slices.Concat([]byte{'['}, bytes.Join(elements, []byte{','}), []byte{']'})
}

// Canonical gives a valid value on one line, with the keys of every object in order.
func Canonical(value []byte) []byte {
	switch s := New(value); s.Peek() {
	case '{':
		members := Object(value)
		for key, member := range members {
			members[key] = Canonical(member)
		}
		return JoinObject(members)
	case '[':
		elements := Array(value)
		for i, element := range elements {
			elements[i] = Canonical(element)
		}
		return JoinArray(elements)
	case '"':
		return AppendText(nil, s.Text())
	default:
		return s.Raw()
	}
}

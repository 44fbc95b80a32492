package tree

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON gives the known parts of the value. An unknown item is left out of a Map, and is null in a List.
func (v *Value) JSON() jsontext.Value { return v.appendKnown(nil) }

// UnknownJSON gives the value's shape, with true for each unknown part.
func (v *Value) UnknownJSON() jsontext.Value {
	return v.appendFlags(nil, (*Value).IsUnknown)
}

// SensitiveJSON gives the value's shape, with true for each sensitive part.
func (v *Value) SensitiveJSON() jsontext.Value {
	return v.appendFlags(nil, (*Value).IsSensitive)
}

func (v *Value) appendKnown(out []byte) []byte {
	switch {
	case v.IsNull() || v.Unknown:
		return append(out, "null"...)
	case v.Kind == String:
		return appendQuoted(out, v.Text)
	case v.Kind == Number && strings.HasSuffix(v.Text, "Inf"):
		// JSON has no infinity.
		return appendQuoted(out, v.Text)
	case v.Kind == List || v.Kind == Map:
		return v.appendItems(out, (*Value).IsUnknown, (*Value).appendKnown)
	default:
		return append(out, v.Text...)
	}
}

func (v *Value) appendFlags(out []byte, flagged func(*Value) bool) []byte {
	plain := func(v *Value) bool { return !flagged(v) && v.Kind != List && v.Kind != Map }
	switch {
	case v == nil || plain(v):
		return append(out, "false"...)
	case flagged(v):
		return append(out, "true"...)
	default:
		return v.appendItems(out, plain, func(item *Value, out []byte) []byte { return item.appendFlags(out, flagged) })
	}
}

// appendItems writes all of a List, or a Map less the items to omit.
func (v *Value) appendItems(out []byte, omit func(*Value) bool, write func(*Value, []byte) []byte) []byte {
	brackets := "[]"
	if v.Kind == Map {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	start := len(out)
	for i := range v.Items {
		if v.Kind == Map && omit(&v.Items[i]) {
			continue
		}
		if len(out) > start {
			out = append(out, ',')
		}
		if v.Kind == Map {
			out = append(appendQuoted(out, v.Keys[i]), ':')
		}
		out = write(&v.Items[i], out)
	}
	return append(out, brackets[1])
}

func appendQuoted(out []byte, text string) []byte {
	// The only error is for bytes that are not UTF-8, which are replaced.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}

// ParseJSON reads a document. Numbers keep their spelling, and the last of two equal keys wins.
func ParseJSON(text string) (*Value, error) {
	options := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	raw := jsontext.Value(text)
	if err := raw.Compact(options...); err != nil {
		return nil, err
	}
	v := new(Value)
	return v, v.read(jsontext.NewDecoder(strings.NewReader(string(raw)), options...))
}

func (v *Value) read(in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '"':
		v.Kind, v.Text = String, token.String()
	case '0':
		v.Kind, v.Text = Number, token.String()
	case 't', 'f':
		v.Kind, v.Text = Bool, token.String()
	case '[':
		return v.readList(in)
	case '{':
		return v.readMap(in)
	}
	return nil
}

func (v *Value) readList(in *jsontext.Decoder) error {
	v.Kind = List
	for in.PeekKind() != ']' {
		v.Items = append(v.Items, Value{})
		if err := v.Items[len(v.Items)-1].read(in); err != nil {
			return err
		}
	}
	_, err := in.ReadToken()
	return err
}

func (v *Value) readMap(in *jsontext.Decoder) error {
	items := map[string]Value{}
	for in.PeekKind() != '}' {
		var key, item Value
		if err := key.read(in); err != nil {
			return err
		}
		if err := item.read(in); err != nil {
			return err
		}
		items[key.Text] = item
	}
	v.Kind, v.Keys = Map, slices.Sorted(maps.Keys(items))
	for _, key := range v.Keys {
		v.Items = append(v.Items, items[key])
	}
	_, err := in.ReadToken()
	return err
}

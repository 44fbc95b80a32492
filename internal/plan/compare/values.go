package compare

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/plan/tree"
)

// maxShown is the number of characters of a value that a difference quotes.
const maxShown = 200

// side is one part of one plan's value, with the flags for that part.
type side struct{ value, unknown, sensitive *tree.Value }

type sides struct{ theirs, ours side }

func newSide(value, unknown, sensitive jsontext.Value) side {
	return side{parse(value), parse(unknown), parse(sensitive)}
}

// parse gives nil for a member that the document lacks.
func parse(value jsontext.Value) *tree.Value {
	parsed, _ := tree.ParseJSON(string(value))
	return parsed
}

func isSet(flags *tree.Value) bool {
	return flags != nil && flags.Kind == tree.Bool && flags.Text == "true"
}

func anySet(flags *tree.Value) bool {
	for i := range flags.Len() {
		if anySet(flags.At(i)) {
			return true
		}
	}
	return isSet(flags)
}

func (s side) kind() tree.Kind {
	if s.value.IsNull() {
		return tree.Null
	}
	return s.value.Kind
}

func (s side) keys() []string {
	if s.unknown == nil {
		return s.value.Keys
	}
	return slices.Concat(s.value.Keys, s.unknown.Keys)
}

func (s side) get(key string) side {
	return side{s.value.Get(key), s.unknown.Get(key), s.sensitive.Get(key)}
}

func (s side) at(i int) side { return side{s.value.At(i), s.unknown.At(i), s.sensitive.At(i)} }

func (s side) String() string {
	switch {
	case isSet(s.unknown):
		return "(known after apply)"
	case s.value == nil:
		return none
	default:
		return string(s.value.JSON())
	}
}

func (d *differences) values(path string, s sides) {
	theirs, ours := s.theirs, s.ours
	switch {
	case isSet(theirs.sensitive) != isSet(ours.sensitive):
		secrecy := map[bool]string{false: "not sensitive", true: "sensitive"}
		d.note(path, secrecy[isSet(theirs.sensitive)], secrecy[isSet(ours.sensitive)])
		d.hiddenValues(path, s)
	case isSet(theirs.sensitive):
		d.hiddenValues(path, s)
	case theirs.kind() == tree.Map && ours.kind() == tree.Map:
		keys := slices.Concat(theirs.keys(), ours.keys())
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			d.values(path+step(key), sides{theirs.get(key), ours.get(key)})
		}
	case theirs.kind() == tree.List && ours.kind() == tree.List:
		for i := range max(theirs.value.Len(), ours.value.Len()) {
			d.values(path+"["+strconv.Itoa(i)+"]", sides{theirs.at(i), ours.at(i)})
		}
	case theirs.String() == ours.String() || sameNumber(theirs.value, ours.value):
	case anySet(theirs.sensitive) || anySet(ours.sensitive):
		d.hiddenValues(path, s)
	default:
		d.found = append(d.found, Difference{d.subject, path, shortened(theirs.String()), shortened(ours.String())})
	}
}

// hiddenValues says that two values differ, but not where: even a key may be a secret.
func (d *differences) hiddenValues(path string, s sides) {
	s.theirs.sensitive, s.ours.sensitive = nil, nil
	var inner differences
	inner.values(path, s)
	if len(inner.found) > 0 {
		d.note(path, "(sensitive value)", "(another sensitive value)")
	}
}

// sameNumber allows for a document that another program has rewritten.
func sameNumber(a, b *tree.Value) bool {
	if a.IsNull() || b.IsNull() || a.Kind != tree.Number || b.Kind != tree.Number {
		return false
	}
	x, errX := cty.ParseNumberVal(a.Text)
	y, errY := cty.ParseNumberVal(b.Text)
	return errX == nil && errY == nil && x.AsBigFloat().Cmp(y.AsBigFloat()) == 0
}

func step(key string) string {
	if hclsyntax.ValidIdentifier(key) {
		return "." + key
	}
	return "[" + strconv.Quote(key) + "]"
}

func shortened(text string) string {
	if runes := []rune(text); len(runes) > maxShown {
		return string(runes[:maxShown]) + "..."
	}
	return text
}

package e2e

import (
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
	"github.com/tfhost/tfhost/tfproto"
)

// TestRandomDiffs creates, changes and destroys generated objects of every shape.
// The lockstep runner compares each plan's text and JSON with Terraform's.
func TestRandomDiffs(t *testing.T) {
	t.Parallel()
	mirror := testProviderMirror(t, "6")
	for seed := range 40 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			if seed > 0 {
				testenv.Full(t)
			}
			t.Parallel()
			scenario := "init\napply\n= show -no-color\n= show -json\nuse 2\nplan\nplan -destroy\n" +
				"-- main.tf --\n" + dice{seed: seed}.configuration() +
				"-- 2/main.tf --\n" + dice{seed: seed, edited: true}.configuration()
			runUnrecorded(t, []byte(scenario), mirror)
		})
	}
}

// dice make each choice from its place in the configuration alone,
// so that an edited configuration differs from the first in some places only.
type dice struct {
	seed   int
	edited bool
	place  string
	depth  int
	// plain rules out unknown and sensitive values.
	plain bool
}

func (d dice) at(step string) dice {
	d.place += "/" + step
	d.depth++
	return d
}

func (d dice) roll(purpose string, sides int) int {
	hash := func(salt string) int {
		h := fnv.New64a()
		fmt.Fprint(h, d.seed, d.place, purpose, salt, "mixed well")
		return int(h.Sum64() >> 36)
	}
	if d.edited && hash("edit")%7 == 0 {
		return hash("again") % sides
	}
	return hash("") % sides
}

func (d dice) pick(purpose string, choices ...string) string {
	return choices[d.roll(purpose, len(choices))]
}

// several gives up to a few items out of a few, so that edits insert, remove and reorder.
func (d dice) several(most int, item func(d dice, key string) string) []string {
	var items []string
	for i := range d.roll("length", most+1) {
		key := d.pick("item"+strconv.Itoa(i), "a", "id", "long_key", "b c", "tags", "é")
		items = append(items, item(d.at(key), key))
	}
	return items
}

func (d dice) distinct(most int, item func(d dice, key string) string) []string {
	return slices.Compact(slices.Sorted(slices.Values(d.several(most, item))))
}

func (d dice) configuration() string {
	var text strings.Builder
	fmt.Fprintf(&text, "resource \"terraform_data\" \"zero\" {\n input = 0\n triggers_replace = %t\n}\n", d.edited)
	schemas := testprovider.ResourceSchemas(true)
	for i := range 12 {
		name := "r" + strconv.Itoa(i)
		for _, kind := range []string{"test_object", "test_blocks", "test_nested", "test_secret", "test_dynamic"} {
			fmt.Fprintf(&text, "resource %q %q {\n%s}\n", kind, name, d.at(kind+name).body(schemas[kind].Block))
		}
		fmt.Fprintf(&text, "resource \"terraform_data\" %q {\n triggers_replace = %s\n}\n", name, d.at(name).value(cty.DynamicPseudoType))
		output := d.at("output" + name)
		output.plain = true
		fmt.Fprintf(&text, "output %q {\n value = %s\n sensitive = %t\n}\n",
			name, output.value(cty.DynamicPseudoType), output.roll("hide", 6) == 0)
	}
	return text.String()
}

func (d dice) body(schema *tfproto.Block) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(schema.Attributes)) {
		attribute, d := schema.Attributes[name], d.at(name)
		// In the planned values of a replacement, Terraform loses what the schema calls sensitive, and tfhost does not.
		if name == "name" && (schema.Blocks["vault"] != nil || schema.Attributes["single"] != nil) ||
			name == "secret" && schema.Attributes["force"] != nil {
			continue
		}
		if attribute.Optional && d.roll("set", 3) > 0 {
			fmt.Fprintf(&text, "%s = %s\n", name, d.attribute(attribute))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Blocks)) {
		nested, most := schema.Blocks[name], 3
		if nested.Nesting == tfproto.NestingSingle || nested.Nesting == tfproto.NestingGroup {
			most = 1
		}
		text.WriteString(strings.Join(d.at(name).distinct(most, func(d dice, key string) string {
			if nested.Nesting == tfproto.NestingMap {
				return fmt.Sprintf("%s %q {\n%s}\n", name, key, d.body(&nested.Block))
			}
			// Elements of a set that are unknown cannot be told apart.
			d.plain = d.plain || nested.Nesting == tfproto.NestingSet
			return fmt.Sprintf("%s {\n%s}\n", name, d.body(&nested.Block))
		}), ""))
	}
	return text.String()
}

func (d dice) attribute(schema *tfproto.Attribute) string {
	if schema.Nested == nil {
		return d.value(schema.Type)
	}
	object := func(d dice, _ string) string {
		d.plain = d.plain || schema.Nested.Nesting == tfproto.NestingSet
		return "{\n" + d.body(&schema.Nested.Block) + "}"
	}
	switch schema.Nested.Nesting {
	case tfproto.NestingMap:
		// Its members are write-only, which an unknown value cannot be.
		return d.entries(object)
	case tfproto.NestingSingle:
		return d.concealed(object(d, ""))
	default:
		return d.concealed("[" + strings.Join(d.distinct(3, object), ", ") + "]")
	}
}

func (d dice) entries(value func(d dice, key string) string) string {
	entry := func(d dice, key string) string { return strconv.Quote(key) + " = " + value(d, key) }
	return "{" + strings.Join(d.distinct(4, entry), ", ") + "}"
}

func (d dice) concealed(expression string) string {
	switch roll := d.roll("conceal", 14); {
	case d.plain || roll > 1:
		return expression
	case roll == 0:
		return "sensitive(" + expression + ")"
	default:
		return "[" + expression + "][terraform_data.zero.output]"
	}
}

func (d dice) value(ty cty.Type) string {
	element := func(d dice, _ string) string { return d.value(ty.ElementType()) }
	switch {
	case d.roll("null", 12) == 0:
		return "null"
	case ty == cty.DynamicPseudoType:
		return d.anything()
	case ty == cty.Number:
		return d.concealed(d.pick("number", "0", "1", "2.5", "-3", "1e30"))
	case ty == cty.String:
		return d.concealed(d.text())
	case ty.IsMapType():
		return d.concealed(d.entries(element))
	case ty.IsObjectType():
		var members []string
		for _, name := range slices.Sorted(maps.Keys(ty.AttributeTypes())) {
			members = append(members, name+" = "+d.at(name).value(ty.AttributeType(name)))
		}
		return "{" + strings.Join(members, ", ") + "}"
	default:
		return d.concealed("[" + strings.Join(d.several(6, element), ", ") + "]")
	}
}

func (d dice) text() string {
	switch d.roll("form", 6) {
	case 0:
		return strconv.Quote(strings.Join(d.several(6, func(_ dice, key string) string { return key }), "\n") + d.pick("end", "", "\n"))
	case 1:
		d.plain = true
		return "format(" + d.pick("space", `"%s"`, `"%s "`) + ", jsonencode(" + d.at("json").anything() + "))"
	default:
		return d.pick("word", `""`, `"x"`, `"y"`, `"é \"<q>\""`, `"[no json"`)
	}
}

func (d dice) anything() string {
	const deepest = 5
	member := func(d dice, _ string) string { return d.value(cty.DynamicPseudoType) }
	switch shape := d.roll("shape", 8); {
	case shape < 2 && d.depth < deepest:
		return d.concealed("[" + strings.Join(d.several(5, member), ", ") + "]")
	case shape < 5 && d.depth < deepest:
		return d.concealed(d.entries(member))
	case shape == 5 && d.depth < deepest:
		return d.concealed(d.text())
	default:
		return d.concealed(d.pick("scalar", "1", "2", "true", `""`, `"x"`, `"1"`))
	}
}

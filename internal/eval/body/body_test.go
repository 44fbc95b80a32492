package body_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/tfproto"
)

type (
	attributes = map[string]*tfproto.Attribute
	blocks     = map[string]*tfproto.NestedBlock
)

func schema() *tfproto.Block {
	keyed := func(nesting tfproto.Nesting, inner blocks) *tfproto.NestedBlock {
		return &tfproto.NestedBlock{
			Nesting: nesting, MaxItems: 3, Block: tfproto.Block{Attributes: attributes{"key": {Type: cty.String, Optional: true}}, Blocks: inner},
		}
	}
	return &tfproto.Block{
		Attributes: attributes{
			"name":  {Type: cty.String, Optional: true},
			"old":   {Type: cty.String, Optional: true, Description: tfproto.Description{Deprecated: true}},
			"rules": {Type: cty.List(cty.Object(map[string]cty.Type{"port": cty.Number, "note": cty.String})), Optional: true},
		},
		Blocks: blocks{
			"single": keyed(tfproto.NestingSingle, nil),
			"group":  keyed(tfproto.NestingGroup, nil),
			"set":    keyed(tfproto.NestingSet, nil),
			"map":    keyed(tfproto.NestingMap, nil),
			"list":   keyed(tfproto.NestingList, blocks{"inner": keyed(tfproto.NestingList, nil)}),
		},
	}
}

// parse reads JSON, or native syntax with ";" for a new line.
func parse(t testing.TB, text string) hcl.Body {
	file, diags := hclsyntax.ParseConfig([]byte(strings.ReplaceAll(text, ";", "\n")), "body", hcl.InitialPos)
	if strings.HasPrefix(text, "{") {
		file, diags = hcljson.Parse([]byte(text), "body")
	}
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return file.Body
}

func scope() *hcl.EvalContext {
	return &hcl.EvalContext{Variables: map[string]cty.Value{
		"later":  cty.UnknownVal(cty.List(cty.String)),
		"secret": cty.ListVal([]cty.Value{cty.StringVal("a")}).Mark(marks.Sensitive),
	}}
}

func TestDecode(t *testing.T) {
	decoder := body.NewDecoder(schema())
	for _, c := range []struct{ text, member, want string }{
		{"name = 1", "name", `"1"`},
		{"", "single", "null"},
		{"", "group", `{"key":null}`},
		{"", "set", "[]"},
		{"", "rules", "null"},
		{"rules = []", "rules", "[]"},
		{"rules { port = 1 }", "rules", `[{"note":null,"port":1}]`},
		{`dynamic "rules" {;for_each = [];content {};}`, "rules", "null"},
		{`{"rules": [{"port": 1, "note": null}]}`, "rules", `[{"note":null,"port":1}]`},
		{`set {};set {}`, "set", `[{"key":null}]`},
		{`map "a" {};dynamic "map" {;for_each = ["b"];labels = [map.value];content { key = map.key };}`,
			"map", `{"a":{"key":null},"b":{"key":"0"}}`},
		{`dynamic "list" {;for_each = {a = [1]};iterator = i;content {;` +
			`dynamic "inner" {;for_each = i.value;content { key = "${i.key}${inner.value}" };};};}`,
			"list", `[{"inner":[{"key":"a1"}],"key":null}]`},
		{`list {};dynamic "list" {;for_each = later;content {};}`, "list", "unknown"},
		{`dynamic "list" {;for_each = secret;content { key = list.value };}`, "list", "sensitive"},

		{"name = []", "name", "string required"},
		{"name {}", "name", "tfhost migrate"},
		{"single {};single {}", "single", "Duplicate single block"},
		{"list {};list {};list {};list {}", "list", "at most 3"},
		{`map "a" {};map "a" {}`, "map", "Duplicate map block"},
		{`dynamic "lst" {;for_each = [];content {};}`, "list", `Did you mean "list"`},
		{`dynamic "list" {;for_each = null;content {};}`, "list", "cannot be null"},
		{`dynamic "list" { for_each = [] }`, "list", "exactly one content block"},
		{`dynamic "map" {;for_each = secret;labels = [secret[0]];content {};}`, "map", "Invalid dynamic block label"},
	} {
		value, diags := decoder.Decode(parse(t, c.text), scope())
		if !value.Type().Equals(schema().ImpliedType()) {
			t.Errorf("%s is a %#v", c.text, value.Type())
		}
		if got := summary(value.GetAttr(c.member), diags); got != c.want && (len(diags) == 0 || !strings.Contains(got, c.want)) {
			t.Errorf("%s gives %s, want %s", c.text, got, c.want)
		}
	}
}

func summary(value cty.Value, diags hcl.Diagnostics) string {
	switch {
	case len(diags) > 0:
		return diags.Error()
	case !value.IsKnown():
		return "unknown"
	case marks.Sensitive.In(value):
		return "sensitive"
	}
	data, _ := ctyjson.Marshal(value, value.Type())
	return string(data)
}

func TestIteratorsAreNoReferences(t *testing.T) {
	text := `name = list.a;rules { port = b };dynamic "list" {;for_each = list.c;content {;key = list.value;
		dynamic "inner" {;for_each = list.value;iterator = i;content { key = "${i.key}${inner.d}" };};};}`
	var got []string
	for _, traversal := range body.NewDecoder(schema()).Traversals(parse(t, text)) {
		got = append(got, traversal.RootName())
	}
	slices.Sort(got)
	if !slices.Equal(got, []string{"b", "inner", "list", "list"}) {
		t.Errorf("the references are to %v", got)
	}
}

func TestLocate(t *testing.T) {
	content := parse(t, `;name = 1;list {};list {;key = 2;};map "a" { key = 3 };dynamic "set" {;for_each = [];content { key = 4 };}`)
	for line, path := range map[int]cty.Path{
		1:  cty.GetAttrPath("old"),
		2:  cty.GetAttrPath("name"),
		3:  cty.GetAttrPath("list").IndexInt(0).GetAttr("key"),
		5:  cty.GetAttrPath("list").IndexInt(1).GetAttr("key"),
		7:  cty.GetAttrPath("map").IndexString("a").GetAttr("key"),
		10: cty.GetAttrPath("set").Index(cty.EmptyObjectVal).GetAttr("key"),
	} {
		located := body.Locate(hcl.Diagnostics{{Extra: tfproto.AttributePath{Path: path}}}, content)
		if got := located[0].Subject.Start.Line; got != line {
			t.Errorf("%#v is on line %d, want %d", path, got, line)
		}
	}
}

func TestCheckTraversal(t *testing.T) {
	for steps, want := range map[string]string{
		"list[0].inner[1].key": "no diagnostics",
		"map.a.key":            "no diagnostics",
		"old":                  "is deprecated",
		"nname":                `Did you mean "name"`,
		"single.none":          "Unsupported attribute",
		"rules[0].none":        "Unsupported attribute",
		"list.key":             "Select one first",
		"set[0]":               "has no keys",
	} {
		traversal, _ := hclsyntax.ParseTraversalAbs([]byte("object."+steps), "steps", hcl.InitialPos)
		if got := body.CheckTraversal(schema(), traversal[1:]).Error(); !strings.Contains(got, want) {
			t.Errorf("%s gives %s", steps, got)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	block := schema()
	for i := range 50 {
		block.Attributes[fmt.Sprint("extra", i)] = &tfproto.Attribute{Type: cty.String, Optional: true}
	}
	decoder, content, scope := body.NewDecoder(block), parse(b, `name = "a";list { key = "b" };rules { port = 1 }`), scope()
	for b.Loop() {
		if _, diags := decoder.Decode(content, scope); diags.HasErrors() {
			b.Fatal(diags)
		}
	}
}

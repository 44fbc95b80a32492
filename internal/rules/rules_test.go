package rules_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
	"github.com/tfhost/tfhost/tfproto"
)

func block(typeName string) *tfproto.Block {
	return testprovider.ResourceSchemas(true)["test_"+typeName].Block
}

// object reads an expression as a value of the block. What it leaves out is null, or no blocks.
func object(t *testing.T, block *tfproto.Block, source string) cty.Value {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	value, diags := expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{
		"unknown":  cty.DynamicVal,
		"prefixed": cty.UnknownVal(cty.String).Refine().NotNull().StringPrefixFull("pre-").NewValue(),
	}})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return shaped(t, block, value)
}

func shaped(t *testing.T, block *tfproto.Block, value cty.Value) cty.Value {
	if value.IsKnown() && !value.IsNull() {
		members := rules.EmptyValue(block).AsValueMap()
		for name, member := range value.AsValueMap() {
			nested := block.Blocks[name]
			if nested == nil {
				nested = block.Attributes[name].Nested
			}
			switch {
			case nested == nil || !member.IsKnown() || member.IsNull():
			case nested.Nesting <= tfproto.NestingGroup:
				member = shaped(t, &nested.Block, member)
			default:
				member, _ = cty.Transform(member, func(path cty.Path, part cty.Value) (cty.Value, error) {
					if len(path) == 1 {
						part = shaped(t, &nested.Block, part)
					}
					return part, nil
				})
			}
			members[name] = member
		}
		value = cty.ObjectVal(members)
	}
	converted, err := convert.Convert(value, block.ImpliedType())
	if err != nil {
		t.Fatal(err)
	}
	return converted
}

func TestProposedNew(t *testing.T) {
	for name, c := range map[string]struct{ typeName, prior, config, want string }{
		"create leaves computed null": {"object", `null`, `{value="a"}`, `{value="a"}`},
		"computed is kept":            {"object", `{id="1", value="a", force="f"}`, `{value="b"}`, `{id="1", value="b"}`},
		"unknown stands":              {"blocks", `{list=[{serial="s"}]}`, `{list=unknown}`, `{list=unknown}`},
		"removed single":              {"blocks", `{single={serial="s"}}`, `{}`, `{}`},
		"list by index": {"blocks", `{list=[{key="a", serial="1", size="9"}]}`, `{list=[{key="b", size="2"}, {key="a"}]}`,
			`{list=[{key="b", serial="1", size="2"}, {key="a"}]}`},
		"map by key": {"blocks", `{map={x={serial="1"}, y={serial="2"}}}`, `{map={y={}, z={}}}`, `{map={y={serial="2"}, z={}}}`},
		"set by content": {"blocks", `{set=[{key="a", serial="1"}, {key="b", serial="2", size="3"}, {key="c", serial="3", size="3"}]}`,
			`{set=[{key="b"}, {key="c", size="4"}, {key="d"}]}`, `{set=[{key="b", serial="2", size="3"}, {key="c", size="4"}, {key="d"}]}`},
		"a prior element pairs once": {"blocks", `{set=[{key="a", serial="1", size="3"}]}`, `{set=[{key="a"}, {key="a", size="3"}]}`,
			`{set=[{key="a"}, {key="a", serial="1", size="3"}]}`},
		"list in a set": {"blocks", `{set=[{serial="1", list=[{key="a", serial="2"}]}]}`, `{set=[{list=[{key="a"}]}]}`,
			`{set=[{serial="1", list=[{key="a", serial="2"}]}]}`},
		"dynamic blocks": {"dynamic", `{list=[{value=1, serial="1"}], map={k={serial="2"}}}`,
			`{list=[{value="a"}, {value=[]}], map={k={value=true}}}`,
			`{list=[{value="a", serial="1"}, {value=[]}], map={k={value=true, serial="2"}}}`},
		"nested attributes": {
			"nested", `{list=[{serial="1", inner={serial="2"}}]}`, `{list=[{inner={}}]}`, `{list=[{serial="1", inner={serial="2"}}]}`,
		},
		"computed nested is kept":      {"nested", `{defaulted={size="1"}}`, `{}`, `{defaulted={size="1"}}`},
		"configured nested is removed": {"nested", `{defaulted={key="k"}}`, `{}`, `{}`},
	} {
		t.Run(name, func(t *testing.T) {
			b := block(c.typeName)
			got, want := rules.ProposedNew(b, object(t, b, c.prior), object(t, b, c.config)), object(t, b, c.want)
			if !got.RawEquals(want) {
				t.Errorf("got  %#v\nwant %#v", got, want)
			}
		})
	}
}

// expect checks that there is one violation, at the path, or none if the path is empty; and that none quotes a secret.
func expect(t *testing.T, errs []error, path string) {
	t.Helper()
	if strings.Contains(fmt.Sprint(errs), "SECRET") {
		t.Errorf("a value is quoted: %v", errs)
	}
	if path == "" && len(errs) == 0 {
		return
	}
	if _, ok := errors.AsType[rules.Violation](errors.Join(errs...)); !ok ||
		len(errs) != 1 || path == "" || !strings.HasPrefix(errs[0].Error(), path+" ") {
		t.Errorf("got %v, want a violation at %q", errs, path)
	}
}

func TestCheckPlan(t *testing.T) {
	for name, c := range map[string]struct{ typeName, prior, config, planned, at string }{
		"computed is free":        {"object", `null`, `{value="a"}`, `{value="a", id=unknown, output="x"}`, ""},
		"prior may stand":         {"object", `{value="A"}`, `{value="a"}`, `{value="A"}`, ""},
		"but not for null":        {"object", `{value="A"}`, `{}`, `{value="A"}`, "value"},
		"refinements may be lost": {"object", `null`, `{value=prefixed, refs=[prefixed]}`, `{value=unknown, refs=[unknown]}`, ""},
		"changed":                 {"object", `null`, `{tags={SECRET="SECRET"}}`, `{tags={SECRET="SECRET2"}}`, "tags"},
		"made unknown":            {"object", `null`, `{value="a"}`, `{value=unknown}`, "value"},
		"made known":              {"object", `null`, `{value=unknown}`, `{value="a"}`, "value"},
		"no object":               {"object", `null`, `{}`, `null`, "the object"},
		"write-only is null":      {"secret", `null`, `{password="SECRET"}`, `{}`, ""},
		"configured computed":     {"blocks", `null`, `{list=[{size="1"}]}`, `{list=[{size="2"}]}`, "list[0].size"},
		"block count":             {"blocks", `null`, `{list=[{}]}`, `{list=[]}`, "list"},
		"null blocks":             {"blocks", `null`, `{}`, `{list=null}`, "list"},
		"unknown blocks":          {"blocks", `null`, `{set=unknown}`, `{set=unknown}`, ""},
		"unknown set element":     {"blocks", `null`, `{set=[{}]}`, `{set=[unknown]}`, "set"},
		"set members are free":    {"blocks", `null`, `{set=[{key="a"}]}`, `{set=[{key="a", serial=unknown}]}`, ""},
		"map keys":                {"blocks", `null`, `{map={a={}}}`, `{map={b={}}}`, "map"},
		"added single":            {"blocks", `null`, `{}`, `{single={}}`, "single"},
		"nested member":           {"nested", `null`, `{map={a={key="1"}}}`, `{map={a={key="2", serial=unknown}}}`, `map["a"].key`},
		"nested set count":        {"nested", `null`, `{set=[{key="1"}]}`, `{set=[{key="1"}, {key="2"}]}`, "set"},
	} {
		t.Run(name, func(t *testing.T) {
			b := block(c.typeName)
			expect(t, rules.CheckPlan(b, object(t, b, c.prior), object(t, b, c.config), object(t, b, c.planned)), c.at)
		})
	}
}

func TestCheckCompatible(t *testing.T) {
	for name, c := range map[string]struct{ typeName, planned, actual, at string }{
		"unknowns resolve":   {"object", `{id=unknown, refs=[unknown], value=prefixed}`, `{refs=["a"], value="pre-x"}`, ""},
		"or stay":            {"object", `{value=prefixed}`, `{value=unknown}`, ""},
		"outside the prefix": {"object", `{value=prefixed}`, `{value="SECRET"}`, "value"},
		"null if not null":   {"object", `{value=prefixed}`, `{}`, "value"},
		"changed":            {"object", `{tags={SECRET="a"}}`, `{tags={SECRET="b"}}`, "tags"},
		"became unknown":     {"object", `{value="a"}`, `{value=unknown}`, "value"},
		"null to empty":      {"object", `{}`, `{refs=[]}`, "refs"},
		"longer list":        {"object", `{refs=[unknown]}`, `{refs=["a", "b"]}`, "refs"},
		"vanished":           {"object", `{}`, `null`, "the object"},
		"any type":           {"dynamic", `{value=[unknown]}`, `{value=[{a=1}]}`, ""},
		"other type":         {"dynamic", `{value="1"}`, `{value=1}`, "value"},
		"set shrinks":        {"blocks", `{set=[{key=unknown}, {key="a"}]}`, `{set=[{key="a"}]}`, ""},
		"set grows":          {"blocks", `{set=[{key=unknown}]}`, `{set=[{key="a"}, {key="SECRET"}]}`, "set"},
		"set loses one":      {"blocks", `{set=[{key="a"}, {key="b"}]}`, `{set=[{key="a"}]}`, "set"},
		"unknown blocks":     {"blocks", `{list=unknown}`, `{list=[{}, {}]}`, ""},
		"in a block":         {"blocks", `{list=[{list=[{key="a"}]}]}`, `{list=[{list=[{key="b"}]}]}`, "list[0].list[0].key"},
	} {
		t.Run(name, func(t *testing.T) {
			b := block(c.typeName)
			expect(t, rules.CheckCompatible(b, object(t, b, c.planned), object(t, b, c.actual)), c.at)
		})
	}
}

func TestRewrites(t *testing.T) {
	for name, c := range map[string]struct {
		rewrite            func(*tfproto.Block, cty.Value) cty.Value
		typeName, in, want string
	}{
		"null blocks":    {rules.NormalizeRead, "blocks", `{set=null, group=null, map=null, list=[{set=null}]}`, `{map=null, list=[{}]}`},
		"unknown blocks": {rules.NormalizeRead, "blocks", `{vault=unknown}`, `{vault=[{key=unknown, secret=unknown}]}`},
		"dynamic blocks": {rules.NormalizeRead, "dynamic", `{list=null}`, `{list=null}`},
		"gone":           {rules.NormalizeRead, "blocks", `null`, `null`},
		"deferred":       {rules.UnknownComputed, "blocks", `{set=[{size="1"}]}`, `{id=unknown, set=[{size="1", serial=unknown}]}`},
		"write-only":     {rules.NullWriteOnly, "secret", `{password="a", login=[{user="u", password=unknown}]}`, `{login=[{user="u"}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			b := block(c.typeName)
			if got, want := c.rewrite(b, object(t, b, c.in)), object(t, b, c.want); !got.RawEquals(want) {
				t.Errorf("got  %#v\nwant %#v", got, want)
			}
		})
	}
}

func TestPaths(t *testing.T) {
	format := func(paths []cty.Path) string {
		var texts []string
		for _, path := range paths {
			texts = append(texts, rules.FormatPath(path))
		}
		return strings.Join(texts, " ")
	}
	b := block("blocks")
	if got := format(rules.SensitivePaths(b,
		object(t, b, `{list=[{}, {secret="a"}], vault=[{key="a"}, {key="b"}]}`))); got != "list[0].secret list[1].secret vault" {
		t.Errorf("sensitive: %s", got)
	}
	b = block("nested")
	paths := rules.WriteOnlyPaths(b, object(t, b, `{map={k={}}}`))
	if got := format(paths); got != `map["k"].password` {
		t.Fatalf("write-only: %s", got)
	}
	if a := rules.AttributeAt(b, paths[0]); a == nil || !a.WriteOnly {
		t.Errorf("the attribute at %s is %+v", format(paths), a)
	}
	if a := rules.AttributeAt(block("blocks"), cty.GetAttrPath("list").IndexInt(0)); a != nil {
		t.Errorf("a block is the attribute %+v", a)
	}
}

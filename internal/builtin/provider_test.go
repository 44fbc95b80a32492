package builtin

import (
	"context"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

func parse(t *testing.T, source string) cty.Value {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	value, diags := expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"unknown": cty.DynamicVal}})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return value
}

// arguments reads the inside of an object's braces as a value of the block.
func arguments(t *testing.T, block *tfproto.Block, source string) cty.Value {
	t.Helper()
	members := rules.EmptyValue(block).AsValueMap()
	for name, value := range parse(t, "{"+source+"}").AsValueMap() {
		var err error
		members[name], err = convert.Convert(value, block.Attributes[name].Type)
		if err != nil {
			t.Fatal(err)
		}
	}
	return cty.ObjectVal(members)
}

func TestDataChanges(t *testing.T) {
	p, block := Provider(nil), dataSchema().Block
	prior := arguments(t, block, `id="1", input="a", output="a", triggers_replace=1`)
	for source, want := range map[string]struct{ sameID, sameOutput, replace bool }{
		`input="a", triggers_replace=1`:   {true, true, false},
		`input=[2], triggers_replace=1`:   {true, false, false},
		`triggers_replace=1`:              {true, false, false},
		`input="a", triggers_replace="1"`: {false, false, true},
	} {
		config := arguments(t, block, source)
		plan, _ := p.Plan(t.Context(),
			tfproto.PlanRequest{Prior: tfproto.Object{Value: prior}, Proposed: rules.ProposedNew(block, prior, config), Config: config})
		planned := plan.Planned.Value
		if planned.GetAttr("id").IsKnown() != want.sameID ||
			planned.GetAttr("output").IsKnown() != want.sameOutput || len(plan.RequiresReplace) > 0 != want.replace {
			t.Errorf("%s: planned %#v", source, plan)
		}
		applied, _ := p.Apply(t.Context(), tfproto.ApplyRequest{Prior: prior, Config: config, Planned: plan.Planned})
		object := applied.New.Value
		if errs := rules.CheckCompatible(block, planned, object); errs != nil ||
			!object.IsWhollyKnown() || !object.GetAttr("output").RawEquals(config.GetAttr("input")) {
			t.Errorf("%s: applied %#v: %v", source, object, errs)
		}
	}
	if !p.ValidateResourceConfig(t.Context(), addrs.Managed, dataType, prior).HasErrors() {
		t.Error("the id can be configured")
	}
}

func TestDataTakesOverOnlyANullResource(t *testing.T) {
	request := tfproto.MoveRequest{
		SourceProvider: addrs.ImpliedProvider(addrs.OpenTofuRegistry, "null"), SourceType: "null_resource",
		Source: tfproto.StoredValue{JSON: []byte(`{"id":"7","triggers":{"a":"b"}}`)},
	}
	moved, diags := Provider(nil).Move(t.Context(), request)
	if !moved.Value.RawEquals(arguments(t, dataSchema().Block, `id="7", triggers_replace={a="b"}`)) {
		t.Errorf("moved %#v: %v", moved.Value, diags)
	}
	request.SourceType = "null_other"
	if _, diags := Provider(nil).Move(t.Context(), request); !diags.HasErrors() {
		t.Error("another type was taken over")
	}
}

func TestRemoteState(t *testing.T) {
	p := Provider(func(_ context.Context, _ string, _ cty.Value, workspace string) (*statefile.State, hcl.Diagnostics) {
		if workspace != "default" {
			return nil, nil
		}
		state, _ := statefile.Decode([]byte(`{"version":4,"outputs":{"a":{"value":"stored","type":"string"}}}`))
		return state, nil
	})
	read := func(source string) (cty.Value, hcl.Diagnostics) {
		return p.ReadData(t.Context(), "terraform_remote_state", arguments(t, remoteStateSchema().Block, source), cty.NilVal)
	}
	if got, diags := read(`backend="local", defaults={a=1, b=2}`); diags != nil ||
		!got.GetAttr("outputs").RawEquals(parse(t, `{a="stored", b=2}`)) {
		t.Errorf("got %#v: %v", got, diags)
	}
	for source, want := range map[string]string{
		`backend="local", workspace="x"`: `no state for the workspace "x"`, `backend="local", config="x"`: "must be an object",
	} {
		if _, diags := read(source); !strings.Contains(diags.Error(), want) {
			t.Errorf("%s: %v", source, diags)
		}
	}
}

func TestFunctions(t *testing.T) {
	for _, c := range []struct{ name, argument, want string }{
		{"encode_expr", `["a\n", 1.5]`, `"[\"a\\n\", 1.5]"`},
		{"encode_tfvars", `{b=1, aaa={x=[1]}, c=null}`, `"aaa = {\n  x = [1]\n}\nb = 1\nc = null\n"`},
		{"decode_tfvars", `"a=1\nb=[null]"`, `{a=1, b=[null]}`},
		{"encode_expr", `null`, ""},
		{"encode_tfvars", `{"a b"=1}`, ""},
		{"encode_tfvars", `[]`, ""},
		{"decode_tfvars", `"a=b"`, ""},
		{"decode_tfvars", `"a {}"`, ""},
		{"decode_tfvars", `"a=` + strings.Repeat("(", 501) + "1" + strings.Repeat(")", 501) + `"`, ""},
	} {
		got, err := Provider(nil).CallFunction(t.Context(), c.name, []cty.Value{parse(t, c.argument)})
		if (err != nil) != (c.want == "") || err == nil && !got.RawEquals(parse(t, c.want)) {
			t.Errorf("%s(%s) gave %#v, %v", c.name, c.argument, got, err)
		}
	}
}

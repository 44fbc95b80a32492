package render

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/builtin"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/style"
)

// What Terraform also prints is compared with it in e2e. These tests are for the rest.

func schemas(t testing.TB) plan.Schemas {
	schema, diags := builtin.Provider(nil).Schema(t.Context())
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return plan.Schemas{addrs.BuiltinProvider(): schema}
}

func change(key addrs.InstanceKey, before, after cty.Value, ops ...plan.Op) *plan.Change {
	object := func(input cty.Value) cty.Value {
		if input == cty.NilVal {
			return cty.NullVal(cty.DynamicPseudoType)
		}
		return cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal("1"), "input": input})
	}
	addr := addrs.AbsResourceInstance{Resource: addrs.Resource{Type: "terraform_data", Name: "a"}, Key: key}
	return &plan.Change{
		Addr: addr, PrevAddr: addr, Provider: addrs.AbsProviderConfig{Provider: addrs.BuiltinProvider()},
		Ops: ops, Before: object(before), After: object(after),
	}
}

func text(t *testing.T, colors style.Palette, changes ...*plan.Change) string {
	var out strings.Builder
	if err := Plan(&out, &plan.Plan{Changes: changes}, nil, schemas(t), Options{Colors: colors}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func markdown(t *testing.T, p *plan.Plan) string {
	var out strings.Builder
	if err := Markdown(&out, p, nil, schemas(t)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestPolicies(t *testing.T) {
	same := cty.StringVal("x")
	detached := change(addrs.IntKey(0), same, cty.UnknownVal(cty.String), plan.Detach, plan.Update)
	detached.Policies = []string{"First detached from b."}
	retained := change(addrs.IntKey(1), same, cty.NilVal, plan.Forget)
	retained.Policies = []string{"Kept by retain_on_delete."}
	want := `
The signs in this plan mean:
  ~ update in place
  . forget, and leave in place

tfhost will perform the following actions:

  # terraform_data.a[0] will be updated in-place
  # First detached from b.
  ~ resource "terraform_data" "a" {
        id    = "1"
      ~ input = "x" -> (known after apply)
    }

 # terraform_data.a[1] will no longer be managed by Terraform, but will not be destroyed
 # Kept by retain_on_delete.
 . resource "terraform_data" "a" {
        id    = "1"
        # (1 unchanged attribute hidden)
    }

Plan: 0 to add, 1 to change, 0 to destroy.
`
	if diff := cmp.Diff(want, text(t, false, detached, retained)); diff != "" {
		t.Error(diff)
	}
}

func TestColorAddsNothingElse(t *testing.T) {
	c := change(addrs.IntKey(0), cty.StringVal("a\nb"), cty.StringVal("a\nc"), plan.Delete, plan.Create)
	colored := text(t, true, c)
	if plain := regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(colored, ""); plain == colored || plain != text(t, false, c) {
		t.Errorf("coloured text:\n%q", colored)
	}
}

func TestControlCharactersAreSpelledOut(t *testing.T) {
	const hostile = "a\x1b[2J\r\u009b\u202e\a"
	value := cty.ObjectVal(map[string]cty.Value{
		hostile: cty.StringVal(hostile), "lines": cty.StringVal(hostile + "\n" + hostile),
		"json": cty.StringVal(`{"\u001b\u202e":"\u001b\nx"}`),
	})
	c := change(addrs.StringKey(hostile), cty.NilVal, value, plan.Create)
	c.Deposed, c.Policies, c.Import = hostile, []string{hostile}, &plan.Import{ID: hostile}
	p := &plan.Plan{Changes: []*plan.Change{c}, Outputs: []*plan.OutputChange{{Name: hostile, Op: plan.Create, After: value}}}
	for _, out := range []string{text(t, false, c), markdown(t, p)} {
		if strings.ContainsAny(out, "\x1b\r\u009b\u202e\a") {
			t.Errorf("%q", out)
		}
	}
}

func TestMarkdown(t *testing.T) {
	secret := cty.StringVal("hunter2").Mark(marks.Sensitive)
	p := &plan.Plan{
		Changes: []*plan.Change{
			change(addrs.StringKey("<b>"), cty.StringVal("a\n```"), cty.StringVal("b\n```"), plan.Update),
			change(addrs.IntKey(0), secret, cty.NilVal, plan.Delete),
		},
		Outputs: []*plan.OutputChange{{Name: "o", Op: plan.Create, After: cty.StringVal("hunter2"), AfterSensitive: true}},
	}
	want := strings.ReplaceAll(`### Plan: 0 to add, 1 to change, 1 to destroy.

<details><summary><code>terraform_data.a[&#34;&lt;b&gt;&#34;]</code> will be updated in-place</summary>

''''diff
# terraform_data.a["<b>"] will be updated in-place
! resource "terraform_data" "a" {
      id    = "1"
!     input = <<-EOT
-         a
+         b
          '''
      EOT
  }
''''

</details>

<details open><summary><code>terraform_data.a[0]</code> <b>will be destroyed</b></summary>

'''diff
# terraform_data.a[0] will be destroyed
- resource "terraform_data" "a" {
-     id    = "1" -> null
-     input = (sensitive value) -> null
  }
'''

</details>

#### Changes to outputs

'''diff
+ o = (sensitive value)
'''
`, "'", "`")
	if diff := cmp.Diff(want, markdown(t, p)); diff != "" {
		t.Error(diff)
	}
}

func TestUnchangedObjectsAreNotLookedAt(t *testing.T) {
	p := manyObjects(1000)
	// With no schemas, to look at one is an error.
	var out strings.Builder
	if err := Plan(&out, p, nil, nil, Options{}); err != nil || !strings.Contains(out.String(), "No changes.") {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestTextsTooLongToAlignAreShownWhole(t *testing.T) {
	lines := func(word string, count int) cty.Value {
		var text strings.Builder
		for i := range count {
			fmt.Fprintln(&text, word, i)
		}
		return cty.StringVal("first\n" + text.String() + "last")
	}
	out := text(t, false, change(addrs.IntKey(0), lines("old", 20000), lines("new", 20001), plan.Update))
	if strings.Count(out, "- old") != 20000 || strings.Count(out, "+ new") != 20001 || !strings.Contains(out, "   first\n") {
		t.Errorf("the diff starts:\n%.500s", out)
	}
}

func manyObjects(count int, ops ...plan.Op) *plan.Plan {
	p := &plan.Plan{}
	for i := range count {
		after := cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(int64(i)), "name": cty.StringVal("web"), "peer": cty.DynamicVal})
		p.Changes = append(p.Changes, change(addrs.IntKey(i), cty.NilVal, after, ops...))
	}
	return p
}

func BenchmarkPlan(b *testing.B) {
	for name, p := range map[string]*plan.Plan{"20000 unchanged": manyObjects(20000), "20000 created": manyObjects(20000, plan.Create)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			all := schemas(b)
			for b.Loop() {
				if err := Plan(io.Discard, p, nil, all, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package ui

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/marks"
)

// evaluate gives the diagnostics of an expression in a block, with some plain and some secret variables.
func evaluate(t *testing.T, expression string) (hcl.Diagnostics, Sources) {
	file, diags := hclsyntax.ParseConfig([]byte("thing \"a\" {\r\n  x = "+expression+"\r\n}\r\n"), "main.tf", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	secret := cty.StringVal("swordfish")
	_, diags = file.Body.(*hclsyntax.Body).Blocks[0].Body.Attributes["x"].Expr.Value(&hcl.EvalContext{
		Functions: map[string]function.Function{"upper": stdlib.UpperFunc},
		Variables: map[string]cty.Value{"var": cty.ObjectVal(map[string]cty.Value{
			"list":      cty.ListVal([]cty.Value{cty.StringVal("a")}),
			"sensitive": secret.Mark(marks.Sensitive),
			"ephemeral": secret.Mark(marks.Ephemeral),
			"secrets":   cty.ListVal([]cty.Value{secret}).Mark(marks.Sensitive),
		})},
	})
	return diags, Sources{"main.tf": file}
}

func TestDiagnosticShowsItsPlaceAndValues(t *testing.T) {
	p, written := capture(t)
	diags, sources := evaluate(t, "upper(var.list)")
	addr, _ := addrs.ParseAbsResourceInstance("thing.a[0]")
	p.Diagnostics(diag.About(diags, addr), sources)
	sameText(t, written(), `
Error: Invalid function argument

  with thing.a[0],
  on main.tf line 2, in thing "a":
   2:   x = upper(var.list)
    ├────────────────
    │ while calling upper(str)
    │ var.list is list of string with 1 element

`+diags[0].Detail+"\n")
}

func TestDiagnosticsShowNoSecret(t *testing.T) {
	for _, expression := range []string{
		"var.sensitive + 1", "var.ephemeral + 1", "var.secrets[0] + 1", "var.secrets[0].x", "[for s in var.secrets : s + 1]",
	} {
		p, written := capture(t)
		diags, sources := evaluate(t, expression)
		p.Diagnostics(diags, sources)
		p.StartStream()
		p.Diagnostics(diags, sources)
		if text := written(); strings.Contains(text, "swordfish") || strings.Count(text, "Error: ") != 2 {
			t.Errorf("%s gives:\n%s", expression, text)
		}
	}
}

func TestWarningsAreConsolidated(t *testing.T) {
	var diags hcl.Diagnostics
	for _, line := range []int{3, 1, 2, 2} {
		at := hcl.Pos{Line: line, Byte: line}
		diags = diags.Extend(diag.WarningAt(hcl.Range{Filename: "a.tf", Start: at, End: at}, "Old", "Use the new."))
	}
	p, written := capture(t)
	p.Diagnostics(diags, nil)
	sameText(t, written(), "\nWarning: Old\n\n  on a.tf line 1\n\nUse the new.\n\n(and 2 more similar warnings elsewhere)\n")
	p.CompactWarnings = true
	p.Diagnostics(diags, nil)
	sameText(t, written(), "\nWarnings:\n\n- Old\n  on a.tf line 1 (and 2 more)\n\nLeave out -compact-warnings to read them in full.\n")
}

// A range may be stale, as when a file is read again after it has changed.
func TestAnyRangeCanBeShown(t *testing.T) {
	const source, offsets = "é\r\n\n\x1ba", 10
	span := func(n int) *hcl.Range {
		return &hcl.Range{Filename: "f", Start: hcl.Pos{Line: 1, Byte: n % offsets}, End: hcl.Pos{Line: 1, Byte: n / offsets % offsets}}
	}
	for n := range offsets * offsets * offsets * offsets {
		d := &hcl.Diagnostic{Severity: hcl.DiagError, Subject: span(n), Context: span(n / offsets / offsets)}
		if text := describe(d, Sources{"f": {Bytes: []byte(source)}}).text(false, 0); strings.ContainsAny(text, "\r\x1b") {
			t.Fatalf("%v in %v gives %q", d.Subject, d.Context, text)
		}
	}
}

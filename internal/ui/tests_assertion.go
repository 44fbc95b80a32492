package ui

import (
	"encoding/json"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/style"
	"github.com/tfhost/tfhost/internal/suite"
)

// maxShownLines bounds the text of a value that an assertion has used.
const maxShownLines = 40

// comparison is the two sides of an assertion that does not hold, each as indented JSON.
type comparison struct {
	Left    string `json:"lhs"`
	Right   string `json:"rhs"`
	Warning string `json:"warning"`
	// Verbose is Terraform's, whose text leaves the sides out without it. Here they are always shown.
	Verbose bool `json:"show_verbose"`
}

func comparisonOf(d *hcl.Diagnostic) *comparison {
	assertion, _ := hcl.DiagnosticExtra[suite.Assertion](d)
	if assertion.Left == cty.NilVal {
		return nil
	}
	c := &comparison{Left: indentedJSON(assertion.Left, ""), Right: indentedJSON(assertion.Right, ""), Verbose: true}
	left, right := assertion.Left.Type(), assertion.Right.Type()
	if assertion.WantsEqual && !left.Equals(right) && !assertion.Left.IsNull() && !assertion.Right.IsNull() {
		// Two tuples or two objects of other types differ visibly.
		if left.FriendlyName() != right.FriendlyName() || c.Left == c.Right {
			c.Warning = "The sides have different types, " + left.FriendlyName() + " and " + right.FriendlyName() + ", and so are never equal."
		}
	}
	return c
}

// indentedJSON has a string in the place of each part that is secret or unknown.
func indentedJSON(value cty.Value, indent string) string {
	switch {
	case value.HasMark(marks.Sensitive):
		return `"(sensitive value)"`
	case value.IsMarked():
		return `"(ephemeral value)"`
	case !value.IsKnown():
		return `"(known after apply)"`
	case value.IsNull():
		return "null"
	case value.Type() == cty.String:
		return quoteJSON(value.AsString())
	case !value.CanIterateElements():
		return FormatValue(value)
	}
	keyed := value.Type().IsMapType() || value.Type().IsObjectType()
	var members []string
	for key, element := range value.Elements() {
		label := ""
		if keyed {
			label = quoteJSON(key.AsString()) + ": "
		}
		members = append(members, "\n"+indent+"  "+label+indentedJSON(element, indent+"  "))
	}
	if keyed {
		return enclose("{", strings.Join(members, ","), indent, "}")
	}
	return enclose("[", strings.Join(members, ","), indent, "]")
}

func quoteJSON(text string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Every string can be encoded.
	return strings.TrimSuffix(b.String(), "\n")
}

// statementIn is statementOf, but spells a collection out where that is what an assertion has found wrong.
func statementIn(d *hcl.Diagnostic, value cty.Value) string {
	assertion, isAssertion := hcl.DiagnosticExtra[suite.Assertion](d)
	if !isAssertion || value.IsMarked() || !value.IsKnown() || value.IsNull() || !value.CanIterateElements() {
		return statementOf(value)
	}
	if assertion.Left != cty.NilVal && (value.RawEquals(assertion.Left) || value.RawEquals(assertion.Right)) {
		return statementOf(value)
	}
	return "is " + strings.Join(firstLines(indentedJSON(value, "")), "\n")
}

func firstLines(text string) []string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if rest := len(lines) - maxShownLines; rest > 0 {
		lines = append(lines[:maxShownLines], "(and "+Count(rest, "more line")+")")
	}
	return lines
}

// write shows two sides that fit on a line each, and of longer ones where they differ.
func (c *comparison) write(b *strings.Builder, bar string, colors style.Palette) {
	show := func(label, text string) {
		b.WriteString(bar + colors.Paint(style.Bold, label) + " " + strings.Join(firstLines(style.Clean(text)), "\n"+bar) + "\n")
	}
	if c.Left == c.Right || !strings.Contains(c.Left, "\n") || !strings.Contains(c.Right, "\n") {
		show("left: ", c.Left)
		show("right:", c.Right)
	} else {
		looks := map[string]style.Style{"-": style.Red, "+": style.Green}
		for _, line := range firstLines(udiff.Unified("left", "right", c.Left+"\n", c.Right+"\n")) {
			b.WriteString(bar + colors.Paint(looks[line[:1]], style.Clean(line)) + "\n")
		}
	}
	if c.Warning != "" {
		b.WriteString(bar + c.Warning + "\n")
	}
}

package render

import (
	"regexp"
	"strings"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/plan/tree"
)

// changeInYAML gives the difference between two strings that both hold a YAML mapping or sequence, if there is one in their structure.
func changeInYAML(s scalar) (node, bool) {
	before, after := embeddedYAML(s.before), embeddedYAML(s.after)
	if before == nil || after == nil {
		return node{}, false
	}
	document := compareUntyped(pair{before: before, after: after})
	return document, document.edit != kept
}

func embeddedYAML(v *tree.Value) (document *tree.Value) {
	const longest, mostBrackets = 256 << 10, 2000
	if !isMultiline(v) || len(v.Text) > longest || strings.Count(v.Text, "[")+strings.Count(v.Text, "{") > mostBrackets {
		return nil
	}
	// Aliases can make a short text into a huge value.
	if strings.Contains(v.Text, "&") && regexp.MustCompile(`[\s,\[{]\*\w`).MatchString(v.Text) {
		return nil
	}
	// The parser panics on some texts that are no YAML.
	defer func() { _ = recover() }()
	value, err := ctyyaml.Standard.Unmarshal([]byte(v.Text), cty.DynamicPseudoType)
	if err != nil || value.IsNull() || value.Type().IsPrimitiveType() {
		return nil
	}
	return tree.From(value)
}

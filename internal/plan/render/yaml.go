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
	if before == nil || after == nil || losesAnEdit(s.before.Text, s.after.Text) || losesAnEdit(s.after.Text, s.before.Text) {
		return node{}, false
	}
	document := compareUntyped(pair{before: before, after: after})
	return document, document.edit != kept
}

// losesAnEdit reports whether a line that the other text lacks is a comment, or has a value that would be shown otherwise than it
// is written, as 1.10 and off are. What reads the text may tell those from 1.1 and no.
func losesAnEdit(text, other string) bool {
	unchanged := map[string]bool{}
	for line := range strings.Lines(other) {
		unchanged[strings.TrimSpace(line)] = true
	}
	word := regexp.MustCompile(`(?:^|[-:,\[]\s|\[)\s*([\w.+~-]+)\s*(?:$|[,\]}#])`)
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if unchanged[line] {
			continue
		}
		if strings.HasPrefix(line, "#") {
			return true
		}
		for _, found := range word.FindAllStringSubmatch(strings.ReplaceAll(line, ",", ",, "), -1) {
			if v := decodeYAML(found[1]); v != nil && (v.Kind == tree.Number || v.Kind == tree.Bool) && v.Text != found[1] {
				return true
			}
		}
	}
	return false
}

func embeddedYAML(v *tree.Value) *tree.Value {
	const longest, mostBrackets = 256 << 10, 2000
	if !isMultiline(v) || len(v.Text) > longest || strings.Count(v.Text, "[")+strings.Count(v.Text, "{") > mostBrackets {
		return nil
	}
	// Aliases can make a short text into a huge value.
	if strings.Contains(v.Text, "&") && regexp.MustCompile(`[\s,\[{]\*\w`).MatchString(v.Text) {
		return nil
	}
	if document := decodeYAML(v.Text); document != nil && (document.Kind == tree.List || document.Kind == tree.Map) {
		return document
	}
	return nil
}

// decodeYAML gives nil for what is no YAML.
func decodeYAML(text string) (document *tree.Value) {
	// The parser panics on some such texts.
	defer func() { _ = recover() }()
	value, err := ctyyaml.Standard.Unmarshal([]byte(text), cty.DynamicPseudoType)
	if err != nil {
		return nil
	}
	return tree.From(value)
}

package interp

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Template is a translated string: literal text and interpolations.
type Template []part

type part struct {
	text  string
	value *Value // nil for text
}

// Literal is a template that is all text.
func Literal(text string) Template { return Template{{text: text}} }

// IsLiteral reports whether the template has no interpolation.
func (t Template) IsLiteral() bool { return len(t) == 1 && t[0].value == nil }

func (t Template) withText(text string) Template {
	if last := len(t) - 1; last >= 0 && t[last].value == nil {
		t[last].text += text
		return t
	}
	return append(t, part{text: text})
}

// Value is the template as a quoted string, or the bare expression if that is all it holds.
func (t Template) Value() Value {
	switch {
	case len(t) == 1 && t[0].value != nil:
		return *t[0].value
	case len(t) == 1:
		return StringLiteral(t[0].text)
	}
	v := Value{Code: `"` + t.write(escapeQuoted) + `"`, Type: Type{Forms: Text, Constant: &Constant{}}}
	for _, part := range t {
		piece := StringLiteral(part.text)
		if part.value != nil {
			piece = *part.value
		}
		v.filled = v.filled || piece.filled
		v.Quirks |= piece.Quirks & (signs | NonASCII)
		if v.Constant != nil && piece.Constant != nil && !piece.Constant.IsFile {
			v.Constant.Text += piece.Constant.Text
		} else {
			v.Constant = nil
		}
	}
	if v.Constant != nil {
		v.Type = typeOfText(v.Constant.Text)
	}
	return v
}

// Bare is the template as a file of its own holds it.
func (t Template) Bare() string { return t.write(EscapeTemplate) }

// Heredoc is the template as a heredoc. Its code ends with the line break that a heredoc needs.
// With an indentation it is written as <<- where that keeps the value, for today <<- removes the least
// indentation of any line, and in 0.11 that of the closing marker.
func (t Template) Heredoc(marker, indentation string) Value {
	v := t.Value()
	if !hclsyntax.ValidIdentifier(marker) {
		marker = "EOT" + marker
	}
	opening, body := "<<", t.Bare()
	if tail := strings.LastIndexByte(body, '\n') + 1; tail < len(body) {
		// 0.11 took what stands before the closing marker for part of the value.
		last := body[tail:]
		if trimmed := strings.TrimSpace(last); trimmed == "" || trimmed == marker {
			last = `${"` + escapeQuoted(last) + `"}`
		}
		v.Code = "chomp(<<" + marker + "\n" + body[:tail] + last + "\n" + marker + "\n)"
		v.literal = false
		return v
	}
	if indentation != "" && t.touchesMargin() {
		opening, body = "<<-", t.indented(indentation).Bare()
	} else {
		indentation = ""
	}
	v.Code, v.literal = opening+marker+"\n"+body+indentation+marker+"\n", false
	return v
}

// touchesMargin reports whether a line starts with something other than white space.
func (t Template) touchesMargin() bool {
	for line := range strings.Lines(t.skeleton()) {
		if first, _ := utf8.DecodeRuneInString(line); !unicode.IsSpace(first) {
			return true
		}
	}
	return false
}

// hole stands for an interpolation. HCL 1 allowed no NUL in a file.
const hole = "\x00"

func (t Template) skeleton() string {
	var out strings.Builder
	for _, part := range t {
		out.WriteString(part.text)
		if part.value != nil {
			out.WriteString(hole)
		}
	}
	return out.String()
}

// indented leaves blank lines alone, as <<- does.
func (t Template) indented(indentation string) Template {
	var text strings.Builder
	for line := range strings.Lines(t.skeleton()) {
		if strings.TrimSpace(line) != "" {
			text.WriteString(indentation)
		}
		text.WriteString(line)
	}
	var result Template
	rest := text.String()
	for _, p := range t {
		if p.value != nil {
			var before string
			before, rest, _ = strings.Cut(rest, hole)
			result = append(result, part{text: before}, p)
		}
	}
	return append(result, part{text: rest})
}

func (t Template) write(escape func(string) string) string {
	var out strings.Builder
	for i, part := range t {
		if part.value != nil {
			out.WriteString("${" + part.value.Code + "}")
			continue
		}
		text := part.text
		if i+1 < len(t) {
			// A dollar before an interpolation would escape it.
			text = strings.TrimRight(text, "$")
		}
		out.WriteString(escape(text))
		if dollars := part.text[len(text):]; dollars != "" {
			out.WriteString(`${"` + dollars + `"}`)
		}
	}
	return out.String()
}

// EscapeTemplate makes text stand for itself in a template.
func EscapeTemplate(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "${", "$${"), "%{", "%%{")
}

// Quote writes a string literal.
func Quote(text string) string { return `"` + escapeQuoted(text) + `"` }

func escapeQuoted(text string) string {
	var out strings.Builder
	for _, r := range EscapeTemplate(text) {
		switch i := strings.IndexRune("\n\r\t\"\\", r); {
		case i >= 0:
			out.WriteString(`\` + `nrt"\`[i:i+1])
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Key writes a map's key, bare where it can be.
func Key(text string) string {
	if hclsyntax.ValidIdentifier(text) && text != "for" {
		return text
	}
	return Quote(text)
}

// AsKey writes a value as a map's key.
func (t *Translator) AsKey(v Value) string {
	switch v = t.AsText(v); {
	case v.literal:
		return Key(v.Constant.Text)
	case v.binding == atom && strings.HasPrefix(v.Code, `"`):
		return v.Code
	}
	return "(" + v.Code + ")"
}

// Package style prepares text for a terminal: it colours it, and makes control characters harmless.
package style

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Style is the look of some text on a terminal.
type Style string

// The styles.
const (
	Plain      Style = ""
	Bold       Style = "1"
	Underline  Style = "4"
	Red        Style = "31"
	Green      Style = "32"
	Yellow     Style = "33"
	Cyan       Style = "36"
	Gray       Style = "90"
	BoldRed    Style = "1;31"
	BoldGreen  Style = "1;32"
	BoldYellow Style = "1;33"
)

// Palette is true if styles are shown.
type Palette bool

// Paint gives the text in a style, if styles are shown.
func (p Palette) Paint(style Style, text string) string {
	if !p || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Clean spells out each character that a terminal would obey and not show: the control
// characters other than newline and tab, and those that reorder text. CRLF becomes a newline.
func Clean(text string) string {
	if !strings.ContainsFunc(text, harmful) && utf8.ValidString(text) {
		return text
	}
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if harmful(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func harmful(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' ||
		r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

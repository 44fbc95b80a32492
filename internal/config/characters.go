package config

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/unicode/runenames"

	"github.com/tfhost/tfhost/internal/diag"
)

const loneReturn = "a carriage return (CR, U+000D) with no line feed after it. Save the file with LF or CRLF line endings."

// nameCharacters adds the character's name to each syntax error at one that cannot be seen, or that looks like another.
func nameCharacters(text []byte, diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		if d.Subject == nil || d.Subject.Start.Byte >= len(text) {
			continue
		}
		if description := describeCharacter(text[d.Subject.Start.Byte:]); description != "" {
			d.Detail += "\n\nThe character here is " + description
		}
	}
	return diags
}

// describeCharacter is empty if the text starts with a character that speaks for itself.
func describeCharacter(text []byte) string {
	r, size := utf8.DecodeRune(text)
	switch {
	case r == '\r' && !bytes.HasPrefix(text, []byte("\r\n")):
		return loneReturn
	case r == '\r' || r == '\n' || r == '\t' || unicode.IsLetter(r) || r == utf8.RuneError && size == 1:
		return ""
	case unicode.IsControl(r):
		return fmt.Sprintf("the control character %U. Delete it.", r)
	case r < utf8.RuneSelf:
		return ""
	}
	wayOut := "Outside of strings and comments, only the signs of ASCII have a meaning."
	switch {
	case unicode.IsSpace(r):
		wayOut = "Put a plain space in its place."
	case unicode.Is(unicode.Cf, r):
		wayOut = "It cannot be seen. Delete it."
	case unicode.Is(unicode.Quotation_Mark, r):
		wayOut = `Put a straight quote (") in its place.`
	case unicode.Is(unicode.Dash, r):
		wayOut = "Put a plain hyphen (-) in its place."
	}
	return fmt.Sprintf("%U %s. %s", r, runenames.Name(r), wayOut)
}

// checkCommentEnds warns of a comment that goes on over what an editor shows as further lines.
// That is no syntax error, and can hide every block of a file.
func checkCommentEnds(name string, text []byte) hcl.Diagnostics {
	if bytes.Count(text, []byte("\r")) == bytes.Count(text, []byte("\r\n")) {
		return nil
	}
	tokens, _ := hclsyntax.LexConfig(text, name, hcl.InitialPos)
	for _, token := range tokens {
		isLineComment := token.Type == hclsyntax.TokenComment && !bytes.HasPrefix(token.Bytes, []byte("/*"))
		if isLineComment && bytes.ContainsRune(bytes.TrimSpace(token.Bytes), '\r') {
			return diag.WarningAt(token.Range, "Comment hides the lines after it", "This comment does not end at %s", loneReturn)
		}
	}
	return nil
}

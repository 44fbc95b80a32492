package diag

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
)

// Sentence makes a sentence of an error, if there is one.
func Sentence(summary string, err error) hcl.Diagnostics {
	if err == nil {
		return nil
	}
	text := err.Error()
	// An address or a path at the start keeps its case.
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, `./\:`) {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return Errorf(summary, "%s.", strings.TrimSuffix(text, "."))
}

// AsWarnings makes a warning of each diagnostic.
func AsWarnings(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		d.Severity = hcl.DiagWarning
	}
	return diags
}

package tfhost

import (
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
)

// stateError makes a sentence of an error, if there is one.
func stateError(summary string, err error) hcl.Diagnostics {
	if err == nil {
		return nil
	}
	text := err.Error()
	// An address or a path at the start keeps its case.
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, `./\:`) {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return diag.Errorf(summary, "%s.", strings.TrimSuffix(text, "."))
}

func asWarnings(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		d.Severity = hcl.DiagWarning
	}
	return diags
}

func noStateError() hcl.Diagnostics {
	return diag.Errorf("No state was found", "This command works on a state, and this workspace has none yet. "+
		"Run it where an apply has run, or name a state file with -state.")
}

func (w *Workspace) noStateIn(file string) hcl.Diagnostics {
	if file == "" {
		return noStateError()
	}
	problem := "is empty"
	if _, err := os.Stat(w.path(file)); err != nil {
		problem = "does not exist"
	}
	return stateError("No state was found", fmt.Errorf("the file %s %s", file, problem))
}

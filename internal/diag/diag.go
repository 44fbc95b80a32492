// Package diag builds hcl.Diagnostics and notes which object each is about.
package diag

import (
	"fmt"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
)

// Errorf is one error with no place in a file.
func Errorf(summary, detail string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...)}}
}

// Warningf is one warning with no place in a file.
func Warningf(summary, detail string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagWarning, Summary: summary, Detail: fmt.Sprintf(detail, args...)}}
}

// ErrorAt is one error about a place in a file.
func ErrorAt(at hcl.Range, summary, detail string, args ...any) hcl.Diagnostics {
	return placed(Errorf(summary, detail, args...), at)
}

// WarningAt is one warning about a place in a file.
func WarningAt(at hcl.Range, summary, detail string, args ...any) hcl.Diagnostics {
	return placed(Warningf(summary, detail, args...), at)
}

func placed(diags hcl.Diagnostics, at hcl.Range) hcl.Diagnostics {
	if at.Filename != "" {
		diags[0].Subject = &at
	}
	return diags
}

// FromError turns an error, if there is one, into a diagnostic.
func FromError(summary string, err error) hcl.Diagnostics {
	if err == nil {
		return nil
	}
	return Errorf(summary, "%s", err)
}

type about struct {
	address string
	wrapped any
}

func (a about) UnwrapDiagnosticExtra() any { return a.wrapped }

// About notes, on each diagnostic that has none, the address of the object that it concerns.
func About(diags hcl.Diagnostics, address fmt.Stringer) hcl.Diagnostics {
	for i, d := range diags {
		if Address(d) == "" {
			noted := *d
			noted.Extra = about{address.String(), d.Extra}
			diags[i] = &noted
		}
	}
	return diags
}

// Address gives what About noted, or nothing.
func Address(d *hcl.Diagnostic) string {
	a, _ := hcl.DiagnosticExtra[about](d)
	return a.address
}

// DidYouMean gives ` Did you mean "x"?` for the nearest close candidate, or nothing.
func DidYouMean(given string, candidates []string) string {
	best, nearest := "", 3
	for _, candidate := range candidates {
		distance := levenshtein.Distance(given, candidate, nil)
		if distance < nearest || distance == nearest && candidate < best {
			best, nearest = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}

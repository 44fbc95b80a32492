package diag

import (
	"github.com/hashicorp/hcl/v2"
)

type unsupported struct{ wrapped any }

func (u unsupported) UnwrapDiagnosticExtra() any { return u.wrapped }

// Unsupported marks errors as being about something that Terraform or OpenTofu can do, and tfhost cannot.
func Unsupported(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		d.Extra = unsupported{d.Extra}
	}
	return diags
}

// IsUnsupported reports whether Unsupported has marked the diagnostic.
func IsUnsupported(d *hcl.Diagnostic) bool {
	_, marked := hcl.DiagnosticExtra[unsupported](d)
	return marked
}

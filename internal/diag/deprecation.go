package diag

import "github.com/hashicorp/hcl/v2"

type deprecation struct{ files []string }

// Deprecation marks warnings as being about a variable or an output that a module has deprecated.
// The files are those of the modules on whose account they may be left out.
func Deprecation(diags hcl.Diagnostics, files ...string) hcl.Diagnostics {
	for _, d := range diags {
		d.Extra = deprecation{files}
	}
	return diags
}

// DeprecationFiles gives what Deprecation noted, and whether it did.
func DeprecationFiles(d *hcl.Diagnostic) ([]string, bool) {
	noted, ok := hcl.DiagnosticExtra[deprecation](d)
	return noted.files, ok
}

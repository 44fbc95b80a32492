package diag

import "github.com/hashicorp/hcl/v2"

type deprecation struct{ file string }

// Deprecation marks warnings as being about a variable or an output that a module has deprecated.
// The file is that of the module on whose account they may be left out.
func Deprecation(file string, diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		d.Extra = deprecation{file}
	}
	return diags
}

// DeprecationFile gives what Deprecation noted, and whether it did.
func DeprecationFile(d *hcl.Diagnostic) (string, bool) {
	noted, ok := hcl.DiagnosticExtra[deprecation](d)
	return noted.file, ok
}

package cli

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
)

// The values of -deprecation.
const (
	allDeprecations   = "module:all"
	localDeprecations = "module:local"
	noDeprecations    = "module:none"
)

// diagnosticFlags say which diagnostics are shown, and how.
type diagnosticFlags struct {
	compact, consolidateWarnings, consolidateErrors bool
	deprecations                                    string
}

// compactWarnings declares -compact-warnings, and OpenTofu's options for warnings and errors.
func (f *flags) compactWarnings() {
	f.BoolVar(&f.compact, "compact-warnings", false, "Show only the summaries of warnings, unless there is an error.")
	f.BoolVar(&f.consolidateWarnings, "consolidate-warnings", true, "Show every warning, also those with the summary of an earlier one.")
	f.BoolVar(&f.consolidateErrors, "consolidate-errors", false, "Show only the first of the errors with one summary.")
	f.Func("deprecation", "Warn of the deprecated variables and outputs of these `MODULES`: module:all, module:local or module:none.",
		func(value string) error {
			f.deprecations = value
			if !slices.Contains([]string{allDeprecations, localDeprecations, noDeprecations}, value) {
				return errors.New("it must be module:all, module:local or module:none")
			}
			return nil
		})
}

// wanted leaves out the warnings that -deprecation has turned off.
func (in *invocation) wanted(diags hcl.Diagnostics) hcl.Diagnostics {
	if in.flags == nil || in.flags.deprecations == allDeprecations {
		return diags
	}
	return slices.DeleteFunc(slices.Clone(diags), func(d *hcl.Diagnostic) bool {
		files, ok := diag.DeprecationFiles(d)
		return ok && (in.flags.deprecations == noDeprecations || slices.ContainsFunc(files, in.isInstalled))
	})
}

// isInstalled reports whether a file is of a module that init has fetched.
func (in *invocation) isInstalled(file string) bool {
	relative, err := filepath.Rel(in.path(cmp.Or(in.env.Get("TF_DATA_DIR"), ".terraform")), in.path(file))
	return err == nil && filepath.IsLocal(relative)
}

package checks

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// Assert evaluates the assertions of a check block. A plan warns of each that only the apply can decide.
func Assert(asserts []*config.Condition, scope *hcl.EvalContext, planning bool) (Outcome, hcl.Diagnostics) {
	all := Outcome{Status: statefile.CheckPass}
	var diags hcl.Diagnostics
	for i, assert := range asserts {
		outcome, more := Evaluate(asserts[i:i+1], scope,
			Failure{Summary: "Check block assertion failed", Severity: hcl.DiagWarning, ofCheckBlock: true})
		all.Status, all.Failures = worse(all.Status, outcome.Status), append(all.Failures, outcome.Failures...)
		diags = append(diags, more...)
		if planning && outcome.Status == statefile.CheckUnknown {
			undecided := diag.WarningAt(assert.Condition.Range(), "Check block assertion known after apply",
				"This condition depends on values that are not known yet.")
			Excuse(undecided[0])
			diags = append(diags, undecided...)
		}
	}
	return all, diags
}

// IsOfCheckBlock reports whether a diagnostic is the verdict of a check block, which the apply will give anew.
func IsOfCheckBlock(d *hcl.Diagnostic) bool {
	failure, _ := hcl.DiagnosticExtra[Failure](d)
	return failure.ofCheckBlock
}

package suite

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/checks"
	"github.com/tfhost/tfhost/internal/eval"
)

// expectation is one entry of expect_failures.
type expectation struct {
	// address is that of a variable, an output, a check, a resource or an instance, in the root module.
	address string
	at      hcl.Range
}

type expectations []expectation

func parseExpectations(traversals []hcl.Traversal) (expectations, hcl.Diagnostics) {
	var expected expectations
	var diags hcl.Diagnostics
	for _, traversal := range traversals {
		root, at := traversal.RootName(), traversal.SourceRange()
		ref, problems := eval.ParseReference(traversal)
		switch {
		case nameIn(traversal) != "" && (root == "var" || root == "output" || root == "check"):
			expected = append(expected, expectation{root + "." + nameIn(traversal), at})
		case !problems.HasErrors() && ref.Kind == eval.Resource && root != "run":
			expected = append(expected, expectation{ref.Resource.String() + ref.Key.String(), at})
		default:
			diags = diags.Extend(diag.ErrorAt(at, "Invalid expect_failures reference",
				"Only what has conditions can be expected to fail: a variable, an output, a check, a resource or a data source of the module itself."))
		}
	}
	return expected, diags
}

func (e expectation) isMetBy(d *hcl.Diagnostic) bool {
	failure, ok := hcl.DiagnosticExtra[checks.Failure](d)
	return ok && (failure.Of.Instance == e.address || failure.Of.Block == e.address)
}

// sort takes the expected failures out of a walk's diagnostics, and gives an error for each that is not among them.
// In a test, a check block that fails is an error too.
func (expected expectations) sort(diags hcl.Diagnostics) (unexpected, missing hcl.Diagnostics) {
	for _, d := range diags {
		if slices.ContainsFunc(expected, func(e expectation) bool { return e.isMetBy(d) }) {
			continue
		}
		if checks.IsOfCheckBlock(d) {
			d.Severity = hcl.DiagError
		}
		unexpected = append(unexpected, d)
	}
	for _, e := range expected {
		if !slices.ContainsFunc(diags, e.isMetBy) {
			missing = missing.Extend(diag.ErrorAt(e.at, "Missing expected failure", "No condition of %s failed.", e.address))
		}
	}
	return unexpected, missing
}

// warnOfEarlyFailures explains why a failure in the plan of a run that applies is an error, though it is expected.
func (expected expectations) warnOfEarlyFailures(planned hcl.Diagnostics) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, e := range expected {
		if slices.ContainsFunc(planned, e.isMetBy) {
			diags = diags.Extend(diag.WarningAt(e.at, "Expected failure while planning",
				"%s failed in the plan already, so there was nothing to apply. To test for that, give the run command = plan.", e.address))
		}
	}
	return diags
}

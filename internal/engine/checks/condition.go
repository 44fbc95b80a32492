package checks

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/statefile"
)

const invalidMessage = "Invalid error message"

// Outcome is what came of a group of conditions.
type Outcome struct {
	Status   statefile.CheckStatus
	Failures []string
}

// Failure says how a condition that does not hold is reported.
type Failure struct {
	Summary  string
	Severity hcl.DiagnosticSeverity
	// LaxMessage accepts a message that is no string for as long as it is not shown.
	LaxMessage bool
	// Of is the object whose condition it is, once Attribute has said so.
	Of Object

	ofCheckBlock bool
}

// Excuse makes a diagnostic the warning of a check that has not passed, for a cause other than a false condition.
func Excuse(d *hcl.Diagnostic) {
	d.Severity, d.Extra = hcl.DiagWarning, Failure{Summary: d.Summary, Severity: hcl.DiagWarning, ofCheckBlock: true}
}

// Attribute notes, on each failure among the diagnostics, whose condition it is. A test may expect that object to fail.
func Attribute(diags hcl.Diagnostics, of Object) hcl.Diagnostics {
	for _, d := range diags {
		if failure, ok := d.Extra.(Failure); ok {
			failure.Of = of
			d.Extra = failure
		}
	}
	return diags
}

// IsFailure tells a condition that does not hold from one that cannot be evaluated.
func IsFailure(d *hcl.Diagnostic) bool {
	_, ok := hcl.DiagnosticExtra[Failure](d)
	return ok
}

// Evaluate evaluates every one of the conditions. One that cannot be evaluated is an error, whatever the severity.
func Evaluate(conditions []*config.Condition, scope *hcl.EvalContext, failure Failure) (Outcome, hcl.Diagnostics) {
	outcome := Outcome{Status: statefile.CheckPass}
	var diags hcl.Diagnostics
	for _, condition := range conditions {
		holds, problems := evaluateAs(cty.Bool, condition.Condition, scope, "Invalid condition result", "A condition must be true or false.")
		message, more := evaluateMessage(condition, scope)
		holds, _ = holds.Unmark()
		if failure.LaxMessage && !holds.RawEquals(cty.False) {
			more = slices.DeleteFunc(more, func(d *hcl.Diagnostic) bool { return d.Summary == invalidMessage })
		}
		diags = append(append(diags, problems...), more...)
		switch {
		case problems.HasErrors():
			outcome.Status = worse(outcome.Status, statefile.CheckError)
		case !holds.IsKnown():
			outcome.Status = worse(outcome.Status, statefile.CheckUnknown)
		case holds.False():
			text := messageText(message)
			outcome.Status, outcome.Failures = worse(outcome.Status, statefile.CheckFail), append(outcome.Failures, text)
			diags = append(diags, &hcl.Diagnostic{
				Severity: failure.Severity, Summary: failure.Summary, Detail: text,
				Subject: condition.Condition.Range().Ptr(), Expression: condition.Condition, EvalContext: scope, Extra: failure,
			})
		}
	}
	return outcome, diags
}

// EvaluateMessages checks the conditions' messages alone.
func EvaluateMessages(conditions []*config.Condition, scope *hcl.EvalContext) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, condition := range conditions {
		_, more := evaluateMessage(condition, scope)
		diags = append(diags, more...)
	}
	return diags
}

func evaluateMessage(condition *config.Condition, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return evaluateAs(cty.String, condition.Message, scope, invalidMessage, "An error message must be a string.")
}

func evaluateAs(want cty.Type, expr hcl.Expression, scope *hcl.EvalContext, summary, detail string) (cty.Value, hcl.Diagnostics) {
	value, diags := expr.Value(scope)
	if diags.HasErrors() {
		return cty.UnknownVal(want), diags
	}
	value, err := convert.Convert(value, want)
	if err != nil || value.IsNull() {
		return cty.UnknownVal(want), append(diags, &hcl.Diagnostic{
			Severity: hcl.DiagError, Summary: summary, Detail: detail,
			Subject: expr.Range().Ptr(), Expression: expr, EvalContext: scope,
		})
	}
	return value, diags
}

func messageText(message cty.Value) string {
	switch {
	case message.HasMark(marks.Sensitive):
		return "The condition failed. Its error message includes a sensitive value, so it is not shown."
	case message.HasMark(marks.Ephemeral):
		return "The condition failed. Its error message includes an ephemeral value, so it is not shown."
	case !message.IsKnown():
		return "The condition failed. Its error message is not known yet."
	}
	message, _ = message.Unmark()
	return strings.TrimSpace(message.AsString())
}

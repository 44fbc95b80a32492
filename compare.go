package tfhost

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan/compare"
	"github.com/tfhost/tfhost/internal/plan/planfile"
	"github.com/tfhost/tfhost/internal/workdir"
)

// PlanComparison is how tfhost's plan differs from another tool's.
type PlanComparison struct {
	// Objects is the number of objects in the other tool's plan.
	Objects int
	// Unsupported are the features in use that tfhost lacks. With any, there may be no plan to compare.
	Unsupported hcl.Diagnostics
	// Failures are the other errors that tfhost met while it planned.
	Failures    hcl.Diagnostics
	Differences []PlanDifference
}

// PlanDifference is one thing that two plans say differently. It holds no sensitive value.
type PlanDifference struct {
	// Subject is an object, an output or a check, and Aspect the part of what is said about it.
	Subject, Aspect string
	Theirs, Ours    string
}

// Same reports whether tfhost would do just what the other tool would.
func (c *PlanComparison) Same() bool { return len(c.Unsupported)+len(c.Differences) == 0 }

// ComparePlan plans, and compares the result with a file that holds `show -json` of a plan that Terraform
// or OpenTofu made of the same directory. It changes nothing. The variables and the requests to
// replace are taken from that plan, before those of the options; the mode and the targets must be given.
func (w *Workspace) ComparePlan(ctx context.Context, path string, options PlanOptions) (*PlanComparison, hcl.Diagnostics) {
	theirs, diags := w.readPlanJSON(path)
	if diags.HasErrors() {
		return nil, diags
	}
	if theirs.Complete != nil && !*theirs.Complete && !theirs.Errored && len(options.Targets)+len(options.Excludes) == 0 {
		diags = diag.Warningf("The other plan is partial", "It may have been made with -target. Give compare the same options.")
	}
	options.Variables = slices.Concat(w.variablesOf(ctx, theirs), options.Variables)
	options.Replace = slices.Concat(theirs.Replaced(), options.Replace)
	options.GenerateConfigOut, options.WillApply = "", false
	p, planDiags := w.Plan(ctx, options)

	result := &PlanComparison{Objects: len(theirs.Changes)}
	for _, feature := range theirs.Unsupported() {
		result.Unsupported = result.Unsupported.Extend(diag.Errorf(unsupportedSummary, "%s", feature))
	}
	for _, d := range planDiags {
		switch {
		case d.Severity != hcl.DiagError:
			diags = diags.Append(d)
		case d.Summary == unsupportedSummary || strings.HasSuffix(d.Summary, "is not supported"):
			result.Unsupported = result.Unsupported.Append(d)
		default:
			result.Failures = result.Failures.Append(d)
		}
	}
	switch {
	case ctx.Err() != nil || p == nil && len(result.Unsupported) == 0:
		return nil, diags.Extend(result.Failures)
	case p == nil:
		return result, diags
	}
	var err error
	result.Differences, err = p.differences(theirs)
	if err != nil {
		return nil, diags.Extend(diag.FromError("Cannot compare the plans", err))
	}
	return result, diags
}

const unsupportedSummary = "Unsupported feature"

func (w *Workspace) readPlanJSON(path string) (*compare.Document, hcl.Diagnostics) {
	var document *compare.Document
	data, err := workdir.Dir{Path: w.dir}.Read(path, planfile.MaxSize)
	if err == nil {
		document, err = compare.Parse(data)
	}
	if err != nil {
		return nil, diag.Errorf("Cannot read the other plan", "%s cannot be used: %s.\n\n"+
			"Make it with `terraform plan -out=tfplan`, then `terraform show -json tfplan > plan.json`.", path, workdir.Cause(err))
	}
	return document, nil
}

// variablesOf leaves out the ephemeral variables, for which a plan shows only the default.
func (w *Workspace) variablesOf(ctx context.Context, theirs *compare.Document) []Variable {
	options := w.loadOptions(nil)
	options.RootOnly = true
	cfg, _ := w.loadConfigWith(ctx, options) // The plan reports any errors.
	var variables []Variable
	for name, declared := range cfg.Module.Variables {
		if value, ok := theirs.Variable(name); ok && !declared.Ephemeral {
			variables = append(variables, Var(name, value))
		}
	}
	return variables
}

func (p *Plan) differences(theirs *compare.Document) ([]PlanDifference, error) {
	var text bytes.Buffer
	if err := p.WriteJSON(&text); err != nil {
		return nil, err
	}
	ours, err := compare.Parse(text.Bytes())
	if err != nil {
		return nil, err
	}
	var differences []PlanDifference
	for _, d := range compare.Plans(theirs, ours) {
		differences = append(differences, PlanDifference(d))
	}
	return differences, nil
}

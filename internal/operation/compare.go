package operation

import (
	"bytes"
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan/compare"
	"github.com/tfhost/tfhost/internal/plan/planfile"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/workdir"
)

// Comparison has the fields that the library's PlanComparison describes.
type Comparison struct {
	Objects     int
	Unsupported hcl.Diagnostics
	Failures    hcl.Diagnostics
	Differences []compare.Difference
}

// ComparePlan plans, and compares the result with a file that holds `show -json` of a plan that Terraform or OpenTofu made of
// the same directory.
func (r *Runner) ComparePlan(ctx context.Context, path string, options PlanOptions) (*Comparison, hcl.Diagnostics) {
	theirs, diags := r.readPlanJSON(path)
	if diags.HasErrors() {
		return nil, diags
	}
	if theirs.Complete != nil && !*theirs.Complete && !theirs.Errored && len(options.Targets)+len(options.Excludes) == 0 {
		diags = diag.Warningf("The other plan is partial", "It may have been made with -target. Give compare the same options.")
	}
	options.Variables = slices.Concat(r.variablesOf(ctx, theirs), options.Variables)
	options.Replace = slices.Concat(theirs.Replaced(), options.Replace)
	options.GenerateConfigOut, options.WillApply = "", false
	p, planDiags := r.Plan(ctx, options)

	result := &Comparison{Objects: len(theirs.Changes)}
	for _, feature := range theirs.Unsupported() {
		result.Unsupported = result.Unsupported.Extend(diag.Errorf("Unsupported feature", "%s", feature))
	}
	for _, d := range planDiags {
		switch {
		case d.Severity != hcl.DiagError:
			diags = diags.Append(d)
		case diag.IsUnsupported(d):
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

func (r *Runner) readPlanJSON(path string) (*compare.Document, hcl.Diagnostics) {
	var document *compare.Document
	data, err := workdir.Dir{Path: r.Project.Dir}.Read(path, planfile.MaxSize)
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
func (r *Runner) variablesOf(ctx context.Context, theirs *compare.Document) []project.Variable {
	options := r.Project.LoadOptions(nil)
	options.RootOnly = true
	cfg, _ := r.Project.LoadConfigWith(ctx, options) // The plan reports any errors.
	var variables []project.Variable
	for name, declared := range cfg.Module.Variables {
		if value, ok := theirs.Variable(name); ok && !declared.Ephemeral {
			variables = append(variables, project.Variable{Name: name, Value: value})
		}
	}
	return variables
}

func (p *Plan) differences(theirs *compare.Document) ([]compare.Difference, error) {
	var text bytes.Buffer
	if err := p.WriteJSON(&text); err != nil {
		return nil, err
	}
	ours, err := compare.Parse(text.Bytes())
	if err != nil {
		return nil, err
	}
	return compare.Plans(theirs, ours), nil
}

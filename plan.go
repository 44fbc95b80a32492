package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/plan/compare"
	"github.com/tfhost/tfhost/statefile"
)

// PlanOptions say what to plan. The zero value is a normal plan with a refresh.
type PlanOptions struct {
	Inputs
	// Destroy plans to delete everything; RefreshOnly, only to bring the state up to date.
	Destroy, RefreshOnly bool
	SkipRefresh          bool
	Targets, Excludes    []addrs.Target
	Replace              []addrs.AbsResourceInstance
	// GenerateConfigOut names a new file for the blocks of imports that have none.
	GenerateConfigOut string
	// Parallelism is a hard limit on the provider calls at a time. With zero, the reads of
	// each provider configuration rise from ten for as long as its far side keeps up.
	Parallelism int
	// WillApply starts the apply's providers while planning.
	WillApply bool
	// RefreshChanged reads only the objects that the plan would change, and those that feed them. Plan.Unread lists the others.
	RefreshChanged bool
	// Invoke, from addrs.ParseAction, plans to run that action and to change no object. Without a key it names every instance.
	Invoke addrs.AbsResourceInstance
	// The patterns add to Targets, Excludes and Replace. A * stands for any part of a name or a key, and ** for any
	// modules, as in "module.*.aws_instance.web_*". Within quotes it is part of the key. One that matches nothing is an error.
	TargetPatterns, ExcludePatterns, ReplacePatterns []string
	// AllowDeferral plans what can be planned, and leaves to a later round what needs a value that is not known yet. While
	// Plan.Deferred lists anything, apply the plan and plan again, with the same options and that plan as After.
	AllowDeferral bool
	// After is the plan of the round before, which has been applied. Replace then holds only for what that has left, a round
	// that makes no progress is an error, and MaxDestroy counts all rounds.
	After *Plan
	// MaxDestroy, if set, is the most objects that the plan may destroy, in place of max_destroy in tfhost.hcl.
	MaxDestroy *int
}

func (o PlanOptions) forRunner() operation.PlanOptions {
	return operation.PlanOptions{
		Inputs: o.forProject(), Destroy: o.Destroy, RefreshOnly: o.RefreshOnly, SkipRefresh: o.SkipRefresh,
		Targets: o.Targets, Excludes: o.Excludes, Replace: o.Replace,
		GenerateConfigOut: o.GenerateConfigOut, Parallelism: engine.Parallelism{Limit: o.Parallelism}, WillApply: o.WillApply,
		RefreshChanged: o.RefreshChanged, Invoke: o.Invoke,
		TargetPatterns: o.TargetPatterns, ExcludePatterns: o.ExcludePatterns, ReplacePatterns: o.ReplacePatterns,
		AllowDeferral: o.AllowDeferral, After: o.After.unwrap(), MaxDestroy: o.MaxDestroy,
	}
}

// Plan is what an apply would do.
type Plan struct {
	made *operation.Plan
}

func wrapPlan(made *operation.Plan) *Plan {
	if made == nil {
		return nil
	}
	return &Plan{made}
}

func (p *Plan) unwrap() *operation.Plan {
	if p == nil {
		return nil
	}
	return p.made
}

// Plan works out what must change. With errors it may still give a partial plan.
func (w *Workspace) Plan(ctx context.Context, options PlanOptions) (p *Plan, diags hcl.Diagnostics) {
	made, diags := w.runner().Plan(ctx, options.forRunner())
	return wrapPlan(made), diags
}

// SavePlan writes a plan of this workspace to a file that only its owner can read.
// The file holds the configuration, the state and all values but the ephemeral ones.
func (w *Workspace) SavePlan(ctx context.Context, p *Plan, path string) hcl.Diagnostics {
	return w.runner().SavePlan(ctx, p.made, path)
}

// LoadPlan reads what SavePlan wrote. The plan has its own copy of the configuration,
// but needs the providers that it was made with to be installed.
func (w *Workspace) LoadPlan(ctx context.Context, path string) (*Plan, hcl.Diagnostics) {
	made, diags := w.runner().LoadPlan(ctx, path)
	return wrapPlan(made), diags
}

// ApplyOptions say how to apply a plan.
type ApplyOptions struct {
	// Inputs give the ephemeral variables of a saved plan. Any other must have the plan's value.
	Inputs
	// Parallelism is the number of operations at a time. Zero means ten.
	Parallelism int
	// AutoParallelism lets the operations of each provider configuration rise from ten for as long as its
	// far side keeps up. Parallelism must then be zero.
	AutoParallelism bool
	// MaxDestroy is as in PlanOptions, for a saved plan: the limit is checked again when that is applied.
	MaxDestroy *int
}

// ApplyResult says what an apply did, also when it failed part of the way.
type ApplyResult struct {
	Added, Changed, Destroyed, Imported, Forgotten int
	Outputs                                        map[string]statefile.Output
	// Unsaved is the state, if it could be written nowhere. The caller must get it to the user.
	Unsaved []byte
	// Invoked counts the actions that ran without an error.
	Invoked int
}

// Apply makes the plan's changes. Cancelling the context starts no new work: calls under
// way are asked to stop and waited for, and all that happened is in the state.
func (w *Workspace) Apply(ctx context.Context, p *Plan, options ApplyOptions) (result *ApplyResult, diags hcl.Diagnostics) {
	parallelism := engine.Parallelism{Limit: options.Parallelism, Auto: options.AutoParallelism}
	applied, diags := w.runner().Apply(ctx, p.unwrap(), operation.ApplyOptions{
		Inputs: options.forProject(), Parallelism: parallelism, MaxDestroy: options.MaxDestroy,
	})
	if applied == nil {
		return nil, diags
	}
	return &ApplyResult{
		Added: applied.Added, Changed: applied.Changed, Destroyed: applied.Destroyed, Imported: applied.Imported, Forgotten: applied.Forgotten,
		Outputs: applied.State.Outputs, Unsaved: applied.Unsaved, Invoked: applied.Invoked,
	}, diags
}

// Refresh brings the state up to date at once, as the refresh command does, and gives its outputs. It plans as for an
// apply and stores what that plan has read, so it takes Inputs, Parallelism and what selects objects from the options.
// To see the changes before they are stored, plan with RefreshOnly.
func (w *Workspace) Refresh(ctx context.Context, options PlanOptions) (map[string]statefile.Output, hcl.Diagnostics) {
	state, diags := w.runner().Refresh(ctx, options.forRunner())
	if state == nil {
		return nil, diags
	}
	return state.Outputs, diags
}

// Import adopts an existing object into the state at once. An import block does the same as part of a plan.
func (w *Workspace) Import(ctx context.Context, addr addrs.AbsResourceInstance, id string, inputs Inputs) (diags hcl.Diagnostics) {
	return w.runner().Import(ctx, addr, id, inputs.forProject())
}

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
	result, diags := w.runner().ComparePlan(ctx, path, options.forRunner())
	if result == nil {
		return nil, diags
	}
	return &PlanComparison{
		Objects: result.Objects, Unsupported: result.Unsupported, Failures: result.Failures,
		Differences: convertEach(result.Differences, func(d compare.Difference) PlanDifference { return PlanDifference(d) }),
	}, diags
}

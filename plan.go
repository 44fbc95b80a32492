package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/planfile"
	"github.com/tfhost/tfhost/tfproto"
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
	// Parallelism is the number of operations at a time. Zero means ten.
	Parallelism int
	// WillApply starts the apply's providers while planning.
	WillApply bool
}

// Plan is what an apply would do.
type Plan struct {
	data    *plan.Plan
	config  *config.Config
	schemas map[addrs.Provider]*tfproto.ProviderSchema
	// origin is set if the plan was read from a file.
	origin *planfile.Origin
}

// HasChanges reports whether applying the plan would change an object, an address or an output.
func (p *Plan) HasChanges() bool { return p.data.HasChanges() }

// Errored reports whether planning failed, so that the plan is partial and cannot be applied.
func (p *Plan) Errored() bool { return p.data.Errored }

// Plan works out what must change. With errors it may still give a partial plan.
func (w *Workspace) Plan(ctx context.Context, options PlanOptions) (*Plan, hcl.Diagnostics) {
	return nil, diag.Errorf("Not supported", "This build cannot plan.")
}

// Validate checks the configuration, with no state and no values for its variables.
func (w *Workspace) Validate(ctx context.Context) hcl.Diagnostics {
	return diag.Errorf("Not supported", "This build cannot validate.")
}

package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// ApplyOptions say how to apply a plan.
type ApplyOptions struct {
	// Inputs give the ephemeral variables of a saved plan. Any other must have the plan's value.
	Inputs
	// Parallelism is the number of operations at a time. Zero means ten.
	Parallelism int
}

// ApplyResult says what an apply did, also when it failed part of the way.
type ApplyResult struct {
	Added, Changed, Destroyed, Imported, Forgotten int
	Outputs                                        map[string]statefile.Output
}

// Apply makes the plan's changes. Cancelling the context starts no new work: calls under
// way are asked to stop and waited for, and all that happened is in the state.
func (w *Workspace) Apply(ctx context.Context, p *Plan, options ApplyOptions) (*ApplyResult, hcl.Diagnostics) {
	return nil, diag.Errorf("Not supported", "This build cannot apply.")
}

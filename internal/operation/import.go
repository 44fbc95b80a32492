package operation

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/project"
)

// Import adopts an existing object into the state at once.
func (r *Runner) Import(ctx context.Context, addr addrs.AbsResourceInstance, id string, inputs project.Inputs) (diags hcl.Diagnostics) {
	run, diags := r.Begin(ctx, "import", inputs, true)
	if diags.HasErrors() {
		return diags
	}
	defer func() { diags = append(diags, run.Close(ctx)...) }()
	state, more := run.Engine.Import(ctx, run.State, run.Variables, addr, id)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return diags
	}
	return append(diags, run.Session.Save(ctx, state)...)
}

package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
)

// Import adopts an existing object into the state at once. An import block does the same as part of a plan.
func (w *Workspace) Import(ctx context.Context, addr addrs.AbsResourceInstance, id string, inputs Inputs) (diags hcl.Diagnostics) {
	op, diags := w.begin(ctx, "import", inputs, true)
	if diags.HasErrors() {
		return diags
	}
	defer func() { diags = append(diags, op.close(ctx)...) }()
	state, more := op.Import(ctx, op.state, op.variables, addr, id)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return diags
	}
	return append(diags, op.session.Save(ctx, state)...)
}

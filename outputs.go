package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/statefile"
)

// Outputs gives the root module's outputs as the state has them. It takes no lock and starts no provider.
func (w *Workspace) Outputs(ctx context.Context) (map[string]statefile.Output, hcl.Diagnostics) {
	session, diags := w.openState(ctx, stateRequest{})
	if diags.HasErrors() {
		return nil, diags
	}
	outputs := session.State().Outputs
	return outputs, diags.Extend(session.Close(ctx))
}

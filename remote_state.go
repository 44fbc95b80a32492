package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/settings"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// readRemoteState reads for terraform_remote_state. It gives nil if there is no state.
func (w *Workspace) readRemoteState(
	ctx context.Context, backendType string, arguments cty.Value, workspace string,
) (*statefile.State, hcl.Diagnostics) {
	if diags := checkWorkspaceName(workspace); diags.HasErrors() {
		return nil, diags
	}
	chosen, err := settings.New(backendType, arguments.AsValueMap())
	if err != nil {
		return nil, diag.Errorf("Invalid backend configuration", "%s", backend.Sentence(err))
	}
	place, diags := w.connectBackend(ctx, chosen)
	if diags.HasErrors() {
		return nil, diags
	}
	defer place.Close()
	session, diags := w.openIn(ctx, place, stateRequest{workspace: workspace})
	if diags.HasErrors() {
		return nil, diags
	}
	defer session.Close(ctx)
	if len(session.Stored()) == 0 {
		return nil, diags
	}
	return session.State(), diags
}

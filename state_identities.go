package tfhost

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/stateops"
)

// StateIdentities gives, for each instance that has one, the JSON object by which its provider identifies it.
func (w *Workspace) StateIdentities(
	ctx context.Context, options ListStateOptions,
) (map[addrs.AbsResourceInstance]json.RawMessage, hcl.Diagnostics) {
	state, diags := w.existingState(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	instances, err := stateops.List(state, options.Targets, options.ID)
	identities := map[addrs.AbsResourceInstance]json.RawMessage{}
	for _, addr := range instances {
		if object := state.Object(addr, ""); object != nil && object.Identity != nil {
			identities[addr] = object.Identity
		}
	}
	return identities, append(diags, stateError("Cannot list the state", err)...)
}

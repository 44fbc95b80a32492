package mock

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

// Actions are those of a mocked provider. The real one validates them, and they do nothing.
type Actions struct{ tfproto.ActionProvider }

// PlanAction has no objection.
func (Actions) PlanAction(context.Context, string, cty.Value) hcl.Diagnostics { return nil }

// InvokeAction succeeds at once.
func (Actions) InvokeAction(context.Context, tfproto.InvokeRequest) (tfproto.InvokeResponse, hcl.Diagnostics) {
	return tfproto.InvokeResponse{}, nil
}

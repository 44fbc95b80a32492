package tfproto

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

// ActionProvider is a [Provider] that runs actions. Every provider that this package starts, serves or attaches to is one.
// The schema of an action's configuration is [ProviderSchema.Resource] for the mode [addrs.Action].
type ActionProvider interface {
	ValidateAction(ctx context.Context, typeName string, config cty.Value) hcl.Diagnostics
	// PlanAction asks whether the action could run. It and InvokeAction need a configured provider.
	PlanAction(ctx context.Context, typeName string, config cty.Value) hcl.Diagnostics
	// InvokeAction runs the action, and returns when it has ended.
	InvokeAction(ctx context.Context, request InvokeRequest) (InvokeResponse, hcl.Diagnostics)
}

// InvokeRequest asks for an action to be run.
type InvokeRequest struct {
	TypeName string
	Config   cty.Value
	// Progress, if set, is given each message that the provider sends meanwhile.
	Progress func(message string)
}

// InvokeResponse is how an action ended.
type InvokeResponse struct {
	// InDoubt is set, with an error, if the request went out and the answer broke off. The action may or may not have run.
	InDoubt bool
}

func (c *client) ValidateAction(ctx context.Context, typeName string, config cty.Value) hcl.Diagnostics {
	x := c.beginFor(validateAction, addrs.Action, typeName)
	request := &wire.ValidateActionConfig_Request{ActionType: typeName, Config: x.encode(config, x.schema.Type)}
	x.send(ctx, request, &wire.ValidateActionConfig_Response{})
	return x.diags
}

func (c *client) PlanAction(ctx context.Context, typeName string, config cty.Value) hcl.Diagnostics {
	x := c.beginFor(planAction, addrs.Action, typeName)
	request := &wire.PlanAction_Request{ActionType: typeName, Config: x.encode(config, x.schema.Type), ClientCapabilities: capabilities(ctx)}
	x.send(ctx, request, &wire.PlanAction_Response{})
	return x.diags
}

func (c *client) InvokeAction(ctx context.Context, request InvokeRequest) (InvokeResponse, hcl.Diagnostics) {
	x := c.beginFor(invokeAction, addrs.Action, request.TypeName)
	message := &wire.InvokeAction_Request{
		ActionType: request.TypeName, Config: x.encode(request.Config, x.schema.Type), ClientCapabilities: capabilities(ctx),
	}
	var event wire.InvokeAction_Event
	x.stream(ctx, message, &event, func() bool {
		if progress := event.GetProgress(); progress != nil && request.Progress != nil {
			request.Progress(progress.Message)
		}
		x.diags = append(x.diags, diagnostics(event.GetCompleted().GetDiagnostics())...)
		return event.GetCompleted() == nil
	})
	return InvokeResponse{InDoubt: x.inDoubt}, x.diags
}

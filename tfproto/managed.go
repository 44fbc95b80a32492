package tfproto

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

func (c *client) ValidateResourceConfig(ctx context.Context, mode addrs.ResourceMode, typeName string, config cty.Value) hcl.Diagnostics {
	x := c.beginFor(validateResource, mode, typeName)
	switch mode {
	case addrs.Managed:
		request := &wire.ValidateResourceConfig_Request{
			TypeName: typeName, Config: x.encode(config, x.schema.Type), ClientCapabilities: capabilities(ctx),
		}
		x.send(ctx, request, &wire.ValidateResourceConfig_Response{})
	case addrs.Data:
		x.method = validateData
		request := &wire.ValidateDataResourceConfig_Request{TypeName: typeName, Config: x.encode(config, x.schema.Type)}
		x.send(ctx, request, &wire.ValidateDataResourceConfig_Response{})
	case addrs.Ephemeral:
		x.method = validateEphemeral
		request := &wire.ValidateEphemeralResourceConfig_Request{TypeName: typeName, Config: x.encode(config, x.schema.Type)}
		x.send(ctx, request, &wire.ValidateEphemeralResourceConfig_Response{})
	}
	return x.diags
}

func (c *client) Read(ctx context.Context, request ReadRequest) (Object, hcl.Diagnostics) {
	x := c.beginFor(readResource, addrs.Managed, request.TypeName)
	var response wire.ReadResource_Response
	x.send(ctx, &wire.ReadResource_Request{
		TypeName:           request.TypeName,
		CurrentState:       x.encode(request.Prior.Value, x.schema.Type),
		CurrentIdentity:    x.encodeIdentity(request.Prior.Identity),
		Private:            request.Prior.Private,
		ProviderMeta:       x.meta(request.Meta),
		ClientCapabilities: capabilities(ctx),
	}, &response)
	object := x.object(response.NewState, response.NewIdentity, response.Private)
	return object, x.diags
}

func (c *client) Plan(ctx context.Context, request PlanRequest) (PlanResponse, hcl.Diagnostics) {
	x := c.beginFor(planChange, addrs.Managed, request.TypeName)
	if request.Proposed.IsNull() && !c.schema.Capabilities.PlanDestroy {
		return PlanResponse{Planned: Object{Value: cty.NullVal(x.schema.Type), Private: request.Prior.Private}}, x.diags
	}
	var response wire.PlanResourceChange_Response
	x.send(ctx, &wire.PlanResourceChange_Request{
		TypeName:           request.TypeName,
		PriorState:         x.encode(request.Prior.Value, x.schema.Type),
		PriorIdentity:      x.encodeIdentity(request.Prior.Identity),
		PriorPrivate:       request.Prior.Private,
		ProposedNewState:   x.encode(request.Proposed, x.schema.Type),
		Config:             x.encode(request.Config, x.schema.Type),
		ProviderMeta:       x.meta(request.Meta),
		ClientCapabilities: capabilities(ctx),
	}, &response)
	plan := PlanResponse{
		Planned:          x.object(response.PlannedState, response.PlannedIdentity, response.PlannedPrivate),
		LegacyTypeSystem: response.LegacyTypeSystem,
	}
	for _, path := range response.RequiresReplace {
		plan.RequiresReplace = append(plan.RequiresReplace, decodePath(path))
	}
	return plan, x.diags
}

func (c *client) Apply(ctx context.Context, request ApplyRequest) (ApplyResponse, hcl.Diagnostics) {
	x := c.beginFor(applyChange, addrs.Managed, request.TypeName)
	var response wire.ApplyResourceChange_Response
	x.send(ctx, &wire.ApplyResourceChange_Request{
		TypeName:        request.TypeName,
		PriorState:      x.encode(request.Prior, x.schema.Type),
		PlannedState:    x.encode(request.Planned.Value, x.schema.Type),
		PlannedIdentity: x.encodeIdentity(request.Planned.Identity),
		PlannedPrivate:  request.Planned.Private,
		Config:          x.encode(request.Config, x.schema.Type),
		ProviderMeta:    x.meta(request.Meta),
	}, &response)
	object := x.object(response.NewState, response.NewIdentity, response.Private)
	return ApplyResponse{New: object, LegacyTypeSystem: response.LegacyTypeSystem, InDoubt: x.inDoubt && object.Value.IsNull()}, x.diags
}

func (c *client) Import(ctx context.Context, request ImportRequest) ([]ImportedObject, hcl.Diagnostics) {
	x := c.beginFor(importState, addrs.Managed, request.TypeName)
	var response wire.ImportResourceState_Response
	x.send(ctx, &wire.ImportResourceState_Request{
		TypeName:           request.TypeName,
		Id:                 request.ID,
		Identity:           x.encodeIdentity(request.Identity),
		ClientCapabilities: capabilities(ctx),
	}, &response)
	var objects []ImportedObject
	for _, imported := range response.ImportedResources {
		// One import may bring objects of several types.
		each := c.beginFor(importState, addrs.Managed, imported.TypeName)
		if !each.diags.HasErrors() {
			objects = append(objects, ImportedObject{imported.TypeName, each.object(imported.State, imported.Identity, imported.Private)})
		}
		x.diags = append(x.diags, each.diags...)
	}
	return objects, x.diags
}

func (c *client) Move(ctx context.Context, request MoveRequest) (Object, hcl.Diagnostics) {
	x := c.beginFor(moveState, addrs.Managed, request.TargetType)
	if !c.schema.Capabilities.MoveResourceState {
		x.fail("Move across resource types not supported", "cannot take over an object of type %s: it moves no objects between types. "+
			"Forget the object with a removed block and import it, or use a release of the provider that can.", request.SourceType)
	}
	message := &wire.MoveResourceState_Request{
		SourceProviderAddress: request.SourceProvider.String(),
		SourceTypeName:        request.SourceType,
		SourceSchemaVersion:   int64(request.Source.Version),
		SourceState:           request.Source.raw(),
		SourcePrivate:         request.SourcePrivate,
		TargetTypeName:        request.TargetType,
	}
	if identity := request.SourceIdentity; len(identity.JSON) > 0 {
		message.SourceIdentity, message.SourceIdentitySchemaVersion = identity.raw(), int64(identity.Version)
	}
	var response wire.MoveResourceState_Response
	x.send(ctx, message, &response)
	object := x.object(response.TargetState, response.TargetIdentity, response.TargetPrivate)
	x.requireObject(object.Value)
	return object, x.diags
}

func (c *client) GenerateConfig(ctx context.Context, typeName string, object cty.Value) (cty.Value, hcl.Diagnostics) {
	x := c.beginFor(generateConfig, addrs.Managed, typeName)
	var response wire.GenerateResourceConfig_Response
	if c.schema.Capabilities.GenerateResourceConfig {
		x.send(ctx, &wire.GenerateResourceConfig_Request{TypeName: typeName, State: x.encode(object, x.schema.Type)}, &response)
	}
	config := x.decode(response.Config, x.schema.Type)
	return config, x.diags
}

// requireObject is for the calls whose null answer would lose the object.
func (x *exchange) requireObject(value cty.Value) {
	if !x.diags.HasErrors() && (value.IsNull() || !value.IsKnown()) {
		x.blame("returned no object")
	}
}

package tfproto

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

// ListProvider is a [Provider] that finds existing objects. Every provider that this package starts, serves or attaches to is one.
// The schema of a list block's configuration is [ProviderSchema.Resource] for the mode [addrs.List].
type ListProvider interface {
	// ValidateList takes includeResource and limit as a bool and a number, which may be null or unknown.
	ValidateList(ctx context.Context, typeName string, config, includeResource, limit cty.Value) hcl.Diagnostics
	// List needs a configured provider. It gives no more objects than the limit, and none with errors.
	List(ctx context.Context, request ListRequest) ([]ListedObject, hcl.Diagnostics)
}

// ListRequest asks for the objects of a managed resource type.
type ListRequest struct {
	TypeName string
	Config   cty.Value
	// IncludeResource asks for each object's attributes beside its identity.
	IncludeResource bool
	// Limit is the most objects that are wanted.
	Limit int64
}

// ListedObject is one object that a provider has found.
type ListedObject struct {
	DisplayName string
	// Value is null unless it was asked for and the provider has sent it.
	Identity, Value cty.Value
}

func (c *client) ValidateList(ctx context.Context, typeName string, config, includeResource, limit cty.Value) hcl.Diagnostics {
	x := c.beginFor(validateList, addrs.List, typeName)
	x.send(ctx, &wire.ValidateListResourceConfig_Request{
		TypeName:              typeName,
		Config:                x.encode(config, x.schema.Type),
		IncludeResourceObject: x.encode(includeResource, cty.Bool),
		Limit:                 x.encode(limit, cty.Number),
	}, &wire.ValidateListResourceConfig_Response{})
	return x.diags
}

func (c *client) List(ctx context.Context, request ListRequest) ([]ListedObject, hcl.Diagnostics) {
	x := c.beginFor(listResource, addrs.List, request.TypeName)
	message := &wire.ListResource_Request{
		TypeName: request.TypeName, Config: x.encode(request.Config, x.schema.Type),
		IncludeResourceObject: request.IncludeResource, Limit: request.Limit,
	}
	// The answers have the schema of the managed type.
	x.schema = c.schema.Resource(addrs.Managed, request.TypeName)
	if x.schema == nil || x.schema.Identity == nil {
		x.blame("offers to list a type that has no identity")
	}
	var objects []ListedObject
	var event wire.ListResource_Event
	x.stream(ctx, message, &event, func() bool {
		if int64(len(objects)) >= request.Limit {
			return false
		}
		x.diags = append(x.diags, diagnostics(event.Diagnostic)...)
		switch hasIdentity := event.Identity.GetIdentityData() != nil; {
		case x.diags.HasErrors() || !hasIdentity && len(event.Diagnostic) > 0:
		case !hasIdentity:
			x.blame("listed an object with no identity")
		default:
			objects = append(objects, x.listed(&event, request.IncludeResource))
		}
		return !x.diags.HasErrors()
	})
	if x.diags.HasErrors() {
		return nil, x.diags
	}
	return objects, x.diags
}

func (x *exchange) listed(event *wire.ListResource_Event, withValue bool) ListedObject {
	object := ListedObject{DisplayName: event.DisplayName, Identity: x.identity(event.Identity), Value: cty.NullVal(x.schema.Type)}
	if withValue {
		object.Value = x.decode(event.ResourceObject, x.schema.Type)
	}
	if object.Identity.IsNull() || !object.Identity.IsWhollyKnown() {
		x.blame("listed an object whose identity is null or unknown")
	}
	return object
}

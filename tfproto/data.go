package tfproto

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto/internal/wire"
)

func (c *client) ReadData(ctx context.Context, typeName string, config, meta cty.Value) (cty.Value, hcl.Diagnostics) {
	x := c.beginFor(readData, addrs.Data, typeName)
	var response wire.ReadDataSource_Response
	x.send(ctx, &wire.ReadDataSource_Request{
		TypeName:           typeName,
		Config:             x.encode(config, x.schema.Type),
		ProviderMeta:       x.meta(meta),
		ClientCapabilities: capabilities(ctx),
	}, &response)
	value := x.decode(response.State, x.schema.Type)
	return value, x.diags
}

func (c *client) OpenEphemeral(ctx context.Context, typeName string, config cty.Value) (cty.Value, Lease, hcl.Diagnostics) {
	x := c.beginFor(openEphemeral, addrs.Ephemeral, typeName)
	var response wire.OpenEphemeralResource_Response
	x.send(ctx, &wire.OpenEphemeralResource_Request{
		TypeName:           typeName,
		Config:             x.encode(config, x.schema.Type),
		ClientCapabilities: capabilities(ctx),
	}, &response)
	value := x.decode(response.Result, x.schema.Type)
	return value, newLease(response.Private, response.RenewAt), x.diags
}

func (c *client) RenewEphemeral(ctx context.Context, typeName string, lease Lease) (Lease, hcl.Diagnostics) {
	x := c.beginFor(renewEphemeral, addrs.Ephemeral, typeName)
	var response wire.RenewEphemeralResource_Response
	if !x.send(ctx, &wire.RenewEphemeralResource_Request{TypeName: typeName, Private: lease.Private}, &response) {
		return Lease{Private: lease.Private}, x.diags
	}
	return newLease(response.Private, response.RenewAt), x.diags
}

func (c *client) CloseEphemeral(ctx context.Context, typeName string, lease Lease) hcl.Diagnostics {
	x := c.beginFor(closeEphemeral, addrs.Ephemeral, typeName)
	x.send(ctx, &wire.CloseEphemeralResource_Request{TypeName: typeName, Private: lease.Private}, &wire.CloseEphemeralResource_Response{})
	return x.diags
}

func newLease(private []byte, renewAt *timestamppb.Timestamp) Lease {
	if renewAt == nil {
		return Lease{Private: private}
	}
	return Lease{Private: private, RenewAt: renewAt.AsTime()}
}

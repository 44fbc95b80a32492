// Package builtin has what Terraform itself provides, with no plugin: the terraform provider and the provisioners.
package builtin

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/tfproto"
)

// provider has one managed type and one data source, so no call needs to look at the type's name:
// the host has found it in the schema.
type provider struct {
	schema    *tfproto.ProviderSchema
	data      *tfproto.Schema
	readState StateReader
}

// Provider gives the terraform provider. It keeps no state, so one serves any number of configurations.
func Provider(readState StateReader) tfproto.Provider {
	data := dataSchema()
	schema := tfproto.NewProviderSchema(newSchema(nil), map[addrs.ResourceMode]map[string]*tfproto.Schema{
		addrs.Managed: {dataType: data},
		addrs.Data:    {"terraform_remote_state": remoteStateSchema()},
	})
	schema.Functions = functionSignatures()
	schema.Capabilities.MoveResourceState = true
	return &provider{schema: schema, data: data, readState: readState}
}

type attributes = map[string]*tfproto.Attribute

func newSchema(members attributes) *tfproto.Schema {
	block := &tfproto.Block{Attributes: members}
	return &tfproto.Schema{Block: block, Type: block.ImpliedType()}
}

func required(t cty.Type) *tfproto.Attribute { return &tfproto.Attribute{Type: t, Required: true} }
func optional(t cty.Type) *tfproto.Attribute { return &tfproto.Attribute{Type: t, Optional: true} }
func computed(t cty.Type) *tfproto.Attribute { return &tfproto.Attribute{Type: t, Computed: true} }

// invalid is an error about one argument.
func invalid(name, summary, detail string, args ...any) hcl.Diagnostics {
	diags := diag.Errorf(summary, detail, args...)
	diags[0].Extra = tfproto.AttributePath{Path: cty.GetAttrPath(name)}
	return diags
}

func (p *provider) Schema(context.Context) (*tfproto.ProviderSchema, hcl.Diagnostics) {
	return p.schema, nil
}

func (p *provider) ValidateResourceConfig(_ context.Context, mode addrs.ResourceMode, _ string, config cty.Value) hcl.Diagnostics {
	if mode == addrs.Data {
		return validateRemoteState(config)
	}
	return validateData(config)
}

func (p *provider) ValidateProviderConfig(context.Context, cty.Value) hcl.Diagnostics { return nil }
func (p *provider) Configure(context.Context, cty.Value) hcl.Diagnostics              { return nil }
func (p *provider) Stop(context.Context) error                                        { return nil }
func (p *provider) Close() error                                                      { return nil }

func noEphemeral(typeName string) hcl.Diagnostics {
	return diag.Errorf("Unknown resource type", "The terraform provider has no ephemeral resource type %q.", typeName)
}

func (p *provider) OpenEphemeral(_ context.Context, typeName string, _ cty.Value) (cty.Value, tfproto.Lease, hcl.Diagnostics) {
	return cty.DynamicVal, tfproto.Lease{}, noEphemeral(typeName)
}

func (p *provider) RenewEphemeral(_ context.Context, typeName string, lease tfproto.Lease) (tfproto.Lease, hcl.Diagnostics) {
	return lease, noEphemeral(typeName)
}

func (p *provider) CloseEphemeral(_ context.Context, typeName string, _ tfproto.Lease) hcl.Diagnostics {
	return noEphemeral(typeName)
}

package mock

import (
	"context"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// Double is the provider of one mocked or overridden instance. It leaves to the real provider only what needs
// no configuration and reaches nothing: validating, and moving an object to another type.
type Double struct {
	tfproto.Provider
	addr   addrs.AbsResourceInstance
	schema *tfproto.Schema
	values Values
	filler filler
	// anew works out all computed attributes in every plan, as OpenTofu does.
	anew bool
}

// Double gives the provider of an instance, or nil if that is the real one.
func (s *Set) Double(
	actual tfproto.Provider, provider addrs.AbsProviderConfig, addr addrs.AbsResourceInstance, schema *tfproto.Schema,
) *Double {
	values, ok := s.Object(addr, provider)
	if !ok {
		return nil
	}
	isOpenTofu := s.Dialect == config.OpenTofu
	d := &Double{Provider: actual, addr: addr, schema: schema, values: values, anew: isOpenTofu}
	d.filler = filler{seed: addr.String(), strict: isOpenTofu}
	if earlier := s.Created[addr]; earlier > 0 && !d.anew {
		d.filler.seed += fmt.Sprintf(" after %d", earlier)
	}
	return d
}

// Fill gives the object that a configuration stands for.
func (d *Double) Fill(configured cty.Value) (cty.Value, hcl.Diagnostics) {
	value, err := d.filler.fill(d.schema.Block, rules.NullWriteOnly(d.schema.Block, configured), d.values.Given)
	if err != nil {
		return cty.NullVal(d.schema.Type), diag.ErrorAt(d.values.Range, "Invalid mock values", "The values do not fit %s: %s.", d.addr, err)
	}
	return value, nil
}

// Adopt gives the object that an import finds. Only an override says that there is one.
func (d *Double) Adopt(configured cty.Value) (cty.Value, hcl.Diagnostics) {
	if !d.values.IsOverride && !d.anew {
		return cty.NullVal(d.schema.Type), diag.Errorf("Cannot import from a mock",
			"A mock provider has no objects to import. Give %s an override_resource block, and that is what the import finds.", d.addr)
	}
	return d.Fill(cty.UnknownAsNull(configured))
}

// UpgradeState has nothing to upgrade: a test's state is as old as the test.
func (d *Double) UpgradeState(_ context.Context, _ string, stored tfproto.StoredValue) (cty.Value, hcl.Diagnostics) {
	value, err := ctyjson.Unmarshal(stored.JSON, d.schema.Type)
	return value, diag.FromError("Cannot read a mocked object", err)
}

// UpgradeIdentity is as UpgradeState.
func (d *Double) UpgradeIdentity(_ context.Context, _ string, stored tfproto.StoredValue) (cty.Value, hcl.Diagnostics) {
	value, err := ctyjson.Unmarshal(stored.JSON, d.schema.Identity.Type)
	return value, diag.FromError("Cannot read a mocked object", err)
}

// Read finds every object as it was left.
func (d *Double) Read(_ context.Context, request tfproto.ReadRequest) (tfproto.Object, hcl.Diagnostics) {
	return request.Prior, nil
}

// Plan makes every change in place, and keeps what was computed when the object was created.
func (d *Double) Plan(_ context.Context, request tfproto.PlanRequest) (tfproto.PlanResponse, hcl.Diagnostics) {
	planned := request.Prior
	planned.Value = request.Proposed
	var diags hcl.Diagnostics
	switch creates := request.Prior.Value.IsNull(); {
	case request.Proposed.IsNull():
	case d.anew || creates && d.values.DuringPlan:
		planned.Value, diags = d.Fill(request.Config)
	case creates:
		planned.Value = rules.UnknownComputed(d.schema.Block, request.Proposed)
	}
	return tfproto.PlanResponse{Planned: planned, LegacyTypeSystem: true}, diags
}

// Apply changes nothing but the state.
func (d *Double) Apply(_ context.Context, request tfproto.ApplyRequest) (tfproto.ApplyResponse, hcl.Diagnostics) {
	result := request.Planned
	var diags hcl.Diagnostics
	if !result.Value.IsWhollyKnown() {
		result.Value, diags = d.Fill(request.Config)
	}
	return tfproto.ApplyResponse{New: result, LegacyTypeSystem: true}, diags
}

// ReadData gives the configuration with its computed attributes.
func (d *Double) ReadData(_ context.Context, _ string, configured, _ cty.Value) (cty.Value, hcl.Diagnostics) {
	return d.Fill(configured)
}

// OpenEphemeral is as ReadData. The lease is never renewed.
func (d *Double) OpenEphemeral(_ context.Context, _ string, configured cty.Value) (cty.Value, tfproto.Lease, hcl.Diagnostics) {
	value, diags := d.Fill(configured)
	return value, tfproto.Lease{}, diags
}

// CloseEphemeral has nothing to close.
func (d *Double) CloseEphemeral(context.Context, string, tfproto.Lease) hcl.Diagnostics { return nil }

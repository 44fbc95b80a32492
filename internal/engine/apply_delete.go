package engine

import (
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/tfproto"
)

// keyOf gives the key that a change's old object has by now: its successor's create may have deposed it.
func (a *applier) keyOf(change *plan.Change) addrs.DeposedKey {
	a.mu.Lock()
	defer a.mu.Unlock()
	if key, ok := a.deposed[change]; ok {
		return key
	}
	return change.Deposed
}

func (a *applier) forget(ctx context.Context, change *plan.Change) hcl.Diagnostics {
	key := a.keyOf(change)
	activity := a.Events.begin(Forgetting, change.Addr, key, unmarked(change.Before))
	diags := a.record(ctx, 0, backend.Edit{Addr: change.Addr, Deposed: key})
	a.finished(activity, nil, diags)
	return diags
}

func (a *applier) delete(ctx context.Context, k *kind, change *plan.Change) (diags hcl.Diagnostics) {
	key := a.keyOf(change)
	prior := a.existing(k, change, key)
	intent, diags := a.intend(ctx, change.Addr, key, plan.Delete)
	if diags.HasErrors() {
		return diags
	}
	activity := a.Events.begin(Deleting, change.Addr, key, prior)
	defer func() { a.finished(activity, nil, diags) }()

	// As in Terraform, a tainted or deposed object goes without its provisioners.
	if !prior.tainted && key == "" {
		diags = a.provision(ctx, a.destroyProvisioning(change.Addr, prior), true)
		if diags.HasErrors() {
			return append(diags, a.record(ctx, intent)...)
		}
	}
	nothing := cty.NullVal(k.schema.Type)
	response, more := k.provider.Apply(context.WithoutCancel(ctx), tfproto.ApplyRequest{
		TypeName: k.name, Prior: prior.Value, Config: nothing, Meta: k.meta,
		Planned: tfproto.Object{Value: nothing, Identity: prior.Identity, Private: change.Private},
	})
	diags = append(diags, more...)
	switch left := response.New; {
	case response.InDoubt:
		return diags
	case left.Value.IsNull() && diags.HasErrors():
		return append(diags, a.record(ctx, intent)...)
	case left.Value.IsNull():
		return append(diags, a.record(ctx, intent, backend.Edit{Addr: change.Addr, Deposed: key})...)
	case !diags.HasErrors():
		diags = append(diags, k.blame("Provider returned an object after a delete", change.Addr, errors.New("the object is still there"))...)
	}
	if left := cty.UnknownAsNull(response.New.Value); !left.IsNull() {
		prior.Value, prior.Private = left, response.New.Private
		prior.markSensitive(k.schema, prior.sensitive)
	}
	return append(diags, a.store(ctx, k, intent, change.Addr, key, prior)...)
}

package engine

import (
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// Refresh gives the state as a normal plan leaves it, which is what Terraform's refresh command stores. Unlike a
// refresh-only plan it sees the instances and arguments that the configuration has now, and carries out import blocks.
func (e *Engine) Refresh(ctx context.Context, request PlanRequest) (*statefile.State, hcl.Diagnostics) {
	request.Mode, request.stateOnly = plan.Normal, true
	planned, _, diags := e.Plan(ctx, request)
	if diags.HasErrors() {
		return nil, diags
	}
	planned.PriorState.Checks = nil
	return planned.PriorState, diags
}

// refresh gives a stored object as it is now, with a null value if it is gone, and notes what has changed.
func (p *planner) refresh(ctx context.Context, k *kind, entry statefile.Entry) (*object, hcl.Diagnostics) {
	var before, after *object
	var diags hcl.Diagnostics
	if p.request.SkipRefresh || p.partial.skips(k, entry) {
		before, diags = p.load(ctx, k, entry)
		after = before
	} else {
		before, after, diags = p.fetch(ctx, k, entry)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	if entry.Deposed == "" {
		p.noteDrift(k, entry.Addr, before, after)
	}
	return after, diags
}

// fetch loads and reads an object, or takes that over from a read ahead. The events are told
// only now, when it is known which ids are secret, and so also come in the order of the graph.
func (p *planner) fetch(ctx context.Context, k *kind, entry statefile.Entry) (before, after *object, diags hcl.Diagnostics) {
	early := p.ahead.claim(k, entry)
	loaded := early.awaitLoad()
	if early != nil && loaded == nil && ctx.Err() != nil {
		return nil, nil, walk.NotStarted()
	}
	if loaded == nil {
		loaded = newAnswer(p.load(ctx, k, entry))
	}
	if loaded.diags.HasErrors() {
		return nil, nil, loaded.diags
	}
	activity := p.Events.begin(Refreshing, entry.Addr, entry.Deposed, loaded.object)
	read := early.awaitRead()
	if read == nil {
		read = newAnswer(k.read(ctx, entry.Addr, loaded.object))
	}
	activity.end(read.object, read.diags)
	return loaded.object, read.object, append(loaded.diags, read.diags...)
}

// load decodes a stored object, which its provider first takes over if it has moved from another type.
func (p *planner) load(ctx context.Context, k *kind, entry statefile.Entry) (*object, hcl.Diagnostics) {
	origin, moved := p.origins[entry.Addr]
	if !moved || origin.Addr.Resource.Type == k.name && origin.Provider.Provider == k.config.Provider {
		return k.upgrade(ctx, entry)
	}
	stored := entry.Object
	o := &object{standing: standingOf(stored)}
	var diags hcl.Diagnostics
	o.Object, diags = k.provider.Move(ctx, tfproto.MoveRequest{
		SourceProvider: origin.Provider.Provider, SourceType: origin.Addr.Resource.Type, TargetType: k.name,
		Source:         tfproto.StoredValue{Version: stored.SchemaVersion, JSON: stored.Attributes, Flat: stored.Flat},
		SourceIdentity: tfproto.StoredValue{Version: stored.IdentityVersion, JSON: stored.Identity},
		SourcePrivate:  stored.Private,
	})
	if diags.HasErrors() {
		return nil, diags
	}
	return o, append(diags, k.acceptExisting(entry.Addr, o, stored.SensitivePaths, false)...)
}

// upgrade has the provider bring a stored object to its current schema.
func (k *kind) upgrade(ctx context.Context, entry statefile.Entry) (*object, hcl.Diagnostics) {
	stored := entry.Object
	o := &object{Object: tfproto.Object{Private: stored.Private}, standing: standingOf(stored)}
	var diags, more hcl.Diagnostics
	o.Value, diags = k.provider.UpgradeState(ctx, k.name,
		tfproto.StoredValue{Version: stored.SchemaVersion, JSON: stored.Attributes, Flat: stored.Flat})
	if !diags.HasErrors() && stored.Identity != nil && k.schema.Identity != nil {
		o.Identity, more = k.provider.UpgradeIdentity(ctx, k.name, tfproto.StoredValue{Version: stored.IdentityVersion, JSON: stored.Identity})
	}
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	return o, append(diags, k.acceptExisting(entry.Addr, o, stored.SensitivePaths, false)...)
}

// acceptExisting checks and normalizes what a provider says of an existing object.
func (k *kind) acceptExisting(addr addrs.AbsResourceInstance, o *object, sensitive []cty.Path, mayBeGone bool) hcl.Diagnostics {
	if o.Value.IsNull() {
		if mayBeGone {
			return nil
		}
		return k.blame("Provider produced invalid object", addr, errors.New("it is null"))
	}
	// The old SDK leaves unknown values in what it reads, and means null by them.
	if !o.Value.IsWhollyKnown() {
		o.Value = cty.UnknownAsNull(rules.NormalizeRead(k.schema.Block, o.Value))
		if o.Value.IsNull() {
			return k.blame("Provider produced invalid object", addr, errors.New("it is unknown"))
		}
	}
	o.markSensitive(k.schema, sensitive)
	return nil
}

func (k *kind) read(ctx context.Context, addr addrs.AbsResourceInstance, before *object) (after *object, diags hcl.Diagnostics) {
	after = &object{standing: before.standing}
	after.Object, diags = k.provider.Read(ctx, tfproto.ReadRequest{TypeName: k.name, Prior: before.Object, Meta: k.meta})
	if diags.HasErrors() {
		return nil, diags
	}
	after.Value = rules.NormalizeRead(k.schema.Block, after.Value)
	if after.Value.RawEquals(before.Value) {
		after.Value, after.sensitive = before.Value, before.sensitive
		return after, diags
	}
	return after, append(diags, k.acceptExisting(addr, after, before.sensitive, true)...)
}

func (p *planner) noteDrift(k *kind, addr addrs.AbsResourceInstance, before, after *object) {
	change := p.newChange(addr, "", k.config)
	switch {
	case after.Value.IsNull():
		change.Ops = []plan.Op{plan.Delete}
	case !after.Value.RawEquals(before.Value):
		change.Ops = []plan.Op{plan.Update}
	case !change.Moved():
		return
	}
	change.Before, change.After = before.marked(), after.marked()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drift = append(p.drift, change)
}

package engine

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// operate runs one operation of a change.
func (a *applier) operate(ctx context.Context, node *graph.Node, change *plan.Change) hcl.Diagnostics {
	if node.Kind == graph.Forget {
		return a.forget(ctx, change)
	}
	k, diags := a.kindOf(node)
	if diags.HasErrors() {
		return diags
	}
	k = a.Testing.kindFor(k, change.Addr)
	if node.Kind == graph.Delete {
		return a.delete(ctx, k, change)
	}
	if node.Kind == graph.Detach {
		return a.detach(ctx, k, change)
	}
	a.mu.Lock()
	i := a.instances[change.Addr]
	a.mu.Unlock()
	switch {
	case i == nil || i.block.Config.Body == nil:
		return diag.Errorf("Resource has no configuration",
			"The plan changes %s, but its configuration has no such instance. Plan again.", change.Addr)
	case node.Kind == graph.Verify:
		return a.verify(i, unmarked(change.After))
	case node.Kind == graph.Read:
		return a.applyRead(ctx, i, k)
	case node.Kind == graph.Create:
		return a.createOrUpdate(ctx, i, k, node, absent(k.schema))
	default:
		return a.createOrUpdate(ctx, i, k, node, a.existing(k, change, ""))
	}
}

// existing gives the object that a change starts from.
func (a *applier) existing(k *kind, change *plan.Change, deposed addrs.DeposedKey) *object {
	prior := unmarked(change.Before)
	prior.markSensitive(k.schema, prior.sensitive)
	prior.Identity = change.BeforeIdentity
	a.mu.Lock()
	defer a.mu.Unlock()
	if detached := a.detached[change]; detached != nil {
		return detached
	}
	if stored := a.State.Object(change.Addr, deposed); stored != nil {
		prior.Private, prior.standing = stored.Private, standingOf(stored)
	}
	return prior
}

func (a *applier) applyRead(ctx context.Context, i *instance, k *kind) hcl.Diagnostics {
	c, diags := a.evaluate(ctx, i, k)
	diags = append(diags, i.requireKnown(c, diags)...)
	if diags.HasErrors() {
		return diags
	}
	result, more := a.readData(ctx, i, k, c)
	diags = append(diags, a.excuseInCheck(i, more)...)
	if result == nil {
		i.publish(cty.UnknownVal(k.schema.Type))
		return diags
	}
	edit, more := k.edit(i.addr, "", result)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return diags
	}
	a.change(edit)
	a.journal.Note(edit)
	i.publish(result.marked())
	return append(diags, a.postconditions(i, result)...)
}

func (i *instance) requireKnown(c configuration, earlier hcl.Diagnostics) hcl.Diagnostics {
	if earlier.HasErrors() || c.value.IsWhollyKnown() {
		return nil
	}
	return diag.ErrorAt(i.block.Config.Range, "Configuration contains unknown values",
		"%s refers to something that does not exist yet and is not part of this apply. Add that to -target, or apply everything.", i.addr)
}

// createOrUpdate plans the instance again, now that all its values are known, and has the provider make the change.
func (a *applier) createOrUpdate(ctx context.Context, i *instance, k *kind, node *graph.Node, prior *object) hcl.Diagnostics {
	change := a.changes[node.Change]
	c, diags := a.evaluate(ctx, i, k)
	diags = append(diags, i.requireKnown(c, diags)...)
	if diags.HasErrors() {
		return diags
	}
	planned, more := k.propose(ctx, i, prior, c, i.ignored(change))
	diags = append(diags, more...)
	if diags.HasErrors() {
		return diags
	}
	diags = append(diags, k.checkFinalPlan(i, change.After, planned)...)
	if diags.HasErrors() {
		return diags
	}
	planned.standing = standing{
		dependencies: change.Dependencies, createBeforeDestroy: node.CreateBeforeDestroy, skipDestroy: prior.skipDestroy,
	}

	var result *object
	if sameValue(planned.Value, prior.Value) {
		result, more = a.restate(ctx, i, k, prior, planned)
	} else {
		result, more = a.commit(ctx, i, k, change, prior, planned)
	}
	diags = append(diags, more...)
	if result == nil || result.Value.IsNull() {
		return diags
	}
	// As in Terraform, an object that a failure has left is checked too.
	i.publish(result.marked())
	return append(diags, a.postconditions(i, result)...)
}

// checkFinalPlan holds the plan that is made during the apply to the one that was approved.
func (k *kind) checkFinalPlan(i *instance, approved cty.Value, final *proposal) hcl.Diagnostics {
	approved, _ = approved.UnmarkDeep()
	problems := rules.CheckCompatible(k.schema.Block, approved, final.Value)
	if len(final.replacePaths) > 0 {
		problems = append(problems, errors.New("it planned an update, and now asks for a replacement"))
	}
	return i.locate(k.blame("Provider produced inconsistent final plan", i.addr, problems...))
}

// restate records an update that needs no call: it changes at most what is sensitive.
// One that turns out to change nothing leaves the object its old dependencies beside the new, as in Terraform.
func (a *applier) restate(
	ctx context.Context, i *instance, k *kind, prior *object, planned *proposal,
) (result *object, diags hcl.Diagnostics) {
	result = &object{Object: prior.Object, sensitive: planned.sensitive, standing: prior.standing}
	if planned.changes(prior) {
		result.standing = planned.standing
		activity := a.Events.begin(Updating, i.addr, "", prior)
		defer func() { a.finished(activity, result, diags) }()
	}
	return result, a.store(ctx, k, 0, i.addr, "", result)
}

// commit makes the provider call of a create or an update, and records whatever it leaves.
func (a *applier) commit(
	ctx context.Context, i *instance, k *kind, change *plan.Change, prior *object, planned *proposal,
) (result *object, diags hcl.Diagnostics) {
	op, action := plan.Update, Updating
	if prior.Value.IsNull() {
		op, action = plan.Create, Creating
	}
	intent, diags := a.intend(ctx, i.addr, "", op)
	if diags.HasErrors() {
		return nil, diags
	}
	activity := a.Events.begin(action, i.addr, "", prior)
	defer func() { a.finished(activity, result, diags) }()

	response, diags := k.provider.Apply(context.WithoutCancel(ctx), tfproto.ApplyRequest{
		TypeName: k.name, Prior: prior.Value, Config: planned.config, Planned: planned.Object, Meta: k.meta,
	})
	if response.InDoubt {
		return nil, i.locate(diags)
	}
	result = &object{Object: response.New, standing: planned.standing}
	diags = i.locate(append(diags, k.checkApplied(i.addr, planned.Value, result, diags.HasErrors(), response.LegacyTypeSystem)...))
	if result.Value.IsNull() {
		return nil, append(diags, a.record(ctx, intent)...)
	}
	result.markSensitive(k.schema, planned.sensitive)
	if diags.HasErrors() && len(change.DetachFrom) > 0 {
		// It may not have let go, and the next run must know what of.
		result.dependencies = prior.dependencies
	}

	// Until its provisioners have run the object is tainted, so that a crash does not pass it off as ready.
	provision := op == plan.Create && !diags.HasErrors() && hasProvisioners(i.block.Provisioners, false)
	result.tainted = op == plan.Create && (diags.HasErrors() || provision)
	edit, more := k.edit(i.addr, "", result)
	diags = append(diags, more...)
	if more.HasErrors() {
		return nil, diags
	}
	edits := []backend.Edit{edit}
	if op == plan.Create {
		edits = append(a.depose(change), edit)
	}
	if !provision {
		return result, append(diags, a.record(ctx, intent, edits...)...)
	}
	diags = append(diags, a.recordMidway(ctx, intent, edits...)...)
	if diags.HasErrors() {
		return result, diags
	}
	i.publish(result.marked())
	diags = append(diags, a.provision(ctx, i.provisioning(result), false)...)
	if diags.HasErrors() {
		return result, diags
	}
	result.tainted = false
	return result, append(diags, a.store(ctx, k, 0, i.addr, "", result)...)
}

// checkApplied holds the result of a create or an update to the plan, and leaves no unknown value in it.
func (k *kind) checkApplied(addr addrs.AbsResourceInstance, planned cty.Value, result *object, failed, legacy bool) hcl.Diagnostics {
	var problems []error
	if !result.Value.IsWhollyKnown() {
		result.Value = cty.UnknownAsNull(result.Value)
		problems = append(problems, errors.New("it still has unknown values, which are stored as null"))
	}
	switch {
	case failed:
		return nil
	case result.Value.IsNull():
		problems = append(problems, errors.New("it has no object, and no error either"))
	case !legacy && problems == nil:
		problems = rules.CheckCompatible(k.schema.Block, planned, result.Value)
	}
	return k.blame("Provider produced inconsistent result after apply", addr, problems...)
}

// depose gives the edit that puts the instance's current object aside, if it has one.
func (a *applier) depose(change *plan.Change) []backend.Edit {
	a.mu.Lock()
	defer a.mu.Unlock()
	old := a.State.Object(change.Addr, "")
	if old == nil {
		return nil
	}
	var key addrs.DeposedKey
	for key == "" || a.State.Object(change.Addr, key) != nil {
		var random [4]byte
		_, _ = rand.Read(random[:]) // It never fails.
		key = addrs.DeposedKey(hex.EncodeToString(random[:]))
	}
	a.deposed[change] = key
	return []backend.Edit{{Addr: change.Addr, Deposed: key, Provider: change.Provider, Object: old}}
}

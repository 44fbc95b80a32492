package engine

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/refs"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/internal/plan"
)

const invalidTrigger = "Invalid replace_triggered_by reference"

// triggered reports whether something in the instance's replace_triggered_by is to change.
// As in Terraform, an entry is checked only as far as an instance's plan has use for it.
func (p *planner) triggered(i *instance) (bool, hcl.Diagnostics) {
	for _, trigger := range i.block.Triggers {
		ref, diags := triggerReference(trigger, i.scope())
		if diags.HasErrors() {
			return false, diags
		}
		if ref.Resource == i.addr.Resource {
			return false, diag.ErrorAt(trigger.At, invalidTrigger, "%s cannot be replaced because of its own changes.", ref.Resource)
		}
		resource := addrs.AbsResource{Module: i.addr.Module, Resource: ref.Resource}
		change := p.changeOf(resource, ref)
		// OpenTofu counts the opening of an ephemeral resource as a change, though one that replaces nothing.
		if change == nil && (!p.isOpenTofu() || ref.Resource.Mode != addrs.Ephemeral) {
			if diags := p.checkIdleTrigger(resource, ref, trigger.At); diags.HasErrors() {
				return false, diags
			}
		}
		if change == nil || !triggers(change) {
			continue
		}
		if len(ref.Rest) == 0 {
			return true, nil
		}
		// To OpenTofu, an attribute that the schema lacks is one that never changes.
		if diags := body.CheckTraversal(p.outline.Resource(resource.Config()).Schema.Block, ref.Rest); diags.HasErrors() && !p.isOpenTofu() {
			return false, diags
		}
		inValue, inSensitivity := changesAt(change, config.PathOf(ref.Rest))
		switch {
		case inValue:
			return true, nil
		case inSensitivity && p.DialectInDoubt:
			return false, diag.ErrorAt(trigger.At, dialectUnknown,
				"Only this value's sensitivity changes. Terraform would replace %s for that, and OpenTofu would not. %s", i.addr, config.DialectHint)
		case inSensitivity && !p.isOpenTofu():
			return true, nil
		}
	}
	return false, nil
}

// checkIdleTrigger refuses, as Terraform does, an entry that names nothing with a change in the plan.
// A whole resource whose last objects are being deleted is still in it, unless the refresh has found them gone.
func (p *planner) checkIdleTrigger(resource addrs.AbsResource, ref eval.Reference, at hcl.Range) hcl.Diagnostics {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch stored := p.prior.Resources[resource]; {
	case ref.Resource.Mode != addrs.Managed:
		return diag.ErrorAt(at, invalidTrigger,
			"%s is not a managed resource, so it has no change to follow. Make its value the input of a terraform_data, and name that.",
			ref.Resource)
	case ref.Key.Kind() != addrs.KindNone || len(ref.Rest) > 0:
		return diag.ErrorAt(at, invalidTrigger, "There is no instance %s%s in this plan.", ref.Resource, ref.Key)
	case stored == nil || len(stored.Objects) == 0:
		return diag.ErrorAt(at, invalidTrigger, "%s has no instance in this plan.", ref.Resource)
	}
	return nil
}

func triggerReference(trigger refs.Trigger, scope *hcl.EvalContext) (eval.Reference, hcl.Diagnostics) {
	traversal := slices.Clone(trigger.Head)
	for _, step := range trigger.Tail {
		traversal = append(traversal, step.Literal...)
		if step.Index == nil {
			continue
		}
		if _, diags := hcl.AbsTraversalForExpr(step.Index); diags.HasErrors() {
			return eval.Reference{}, diag.ErrorAt(step.Index.Range(), invalidTrigger,
				"A key here is a literal, count.index or each.key, with nothing around it.")
		}
		key, diags := step.Index.Value(scope)
		if diags.HasErrors() {
			return eval.Reference{}, diags
		}
		traversal = append(traversal, hcl.TraverseIndex{Key: key, SrcRange: step.Index.Range()})
	}
	if len(trigger.Head) == 0 {
		return eval.Reference{}, diag.ErrorAt(trigger.At, invalidTrigger, "Each entry names a resource, an instance or an attribute.")
	}
	return eval.ParseReference(traversal)
}

// widestReference is what an entry refers to for any instance of its block, whose keys are not known yet.
func widestReference(trigger refs.Trigger) (ref eval.Reference, anyKey bool) {
	const typeAndName = 2
	traversal := slices.Clone(trigger.Head)
	for _, step := range trigger.Tail {
		if step.Index != nil && len(traversal) > typeAndName {
			break
		}
		if step.Index != nil {
			traversal, anyKey = append(traversal, hcl.TraverseIndex{Key: cty.Zero}), true
		}
		traversal = append(traversal, step.Literal...)
	}
	ref, _ = eval.ParseReference(traversal) // What is no resource has no changes.
	return ref, anyKey || ref.Key.Kind() == addrs.KindNone
}

func mayTrigger(change *plan.Change, ref eval.Reference, anyKey bool) bool {
	if !triggers(change) || !anyKey && change.Addr.Key != ref.Key {
		return false
	}
	inValue, inSensitivity := changesAt(change, config.PathOf(ref.Rest))
	return len(ref.Rest) == 0 || inValue || inSensitivity
}

// changeOf gives the change of the instance that a reference names. For a whole resource, one change stands for
// all: the first that triggers, or else any.
func (p *planner) changeOf(resource addrs.AbsResource, ref eval.Reference) *plan.Change {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ref.Key.Kind() != addrs.KindNone || len(ref.Rest) > 0 {
		return p.decisiveChange(resource, []addrs.InstanceKey{ref.Key})
	}
	if p.decisive[resource] == nil {
		p.decisive[resource] = p.decisiveChange(resource, p.expansions[expansionKey{module: resource.Module, resource: resource.Resource}])
	}
	return p.decisive[resource]
}

func (p *planner) decisiveChange(resource addrs.AbsResource, keys []addrs.InstanceKey) *plan.Change {
	var found *plan.Change
	for _, key := range keys {
		if change := p.current[resource.Instance(key)]; change != nil && (found == nil || !triggers(found)) {
			found = change
		}
	}
	return found
}

func triggers(change *plan.Change) bool { return change.Has(plan.Update) || change.IsReplace() }

// changesAt tells a new value at a path from one that only becomes sensitive, or stops being so.
func changesAt(change *plan.Change, path cty.Path) (inValue, inSensitivity bool) {
	at := func(value cty.Value) cty.Value {
		for _, step := range path {
			whole, inherited := value.Unmark()
			part, err := step.Apply(whole)
			if err != nil {
				// A part that the object lacks counts as unknown.
				return cty.DynamicVal
			}
			value = part.WithMarks(inherited)
		}
		return value
	}
	before, after := at(change.Before), at(change.After)
	plainBefore, _ := before.UnmarkDeep()
	plainAfter, _ := after.UnmarkDeep()
	inValue = !plainBefore.RawEquals(plainAfter)
	return inValue, !inValue && !before.RawEquals(after)
}

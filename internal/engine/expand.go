package engine

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/checks"
	"github.com/tfhost/tfhost/internal/engine/refs"
	"github.com/tfhost/tfhost/internal/eval"
)

// iterate gives a block's instances in one module instance, and records them.
func (r *run) iterate(
	key expansionKey, repetition config.Repetition, scope *hcl.EvalContext, broken bool,
) ([]eval.Iteration, hcl.Diagnostics) {
	if r.mode == validating {
		standIn := []eval.Iteration{{Kind: repetition.KeyKind(), Uncertain: repetition.Enabled != nil}}
		// As in OpenTofu, only a plan looks at the value of enabled.
		if broken || repetition.Enabled != nil {
			return standIn, nil
		}
		_, diags := eval.Expand(repetition, scope, true)
		return standIn, diags
	}
	repetition.Count, repetition.ForEach = r.shared.Share(repetition.Count), r.shared.Share(repetition.ForEach)
	iterations, diags := eval.Expand(repetition, scope, !r.mode.needsKnownInstances())
	if diags.HasErrors() {
		return nil, diags
	}
	keys := make([]addrs.InstanceKey, len(iterations))
	for i, iteration := range iterations {
		keys[i] = iteration.Key
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expansions[key] = keys
	return iterations, diags
}

func tooManyInstances(at hcl.Range, block string) hcl.Diagnostics {
	return diag.ErrorAt(at, "Too many instances", "Over all instances of its module, %s is past the limit of %d instances for one block.",
		block, eval.MaxInstances)
}

func (r *run) expandModule(path addrs.Module) hcl.Diagnostics {
	name := path.Call()
	call := r.outline.Module(path.Parent()).Calls[name]
	var instances []*eval.Module
	var diags hcl.Diagnostics
	for _, parent := range r.instancesOf(path.Parent()) {
		block := parent.Config.Children[name].Call
		iterations, more := r.iterate(expansionKey{module: parent.Addr, call: name}, block.Repetition, parent.Scope(call.References), call.Broken)
		diags = append(diags, more...)
		if block.Enabled != nil && iterations == nil {
			// It is not known to be null.
			continue
		}
		instances = append(instances, parent.Expand(name, iterations)...)
		if len(instances) > eval.MaxInstances {
			return append(diags, tooManyInstances(block.Range, path.String())...)
		}
	}
	instances = r.withoutOverridden(instances)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.modules[path] = instances
	return diags
}

// instance is one instance of a resource block, ready to be evaluated.
type instance struct {
	addr      addrs.AbsResourceInstance
	block     *refs.Resource
	module    *eval.Module
	iteration eval.Iteration
	// blockScope is shared by all instances in the module instance.
	blockScope *hcl.EvalContext
}

func (i *instance) scope() *hcl.EvalContext { return i.iteration.Scope(i.blockScope) }

// publish makes a value the one that references to the instance see.
func (i *instance) publish(value cty.Value) { i.module.SetInstance(i.addr.Resource, i.addr.Key, value) }

func addressesOf(instances []*instance) map[addrs.AbsResourceInstance]bool {
	addresses := make(map[addrs.AbsResourceInstance]bool, len(instances))
	for _, i := range instances {
		addresses[i.addr] = true
	}
	return addresses
}

// expandBlock gives a block's instances in all instances of its module.
func (r *run) expandBlock(node *graph.Node) ([]*instance, hcl.Diagnostics) {
	block := r.outline.Resource(node.Addr())
	var instances []*instance
	var diags hcl.Diagnostics
	for _, module := range r.instancesOf(node.Module) {
		scope := module.Scope(block.References)
		iterations, more := r.iterate(expansionKey{module: module.Addr, resource: node.Resource}, block.Config.Repetition, scope, block.Broken)
		diags = append(diags, more...)
		if eval.IsDisabled(block.Config.Repetition, iterations) {
			module.DisableResource(node.Resource)
		} else if r.mode != validating {
			module.DeclareResource(node.Resource, block.Config.KeyKind(), block.Schema.Type)
		}
		for _, iteration := range iterations {
			addr := addrs.AbsResourceInstance{Module: module.Addr, Resource: node.Resource, Key: iteration.Key}
			instances = append(instances, &instance{addr: addr, block: block, module: module, iteration: iteration, blockScope: scope})
		}
		if len(instances) > eval.MaxInstances {
			return nil, append(diags, tooManyInstances(block.Config.Range, node.Addr().String())...)
		}
	}
	return instances, diags
}

func (r *run) registerInstances(node *graph.Node, instances []*instance) {
	if !r.outline.Resource(node.Addr()).Config.HasConditions() {
		return
	}
	r.register(node.Addr().String(), func() []string {
		names := make([]string, len(instances))
		for i, instance := range instances {
			names[i] = instance.addr.String()
		}
		return names
	})
}

func (r *run) preconditions(i *instance) hcl.Diagnostics {
	if conditions := i.block.Config.Preconditions; len(conditions) > 0 {
		return r.evaluateConditions(checks.OfInstance(i.addr), checks.Before, conditions, i.scope(), r.failure("Resource precondition failed"))
	}
	return nil
}

func (r *run) postconditions(i *instance, self *object) hcl.Diagnostics {
	if conditions := i.block.Config.Postconditions; len(conditions) > 0 {
		scope := eval.WithSelf(i.scope(), self.marked())
		return r.evaluateConditions(checks.OfInstance(i.addr), checks.After, conditions, scope, r.failure("Resource postcondition failed"))
	}
	return nil
}

func (r *run) evaluateConditions(
	of checks.Object, stage checks.Stage, conditions []*config.Condition, scope *hcl.EvalContext, failure checks.Failure,
) hcl.Diagnostics {
	if !r.mode.checksConditions() {
		return nil
	}
	shared := make([]*config.Condition, len(conditions))
	for n, c := range conditions {
		shared[n] = &config.Condition{Condition: r.shared.Share(c.Condition), Message: r.shared.Share(c.Message), Range: c.Range}
	}
	outcome, diags := checks.Evaluate(shared, scope, failure)
	r.checks.Report(of, stage, outcome)
	return checks.Attribute(diags, of)
}

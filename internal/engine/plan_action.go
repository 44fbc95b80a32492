package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/refs"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
)

// plannedActions is what a plan has found out about actions. run.mu guards it.
type plannedActions struct {
	instances map[addrs.AbsResourceInstance]*plannedAction
	// triggering has the instances of each resource that has triggers.
	triggering  map[addrs.ConfigResource][]*instance
	invocations []*plan.Invocation
}

func newPlannedActions() plannedActions {
	return plannedActions{instances: map[addrs.AbsResourceInstance]*plannedAction{}, triggering: map[addrs.ConfigResource][]*instance{}}
}

// plannedAction is one instance of an action block, with its configuration.
type plannedAction struct {
	*instance
	config cty.Value
	known  bool
	// verdict asks the provider once, however often the action is to run.
	verdict func() hcl.Diagnostics
}

// checkInvoke refuses to invoke an action that has no block.
func (p *prepared) checkInvoke(action addrs.AbsResourceInstance) hcl.Diagnostics {
	if action == (addrs.AbsResourceInstance{}) || p.outline.Resource(action.Config()) != nil {
		return nil
	}
	hint := ""
	if module := p.Config.Descendant(action.Module.Module()); module != nil {
		hint = module.Module.SuggestAction(action.Resource)
	}
	return diag.Errorf("Invalid action", "%s does not exist in the configuration.%s", action, hint)
}

func (p *planner) noteTriggering(node *graph.Node, instances []*instance) {
	if len(p.outline.Resource(node.Addr()).ActionTriggers) > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.actions.triggering[node.Addr()] = instances
	}
}

func (p *planner) action(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	switch {
	case p.mode == importing:
		return nil, nil
	case node.Kind == graph.Action:
		return p.evaluateActions(ctx, node)
	case node.Site == nil:
		return p.planNamedAction(ctx, node)
	}
	p.mu.Lock()
	instances := p.actions.triggering[node.Site.Resource]
	p.mu.Unlock()
	tasks := make([]walk.Task, len(instances))
	for n, i := range instances {
		tasks[n] = task(ctx, i.addr, func(context.Context) hcl.Diagnostics { return p.planTrigger(node, i) })
	}
	return tasks, nil
}

// evaluateActions evaluates every instance of an action block, whether or not anything invokes it.
// As in Terraform, the provider validates only the block, and not each instance.
func (p *planner) evaluateActions(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	instances, diags := p.expandBlock(node)
	k, more := p.singleKind(node)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	tasks := make([]walk.Task, len(instances))
	for n, i := range instances {
		tasks[n] = task(ctx, i.addr, func(ctx context.Context) hcl.Diagnostics {
			c, diags := i.configuration()
			if diags.HasErrors() {
				return diags
			}
			verdict := sync.OnceValue(func() hcl.Diagnostics { return p.askAbout(ctx, i, k, c) })
			action := &plannedAction{instance: i, config: i.storedConfig(c), known: c.value.IsWhollyKnown(), verdict: verdict}
			p.mu.Lock()
			defer p.mu.Unlock()
			p.actions.instances[i.addr] = action
			return diags
		})
	}
	return tasks, diags
}

func (p *planner) askAbout(ctx context.Context, i *instance, k *kind, c configuration) hcl.Diagnostics {
	actions, diags := p.actionsOf(k)
	if diags.HasErrors() {
		return diags
	}
	return scrubbed(actions.PlanAction(ctx, k.name, c.value), i.secrets(c))
}

func (p *planner) plannedAction(addr addrs.AbsResourceInstance) *plannedAction {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.actions.instances[addr]
}

// planNamedAction plans the action that was asked for: all its instances, unless the address has a key.
func (p *planner) planNamedAction(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	named := p.request.Invoke
	p.mu.Lock()
	keys, inModule := p.expansions[expansionKey{module: named.Module, resource: named.Resource}]
	p.mu.Unlock()
	if inModule && named.Key.Kind() != addrs.KindNone {
		if !slices.Contains(keys, named.Key) {
			return nil, diag.Errorf("Invalid action", "%s does not exist: the action has no instance with that key.", named)
		}
		keys = []addrs.InstanceKey{named.Key}
	}
	if len(keys) == 0 {
		return nil, diag.Warningf("Nothing to invoke",
			"%s has no instances. A module with count or for_each is named with its key.", named)
	}
	tasks := make([]walk.Task, len(keys))
	for n, key := range keys {
		action := p.plannedAction(named.Abs().Instance(key))
		tasks[n] = task(ctx, action.addr, func(context.Context) hcl.Diagnostics {
			if !action.known {
				return diag.ErrorAt(action.block.Config.Range, "Partially applied configuration",
					"%s has unknown values, as it refers to something that does not exist yet. Apply the configuration first.", action.addr)
			}
			p.addInvocation(&plan.Invocation{Action: action.addr, Provider: node.Provider, Config: action.config})
			return action.locate(action.verdict())
		})
	}
	return tasks, nil
}

// planTrigger plans what one site of a trigger invokes for one instance of its resource.
func (p *planner) planTrigger(node *graph.Node, i *instance) hcl.Diagnostics {
	p.mu.Lock()
	change := p.current[i.addr]
	p.mu.Unlock()
	if change == nil {
		return nil
	}
	trigger := i.block.ActionTriggers[node.Site.Trigger]
	action, diags := p.triggeredAction(i, trigger.Config.Actions[node.Site.Index])
	events := slices.DeleteFunc(change.Events(), func(e config.ActionEvent) bool { return !slices.Contains(trigger.Config.Events, e) })
	if diags.HasErrors() || len(events) == 0 {
		return diags
	}
	p.partial.checkFeeders(node.Plan.Dependencies, i.addr.Module)
	holds, diags := i.triggerHolds(trigger)
	if !holds {
		return diags
	}
	for _, event := range events {
		at := plan.Trigger{Resource: i.addr, Event: event, Block: node.Site.Trigger, Index: node.Site.Index}
		invocation := &plan.Invocation{Action: action.addr, Provider: node.Provider, Config: action.config, Trigger: at}
		diags = append(diags, p.aboutInvocation(invocation, action.verdict(), "Failed to plan action", "Warning when planning action")...)
		if !diags.HasErrors() {
			p.addInvocation(invocation)
		}
	}
	return diags
}

// triggeredAction gives the instance that an element of a trigger's actions names.
func (p *planner) triggeredAction(i *instance, ref config.ActionRef) (*plannedAction, hcl.Diagnostics) {
	action := addrs.AbsResourceInstance{Module: i.addr.Module, Resource: ref.Action}
	if ref.Key != nil {
		var ok bool
		action.Key, ok = i.actionKey(ref.Key)
		if !ok {
			return nil, diag.ErrorAt(ref.Range, "Invalid index expression",
				"The key of an action is a literal, or count.index or each.key in a resource that has count or for_each.")
		}
	}
	planned := p.plannedAction(action)
	if planned == nil {
		return nil, diag.ErrorAt(ref.Range, "Reference to non-existent action instance",
			"%s does not exist. An action has a key if it has count or for_each, and must then be named with one of them.", action)
	}
	return planned, nil
}

func (i *instance) actionKey(expr hcl.Expression) (addrs.InstanceKey, bool) {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		key, err := addrs.KeyFromValue(expr.Val)
		return key, err == nil
	case *hclsyntax.ScopeTraversalExpr:
		ref, _ := eval.ParseReference(expr.Traversal)
		isIndex := ref.Kind == eval.Count && ref.Name == "index" && i.addr.Key.Kind() == addrs.KindInt
		isKey := ref.Kind == eval.Each && ref.Name == "key" && i.addr.Key.Kind() == addrs.KindString
		return i.addr.Key, (isIndex || isKey) && len(ref.Rest) == 0
	default:
		return addrs.InstanceKey{}, false
	}
}

// triggerHolds evaluates a trigger's condition. Null counts as false.
func (i *instance) triggerHolds(trigger *refs.ActionTrigger) (bool, hcl.Diagnostics) {
	expr, diags := trigger.Config.Condition, slices.Clone(trigger.Problems)
	if expr == nil || diags.HasErrors() {
		return expr == nil, diags
	}
	scope := i.iteration.Scope(i.module.Scope(trigger.References))
	marked, more := expr.Value(scope)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return false, diags
	}
	refuse := func(summary, detail string) (bool, hcl.Diagnostics) {
		return false, append(diags, &hcl.Diagnostic{
			Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: expr.Range().Ptr(), Expression: expr, EvalContext: scope,
		})
	}
	plain, _ := marked.UnmarkDeep()
	switch value, err := convert.Convert(plain, cty.Bool); {
	case err != nil:
		return refuse("Incorrect value type", "The condition must be true or false: a bool is required.")
	case marks.Ephemeral.In(marked):
		return refuse("Invalid use of ephemeral value", "The condition decides what the plan holds, so it cannot be ephemeral.")
	case !value.IsKnown():
		return refuse("Condition must be known", "The condition depends on values that are known only after the apply.")
	default:
		return !value.IsNull() && value.True(), diags
	}
}

func (p *planner) addInvocation(invocation *plan.Invocation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.actions.invocations = append(p.actions.invocations, invocation)
}

// finishActions completes a plan. An apply finds the instances of the actions anew, so their keys are not kept.
func (p *planner) finishActions(result *plan.Plan) {
	result.Expansions = slices.DeleteFunc(result.Expansions, func(e plan.Expansion) bool { return e.Resource.Mode == addrs.Action })
	if result.Mode != plan.Destroy {
		result.Invoke = p.request.Invoke
		result.Invocations = slices.SortedFunc(slices.Values(p.actions.invocations), (*plan.Invocation).Compare)
	}
}

// triggersBefore reports whether any resource has an action run before its operations.
func (p *prepared) triggersBefore() bool {
	for _, module := range p.outline.Graph {
		for _, resource := range module.Resources {
			if slices.ContainsFunc(resource.Triggers, func(t graph.Trigger) bool { return t.Before }) {
				return true
			}
		}
	}
	return false
}

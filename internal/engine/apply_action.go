package engine

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// appliedActions is what an apply knows of its actions.
type appliedActions struct {
	// bySite has the invocations of an action that is invoked by name under the zero site.
	bySite map[graph.TriggerSite][]*plan.Invocation
	blocks map[addrs.ConfigResource]bool
	// done has the actions that have run without an error. run.mu guards it.
	done map[addrs.AbsResourceInstance]bool
}

func newAppliedActions(planned *plan.Plan) appliedActions {
	actions := appliedActions{
		bySite: map[graph.TriggerSite][]*plan.Invocation{}, blocks: map[addrs.ConfigResource]bool{}, done: map[addrs.AbsResourceInstance]bool{},
	}
	for _, v := range planned.Invocations {
		site := graph.TriggerSite{
			Resource: v.Trigger.Resource.Config(), Trigger: v.Trigger.Block, Index: v.Trigger.Index, Before: v.Trigger.Event.IsBefore(),
		}
		actions.bySite[site] = append(actions.bySite[site], v)
		actions.blocks[v.Action.Config()] = true
	}
	return actions
}

func busySites(planned *plan.Plan) []graph.TriggerSite {
	return slices.Collect(maps.Keys(newAppliedActions(planned).bySite))
}

func (a *applier) action(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	if node.Kind == graph.Action {
		return nil, a.prepareActions(node)
	}
	var site graph.TriggerSite
	if node.Site != nil {
		site = *node.Site
	}
	var tasks []walk.Task
	for _, v := range a.actions.bySite[site] {
		tasks = append(tasks, task(ctx, v.Action, func(ctx context.Context) hcl.Diagnostics { return a.invoke(ctx, node, v) }))
	}
	return tasks, nil
}

// prepareActions readies the instances of an action block, if any of them is to run.
func (a *applier) prepareActions(node *graph.Node) hcl.Diagnostics {
	if !a.actions.blocks[node.Addr()] {
		return nil
	}
	instances, diags := a.expandBlock(node)
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, i := range instances {
		a.instances[i.addr] = i
	}
	return diags
}

// invoke evaluates an action again, now that all its values are known, and has the provider run it.
func (a *applier) invoke(ctx context.Context, node *graph.Node, v *plan.Invocation) hcl.Diagnostics {
	a.mu.Lock()
	i := a.instances[v.Action]
	a.mu.Unlock()
	if i == nil {
		return diag.Errorf("Action has no configuration",
			"The plan invokes %s, but the configuration has no such instance. Plan again.", v.Action)
	}
	k, diags := a.kindOf(node)
	if diags.HasErrors() {
		return diags
	}
	c, diags := i.configuration()
	diags = append(diags, i.requireKnown(c, diags)...)
	if diags.HasErrors() {
		return diags
	}
	approved, _ := v.Config.UnmarkDeep()
	if !approved.IsNull() && len(rules.CheckCompatible(k.schema.Block, approved, rules.NullWriteOnly(k.schema.Block, c.value))) > 0 {
		return append(diags, diag.ErrorAt(i.block.Config.Range, "Action changed since the plan",
			"The configuration of %s now has other values than were approved, so it was not run. Plan again.", v.Action)...)
	}
	return append(diags, a.runAction(ctx, k, v, c, i.secrets(c))...)
}

// runAction makes the call between an intent and a result, like any operation.
func (a *applier) runAction(ctx context.Context, k *kind, v *plan.Invocation, c configuration, secrets plan.Secrets) hcl.Diagnostics {
	provider, diags := a.actionsOf(k)
	if diags.HasErrors() {
		return diags
	}
	intent, diags := a.intend(ctx, v.Action, "", plan.Invoke)
	if diags.HasErrors() {
		return diags
	}
	start := time.Now()
	tell := func(stage Stage, message string) {
		if a.Events.Invocation != nil {
			a.Events.Invocation(InvocationEvent{Invocation: v, Stage: stage, Message: message, Elapsed: time.Since(start)})
		}
	}
	tell(Started, "")
	response, diags := provider.InvokeAction(context.WithoutCancel(ctx), tfproto.InvokeRequest{
		TypeName: k.name, Config: c.value, Progress: func(message string) { tell(Output, secrets.Scrub(message)) },
	})
	diags = a.aboutInvocation(v, scrubbed(diags, secrets), "Error when invoking action", "Warning when invoking action")
	if !response.InDoubt {
		diags = append(diags, a.record(ctx, intent)...)
	}
	if diags.HasErrors() {
		tell(Failed, errorDetails(diags))
		return diags
	}
	a.mu.Lock()
	a.Invoked++
	a.actions.done[v.Action] = true
	a.mu.Unlock()
	tell(Completed, "")
	return diags
}

func errorDetails(diags hcl.Diagnostics) string {
	var details []string
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			details = append(details, d.Detail)
		}
	}
	return strings.Join(details, "\n\n")
}

// settleActions ends the warnings about the interrupted actions that have now run.
func (a *applier) settleActions() {
	if len(a.actions.done) > 0 {
		a.journal.Settle(func(addr addrs.AbsResourceInstance) bool { return a.actions.done[addr] })
	}
}

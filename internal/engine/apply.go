package engine

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/announce"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/statefile"
)

// ApplyRequest says what to apply, and where to record it.
type ApplyRequest struct {
	Plan *plan.Plan
	// Variables are the plan's, with the ephemeral ones.
	Variables map[string]cty.Value
	// Begin starts the record of the apply, from the state that the plan left.
	Begin func(ctx context.Context, prior *statefile.State) Recorder
	// Distant says that the Recorder waits for a server.
	Distant bool
	// Accepted is the one that the plan filled, or nil.
	Accepted *Accepted
}

// Applied says what an apply did.
type Applied struct {
	Added, Changed, Destroyed, Imported, Forgotten, Invoked int
	State                                                   *statefile.State
	// Unsaved is the state's bytes if they could be written nowhere.
	Unsaved []byte
}

// Apply makes a plan's changes and saves the state, also after an error or an interrupt.
// It gives nil if it could not start.
func (e *Engine) Apply(ctx context.Context, request ApplyRequest) (*Applied, hcl.Diagnostics) {
	planned := request.Plan
	p, diags := e.prepare(ctx, planned.PriorState, preparation{generate: true})
	if diags.HasErrors() {
		return nil, tidy(diags)
	}
	endBuild := trace.Phase(ctx, "build apply graph")
	builder := p.applyBuilder(planned)
	g, err := builder.Build()
	endBuild()
	if err != nil {
		return nil, p.graphProblems(err)
	}
	a := p.newApplier(ctx, request, changesByNode(builder, planned))
	e.Events.work(true, countOperations(planned))

	endWalk := trace.Phase(ctx, "apply")
	diags = a.walkAnnouncing(ctx, g)
	endWalk()
	a.showValues(a.State, selectionOf(planned))

	defer trace.Phase(ctx, "save state")()
	a.State.Checks = a.checks.List()
	if planned.Mode == plan.RefreshOnly {
		a.State.Checks = planned.Checks
	} else if !diags.HasErrors() {
		selected, deferred := selectionOf(planned), map[addrs.ConfigResource]bool{}
		for _, d := range planned.Deferred {
			deferred[d.Block] = true
		}
		a.journal.Settle(func(addr addrs.AbsResourceInstance) bool {
			return selected.Names(plan.Candidate{Addr: addr}) && !deferred[addr.Config()]
		})
	}
	a.settleActions()
	var saved hcl.Diagnostics
	a.Unsaved, saved = a.journal.Finish(ctx, a.State)
	return &a.Applied, append(tidy(diags), saved...)
}

func countOperations(planned *plan.Plan) int {
	count := len(planned.Invocations)
	for _, change := range planned.Changes {
		count += len(change.Ops)
	}
	return count
}

// applier is the walk that applies.
type applier struct {
	*run
	plan    *plan.Plan
	journal Recorder
	// operations takes the intents and results: the journal itself, or what sends intents ahead of it.
	operations announce.Journal
	distant    bool
	changes    map[*graph.Change]*plan.Change
	current    map[addrs.AbsResourceInstance]*plan.Change
	outputs    map[string]*plan.OutputChange
	planned    map[expansionKey][]addrs.InstanceKey
	actions    appliedActions

	// run.mu guards the rest.
	Applied
	instances map[addrs.AbsResourceInstance]*instance
	// deposed has the key of each old object that a create has put aside.
	deposed map[*plan.Change]addrs.DeposedKey
	// detached has each object as its Detach left it.
	detached map[*plan.Change]*object
}

func (p *prepared) newApplier(ctx context.Context, request ApplyRequest, changes map[*graph.Change]*plan.Change) *applier {
	planned := request.Plan
	a := &applier{
		run: p.newRun(ctx, settings{
			mode: applyMode(planned), variables: request.Variables, planTime: planned.Timestamp,
			results: &functionResults{hashes: planned.FunctionResults, fixed: true}, accepted: request.Accepted,
		}),
		plan: planned, changes: changes, journal: request.Begin(ctx, planned.PriorState), distant: request.Distant,
		current: make(map[addrs.AbsResourceInstance]*plan.Change, len(planned.Changes)), outputs: map[string]*plan.OutputChange{},
		planned:   make(map[expansionKey][]addrs.InstanceKey, len(planned.Expansions)),
		actions:   newAppliedActions(planned),
		Applied:   Applied{State: planned.PriorState.Clone()},
		instances: map[addrs.AbsResourceInstance]*instance{}, deposed: map[*plan.Change]addrs.DeposedKey{}, detached: map[*plan.Change]*object{},
	}
	a.checks.CarryOver(planned.Checks)
	for _, change := range planned.Changes {
		if change.Deposed == "" {
			a.current[change.Addr] = change
		}
		a.Events.secrets.add(change.Addr, change.Secrets)
		if change.Import != nil {
			a.Imported++
		}
	}
	for _, output := range planned.Outputs {
		a.outputs[output.Name] = output
	}
	for _, e := range planned.Expansions {
		a.planned[expansionKey{e.Module, e.Call, e.Resource}] = e.Keys
	}
	return a
}

// rootOutput stores the planned value where that is known, as a function may give another result by now.
func (a *applier) rootOutput(name string, value cty.Value) {
	if planned := a.outputs[name]; planned != nil && value != cty.NilVal && planned.After.IsWhollyKnown() {
		value = planned.After.WithSameMarks(value)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.storeOutput(a.State, name, value)
}

func (a *applier) resource(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	switch {
	case node.Kind == graph.CountBoundary:
		return nil, a.tidyState()
	case node.Kind == graph.Block && a.plan.Mode == plan.Destroy:
		a.publishStored(node, a.plan.PriorState)
		return nil, nil
	case node.Kind == graph.Block:
		return nil, a.prepareBlock(node)
	}
	change := a.changes[node.Change]
	return nil, task(ctx, change.Addr, func(ctx context.Context) hcl.Diagnostics {
		return a.traffic.change(ctx, node, func() hcl.Diagnostics { return a.operate(ctx, node, change) })
	})()
}

// prepareBlock readies a block's instances for their operations, and gives references the others' values.
func (a *applier) prepareBlock(node *graph.Node) hcl.Diagnostics {
	instances, diags := a.expandBlock(node)
	if diags.HasErrors() {
		return diags
	}
	for _, i := range instances {
		if change := a.current[i.addr]; change != nil && !change.After.IsNull() {
			i.publish(change.After)
		} else if stored := a.plan.PriorState.Object(i.addr, ""); stored != nil {
			i.publish(storedValue(stored, i.block.Schema))
		}
	}
	a.publishOrphans(node, instances)
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, i := range instances {
		a.instances[i.addr] = i
	}
	for _, module := range a.modules[node.Module] {
		key := expansionKey{module: module.Addr, resource: node.Resource}
		if planned, ok := a.planned[key]; ok && !slices.Equal(planned, a.expansions[key]) {
			diags = append(diags, diag.ErrorAt(a.outline.Resource(node.Addr()).Config.Range, "Instances changed since the plan",
				"The count or for_each of %s now gives other instances than were planned. Plan again.", node.Addr())...)
		}
	}
	return diags
}

// publishOrphans gives references the orphans that the plan leaves in place. Only a partial plan leaves any.
func (a *applier) publishOrphans(node *graph.Node, instances []*instance) {
	if a.plan.Mode == plan.Normal && selectionOf(a.plan).IsEmpty() {
		return
	}
	claimed, visible := addressesOf(instances), a.visibleOrphans(node)
	for _, module := range a.instancesOf(node.Module) {
		addr := addrs.AbsResource{Module: module.Addr, Resource: node.Resource}
		resource := a.plan.PriorState.Resources[addr]
		if resource == nil {
			continue
		}
		for key, stored := range resource.Objects {
			entry := statefile.Entry{Addr: addr.Instance(key.Instance), Deposed: key.Deposed}
			if i := visible(entry); i != nil && !claimed[entry.Addr] && a.current[entry.Addr] == nil {
				i.publish(storedValue(stored, i.block.Schema))
			}
		}
	}
}

func (a *applier) verify(i *instance, self *object) hcl.Diagnostics {
	diags := a.preconditions(i)
	if diags.HasErrors() {
		return diags
	}
	return append(diags, a.postconditions(i, self)...)
}

// tidyState runs after all operations have succeeded. It drops the resources that are left
// with no objects and the data sources of a destroy, and refuses keys of two kinds in one resource.
func (a *applier) tidyState() hcl.Diagnostics {
	a.mu.Lock()
	defer a.mu.Unlock()
	selected := selectionOf(a.plan)
	if a.plan.Mode == plan.Destroy {
		for _, entry := range selected.Doomed(a.plan.PriorState) {
			if entry.Addr.Resource.Mode == addrs.Data {
				a.State.RemoveObject(entry.Addr, entry.Deposed)
			}
		}
	}
	var diags hcl.Diagnostics
	for addr, resource := range a.State.Resources {
		kinds := map[addrs.KeyKind]bool{}
		for key := range resource.Objects {
			kinds[key.Instance.Kind()] = true
		}
		if len(kinds) == 0 {
			delete(a.State.Resources, addr)
		} else if len(kinds) > 1 && a.plan.Complete() && a.plan.Mode == plan.Normal {
			diags = append(diags, diag.Errorf("Mixed instance keys",
				"%s is left with instance keys of more than one kind. Look at them with `tfhost state list`.", addr)...)
		}
	}
	return diags
}

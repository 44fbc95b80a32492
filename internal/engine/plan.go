package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/moves"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/glob"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/policy"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// PlanRequest says what to plan.
type PlanRequest struct {
	Mode plan.Mode
	// State is not changed.
	State *statefile.State
	// Variables are the root module's as given, before conversion. Those left out take their defaults.
	Variables   map[string]cty.Value
	SkipRefresh bool
	// RefreshChanged reads only the objects that would change, and those that feed them.
	RefreshChanged    bool
	Targets, Excludes []addrs.Target
	Replace           []addrs.AbsResourceInstance
	// The patterns add to those three.
	TargetPatterns, ExcludePatterns, ReplacePatterns []glob.Address
	// AllowDeferral leaves to a later round what cannot be planned yet. A destroy only goes without refreshing that.
	AllowDeferral bool
	// After is the plan of the round before, if there was one.
	After *plan.Plan
	// Invoke, if set, is the one action of a plan in the mode RefreshOnly, which then reads only what that needs.
	Invoke addrs.AbsResourceInstance
	// GenerateConfig writes a block for each import that has none.
	GenerateConfig bool
	// Accepted, if set, is filled for the apply.
	Accepted *Accepted

	// adopt is the object that the import command brings in.
	adopt *importRequest
	// stateOnly says that the changes are planned only for the state that they leave, and will not be applied.
	stateOnly bool
	// matchless are the blocks in which an earlier walk has found no instance that a pattern matches.
	matchless []addrs.ConfigResource
	// readBeforeDeletes says that a data source does not wait for deletes, since they wait for what is planned from it.
	readBeforeDeletes bool
}

// Plan works out what must change. With errors the plan is partial, or nil if planning could not start.
func (e *Engine) Plan(ctx context.Context, request PlanRequest) (*plan.Plan, Schemas, hcl.Diagnostics) {
	p, diags := e.prepare(ctx, request.State, preparation{generate: request.GenerateConfig})
	if p == nil {
		return nil, nil, diags
	}
	if diags.HasErrors() {
		return nil, nil, tidy(append(diags, p.validateWhole(ctx, nil)...))
	}
	if request.Accepted == nil {
		request.Accepted = &Accepted{planOnly: !request.RefreshChanged}
	}
	result, more := p.plan(ctx, request)
	diags = append(diags, more...)
	if result != nil {
		result.Errored = diags.HasErrors()
	}
	return result, p.schemas, tidy(diags)
}

func (p *prepared) plan(ctx context.Context, request PlanRequest) (*plan.Plan, hcl.Diagnostics) {
	planner, diags := p.newPlanner(ctx, request)
	diags = append(diags, p.checkInvoke(request.Invoke)...)
	if diags.HasErrors() {
		return nil, append(diags, request.selection().warning()...)
	}
	g, err := planner.buildGraph(ctx)
	if err != nil {
		return nil, append(diags, p.graphProblems(err)...)
	}
	diags = append(diags, planner.validateFirst(ctx, g)...)
	if diags.HasErrors() {
		return nil, diags
	}
	var walked hcl.Diagnostics
	if request.Mode != plan.Destroy || !request.SkipRefresh && (request.State.Len() > 0 || len(request.State.Outputs) > 0) {
		planner, walked = planner.walkUntilSettled(ctx, g)
		if more := planner.newlyMatchless(g, walked.HasErrors()); len(more) > 0 && ctx.Err() == nil {
			request.matchless = slices.Concat(request.matchless, more)
			return p.plan(ctx, request)
		}
	}
	if !request.AllowDeferral && request.Mode != plan.RefreshOnly && !request.stateOnly && p.Testing == nil && planner.mode != importing {
		hintAtDeferral(walked)
	}
	deferred := planner.withhold()
	planner.showValues(planner.prior, planner.selection)
	result := planner.result()
	result.Deferred = deferred
	if !request.readBeforeDeletes && !walked.HasErrors() && onlyDeletesAreLeft(result) {
		request.readBeforeDeletes = true
		return p.plan(ctx, request)
	}
	if request.Mode == plan.Destroy {
		result.Changes, result.Drift, result.Outputs, result.Expansions = nil, nil, nil, nil
		if !walked.HasErrors() {
			// The refresh's warnings are about objects that are to go.
			walked = planner.planDestroy(ctx, result)
		}
	}
	diags = append(diags, walked...)
	diags = append(diags, planner.checkDialect(result)...)
	if !diags.HasErrors() && planner.mode != importing {
		diags = append(diags, p.checkApplyGraph(ctx, result)...)
	}
	diags = append(diags, planner.advise(result, diags.HasErrors())...)
	return result, append(diags, planner.selection.warning()...)
}

// planner is the walk that plans.
type planner struct {
	*run
	request   PlanRequest
	selection selection
	moves     *moves.Moves
	origins   map[addrs.AbsResourceInstance]moves.Origin
	policies  policy.List
	// createFirst has, for each block that a policy forces to be so, the dependent that has the policy.
	createFirst map[addrs.ConfigResource]addrs.ConfigResource
	// previous is the stored state after the moves, and byBlock its resources. Neither changes.
	previous *statefile.State
	byBlock  map[addrs.ConfigResource][]addrs.AbsResource
	// partial is set with -refresh=changed.
	partial *partialRefresh
	// replace has the instances that the request names or matches.
	replace map[addrs.AbsResourceInstance]bool
	// deferrals are set once the walk has begun, if the request allows them.
	deferrals *deferrals
	// unverified is for the plan's Unverified.
	unverified []string
	// querying is set in a query.
	querying *query

	// run.mu guards the rest.
	prior   *statefile.State
	changes map[addrs.ConfigResource][]*plan.Change
	current map[addrs.AbsResourceInstance]*plan.Change
	drift   []*plan.Change
	outputs []*plan.OutputChange
	actions plannedActions
	// decisive has, for each whole resource in a replace_triggered_by, the change that stands for it.
	decisive map[addrs.AbsResource]*plan.Change
}

func (p *prepared) newPlanner(ctx context.Context, request PlanRequest) (*planner, hcl.Diagnostics) {
	statements, diags := moves.New(p.Config)
	if diags.HasErrors() {
		return nil, diags
	}
	planner := &planner{
		run: p.newRun(ctx, settings{
			mode: planMode(request), variables: request.Variables, planTime: time.Now().UTC().Truncate(time.Second),
			results: &functionResults{}, accepted: request.Accepted,
		}),
		request: request, selection: request.selection(),
		moves: statements, previous: request.State.Clone(),
		changes: map[addrs.ConfigResource][]*plan.Change{}, current: map[addrs.AbsResourceInstance]*plan.Change{},
		decisive: map[addrs.AbsResource]*plan.Change{}, actions: newPlannedActions(),
	}
	if planner.mode != importing {
		planner.origins, diags = statements.Apply(planner.previous)
		diags = append(diags, planner.selection.checkMoves(planner.origins)...)
		diags = append(diags, planner.resolvePolicies()...)
		diags = append(diags, planner.resolvePatterns()...)
	}
	planner.prior, planner.byBlock = planner.previous.Clone(), resourcesByBlock(planner.previous)
	return planner, diags
}

func resourcesByBlock(state *statefile.State) map[addrs.ConfigResource][]addrs.AbsResource {
	byBlock := map[addrs.ConfigResource][]addrs.AbsResource{}
	for _, addr := range state.Addresses() {
		if len(state.Resources[addr].Objects) > 0 {
			byBlock[addr.Config()] = append(byBlock[addr.Config()], addr)
		}
	}
	return byBlock
}

func (p *planner) buildGraph(ctx context.Context) (*graph.Graph, error) {
	defer trace.Phase(ctx, "build plan graph")()
	builder := graph.PlanBuilder{
		Modules: p.outline.Graph, StoredOutputs: slices.Sorted(maps.Keys(p.previous.Outputs)),
		Invoke: p.request.Invoke.Config(), OpenTofu: p.isOpenTofu(),
	}
	builder.Targets, builder.Excludes = p.forGraph(p.selection, p.previous)
	for _, block := range slices.SortedFunc(maps.Keys(p.byBlock), addrs.ConfigResource.Compare) {
		if p.outline.Resource(block) != nil || p.mode == importing {
			continue
		}
		seen := map[addrs.AbsProviderConfig]bool{}
		for _, addr := range p.byBlock[block] {
			if provider := p.previous.Resources[addr].Provider; !seen[provider] {
				seen[provider] = true
				builder.Orphans = append(builder.Orphans, graph.Orphan{Addr: block, Provider: provider})
			}
		}
	}
	return builder.Build()
}

func (p *planner) walkGraph(ctx context.Context, g *graph.Graph) hcl.Diagnostics {
	defer trace.Phase(ctx, "plan")()
	if diags := p.checkRefactoring(); diags.HasErrors() {
		return diags
	}
	visit := func(node *graph.Node) ([]walk.Task, hcl.Diagnostics) { return p.visit(ctx, node, p) }
	if p.request.AllowDeferral {
		ctx, p.deferrals, p.unknownProvider = tfproto.AllowDeferral(ctx), newDeferrals(g), p.waitsForConfiguration
		visit = p.deferrals.around(visit)
	}
	if !p.request.SkipRefresh {
		p.ahead = p.newReadAhead(ctx, g)
	}
	if !p.request.SkipRefresh && p.partial == nil {
		p.Events.work(false, p.refreshCount(g))
	}
	p.forceCreateFirst(g)
	diags := p.walkWith(ctx, g, visit)
	if !diags.HasErrors() && p.mode != importing {
		diags = append(diags, p.checkMoveSources()...)
		diags = append(diags, p.checkReplaceRequests()...)
		diags = append(diags, p.checkPolicyKeys()...)
		diags = append(diags, p.checkPatternKeys()...)
		diags = append(diags, p.adviseOnStars()...)
	}
	return diags
}

func (p *planner) refreshCount(g *graph.Graph) int {
	count := 0
	for _, node := range g.Nodes() {
		if (node.Kind == graph.Block || node.Kind == graph.Orphans) && node.Resource.Mode == addrs.Managed {
			for _, addr := range p.byBlock[node.Addr()] {
				count += len(p.previous.Resources[addr].Objects)
			}
		}
	}
	return count
}

// validateFirst keeps a configuration that is wrong anywhere from reading anything. An import goes
// without, as the block that it names may be empty so far.
func (p *planner) validateFirst(ctx context.Context, g *graph.Graph) hcl.Diagnostics {
	switch {
	case p.mode == importing:
		return nil
	case p.selection.IsEmpty() && p.request.Invoke == addrs.AbsResourceInstance{}:
		return p.validate(ctx, g, p.accepted)
	default:
		return p.validateWhole(ctx, p.accepted)
	}
}

func (p *planner) checkMoveSources() hcl.Diagnostics {
	instances := func(path addrs.Module) (all []addrs.ModuleInstance) {
		for _, module := range p.modules[path] {
			all = append(all, module.Addr)
		}
		return all
	}
	declared := map[expansionKey]map[addrs.InstanceKey]bool{}
	return p.moves.CheckSources(instances,
		func(in addrs.ModuleInstance, call string, resource addrs.Resource, key addrs.InstanceKey, anyKey bool) bool {
			block := expansionKey{in, call, resource}
			keys, expanded := p.expansions[block]
			if !expanded || anyKey {
				return expanded
			}
			if declared[block] == nil {
				declared[block] = make(map[addrs.InstanceKey]bool, len(keys))
				for _, k := range keys {
					declared[block][k] = true
				}
			}
			return declared[block][key]
		})
}

func (p *planner) checkReplaceRequests() hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, addr := range p.request.Replace {
		if p.current[addr] == nil && !p.deferrals.has(func(block addrs.ConfigResource) bool { return block == addr.Config() }) {
			diags = append(diags, diag.Warningf("Nothing to replace",
				"-replace names %s, but the plan has no such instance. An instance of a block with count or for_each is named with its key.", addr)...)
		}
	}
	return diags
}

func compareChanges(a, b *plan.Change) int {
	return cmp.Or(a.Addr.Compare(b.Addr), cmp.Compare(a.Deposed, b.Deposed))
}

func (p *planner) result() *plan.Plan {
	result := &plan.Plan{
		Mode: p.request.Mode, Timestamp: p.planTime, Variables: map[string]cty.Value{},
		Targets: p.request.Targets, Excludes: p.request.Excludes,
		TargetPatterns: p.request.TargetPatterns, ExcludePatterns: p.request.ExcludePatterns,
		Matchless: p.request.matchless, Unverified: p.unverified,
		Drift: p.drift, Outputs: p.outputs, Checks: p.checks.List(), FunctionResults: p.results.hashes,
		Lineage: p.request.State.Lineage, Serial: p.request.State.Serial, PriorState: p.prior, Unread: p.partial.unreadObjects(),
	}
	for _, name := range slices.Sorted(maps.Keys(p.Config.Module.Variables)) {
		variable := p.Config.Module.Variables[name]
		given, isSet := p.request.Variables[name]
		switch {
		case variable.Ephemeral && !isNull(given):
			result.EphemeralVariables = append(result.EphemeralVariables, name)
		case variable.Ephemeral:
		case isSet:
			result.Variables[name] = given
		case !variable.Required():
			result.Variables[name] = variable.Default
		}
	}
	for _, changes := range p.changes {
		result.Changes = append(result.Changes, changes...)
	}
	for key, keys := range p.expansions {
		result.Expansions = append(result.Expansions, plan.Expansion{Module: key.module, Call: key.call, Resource: key.resource, Keys: keys})
	}
	slices.SortFunc(result.Changes, compareChanges)
	p.letGoEarly(result.Changes)
	slices.SortFunc(result.Drift, compareChanges)
	slices.SortFunc(result.Outputs, func(a, b *plan.OutputChange) int { return cmp.Compare(a.Name, b.Name) })
	result.NullOutputs = slices.SortedFunc(slices.Values(p.nullOutputs), func(a, b plan.ModuleOutput) int {
		return cmp.Or(cmp.Compare(a.Module.String(), b.Module.String()), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(result.Expansions, func(a, b plan.Expansion) int {
		return cmp.Or(cmp.Compare(a.Module.String(), b.Module.String()), cmp.Compare(a.Call, b.Call), a.Resource.Compare(b.Resource))
	})
	p.finishActions(result)
	p.prior.Checks = result.Checks
	return result
}

package engine

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/engine/checks"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/tfproto"
)

// settings are what differs between walks, apart from their handling of resources and root outputs.
type settings struct {
	mode mode
	// variables are the root module's as given, before conversion.
	variables map[string]cty.Value
	planTime  time.Time
	results   *functionResults
	accepted  *Accepted
	// sessions, if set, keep the providers configured after the walk, for another.
	sessions *sessions
}

// run is one walk of a graph.
type run struct {
	*prepared
	settings
	// Events take the place of the engine's.
	Events Events
	checks *checks.Results
	root   *eval.Module
	// walker and traffic are set once the walk has begun. ahead is set if it refreshes.
	walker  *walk.Walker
	traffic *traffic
	ahead   *readAhead
	// finally, if set, gives tasks for the end of the walk.
	finally func() []walk.Task
	// unknownProvider, if set, is asked before a provider is configured with unknown values. Its errors stand for the provider's.
	unknownProvider func(addr addrs.AbsProviderConfig, unknown []string) hcl.Diagnostics
	// families has the provider blocks with for_each that the walk's graph uses.
	families map[addrs.AbsProviderConfig]*family

	mu          sync.Mutex
	modules     map[addrs.Module][]*eval.Module
	expansions  map[expansionKey][]addrs.InstanceKey
	configured  map[addrs.AbsProviderConfig]tfproto.Provider
	leases      map[addrs.ConfigResource][]*lease
	nullOutputs []plan.ModuleOutput
}

// expansionKey names a module call or a resource block in one module instance.
type expansionKey struct {
	module   addrs.ModuleInstance
	call     string
	resource addrs.Resource
}

// visitor does the work that differs between walks.
type visitor interface {
	// resource visits a Block of a managed resource or a data source, an Orphans node or an operation.
	resource(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics)
	// rootOutput takes an output's value, which is cty.NilVal if the output is to go.
	rootOutput(name string, value cty.Value)
}

func (p *prepared) newRun(ctx context.Context, s settings) *run {
	r := &run{
		prepared: p, settings: s, Events: p.Events.concealing(), checks: checks.New(p.Config),
		expansions: map[expansionKey][]addrs.InstanceKey{},
		configured: map[addrs.AbsProviderConfig]tfproto.Provider{},
		leases:     map[addrs.ConfigResource][]*lease{},
	}
	world := &eval.World{Dir: p.Dir.Path, Workspace: p.Workspace, Applying: s.mode.applies(), Functions: r.functions(ctx)}
	r.root = eval.NewRoot(p.Config, world)
	r.modules = map[addrs.Module][]*eval.Module{{}: {r.root}}
	return r
}

// walk visits the graph, and then closes whatever a failure has left open.
func (r *run) walk(ctx context.Context, g *graph.Graph, v visitor) hcl.Diagnostics {
	return r.walkWith(ctx, g, func(node *graph.Node) ([]walk.Task, hcl.Diagnostics) { return r.visit(ctx, node, v) })
}

func (r *run) walkWith(ctx context.Context, g *graph.Graph, visit walk.Visit) hcl.Diagnostics {
	stopped := make(chan struct{})
	keepRunning := context.AfterFunc(ctx, func() {
		defer close(stopped)
		r.Pool.Stop(context.WithoutCancel(ctx))
	})
	options := walk.Options{Slots: r.Parallelism.slots(), KeepGoing: r.mode == inspecting, Finally: r.finally}
	if r.ahead != nil {
		options.Done, options.Finally = r.ahead.reached, r.ahead.finally
		// The sooner -refresh=changed finds a change, the more of its reads overlap with the rest of the walk.
		options.DepthFirst = r.sessions != nil
	}
	r.families = r.findFamilies(g)
	r.walker = walk.New(g, options, r.withProviderInstances(ctx, g, visit))
	r.traffic = r.newTraffic(ctx)
	diags := r.walker.Run(ctx)
	r.traffic.close()
	if !keepRunning() {
		<-stopped
	}
	for block := range r.leases {
		diags = append(diags, r.closeEphemerals(ctx, block)...)
	}
	for addr := range r.configured {
		r.closeProvider(addr)
	}
	return r.Events.secrets.scrub(diags)
}

func (r *run) visit(ctx context.Context, node *graph.Node, v visitor) ([]walk.Task, hcl.Diagnostics) {
	switch node.Kind {
	case graph.ModuleExpand:
		return nil, r.expandModule(node.Module)
	case graph.Variable:
		return nil, r.evaluateVariable(node)
	case graph.Local:
		return nil, r.evaluateLocal(node)
	case graph.Output:
		return nil, r.evaluateOutput(node, v)
	case graph.OutputDestroy:
		v.rootOutput(node.Name, cty.NilVal)
	case graph.Check:
		return nil, r.evaluateCheck(node)
	case graph.ProviderOpen:
		return nil, r.openProvider(ctx, node.Provider)
	case graph.ProviderClose:
		// Until the walk ends, -refresh=changed may find that it has more to read.
		if r.sessions == nil {
			r.closeProvider(node.Provider)
		}
	case graph.EphemeralClose:
		if r.sessions == nil {
			return nil, r.closeEphemerals(ctx, node.Addr())
		}
	case graph.Action, graph.Invoke:
		if actions, ok := v.(actionVisitor); ok {
			return actions.action(ctx, node)
		}
	case graph.Root, graph.Barrier, graph.ModuleClose, graph.ProviderInherited, graph.Provisioner:
	default:
		if node.Resource.Mode == addrs.Ephemeral && r.mode != validating {
			return r.openEphemerals(ctx, node)
		}
		return v.resource(ctx, node)
	}
	return nil, nil
}

// instancesOf gives the instances of a module that has been expanded.
func (r *run) instancesOf(path addrs.Module) []*eval.Module {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.modules[path]
}

// register makes a block's checkable objects known, while planning.
func (r *run) register(block string, instances func() []string) {
	if r.mode.plans() {
		r.checks.Register(block, instances())
	}
}

// failure says how a failed precondition or postcondition is reported.
func (r *run) failure(summary string) checks.Failure {
	if !r.mode.enforcesConditions() {
		return checks.Failure{Summary: summary, Severity: hcl.DiagWarning}
	}
	return checks.Failure{Summary: summary, Severity: hcl.DiagError}
}

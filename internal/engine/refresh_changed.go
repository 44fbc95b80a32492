package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/statefile"
)

// partialRefresh is one walk of -refresh=changed. It plans objects as they are stored, and has those read in the
// background that turn out to change, with all that feeds them. If one has drifted, the next walk plans with what was read.
type partialRefresh struct {
	planner *planner
	// wanted are the objects that earlier walks have read.
	wanted map[objectKey]bool

	mu sync.Mutex
	// unread has the objects that are taken on trust so far. byScope lists them under each module instance that they are in.
	unread  map[objectKey]trusted
	byScope map[blockScope][]objectKey
	// traced has the places whose feeders have been started, and checking the objects whose reads have.
	traced   map[blockScope]bool
	checking []trusted
	drifted  bool
	// loads give each object's first upgrade to an idle slot or to the walk. The session recalls the answer.
	loads map[objectKey]*sync.Once
}

type trusted struct {
	kind  *kind
	entry statefile.Entry
}

// blockScope is the instances of a block that lie within one module instance.
type blockScope struct {
	block  addrs.ConfigResource
	within addrs.ModuleInstance
}

// walkUntilSettled gives the planner of the last walk. Only -refresh=changed may need more than one.
func (p *planner) walkUntilSettled(ctx context.Context, g *graph.Graph) (*planner, hcl.Diagnostics) {
	// A destroy changes all that it looks at.
	if !p.request.RefreshChanged || p.request.Mode != plan.Normal {
		return p, p.walkGraph(ctx, g)
	}
	kept := &sessions{byConfig: map[addrs.AbsProviderConfig]*session{}}
	defer kept.close()
	wanted, told := map[objectKey]bool{}, &firstTimes{tell: p.Events.Object, earlier: map[Event]bool{}, now: map[Event]bool{}}
	for {
		p.sessions, p.Events.Object = kept, told.filter
		p.partial = &partialRefresh{
			planner: p, wanted: wanted, loads: map[objectKey]*sync.Once{},
			unread: map[objectKey]trusted{}, byScope: map[blockScope][]objectKey{}, traced: map[blockScope]bool{},
		}
		diags := p.walkGraph(ctx, g)
		if !p.partial.drifted || ctx.Err() != nil {
			return p, diags
		}
		// Each walk wants more than the one before, so they come to an end.
		for _, checked := range p.partial.checking {
			wanted[keyOfEntry(checked.entry)] = true
		}
		maps.Copy(told.earlier, told.now)
		// What it has to say, it has said for the first walk.
		p, _ = p.newPlanner(ctx, p.request)
	}
}

// objectTask is the planning of one object.
func (p *planner) objectTask(ctx context.Context, k *kind, key objectKey, work func(context.Context, *kind) hcl.Diagnostics) walk.Task {
	return p.providerTask(ctx, k, key.addr, func(ctx context.Context, k *kind) hcl.Diagnostics {
		diags := work(ctx, p.forObject(k, key))
		// A failure may come of a stale value, just as a change may.
		if p.partial != nil && (diags.HasErrors() || p.wouldChange(key)) {
			p.partial.check(k.node, key)
		}
		return diags
	})
}

// forObject gives a kind whose provider is not asked again what an earlier walk has asked about the object.
func (p *planner) forObject(k *kind, key objectKey) *kind {
	if p.partial == nil || k.lane == nil {
		return p.Testing.kindFor(k, key.addr)
	}
	own := *k
	own.provider = k.lane.session.recalling(k.provider, key)
	return &own
}

func (p *planner) wouldChange(key objectKey) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	change := p.current[key.addr]
	return key.deposed != "" || change != nil && (len(change.Ops) > 0 || change.Import != nil)
}

// loadAhead has an object upgraded while the walk waits for the far side, as it does for data sources.
func (r *partialRefresh) loadAhead(k *kind, entry statefile.Entry) {
	key, ctx := keyOfEntry(entry), trace.About(k.lane.ctx, entry.Addr)
	k.lane.run.walker.Spare(k.node, func() {
		r.firstLoad(key).Do(func() {
			if ctx.Err() == nil {
				_, _ = r.planner.load(ctx, r.planner.forObject(k, key), entry) // The walk meets an error again.
			}
		})
	})
}

func (r *partialRefresh) firstLoad(key objectKey) *sync.Once {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.loads[key] == nil {
		r.loads[key] = new(sync.Once)
	}
	return r.loads[key]
}

// skips reports whether an object is planned as it is stored, and notes it if so.
func (r *partialRefresh) skips(k *kind, entry statefile.Entry) bool {
	key := keyOfEntry(entry)
	if r == nil || r.wanted[key] {
		return false
	}
	// This waits for a load ahead that is under way, and calls off one that is not.
	r.firstLoad(key).Do(func() {})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unread[key] = trusted{k, entry}
	for within := entry.Addr.Module; ; within = within.Parent() {
		scope := blockScope{entry.Addr.Config(), within}
		r.byScope[scope] = append(r.byScope[scope], key)
		if within.IsRoot() {
			return true
		}
	}
}

// check starts the reads of an object and of those that feed it, all of which have been planned by now.
func (r *partialRefresh) check(node *graph.Node, key objectKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	keys := []objectKey{key}
	if place := (blockScope{node.Addr(), key.addr.Module}); node.Plan != nil && !r.traced[place] {
		r.traced[place] = true
		keys = append(keys, r.takeFeeders(node.Plan.Dependencies, key.addr.Module)...)
	}
	r.startReads(keys)
}

// checkFeeders starts the reads of the objects that feed an action or a condition in a module instance.
func (r *partialRefresh) checkFeeders(blocks []addrs.ConfigResource, in addrs.ModuleInstance) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.startReads(r.takeFeeders(blocks, in))
}

func (r *partialRefresh) takeFeeders(blocks []addrs.ConfigResource, in addrs.ModuleInstance) (keys []objectKey) {
	for _, block := range blocks {
		scope := blockScope{block, sharedInstance(in, block.Module)}
		keys = append(keys, r.byScope[scope]...)
		delete(r.byScope, scope)
	}
	return keys
}

func (r *partialRefresh) startReads(keys []objectKey) {
	for _, key := range keys {
		if object, isUnread := r.unread[key]; isUnread {
			delete(r.unread, key)
			r.checking = append(r.checking, object)
			r.planner.ahead.start(object.kind, object.entry, true)
		}
	}
}

// sharedInstance gives the innermost instance around a module instance whose module also holds the other module.
// Nothing in one instance of a call can feed another instance of the same call.
func sharedInstance(in addrs.ModuleInstance, other addrs.Module) (shared addrs.ModuleInstance) {
	calls := other.Calls()
	for n, step := range in.Steps() {
		if n == len(calls) || step.Call != calls[n] {
			break
		}
		shared = shared.Child(step.Call, step.Key)
	}
	return shared
}

// checkTasks wait for the reads that were started, and compare them with the stored objects.
func (r *partialRefresh) checkTasks(ctx context.Context) []walk.Task {
	if r == nil {
		return nil
	}
	tasks := make([]walk.Task, len(r.checking))
	for n, object := range r.checking {
		tasks[n] = task(ctx, object.entry.Addr, func(ctx context.Context) hcl.Diagnostics {
			before, after, diags := r.planner.fetch(ctx, object.kind, object.entry)
			r.mu.Lock()
			defer r.mu.Unlock()
			r.drifted = r.drifted || !diags.HasErrors() && !sameObject(before.Object, after.Object)
			return diags
		})
	}
	return tasks
}

func (r *partialRefresh) unreadObjects() []addrs.AbsResourceInstance {
	if r == nil {
		return nil
	}
	var unread []addrs.AbsResourceInstance
	for key := range r.unread {
		unread = append(unread, key.addr)
	}
	slices.SortFunc(unread, addrs.AbsResourceInstance.Compare)
	return unread
}

// firstTimes keeps a later walk from telling again of the reads that it only recalls.
type firstTimes struct {
	tell         func(Event)
	mu           sync.Mutex
	earlier, now map[Event]bool
}

func (f *firstTimes) filter(event Event) {
	action := Event{Addr: event.Addr, Deposed: event.Deposed, Action: event.Action}
	f.mu.Lock()
	f.now[action] = event.Stage == Completed && event.Addr.Resource.Mode != addrs.Ephemeral
	f.mu.Unlock()
	if f.tell != nil && (!f.earlier[action] || event.Stage == Failed) {
		f.tell(event)
	}
}

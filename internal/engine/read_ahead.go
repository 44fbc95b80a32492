package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/engine/pace"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/statefile"
)

// objectKey names an instance's current object, or one that is deposed.
type objectKey struct {
	addr    addrs.AbsResourceInstance
	deposed addrs.DeposedKey
}

func keyOfEntry(entry statefile.Entry) objectKey { return objectKey{entry.Addr, entry.Deposed} }

// readAhead reads stored objects before the walk reaches them: that takes a configured provider, and no other object's plan.
type readAhead struct {
	planner *planner
	ctx     context.Context
	// held has, for a node, the blocks that must not be read until it is complete.
	held map[*graph.Node][]*heldBlock

	mu    sync.Mutex
	reads map[objectKey]*earlyRead
}

type heldBlock struct {
	node    *graph.Node
	waiting atomic.Int32
}

func (p *planner) newReadAhead(ctx context.Context, g *graph.Graph) *readAhead {
	a := &readAhead{planner: p, ctx: ctx, held: map[*graph.Node][]*heldBlock{}, reads: map[objectKey]*earlyRead{}}
	if p.partial != nil && len(p.partial.wanted) > 0 {
		// The first walk has loaded all objects.
		return a
	}
	opens, sources := map[addrs.AbsProviderConfig]*graph.Node{}, map[addrs.ConfigResource]*graph.Node{}
	var blocks []*graph.Node
	for _, node := range g.Nodes() {
		switch {
		case node.Kind == graph.ProviderOpen:
			opens[node.Provider] = node
		case node.Kind == graph.Block && node.Resource.Mode != addrs.Managed:
			sources[node.Addr()] = node
		case node.Kind == graph.Block && len(p.byBlock[node.Addr()]) > 0:
			blocks = append(blocks, node)
		}
	}
	for _, node := range blocks {
		block := &heldBlock{node: node}
		hold := func(until *graph.Node) {
			block.waiting.Add(1)
			a.held[until] = append(a.held[until], block)
		}
		hold(opens[node.Provider])
		if len(sources) == 0 {
			continue
		}
		// These may open the way to the far side, as a tunnel or a login does.
		for _, dependency := range node.Plan.Dependencies {
			source := sources[dependency]
			if source != nil && (source.Resource.Mode == addrs.Ephemeral || source.Provider.Provider != node.Provider.Provider) {
				hold(source)
			}
		}
	}
	return a
}

// reached starts the reads that have only waited for a node.
func (a *readAhead) reached(node *graph.Node) {
	var free []*graph.Node
	for _, block := range a.held[node] {
		if block.waiting.Add(-1) == 0 {
			free = append(free, block.node)
		}
	}
	// The first to be offered are admitted at once.
	walker := a.planner.walker
	slices.SortStableFunc(free, func(x, y *graph.Node) int { return walker.Chain(y) - walker.Chain(x) })
	for _, block := range free {
		a.startBlock(block)
	}
}

func (a *readAhead) startBlock(node *graph.Node) {
	k, diags := a.planner.kindOf(node)
	switch {
	case diags.HasErrors():
	case k.family != nil:
		a.startWithInstances(k)
	case k.lane != nil:
		// One that an instance of another provider block has made is read only if the configuration claims it.
		a.startAll(k, slices.DeleteFunc(a.readable(k), func(entry statefile.Entry) bool {
			return entry.Object.ProviderKey.Kind() != addrs.KindNone
		}))
	}
}

// startWithInstances starts no process: an object is read once its instance runs for some other reason. That is only
// if its address shows that the configuration will choose the instance that it is stored with.
func (a *readAhead) startWithInstances(k *kind) {
	p := a.planner
	choice := p.providerChoice(k.node)
	byKey := map[addrs.InstanceKey][]statefile.Entry{}
	for _, entry := range a.readable(k) {
		if key, known := choice.fromAddress(entry.Addr); known && p.madeBy(entry) == k.config.Instance(key) {
			byKey[key] = append(byKey[key], entry)
		}
	}
	for key, entries := range byKey {
		k.family.onceRunning(key, func() {
			own := k.withKey(key)
			p.connect(own)
			a.startAll(own, entries)
		})
	}
}

func (a *readAhead) startAll(k *kind, entries []statefile.Entry) {
	for _, entry := range entries {
		if partial := a.planner.partial; partial != nil {
			partial.loadAhead(k, entry)
		} else {
			a.start(k, entry, len(k.node.Plan.Dependencies) > 0)
		}
	}
}

// readable leaves to the walk each object whose read depends on whether an instance claims it, which is not known yet.
func (a *readAhead) readable(k *kind) []statefile.Entry {
	p, node := a.planner, k.node
	var all []statefile.Entry
	for _, addr := range p.byBlock[node.Addr()] {
		resource := p.previous.Resources[addr]
		var entries []statefile.Entry
		for key, stored := range resource.Objects {
			entry := statefile.Entry{Addr: addr.Instance(key.Instance), Deposed: key.Deposed, Provider: resource.Provider, Object: stored}
			removal := p.newChange(entry.Addr, entry.Deposed, k.config)
			p.orderRemoval(removal, stored)
			if p.selection.admitsOrphan(node, plan.CandidateOf(entry)) && !p.goesUnread(removal) {
				entries = append(entries, entry)
			}
		}
		slices.SortFunc(entries, func(x, y statefile.Entry) int { return x.Addr.Compare(y.Addr) })
		all = append(all, entries...)
	}
	return all
}

func (a *readAhead) finally() []walk.Task { return a.planner.partial.checkTasks(a.ctx) }

// answer is an object as a provider has given it.
type answer struct {
	object *object
	diags  hcl.Diagnostics
}

func newAnswer(o *object, diags hcl.Diagnostics) *answer { return &answer{o, diags} }

// earlyRead is the load and the read of one object, in the background. A nil one has no answers.
type earlyRead struct {
	kind *kind
	// taken is set by the slot that runs it, or by the walk if that comes first.
	taken atomic.Bool
	// Each answer is set before its channel is closed, unless the walk has to get it by itself.
	load, read   *answer
	loaded, done chan struct{}
}

// start offers an object's read to its provider's gate or, where the parallelism is limited, to a slot that is idle.
func (a *readAhead) start(k *kind, entry statefile.Entry, isEarly bool) {
	e := &earlyRead{kind: k, loaded: make(chan struct{}), done: make(chan struct{})}
	a.mu.Lock()
	a.reads[keyOfEntry(entry)] = e
	a.mu.Unlock()
	l := k.lane
	ctx := trace.About(l.ctx, entry.Addr)
	if l.gate == nil {
		l.run.walker.Spare(k.node, func() {
			if ctx.Err() == nil && !e.taken.Swap(true) {
				a.perform(e, entry, l.pacer.BeginEarly(ctx))
			}
		})
		return
	}
	e.taken.Store(true)
	request := l.request(k.node, "refresh")
	request.Early = isEarly
	l.reading.Add(1)
	l.gate.Submit(ctx, request, func(call *pace.Call) {
		go func() {
			defer l.reading.Done()
			a.perform(e, entry, call)
		}()
	})
}

func (a *readAhead) perform(e *earlyRead, entry statefile.Entry, call *pace.Call) {
	defer close(e.done)
	announceLoad := sync.OnceFunc(func() { close(e.loaded) })
	defer announceLoad()
	if call == nil {
		return
	}
	var load, read *answer
	defer func() {
		// After a panic the walk does the work again, and reports it.
		panicked := recover() != nil
		if call.End(read == nil || read.diags.HasErrors()) && !panicked {
			e.read = read
			if read == nil {
				e.load = load
			}
		}
	}()
	direct := *e.kind
	direct.provider = direct.lane.session
	k := a.planner.forObject(&direct, keyOfEntry(entry))
	load = newAnswer(a.planner.load(call.Context, k, entry))
	if !load.diags.HasErrors() {
		e.load = load
		announceLoad()
		read = newAnswer(k.read(call.Context, entry.Addr, load.object))
	}
}

// claim gives the early read of an object, or nil if the caller is to do the work in its own slot.
func (a *readAhead) claim(k *kind, entry statefile.Entry) *earlyRead {
	take := func() *earlyRead {
		a.mu.Lock()
		defer a.mu.Unlock()
		e := a.reads[keyOfEntry(entry)]
		delete(a.reads, keyOfEntry(entry))
		return e
	}
	e := take()
	if e == nil && k.lane != nil && k.lane.gate != nil {
		a.start(k, entry, false)
		e = take()
	}
	if e == nil || !e.taken.Swap(true) {
		return nil
	}
	return e
}

func (e *earlyRead) awaitLoad() *answer {
	if e == nil {
		return nil
	}
	e.await(e.loaded)
	return e.load
}

func (e *earlyRead) awaitRead() *answer {
	if e == nil {
		return nil
	}
	e.await(e.done)
	return e.read
}

// await always leaves its slot to others. That breaks no limit, as the read has a slot of its own then.
func (e *earlyRead) await(stage <-chan struct{}) {
	select {
	case <-stage:
	default:
		e.kind.lane.run.walker.Aside(e.kind.node, func() { <-stage })
	}
}

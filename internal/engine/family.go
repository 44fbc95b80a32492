package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/refs"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/eval/body"
)

// family is the instances of a provider block with for_each, in one walk. An instance's process starts when the first
// task needs it. It ends when no task holds it, and no block is left whose instances may yet choose it.
type family struct {
	run   *run
	addr  addrs.AbsProviderConfig
	block *refs.Provider
	// settings has each instance's configuration. It is set when the block is visited, which all its users wait for.
	settings map[addrs.InstanceKey]cty.Value

	mu      sync.Mutex
	members map[addrs.InstanceKey]*member
	// undecided counts the nodes that have not yet said which instances they need.
	undecided int
}

// member is one instance of a provider block. Its family's mutex guards all but the start.
type member struct {
	holds   int
	running bool
	// waiting is work that is worth doing only if the instance runs anyway.
	waiting []func()

	starting sync.Once
	failure  hcl.Diagnostics
}

func (r *run) findFamilies(g *graph.Graph) map[addrs.AbsProviderConfig]*family {
	families := map[addrs.AbsProviderConfig]*family{}
	for _, node := range g.Nodes() {
		if node.Kind != graph.ProviderOpen || r.mode == inspecting {
			continue
		}
		addr := node.Provider
		block := r.outline.Module(addr.Module).Providers[graph.ProviderName{Provider: addr.Provider, Alias: addr.Alias}]
		if block != nil && block.Config.ForEach != nil {
			families[addr] = &family{run: r, addr: addr, block: block, members: map[addrs.InstanceKey]*member{}}
		}
	}
	return families
}

// expand evaluates the configuration of every instance, and starts none.
func (f *family) expand(ctx context.Context, module *eval.Module) hcl.Diagnostics {
	if f.block.Broken || f.run.Testing.configures(f.addr) {
		return nil
	}
	r, scope := f.run, module.Scope(f.block.References)
	iterations, diags := eval.Expand(config.Repetition{ForEach: f.block.Config.ForEach}, scope, r.mode == validating)
	if iterations == nil && !diags.HasErrors() {
		iterations = []eval.Iteration{{Kind: addrs.KindString}}
	}
	if r.mode == validating && f.block.Config.Empty {
		return diags
	}
	f.settings = make(map[addrs.InstanceKey]cty.Value, len(iterations))
	for _, iteration := range iterations {
		value, more := r.providerSettings(f.addr, f.block.Config.Body, iteration.Scope(scope))
		if !more.HasErrors() {
			f.settings[iteration.Key] = value
		}
		if !more.HasErrors() && r.mode == validating {
			more = append(more, f.configure(ctx, iteration.Key)...)
		}
		diags = append(diags, diag.About(more, f.addr.Instance(iteration.Key))...)
	}
	return diags
}

func (f *family) configure(ctx context.Context, key addrs.InstanceKey) hcl.Diagnostics {
	addr := f.addr.Instance(key)
	if f.run.Testing.configures(f.addr) {
		return f.run.configureForTest(ctx, addr)
	}
	return diag.About(body.Locate(f.run.configure(ctx, addr, f.settings[key]), f.block.Config.Body), addr)
}

// has is true of any key where a test has put a provider of its own in the block's place.
func (f *family) has(key addrs.InstanceKey) bool {
	_, ok := f.settings[key]
	return ok || f.run.Testing.configures(f.addr)
}

// keys lists the instances, for a message.
func (f *family) keys() []string {
	var names []string
	for _, key := range slices.SortedFunc(maps.Keys(f.settings), addrs.InstanceKey.Compare) {
		name, _ := key.AsString()
		names = append(names, name)
	}
	return names
}

// member is called under the lock.
func (f *family) member(key addrs.InstanceKey) *member {
	if f.members[key] == nil {
		f.members[key] = &member{}
	}
	return f.members[key]
}

// hold keeps an instance from ending until release is called. A nil family has nothing to hold.
func (f *family) hold(key addrs.InstanceKey) (release func()) {
	if f == nil {
		return func() {}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.member(key)
	m.holds++
	return func() {
		f.mu.Lock()
		m.holds--
		f.mu.Unlock()
		f.endIfUnused(key)
	}
}

// holdAll is hold for a node that may come to need any instance.
func (f *family) holdAll() (release func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.undecided++
	return func() {
		var keys []addrs.InstanceKey
		f.mu.Lock()
		f.undecided--
		if f.undecided == 0 {
			keys = slices.Collect(maps.Keys(f.members))
		}
		f.mu.Unlock()
		for _, key := range keys {
			f.endIfUnused(key)
		}
	}
}

// endIfUnused leaves the instances of -refresh=changed be: until its walk ends, it may find that it has more to read.
func (f *family) endIfUnused(key addrs.InstanceKey) {
	f.mu.Lock()
	m := f.member(key)
	ends := m.running && m.holds == 0 && f.undecided == 0 && f.run.sessions == nil
	m.running = m.running && !ends
	f.mu.Unlock()
	if ends {
		f.run.closeProvider(f.addr.Instance(key))
	}
}

// start has an instance that is being held running. Only the first caller gets its warnings, and each gets its errors.
func (f *family) start(ctx context.Context, key addrs.InstanceKey) (diags hcl.Diagnostics) {
	f.mu.Lock()
	m := f.member(key)
	f.mu.Unlock()
	m.starting.Do(func() {
		// This stands if configuring panics.
		m.failure = walk.NotStarted()
		diags = f.configure(ctx, key)
		if diags.HasErrors() {
			m.failure = diags
			f.run.closeProvider(f.addr.Instance(key))
			return
		}
		m.failure = nil
		f.mu.Lock()
		defer f.mu.Unlock()
		m.running = true
		for _, work := range m.waiting {
			work()
		}
		m.waiting = nil
	})
	if m.failure != nil {
		return slices.Clone(m.failure)
	}
	return diags
}

// onceRunning does work, which must not block, when the instance runs. It may never be done.
func (f *family) onceRunning(key addrs.InstanceKey, work func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.member(key); m.running {
		work()
	} else {
		m.waiting = append(m.waiting, work)
	}
}

// providerOf gives a node's provider, with the key that an operation has been planned with.
func providerOf(node *graph.Node) addrs.AbsProviderConfig {
	if node.Change == nil {
		return node.Provider
	}
	return node.Provider.Instance(node.Change.Provider.Key)
}

// withProviderInstances has each node hold the instances that it may need until it has been visited, and
// has the instance of an operation running for its visit.
func (r *run) withProviderInstances(ctx context.Context, g *graph.Graph, visit walk.Visit) walk.Visit {
	releases := map[*graph.Node]func(){}
	for _, node := range g.Nodes() {
		switch f := r.families[node.Provider]; {
		case f == nil || !callsProvider(node):
		case node.Change != nil:
			releases[node] = f.hold(node.Change.Provider.Key)
		default:
			releases[node] = f.holdAll()
		}
	}
	return func(node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
		if release := releases[node]; release != nil {
			defer release()
		}
		if node.Change == nil || !callsProvider(node) {
			return visit(node)
		}
		diags := r.checkStoredProvider(node.Change.Addr, node.Change.Provider, node.Provider)
		if f := r.families[node.Provider]; f != nil && !diags.HasErrors() {
			diags = f.start(ctx, node.Change.Provider.Key)
		}
		if diags.HasErrors() {
			return nil, diags
		}
		tasks, more := visit(node)
		return tasks, append(diags, more...)
	}
}

// callsProvider is for the nodes that have a provider.
func callsProvider(node *graph.Node) bool {
	switch node.Kind {
	case graph.ProviderOpen, graph.ProviderInherited, graph.ProviderClose, graph.EphemeralClose, graph.Forget, graph.Verify:
		return false
	default:
		return true
	}
}

// providerTask is work on one object with a kind whose instance, if it has one, runs for that long.
// It must be made while its node is being visited.
func (r *run) providerTask(
	ctx context.Context, k *kind, addr addrs.AbsResourceInstance, work func(context.Context, *kind) hcl.Diagnostics,
) walk.Task {
	if k.refusal != nil {
		return func() hcl.Diagnostics { return diag.About(k.refusal, addr) }
	}
	if k.family == nil {
		return task(ctx, addr, func(ctx context.Context) hcl.Diagnostics { return work(ctx, k) })
	}
	release := k.family.hold(k.config.Key)
	return task(ctx, addr, func(about context.Context) hcl.Diagnostics {
		defer release()
		diags := k.family.start(ctx, k.config.Key)
		if diags.HasErrors() {
			return diags
		}
		r.connect(k)
		return append(diags, work(about, k)...)
	})
}

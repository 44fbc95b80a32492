package engine

import (
	"cmp"
	"context"
	"strconv"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/pace"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/tfproto"
)

// Parallelism says how many provider calls are made at a time. The zero value paces the reads of a plan, and makes ten of the rest.
type Parallelism struct {
	// Limit, if set, holds for all calls together.
	Limit int
	// Auto paces the operations of an apply too.
	Auto bool
}

// Check refuses a parallelism that makes no sense.
func (p Parallelism) Check() hcl.Diagnostics {
	switch {
	case p.Limit < 0:
		return diag.Errorf("Invalid parallelism", "The parallelism must be at least 1.")
	case p.Limit > 0 && p.Auto:
		return diag.Errorf("Invalid parallelism", "The parallelism cannot be both automatic and a number.")
	}
	return nil
}

func (p Parallelism) slots() int { return cmp.Or(p.Limit, pace.Floor) }

// traffic paces the provider calls of one walk. A nil one leaves them to the walk's slots.
type traffic struct {
	run *run
	// ctx ends with the walk, and with it the pacers.
	ctx context.Context
	end context.CancelFunc

	mu     sync.Mutex
	pacers map[addrs.Provider]*pace.Pacer
	lanes  map[addrs.AbsProviderConfig]*lane
}

// lane is the way to one provider configuration.
type lane struct {
	run     *run
	config  addrs.AbsProviderConfig
	session *session
	pacer   *pace.Pacer
	// gate is nil if the parallelism is limited.
	gate *pace.Gate
	// ctx is that of the reads ahead, which reading counts from when they are offered to the gate.
	ctx     context.Context
	cancel  context.CancelFunc
	reading sync.WaitGroup
}

func (r *run) newTraffic(ctx context.Context) *traffic {
	if r.mode != planning && r.mode != refreshing && (!r.mode.applies() || !r.Parallelism.Auto) {
		return nil
	}
	t := &traffic{run: r, pacers: map[addrs.Provider]*pace.Pacer{}, lanes: map[addrs.AbsProviderConfig]*lane{}}
	t.ctx, t.end = context.WithCancel(ctx)
	return t
}

func (t *traffic) open(addr addrs.AbsProviderConfig, s *session) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pacers[addr.Provider] == nil {
		t.pacers[addr.Provider] = pace.New(pace.Options{Slots: t.run.Parallelism.slots(), Changes: t.run.mode.applies()})
		context.AfterFunc(t.ctx, t.pacers[addr.Provider].Close)
	}
	l := &lane{run: t.run, config: addr, session: s, pacer: t.pacers[addr.Provider]}
	l.ctx, l.cancel = context.WithCancel(t.ctx)
	if t.run.Parallelism.Limit == 0 {
		name := "limit of " + addr.String()
		l.gate = l.pacer.NewGate(func(limit int) { trace.Level(t.ctx, addr.Provider.Type, name, limit) })
	}
	t.lanes[addr] = l
}

func (t *traffic) lane(addr addrs.AbsProviderConfig) *lane {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lanes[addr]
}

// drain ends the reads ahead that nothing has come for, and waits for them.
func (t *traffic) drain(addr addrs.AbsProviderConfig) {
	if l := t.lane(addr); l != nil {
		l.cancel()
		l.reading.Wait()
	}
}

// close comes after the walk.
func (t *traffic) close() {
	if t == nil {
		return
	}
	t.end()
	for _, l := range t.lanes {
		l.reading.Wait()
	}
}

// change runs an operation of an apply once its provider's gate admits it. Nothing of it is on record before that.
func (t *traffic) change(ctx context.Context, node *graph.Node, operate func() hcl.Diagnostics) hcl.Diagnostics {
	l := t.lane(providerOf(node))
	if l == nil || node.Kind == graph.Verify || node.Kind == graph.Forget {
		return operate()
	}
	diags := walk.NotStarted()
	l.run.walker.Aside(node, func() {
		call := l.gate.Enter(ctx, l.request(node, strconv.Itoa(int(node.Kind))))
		if call == nil {
			return
		}
		returned := false
		defer func() {
			if !returned {
				// After a panic the walk starts nothing further, so nor must the gates.
				t.end()
				l.pacer.Close()
			}
			call.End(diags.HasErrors())
		}()
		diags, returned = operate(), true
	})
	return diags
}

// lendSlot is for an operation's wait for the journal. One that has passed a gate has no slot to lend.
func (a *applier) lendSlot(wait func()) {
	if a.traffic != nil {
		wait()
	} else {
		a.walker.Lend(wait)
	}
}

func (l *lane) request(node *graph.Node, action string) pace.Request {
	return pace.Request{
		Class: action + " " + node.Resource.Type, Priority: l.run.walker.Chain(node), Patient: node.Resource.Mode == addrs.Data,
	}
}

// attempt is one try at a call that changes nothing, and so may be made again.
type attempt func(context.Context, tfproto.Provider) hcl.Diagnostics

// gated makes a call once the gate admits it, and leaves the caller's slot to others meanwhile.
func (l *lane) gated(ctx context.Context, node *graph.Node, action string, try attempt) (diags hcl.Diagnostics) {
	if l.gate == nil {
		return l.inSlot(ctx, try)
	}
	var call *pace.Call
	counts := false
	l.run.walker.Aside(node, func() {
		call = l.gate.Enter(ctx, l.request(node, action))
		if call != nil {
			diags, counts = finish(call, l.session.Provider, try)
		}
	})
	switch {
	case counts || call != nil && ctx.Err() != nil:
		return diags
	case ctx.Err() != nil:
		return walk.NotStarted()
	}
	return l.inSlot(ctx, try)
}

// inSlot makes a call as Terraform would. It is made again if it fails while other calls are bolder than that.
func (l *lane) inSlot(ctx context.Context, try attempt) hcl.Diagnostics {
	for {
		call, provider := l.pacer.Begin(ctx), l.session.Provider
		if l.pacer.Stalled() {
			provider = l.session.relief(ctx, l.run.Pool, l.config.Provider)
		}
		if diags, counts := finish(call, provider, try); counts || ctx.Err() != nil {
			return diags
		}
	}
}

// finish makes a call that has begun, and ends it even after a panic.
func finish(call *pace.Call, provider tfproto.Provider, try attempt) (diags hcl.Diagnostics, counts bool) {
	defer func() { counts = call.End(diags.HasErrors()) }()
	return try(call.Context, provider), false
}

// pacedProvider sends through a lane those calls of a plan that may reach the far side.
type pacedProvider struct {
	tfproto.Provider
	lane *lane
	node *graph.Node
}

func (p pacedProvider) Read(ctx context.Context, request tfproto.ReadRequest) (read tfproto.Object, diags hcl.Diagnostics) {
	diags = p.lane.gated(ctx, p.node, "read", func(ctx context.Context, to tfproto.Provider) (diags hcl.Diagnostics) {
		read, diags = to.Read(ctx, request)
		return diags
	})
	return read, diags
}

func (p pacedProvider) ReadData(ctx context.Context, typeName string, config, meta cty.Value) (read cty.Value, diags hcl.Diagnostics) {
	diags = p.lane.gated(ctx, p.node, "data", func(ctx context.Context, to tfproto.Provider) (diags hcl.Diagnostics) {
		read, diags = to.ReadData(ctx, typeName, config, meta)
		return diags
	})
	return read, diags
}

func (p pacedProvider) Import(ctx context.Context, request tfproto.ImportRequest) (found []tfproto.ImportedObject, diags hcl.Diagnostics) {
	diags = p.lane.inSlot(ctx, func(ctx context.Context, to tfproto.Provider) (diags hcl.Diagnostics) {
		found, diags = to.Import(ctx, request)
		return diags
	})
	return found, diags
}

func (p pacedProvider) Plan(ctx context.Context, request tfproto.PlanRequest) (response tfproto.PlanResponse, diags hcl.Diagnostics) {
	diags = p.lane.inSlot(ctx, func(ctx context.Context, to tfproto.Provider) (diags hcl.Diagnostics) {
		response, diags = to.Plan(ctx, request)
		return diags
	})
	return response, diags
}

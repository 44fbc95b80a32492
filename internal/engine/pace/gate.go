package pace

import (
	"container/heap"
	"context"
	"time"
)

// Gate admits the calls of one provider configuration, as many at a time as its far side serves without delay.
type Gate struct {
	pacer  *Pacer
	report func(limit int)

	// The pacer's mutex guards the rest.
	limit    limit
	reported int
	classes  map[string]*usual
	waiting  line
	arrivals int
	underWay map[*Call]struct{}
}

// Request asks for a call to be admitted.
type Request struct {
	// Class names the calls that should take about as long as this one.
	Class string
	// The highest Priority goes first.
	Priority int
	// Early says that a walk in order might not make the call yet.
	Early bool
	// Patient says that the call may run a program of the user's, which is not to be cancelled lightly.
	Patient bool
}

// NewGate gives a gate that tells report of each new limit. That must not call the gate.
func (p *Pacer) NewGate(report func(limit int)) *Gate {
	g := &Gate{pacer: p, report: report, limit: limit{value: Floor}, classes: map[string]*usual{}, underWay: map[*Call]struct{}{}}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.gates = append(p.gates, g)
	return g
}

// Submit has admit called once, and it must neither block nor call the gate. It gets a call that
// it must see ended, or nil if the pacer has turned cautious or has been closed.
func (g *Gate) Submit(ctx context.Context, request Request, admit func(*Call)) {
	g.pacer.mu.Lock()
	defer g.pacer.mu.Unlock()
	g.arrivals++
	heap.Push(&g.waiting, &waiter{request, ctx, admit, g.arrivals})
	g.admit()
}

// Enter waits for what Submit would give.
func (g *Gate) Enter(ctx context.Context, request Request) *Call {
	admitted := make(chan *Call, 1)
	g.Submit(ctx, request, func(call *Call) { admitted <- call })
	return <-admitted
}

func (g *Gate) admit() {
	p := g.pacer
	for len(g.waiting) > 0 && (p.refuses() || len(g.underWay) < int(g.limit.value)) {
		next := heap.Pop(&g.waiting).(*waiter)
		if p.refuses() || next.ctx.Err() != nil {
			next.admit(nil)
			continue
		}
		if g.classes[next.Class] == nil {
			g.classes[next.Class] = &usual{}
		}
		call := p.begin(next.ctx, next.Early)
		g.underWay[call] = struct{}{}
		call.patient = next.Patient
		call.gate, call.class, call.load = g, g.classes[next.Class], len(g.underWay)
		call.class.begun++
		call.isSample = call.class.begun <= samplesKept
		next.admit(call)
	}
	if now := int(g.limit.value); now != g.reported {
		g.reported = now
		g.report(now)
	}
}

func (g *Gate) leave(call *Call, failed bool) {
	load := len(g.underWay)
	delete(g.underWay, call)
	if failed || g.pacer.cautious {
		return
	}
	now := time.Now()
	elapsed := now.Sub(call.start)
	s := sample{elapsed.Seconds(), max(call.load, load)}
	// A sample that had the far side to itself, as much as any call has under Terraform, is usual by definition.
	switch {
	case call.class.isLate(elapsed) && !call.isYardstick():
		g.limit.slow(s, call.class)
	case g.isBackedUp(now):
		g.limit.backedUp(s, call.class, load)
	default:
		g.limit.fast(len(g.waiting) > 0 || 2*load > int(g.limit.value))
	}
	call.class.learn(sample{s.seconds, call.load}, call.isSample)
}

// isBackedUp sees throttling before the calls that it has hit come back, which can take many times their usual time.
func (g *Gate) isBackedUp(now time.Time) bool {
	overdue := 0
	for call := range g.underWay {
		if call.class.isLate(now.Sub(call.start)) && !call.isYardstick() {
			overdue++
		}
	}
	return float64(overdue) > pushback*float64(max(len(g.underWay), 2*Floor))
}

func (c *Call) isYardstick() bool { return c.isSample && c.load <= Floor }

type waiter struct {
	Request
	ctx     context.Context
	admit   func(*Call)
	arrival int
}

// line is a heap with the most urgent waiter on top.
type line []*waiter

func (l line) Len() int      { return len(l) }
func (l line) Swap(i, j int) { l[i], l[j] = l[j], l[i] }

func (l line) Less(i, j int) bool {
	if l[i].Priority != l[j].Priority {
		return l[i].Priority > l[j].Priority
	}
	return l[i].arrival < l[j].arrival
}

func (l *line) Push(item any) { *l = append(*l, item.(*waiter)) }

func (l *line) Pop() any {
	last := len(*l) - 1
	item := (*l)[last]
	(*l)[last], *l = nil, (*l)[:last]
	return item
}

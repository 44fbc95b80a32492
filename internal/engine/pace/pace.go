// Package pace finds how many calls a provider can be given at a time, and falls back to Terraform's pace when one fails.
package pace

import (
	"context"
	"sync"
	"time"
)

const (
	// longestPause is the most that a far side is left alone for, to make up for a burst.
	longestPause = 2 * time.Second
	// A provider that ends no call for this long, and for ten times its slowest call, is taken to be deadlocked.
	// With no more calls than Terraform might make, a slow far side is the likelier cause.
	patienceWhenRaised, patience, longPatience = 5 * time.Second, time.Minute, 10 * time.Minute
)

// Options say what a pacer's calls are.
type Options struct {
	// Slots is the number of calls at a time that a walk in order may make.
	Slots int
	// Changes are never cancelled or made again. After a failure the gates stay at the floor.
	Changes bool
}

// Pacer watches the calls of all configurations of one provider, since they may share a far side.
//
// It is bold once it has made a call early, or more at a time than there are slots. A failure may then be its own doing.
// So it turns cautious for good: its gates admit nothing more, and Begin waits until the far side has had a rest.
type Pacer struct {
	options Options

	mu                              sync.Mutex
	gates                           []*Gate
	underWay                        map[*Call]struct{}
	bold, cautious, stalled, closed bool
	// busy is the time that all calls have taken, and slowest the longest of them.
	busy, slowest time.Duration
	lastProgress  time.Time
	watchdog      *time.Timer
	// rested is closed some time after the pacer has turned cautious and its calls have ended.
	rested chan struct{}
}

// New gives a pacer, which must be closed.
func New(options Options) *Pacer {
	return &Pacer{options: options, underWay: map[*Call]struct{}{}, rested: make(chan struct{})}
}

// Call is a call that is under way.
type Call struct {
	// Context is the one to make the call with.
	Context context.Context
	cancel  context.CancelFunc
	pacer   *Pacer
	start   time.Time
	// final is set if the call began after the rest.
	final bool

	// These are set if a gate has admitted it.
	gate              *Gate
	class             *usual
	load              int
	isSample, patient bool
}

// Begin starts a call that holds one of the walk's slots, and so passes no gate.
func (p *Pacer) Begin(ctx context.Context) *Call {
	p.mu.Lock()
	if !p.cautious {
		defer p.mu.Unlock()
		return p.begin(ctx, false)
	}
	p.mu.Unlock()
	select {
	case <-p.rested:
	case <-ctx.Done():
	}
	return &Call{Context: ctx, final: true}
}

// BeginEarly is Begin for a call that a walk in order might not make yet. It gives nil where a gate would.
func (p *Pacer) BeginEarly(ctx context.Context) *Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refuses() {
		return nil
	}
	return p.begin(ctx, true)
}

func (p *Pacer) refuses() bool { return p.closed || p.cautious && !p.options.Changes }

func (p *Pacer) begin(ctx context.Context, early bool) *Call {
	call := &Call{pacer: p, start: time.Now()}
	call.Context, call.cancel = context.WithCancel(ctx)
	if len(p.underWay) == 0 {
		p.lastProgress = call.start
	}
	p.underWay[call] = struct{}{}
	p.bold = p.bold || early || len(p.underWay) > p.options.Slots
	if p.bold && p.watchdog == nil && !p.options.Changes {
		p.watchdog = time.AfterFunc(time.Second, p.watch)
	}
	return call
}

// End reports whether the call's result counts. If it does not, the call is to be made again, after Begin.
func (c *Call) End(failed bool) (counts bool) {
	if c.final {
		return true
	}
	c.cancel()
	p := c.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.underWay, c)
	p.lastProgress = time.Now()
	elapsed := p.lastProgress.Sub(c.start)
	p.busy, p.slowest = p.busy+elapsed, max(p.slowest, elapsed)
	if c.gate != nil {
		c.gate.leave(c, failed)
	}
	switch {
	case failed && (p.bold || p.options.Changes):
		p.turnCautious()
	case c.gate != nil:
		c.gate.admit()
	}
	if p.cautious && !p.options.Changes && len(p.underWay) == 0 {
		// One call after another would have taken this long, so the far side's quota has made up for them by then.
		time.AfterFunc(min(p.busy, longestPause), func() { close(p.rested) })
	}
	return !failed || !p.bold || p.options.Changes
}

func (p *Pacer) turnCautious() {
	p.cautious = true
	for _, g := range p.gates {
		g.limit.value = Floor
		g.admit()
	}
}

// watch cancels calls that seem to wait for each other, as they do when each holds one connection of a pool and needs a second.
func (p *Pacer) watch() {
	p.mu.Lock()
	defer p.mu.Unlock()
	wait := patience
	if len(p.underWay) > p.options.Slots {
		wait = patienceWhenRaised
	}
	for call := range p.underWay {
		if call.patient {
			wait = longPatience
		}
	}
	if len(p.underWay) < 2 || time.Since(p.lastProgress) < max(wait, 10*p.slowest) {
		if !p.closed || len(p.underWay) > 0 {
			p.watchdog.Reset(time.Second)
		}
		return
	}
	p.stalled = true
	p.turnCautious()
	for call := range p.underWay {
		call.cancel()
	}
}

// Stalled reports whether calls were given up on. Their processes may never answer another.
func (p *Pacer) Stalled() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stalled
}

// Close turns away all that wait at the gates, and all that come later. It may be called again.
func (p *Pacer) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, g := range p.gates {
		g.admit()
	}
	if p.watchdog != nil && len(p.underWay) == 0 {
		p.watchdog.Stop()
	}
}

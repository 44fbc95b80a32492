// Package announce sends the intents of an apply's next operations to a store before those operations have a slot.
// Otherwise each slot is idle for a round trip between two operations.
package announce

import (
	"context"
	"sync"
	"time"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/plan"
)

const (
	// An early intent is withdrawn after freshFor, so that nothing starts long after the store was last heard from.
	freshFor = time.Second
	// A crash names an early intent though nothing was done. That is accepted only if a trip takes more than this share of a call.
	worthShare = 20
)

// Operation is what an intent says.
type Operation struct {
	Addr    addrs.AbsResourceInstance
	Deposed addrs.DeposedKey
	Op      plan.Op
}

// Journal is the part of an apply's journal that waits for the store.
type Journal interface {
	Intend(ctx context.Context, addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, op plan.Op) (backend.Intent, error)
	Record(ctx context.Context, intent backend.Intent, edits ...backend.Edit) error
}

// Early is a Journal that may have an intent stored before it is asked to.
type Early struct {
	journal  Journal
	upcoming func() []Operation
	closed   chan struct{}
	keepers  sync.WaitGroup

	mu    sync.Mutex
	early map[Operation]*announcement
	// begun has the start of each provider call under way. trip and call are the times that the last ones took.
	begun      map[backend.Intent]time.Time
	trip, call time.Duration
	failed     bool
}

type announcement struct {
	// intent and err are set when stored is closed.
	intent          backend.Intent
	err             error
	stored, claimed chan struct{}
}

// New takes the function that lists the operations next in line, which wait for nothing but a slot.
func New(journal Journal, upcoming func() []Operation) *Early {
	return &Early{
		journal: journal, upcoming: upcoming, closed: make(chan struct{}),
		early: map[Operation]*announcement{}, begun: map[backend.Intent]time.Time{},
	}
}

// Intend returns once the store has the intent, and announces those that come after it.
func (e *Early) Intend(
	ctx context.Context, addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, op plan.Op,
) (intent backend.Intent, err error) {
	operation := Operation{addr, deposed, op}
	made := e.claim(operation)
	e.announceUpcoming(ctx)
	if made == nil {
		intent, err = e.store(ctx, operation)
	} else {
		<-made.stored
		intent, err = made.intent, made.err
	}
	if err == nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.begun[intent] = time.Now()
	}
	return intent, err
}

// Record returns once the store has the result.
func (e *Early) Record(ctx context.Context, intent backend.Intent, edits ...backend.Edit) error {
	e.mu.Lock()
	if start, isCall := e.begun[intent]; isCall {
		e.call = time.Since(start)
		delete(e.begun, intent)
	}
	e.mu.Unlock()
	return e.timed(func() error { return e.journal.Record(ctx, intent, edits...) })
}

// Close withdraws the intents that no operation has come for, and waits until the store knows.
func (e *Early) Close() {
	close(e.closed)
	e.keepers.Wait()
}

func (e *Early) store(ctx context.Context, o Operation) (intent backend.Intent, err error) {
	err = e.timed(func() (err error) {
		intent, err = e.journal.Intend(ctx, o.Addr, o.Deposed, o.Op)
		return err
	})
	return intent, err
}

func (e *Early) timed(trip func() error) error {
	start := time.Now()
	err := trip()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.trip, e.failed = time.Since(start), e.failed || err != nil
	return err
}

// claim gives nothing once the journal has failed, which is then left to refuse the operation.
func (e *Early) claim(o Operation) *announcement {
	e.mu.Lock()
	defer e.mu.Unlock()
	made := e.early[o]
	if made == nil || e.failed {
		return nil
	}
	delete(e.early, o)
	close(made.claimed)
	return made
}

func (e *Early) announceUpcoming(ctx context.Context) {
	e.mu.Lock()
	defer e.mu.Unlock()
	pays := e.call > 0 && e.call < freshFor && e.trip*worthShare > e.call
	if !pays || e.failed || ctx.Err() != nil {
		return
	}
	upcoming := e.upcoming()
	for _, o := range upcoming {
		if e.early[o] == nil && len(e.early) < len(upcoming) {
			made := &announcement{stored: make(chan struct{}), claimed: make(chan struct{})}
			e.early[o] = made
			e.keepers.Go(func() { e.keep(ctx, o, made) })
		}
	}
}

// keep stores an intent, and withdraws it unless it is claimed in time.
func (e *Early) keep(ctx context.Context, o Operation, made *announcement) {
	made.intent, made.err = e.store(ctx, o)
	close(made.stored)
	select {
	case <-made.claimed:
	case <-time.After(freshFor):
	case <-ctx.Done():
	case <-e.closed:
	}
	e.mu.Lock()
	unclaimed := e.early[o] == made
	if unclaimed {
		delete(e.early, o)
	}
	e.mu.Unlock()
	if unclaimed && made.err == nil {
		// The journal keeps its own failure, and reports it when it finishes.
		_ = e.Record(ctx, made.intent)
	}
}

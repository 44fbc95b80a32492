package announce

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/plan"
)

// distantJournal takes a trip for each call.
type distantJournal struct {
	trip time.Duration

	mu       sync.Mutex
	last     backend.Intent
	open     map[backend.Intent]addrs.AbsResourceInstance
	mostOpen int
	err      error
}

func (j *distantJournal) Intend(_ context.Context, addr addrs.AbsResourceInstance, _ addrs.DeposedKey, _ plan.Op) (backend.Intent, error) {
	time.Sleep(j.trip)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return 0, j.err
	}
	j.last++
	j.open[j.last] = addr
	j.mostOpen = max(j.mostOpen, len(j.open))
	return j.last, nil
}

func (j *distantJournal) Record(_ context.Context, intent backend.Intent, _ ...backend.Edit) error {
	j.mu.Lock()
	delete(j.open, intent)
	err := j.err
	j.mu.Unlock()
	time.Sleep(j.trip)
	return err
}

func (j *distantJournal) openIntents() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.open)
}

// line is an apply with one slot, in which operation n + 1 is next when n begins.
type line struct {
	*Early
	t       *testing.T
	journal *distantJournal
	next    int
}

func newLine(t *testing.T, trip time.Duration) *line {
	l := &line{t: t, journal: &distantJournal{trip: trip, open: map[backend.Intent]addrs.AbsResourceInstance{}}}
	l.Early = New(l.journal, func() []Operation { return []Operation{{Addr: instance(l.next), Op: plan.Create}} })
	return l
}

func instance(n int) addrs.AbsResourceInstance {
	return addrs.AbsResource{Resource: addrs.Resource{Type: "test_object", Name: "r"}}.Instance(addrs.IntKey(n))
}

// operate gives how long the operation had to wait for its intent.
func (l *line) operate(ctx context.Context, call time.Duration) (time.Duration, error) {
	addr, start := instance(l.next), time.Now()
	l.next++
	intent, err := l.Intend(ctx, addr, "", plan.Create)
	waited := time.Since(start)
	if err != nil {
		return waited, err
	}
	l.journal.mu.Lock()
	if l.journal.open[intent] != addr {
		l.t.Errorf("%s begins, and the store does not know", addr)
	}
	l.journal.mu.Unlock()
	time.Sleep(call)
	return waited, l.Record(ctx, intent)
}

func (l *line) run(ctx context.Context, count int, call time.Duration) (waited time.Duration) {
	for range count {
		wait, err := l.operate(ctx, call)
		if err != nil {
			l.t.Fatal(err)
		}
		waited += wait
	}
	return waited
}

func TestIntentsGoAheadOnlyWhereTripsCostMuch(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		trip, call      time.Duration
		waits, mostOpen int
	}{
		"a distant store": {60 * ms, 600 * ms, 2, 2},
		"a near store":    {5 * ms, 600 * ms, 10, 1},
		"long calls":      {500 * ms, 5000 * ms, 10, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := newLine(t, c.trip)
				waited := l.run(t.Context(), 10, c.call)
				l.Close()
				if waited != time.Duration(c.waits)*c.trip || l.journal.mostOpen != c.mostOpen || l.journal.openIntents() > 0 {
					t.Errorf("waited %s, with at most %d intents open and %v left", waited, l.journal.mostOpen, l.journal.open)
				}
			})
		})
	}
}

func TestAnEarlyIntentDoesNotOutlastItsUse(t *testing.T) {
	const trip = 50 * time.Millisecond
	t.Run("stale", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			l := newLine(t, trip)
			defer l.Close()
			l.run(t.Context(), 3, trip)
			l.run(t.Context(), 1, time.Minute)
			if open, waited := l.journal.openIntents(), l.run(t.Context(), 1, trip); open > 0 || waited != trip {
				t.Errorf("%d intents are open, and the next operation waited %s", open, waited)
			}
		})
	})
	t.Run("interrupted", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			l := newLine(t, trip)
			defer l.Close()
			ctx, interrupt := context.WithCancel(t.Context())
			l.run(ctx, 3, trip)
			interrupt()
			synctest.Wait()
			if l.journal.openIntents() > 0 {
				t.Error("an intent is still open")
			}
		})
	})
	t.Run("after a failure", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			l := newLine(t, trip)
			defer l.Close()
			l.run(t.Context(), 3, trip)
			lost := errors.New("the lock is lost")
			l.journal.mu.Lock()
			l.journal.err = lost
			l.journal.mu.Unlock()
			_ = l.Record(t.Context(), 0)
			if _, err := l.Intend(t.Context(), instance(l.next), "", plan.Create); !errors.Is(err, lost) {
				t.Errorf("the next operation got %v", err)
			}
		})
	})
}

package backend

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tfhost/tfhost/statefile"
)

// Departure is for a process that is about to be killed while providers are still at work. The store has every
// intent and result already, so only the locks are left to see to.
type Departure struct {
	mu       sync.Mutex
	sessions map[*Session]bool
}

type departureKey struct{}

// WithDeparture gives a context whose sessions the Departure knows.
func WithDeparture(ctx context.Context) (context.Context, *Departure) {
	d := &Departure{sessions: map[*Session]bool{}}
	return context.WithValue(ctx, departureKey{}, d), d
}

// ReleaseLocks releases the locks that would outlast the process. A session that has more to store
// after that takes its lock again for each call, and fails as with a lost lock if another run has it.
func (d *Departure) ReleaseLocks(ctx context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for s := range d.sessions {
		s.calls.Lock()
		if !s.yielded {
			s.yielded = true
			// A failure leaves the lock as the kill would.
			_ = s.options.Locking.release(ctx, s.options.Store)
		}
		s.calls.Unlock()
	}
}

func (s *Session) watchDeparture(ctx context.Context) {
	d, ok := ctx.Value(departureKey{}).(*Departure)
	if !ok || s.options.Locking == nil || s.options.Store.LockLapses {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sessions[s] = true
	s.unwatch = func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.sessions, s)
	}
}

// call makes a call to the store that needs the lock, and does not stop when ctx is cancelled.
func (s *Session) call(ctx context.Context, use func(context.Context) error) error {
	return s.callWithoutLock(ctx, func(ctx context.Context) error {
		if !s.yielded {
			return use(ctx)
		}
		err := s.options.Store.Lock(ctx, s.options.Locking.Info)
		if errors.As(err, new(*statefile.LockedError)) {
			return fmt.Errorf("%w: %w", statefile.ErrLockLost, err)
		} else if err != nil {
			return err
		}
		// A lock that stays is the next run's to release, and the call has done its work all the same.
		defer func() { _ = s.options.Locking.release(ctx, s.options.Store) }()
		return use(ctx)
	})
}

func (s *Session) callWithoutLock(ctx context.Context, use func(context.Context) error) error {
	s.calls.Lock()
	defer s.calls.Unlock()
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	return use(ctx)
}

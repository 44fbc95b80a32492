package storetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/statefile"
)

// testVanish looks from another machine at each moment at which a run has been told that it may go on.
func (p Place) testVanish(t *testing.T) {
	ctx, store := t.Context(), p.Store(t)
	if store.File != "" {
		return
	}
	expect := func(want string) {
		t.Helper()
		if got := Look(t, p.Store(t)); got != want {
			t.Errorf("another machine sees %q, want %q", got, want)
		}
	}
	session, diags := backend.Open(ctx, NewMachine(t, store))
	Succeed(t, diags)
	final := session.State()
	journal := session.BeginApply(ctx, final)
	Check(t, Create(ctx, journal, "a", func() { expect("a?") }))
	expect("a")
	Check(t, Create(ctx, journal, "b", func() { expect("a b?") }))
	expect("a b")
	Created("a").Apply(final)
	Created("b").Apply(final)
	_, diags = journal.Finish(ctx, final)
	diags = append(diags, session.Close(ctx)...)
	if len(diags) > 0 {
		t.Fatal(diags[0].Detail)
	}
	p.expectTidy(t)
}

// ExpectJournalInState applies in a place that refuses its Log. The apply must warn of that, and lose nothing.
func (p Place) ExpectJournalInState(t *testing.T) {
	t.Helper()
	diags := new(world).apply(t.Context(), NewMachine(t, p.Store(t)), "a")
	Succeed(t, diags)
	if len(diags) != 1 || !strings.Contains(diags[0].Summary, "cannot be kept beside the state") {
		t.Errorf("the apply says %v", diags)
	}
	if got := Look(t, p.Store(t)); got != "a" {
		t.Errorf("another machine sees %q", got)
	}
}

// expectTidy checks that nothing but a plain state is left.
func (p Place) expectTidy(t *testing.T) {
	t.Helper()
	store := p.Store(t)
	data, err := store.Read(t.Context())
	Check(t, err)
	if strings.Contains(string(data), "tfhost") {
		t.Errorf("the state has a mark:\n%s", data)
	}
	if store.Log != nil {
		expectPieces(t, store)
	}
}

// FaultsIfFull leaves the failing of each request to the slow tests, for a real server whose stand-in gets that every time.
func FaultsIfFull(fresh func(t *testing.T) Place) func(t *testing.T) Place {
	return func(t *testing.T) Place {
		place := fresh(t)
		if !testenv.IsFull() {
			place.Wire = nil
		}
		return place
	}
}

// testEachRequest fails each request of an apply in turn: alone, and with all after it, as when the machine goes just then.
func testEachRequest(t *testing.T, fresh func(t *testing.T) Place) {
	sound := fresh(t)
	if sound.Wire == nil {
		return
	}
	requests := sound.applyWithFault(t, func(int64) servers.Fault { return servers.NoFault })
	for at := int64(1); at <= requests; at++ {
		for name, faults := range map[string][2]servers.Fault{
			"is refused":                  {servers.Refused, servers.NoFault},
			"loses its answer":            {servers.AnswerLost, servers.NoFault},
			"is the last that gets there": {servers.AnswerLost, servers.Refused},
		} {
			t.Run(fmt.Sprint(at, " ", name), func(t *testing.T) {
				fresh(t).applyWithFault(t, func(request int64) servers.Fault {
					switch {
					case request == at:
						return faults[0]
					case request > at:
						return faults[1]
					}
					return servers.NoFault
				})
			})
		}
	}
}

// applyWithFault applies with the faults, and then from another machine without. It gives the first apply's number of requests.
func (p Place) applyWithFault(t *testing.T, fault func(request int64) servers.Fault) int64 {
	names, w := []string{"a", "b"}, &world{}
	options, before := NewMachine(t, p.Store(t)), p.Wire.Requests.Load()
	options.Env = environ.Env{"TFHOST_STORE_TIMEOUT=0s"}
	p.Wire.Fail(func(request int64) servers.Fault { return fault(request - before) })
	diags := w.apply(t.Context(), options, names...)
	requests := p.Wire.Requests.Load() - before
	p.Wire.Fail(func(int64) servers.Fault { return servers.NoFault })

	seen := strings.Fields(Look(t, p.Store(t)))
	for _, name := range w.made {
		if !slices.Contains(seen, name) && (slices.Contains(w.reported, name) || !slices.Contains(seen, name+"?")) {
			t.Errorf("%q were made and %q reported, and another machine sees %q", w.made, w.reported, seen)
		}
	}
	if !diags.HasErrors() && !slices.Equal(seen, names) {
		t.Errorf("the apply succeeded, and another machine sees %q", seen)
	}
	if once := fault(1<<30) == servers.NoFault; once && len(w.made) > 0 && len(w.reported) < len(names) {
		t.Errorf("one fault stopped an apply that was under way: %v", diags)
	}

	next := NewMachine(t, p.Store(t))
	if next.Store.LockLapses {
		next.Locking.Timeout = time.Minute
	} else {
		p.releaseLeftLock(t)
	}
	Succeed(t, w.apply(t.Context(), next, names...))
	if got := Look(t, p.Store(t)); got != "a b" || !slices.Equal(w.made, names) {
		t.Errorf("in the end %q were made, and the store has %q", w.made, got)
	}
	p.expectTidy(t)
	return requests
}

// releaseLeftLock releases the lock, if there is one, by the ID that a run which it keeps out is told.
func (p Place) releaseLeftLock(t *testing.T) {
	t.Helper()
	store := p.Store(t)
	err := store.Lock(t.Context(), backend.NewLockInfo("plan", nil))
	if locked, ok := errors.AsType[*statefile.LockedError](err); ok {
		p.ForceUnlock(t, locked.Holder.ID)
		return
	}
	Check(t, errors.Join(err, store.Unlock(t.Context())))
}

// Package storetest has the tests of the contracts of backend.Backend, statefile.Store and journal.Log,
// and of an apply over them. Every backend passes them.
package storetest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/settings"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/statefile"
)

// Place is where a backend keeps its states. Each Open stands for another process.
type Place struct {
	Type      string
	Arguments map[string]cty.Value
	Env       environ.Env
	Dir       string
	Dialect   config.Dialect
	// Workspace takes the default one's place, in a backend that has none.
	Workspace string

	// BreakLock takes the lock away from whoever has it.
	BreakLock func(t *testing.T, lockID string)
	// Cut, if it is set, makes the place unreachable.
	Cut func()
	// Wire, if it is set, carries every request to the place.
	Wire *servers.Wire
	// LockBarsWrites says that the server itself refuses a write by any but the lock's holder.
	LockBarsWrites bool
	// What some backends lack.
	NoWorkspaces, NoLockInfo, NoForceUnlock bool
}

// Connect opens the backend, and says what goes wrong.
func (p Place) Connect(t *testing.T) (backend.Backend, error) {
	t.Helper()
	chosen, err := settings.New(p.Type, p.Arguments)
	Check(t, err)
	b, err := chosen.In(p.Dialect).Open(t.Context(), p.Dir, p.Env)
	if err == nil {
		t.Cleanup(func() { Check(t, b.Close()) })
	}
	return b, err
}

// Open opens the backend until the test ends.
func (p Place) Open(t *testing.T) backend.Backend {
	t.Helper()
	b, err := p.Connect(t)
	Check(t, err)
	return b
}

// Store gives a new store of the default workspace.
func (p Place) Store(t *testing.T) backend.Store { return p.storeOf(t, p.workspace()) }

func (p Place) workspace() string { return cmp.Or(p.Workspace, backend.DefaultWorkspace) }

// ForceUnlock releases the lock with that ID, as a BreakLock may.
func (p Place) ForceUnlock(t *testing.T, lockID string) {
	t.Helper()
	Check(t, p.Open(t).ForceUnlock(t.Context(), p.workspace(), lockID))
}

func (p Place) storeOf(t *testing.T, workspace string) backend.Store {
	t.Helper()
	store, err := p.Open(t).Store(workspace)
	Check(t, err)
	return store
}

// Check ends the test if there is an error.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// State gives the bytes of a state with the serial, the longer the higher that is.
func State(serial int) []byte {
	return fmt.Appendf(nil, `{"version": 4, "serial": %d, "note": "%s"}`, serial, strings.Repeat(`é'\\ `, 500*serial))
}

// Expect reads, and compares with what is wanted.
func Expect(t *testing.T, store statefile.Store, want []byte) {
	t.Helper()
	got, err := store.Read(t.Context())
	Check(t, err)
	if string(got) != string(want) {
		t.Fatalf("read %d bytes %.40q, want %d bytes %.40q", len(got), got, len(want), want)
	}
}

// Lock takes the lock, and gives its ID.
func Lock(t *testing.T, store backend.Store) string {
	t.Helper()
	info := backend.NewLockInfo("apply", nil)
	Check(t, store.Lock(t.Context(), info))
	return store.HeldID(info)
}

func (p Place) expectLocked(t *testing.T, id string) {
	t.Helper()
	err := p.Store(t).Lock(t.Context(), backend.NewLockInfo("plan", nil))
	if locked, ok := errors.AsType[*statefile.LockedError](err); !ok || !p.NoLockInfo && locked.Holder.ID != id {
		t.Fatalf("a second lock gave %v, want the holder %s", err, id)
	}
}

// Run runs the suite. Each call of fresh gives a place with no states.
func Run(t *testing.T, fresh func(t *testing.T) Place) {
	for name, test := range map[string]func(Place, *testing.T){
		"reads what was written": Place.testReadWrite,
		"lock excludes":          Place.testLock,
		"change is refused":      Place.testChanged,
		"lost lock is refused":   Place.testLostLock,
		"no update is lost":      Place.testRace,
		"workspaces":             Place.testWorkspaces,
		"force-unlock":           Place.testForceUnlock,
		"outage is no emptiness": Place.testOutage,
		"log":                    Place.testLog,
		"log of an ousted run":   Place.testOustedLog,
		"machine vanishes":       Place.testVanish,
		"large piece":            Place.testLargePiece,
	} {
		t.Run(name, func(t *testing.T) { test(fresh(t), t) })
	}
	t.Run("each request fails", func(t *testing.T) { testEachRequest(t, fresh) })
}

func (p Place) testReadWrite(t *testing.T) {
	store := p.Store(t)
	Expect(t, store, nil)
	for _, serial := range []int{2, 300, 1} {
		Check(t, store.Write(t.Context(), State(serial)))
		Expect(t, p.Store(t), State(serial))
	}
	if other := p.Store(t); other.Location() != store.Location() {
		t.Errorf("one state has the locations %s and %s", other.Location(), store.Location())
	}
}

func (p Place) testLock(t *testing.T) {
	store := p.Store(t)
	id := Lock(t, store)
	p.expectLocked(t, id)
	Expect(t, store, nil)
	Check(t, store.Write(t.Context(), State(1)))
	reader := p.Store(t)
	Expect(t, reader, State(1))
	Check(t, reader.Unlock(t.Context()))
	p.expectLocked(t, id)
	Check(t, store.Unlock(t.Context()))
	p.expectLocked(t, Lock(t, reader))
	Check(t, reader.Unlock(t.Context()))
}

func (p Place) testChanged(t *testing.T) {
	var previous []byte
	for serial := 1; serial <= 2; serial++ {
		slow, quick := p.Store(t), p.Store(t)
		Expect(t, slow, previous)
		Expect(t, quick, previous)
		previous = State(serial)
		Check(t, quick.Write(t.Context(), previous))
		for range 2 {
			if err := slow.Write(t.Context(), State(9)); !errors.Is(err, statefile.ErrChanged) {
				t.Fatalf("got %v, want ErrChanged", err)
			}
		}
		Expect(t, p.Store(t), previous)
	}
}

func (p Place) testLostLock(t *testing.T) {
	store, thief := p.Store(t), p.Store(t)
	id := Lock(t, store)
	Expect(t, store, nil)
	Check(t, store.Write(t.Context(), State(1)))
	p.BreakLock(t, id)
	stolen := Lock(t, thief)
	for range 2 {
		if err := store.Write(t.Context(), State(2)); !errors.Is(err, statefile.ErrLockLost) {
			t.Fatalf("got %v, want ErrLockLost", err)
		}
	}
	_ = store.Unlock(t.Context())
	p.expectLocked(t, stolen)
	Expect(t, thief, State(1))
	Check(t, thief.Unlock(t.Context()))
}

func (p Place) testRace(t *testing.T) {
	const racers = 6
	var group sync.WaitGroup
	var inside atomic.Int32
	for range racers {
		store := p.Store(t)
		group.Go(func() {
			if err := increment(t, store, &inside); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	Expect(t, p.Store(t), State(racers))
}

func increment(t *testing.T, store statefile.Store, inside *atomic.Int32) error {
	ctx, info := t.Context(), backend.NewLockInfo("apply", nil)
	for err := store.Lock(ctx, info); err != nil; err = store.Lock(ctx, info) {
		if !errors.As(err, new(*statefile.LockedError)) || backend.Pause(ctx, retryPause) != nil {
			return err
		}
	}
	if inside.Add(1) > 1 {
		t.Error("two have the lock")
	}
	data, err := store.Read(ctx)
	if err == nil {
		serial := 0
		_, _ = fmt.Sscanf(string(data), `{"version": 4, "serial": %d`, &serial)
		err = store.Write(ctx, State(serial+1))
	}
	inside.Add(-1)
	return errors.Join(err, store.Unlock(ctx))
}

const retryPause = 10 * time.Millisecond

func (p Place) testWorkspaces(t *testing.T) {
	b := p.Open(t)
	expect := func(want ...string) {
		t.Helper()
		if p.Workspace != "" {
			want = want[1:]
		}
		if got, err := b.Workspaces(t.Context()); err != nil || !slices.Equal(got, want) {
			t.Fatalf("the workspaces are %q, %v, want %q", got, err, want)
		}
	}
	expect("default")
	if p.NoWorkspaces {
		if _, err := b.Store("blue"); !errors.Is(err, backend.ErrNoWorkspaces) {
			t.Errorf("got %v, want ErrNoWorkspaces", err)
		}
		return
	}
	// Each stays locked, which must not keep the others out.
	for i, name := range []string{"red", "default", "blue"} {
		if name == "default" && p.Workspace != "" {
			if _, err := b.Store(name); !errors.Is(err, backend.ErrNoDefaultWorkspace) {
				t.Errorf("got %v, want ErrNoDefaultWorkspace", err)
			}
			continue
		}
		store := p.storeOf(t, name)
		Lock(t, store)
		Expect(t, store, nil)
		Check(t, store.Write(t.Context(), State(i+1)))
		defer func() { Check(t, store.Unlock(t.Context())) }()
	}
	expect("default", "blue", "red")
	Check(t, b.DeleteWorkspace(t.Context(), "red"))
	expect("default", "blue")
	Expect(t, p.storeOf(t, "red"), nil)
	Expect(t, p.storeOf(t, "blue"), State(3))
}

func (p Place) testForceUnlock(t *testing.T) {
	store, b := p.Store(t), p.Open(t)
	id := Lock(t, store)
	if b.ForceUnlock(t.Context(), p.workspace(), "another-id") == nil {
		t.Error("a wrong ID is accepted")
	}
	p.expectLocked(t, id)
	if err := b.ForceUnlock(t.Context(), p.workspace(), id); (err != nil) != p.NoForceUnlock {
		t.Errorf("the right ID gave %v", err)
	}
	if !p.NoForceUnlock {
		Lock(t, p.Store(t))
	} else {
		Check(t, store.Unlock(t.Context()))
	}
}

func (p Place) testOutage(t *testing.T) {
	if p.Cut == nil {
		return
	}
	store := p.Store(t)
	Expect(t, store, nil)
	p.Cut()
	if _, err := p.Store(t).Read(t.Context()); err == nil {
		t.Error("a read succeeds")
	}
	if store.Write(t.Context(), State(1)) == nil {
		t.Error("a write succeeds")
	}
	if err := store.Lock(t.Context(), backend.NewLockInfo("plan", nil)); err == nil || errors.As(err, new(*statefile.LockedError)) {
		t.Errorf("a lock gave %v", err)
	}
}

package storetest

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/statefile"
)

// piece has bytes that are no text, as a sealed one has.
func piece(name string) journal.Piece {
	return journal.Piece{Name: name, Data: append([]byte("\x00\xff\"\\"), name...)}
}

func expectPieces(t *testing.T, store backend.Store, want ...string) {
	t.Helper()
	pieces, err := store.Log.Read(t.Context())
	Check(t, err)
	var names []string
	for _, got := range pieces {
		names = append(names, got.Name)
		if !bytes.Equal(got.Data, piece(got.Name).Data) {
			t.Errorf("the piece %s has %q", got.Name, got.Data)
		}
	}
	slices.Sort(names)
	if !slices.Equal(slices.Compact(names), want) {
		t.Fatalf("the log has %q, want %q", names, want)
	}
}

func (p Place) testLog(t *testing.T) {
	ctx, store := t.Context(), p.Store(t)
	if store.Log == nil {
		return
	}
	expectPieces(t, store)
	Expect(t, store, nil)
	Check(t, store.Log.Remove(ctx, []string{"absent"}))
	for _, name := range []string{"a.1", "a.10", "b-2", "a.1"} {
		Check(t, store.Log.Append(ctx, piece(name)))
	}
	Expect(t, p.Store(t), nil)
	Check(t, store.Write(ctx, State(1)))
	expectPieces(t, p.Store(t), "a.1", "a.10", "b-2")

	if !p.NoWorkspaces {
		blue := p.storeOf(t, "blue")
		expectPieces(t, blue)
		Expect(t, blue, nil)
		Check(t, blue.Log.Append(ctx, piece("a.1")))
		if names, err := p.Open(t).Workspaces(ctx); err != nil || len(names) != 1 {
			t.Errorf("pieces make the workspaces %q, %v", names, err)
		}
		defer expectPieces(t, blue, "a.1")
	}
	Check(t, store.Log.Remove(ctx, []string{"a.1", "absent", "b-2"}))
	expectPieces(t, p.Store(t), "a.10")
	Expect(t, p.Store(t), State(1))
}

func (p Place) testOustedLog(t *testing.T) {
	ctx, store, thief := t.Context(), p.Store(t), p.Store(t)
	if store.Log == nil {
		return
	}
	id := Lock(t, store)
	Expect(t, store, nil)
	Check(t, store.Write(ctx, State(1)))
	Check(t, store.Log.Append(ctx, piece("1")))

	Expect(t, thief, State(1))
	writer, outdated := thief, store
	if p.LockBarsWrites {
		writer, outdated = store, thief
	}
	Check(t, writer.Write(ctx, State(2)))
	if err := outdated.Log.Append(ctx, piece("2")); !errors.Is(err, statefile.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}

	p.BreakLock(t, id)
	Lock(t, thief)
	// The first try may only find that its connection is gone.
	_ = store.Log.Append(ctx, piece("3"))
	if err := store.Log.Append(ctx, piece("3")); !errors.Is(err, statefile.ErrLockLost) {
		t.Errorf("got %v, want ErrLockLost", err)
	}
	expectPieces(t, thief, "1", "2", "3")
	Check(t, thief.Unlock(ctx))
}

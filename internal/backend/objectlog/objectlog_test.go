package objectlog_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/backend/objectlog"
	"github.com/tfhost/tfhost/internal/backend/webapi"
)

// bucket refuses every change after the first few.
type bucket struct {
	mu      sync.Mutex
	objects map[string][]byte
	changes int
	status  int
}

func (b *bucket) List(context.Context, string) ([]string, error) {
	return slices.Collect(maps.Keys(b.objects)), nil
}

func (b *bucket) Get(_ context.Context, name string) ([]byte, error) { return b.objects[name], nil }

func (b *bucket) change(do func()) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.changes--
	if b.changes < 0 {
		return &webapi.Refusal{Status: b.status}
	}
	do()
	return nil
}

func (b *bucket) Put(_ context.Context, name string, data []byte) error {
	return b.change(func() { b.objects[name] = data })
}

func (b *bucket) Delete(_ context.Context, name string) error {
	return b.change(func() { delete(b.objects, name) })
}

func TestRemovalThatIsCutShortLeavesTheLastPiecesAndTheNextEndsIt(t *testing.T) {
	for _, count := range []int{3, 40} {
		for changes := range count + 3 {
			b := &bucket{objects: map[string][]byte{}, changes: changes, status: http.StatusServiceUnavailable}
			var names []string
			for i := range count {
				names = append(names, fmt.Sprintf("run.%02d", i))
				b.objects["log."+names[i]] = []byte("piece")
			}
			cut := (&objectlog.Log{Objects: b, Prefix: "log."}).Remove(t.Context(), names)

			next := &objectlog.Log{Objects: b, Prefix: "log."}
			pieces, err := next.Read(t.Context())
			var left []string
			for _, piece := range pieces {
				left = append(left, piece.Name)
			}
			slices.Sort(left)
			if err != nil || !slices.Equal(left, names[count-len(left):]) || cut == nil && len(b.objects) > 0 {
				t.Fatalf("after %d changes and %v, the log has %q, %v", changes, cut, left, err)
			}
			b.changes = 100
			if err := next.Remove(t.Context(), left); err != nil || len(b.objects) > 0 {
				t.Fatalf("after %d changes the next run leaves %d objects, %v", changes, len(b.objects), err)
			}
		}
	}
}

func TestNoticeOfTheFirstFormatIsRead(t *testing.T) {
	b := &bucket{objects: map[string][]byte{
		"removed_a": []byte("tfhost removed 1\na\nb"), "removed_c": []byte("tfhost removed 2\nc"), "b": []byte("piece"),
	}}
	if pieces, err := (&objectlog.Log{Objects: b}).Read(t.Context()); err != nil || len(pieces) != 1 || pieces[0].Name != "removed_c" {
		t.Errorf("got %q, %v, want only the notice of an unknown format", pieces, err)
	}
}

func TestOnlyALastingRefusalEndsTheLog(t *testing.T) {
	for status, want := range map[int]bool{http.StatusForbidden: true, http.StatusUnauthorized: false, http.StatusTooManyRequests: false} {
		log := &objectlog.Log{Objects: &bucket{status: status}, Check: func(context.Context) error { return nil }}
		for _, err := range []error{log.Append(t.Context(), journal.Piece{Name: "a"}), log.Remove(t.Context(), []string{"a"})} {
			if err == nil || errors.Is(err, journal.ErrRefused) != want {
				t.Errorf("%d gives %v", status, err)
			}
		}
	}
}

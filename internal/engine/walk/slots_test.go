package walk

import (
	"container/heap"
	"testing"
)

// lends reports whether a task that waits on the given chain has another worker hired, and then dismissed.
func lends(t *testing.T, parallelism int, running int32, ready ...int32) bool {
	hired := 0
	w := &walker{options: Options{Parallelism: parallelism}, running: map[*job]bool{{chain: running}: true}, hire: func() { hired++ }}
	for _, chain := range ready {
		heap.Push(&w.ready, &job{chain: chain})
	}
	waited := false
	(&Slots{w}).Lend(func() { waited = true })
	if !waited || w.surplus != hired {
		t.Errorf("it waited: %t; %d were hired and %d dismissed", waited, hired, w.surplus)
	}
	return hired == 1
}

func TestAPlaceIsLentOnlyToWorkThatIsAsUrgent(t *testing.T) {
	if !lends(t, 10, 1, 1) || !lends(t, 10, 3, 1, 2) {
		t.Error("a place stays idle")
	}
	if lends(t, 10, 1) || lends(t, 1, 1, 1) || lends(t, 10, 3, 1) {
		t.Error("a place is lent with nothing to do, with only one, or to a shorter chain")
	}
}

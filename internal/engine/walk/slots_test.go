package walk

import (
	"container/heap"
	"testing"
)

// lends reports whether a task that waits on the given chain has another job started.
func lends(t *testing.T, parallelism int, running int, ready ...int) bool {
	w := &Walker{
		options: Options{Slots: parallelism}, underWay: map[*job]bool{{chain: running}: true}, running: parallelism,
		idleWorkers: 1, handed: make(chan *job, 1), stopping: func() bool { return false },
	}
	for _, chain := range ready {
		heap.Push(&w.ready, &job{chain: chain})
	}
	waited := false
	w.Lend(func() { waited = true })
	if !waited || w.running != parallelism+len(w.handed) {
		t.Errorf("it waited: %t; %d jobs were started, and %d are counted", waited, len(w.handed), w.running)
	}
	return len(w.handed) == 1
}

func TestAPlaceIsLentOnlyToWorkThatIsAsUrgent(t *testing.T) {
	if !lends(t, 10, 1, 1) || !lends(t, 10, 3, 1, 2) {
		t.Error("a place stays idle")
	}
	if lends(t, 10, 1) || lends(t, 1, 1, 1) || lends(t, 10, 3, 1) {
		t.Error("a place is lent with nothing to do, with only one, or to a shorter chain")
	}
}

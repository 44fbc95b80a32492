package walk

import (
	"container/heap"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/graph"
)

// Each job under way has a goroutine. With mostAside of them waiting, only quick jobs are started.
const mostSlots, mostAside = 1 << 14, 1024

// Aside is for a job of the node that has to wait: another job has its slot meanwhile.
func (w *Walker) Aside(node *graph.Node, wait func()) {
	w.mu.Lock()
	w.running--
	w.aside++
	w.dispatch()
	w.mu.Unlock()
	defer func() {
		resume := make(chan struct{})
		w.mu.Lock()
		w.enqueue(&w.resuming, &job{chain: w.chains[node], resume: resume})
		w.dispatch()
		w.mu.Unlock()
		<-resume
	}()
	wait()
}

// Lend is Aside for a wait that is the last long thing that the job does, so that it goes on without waiting for a slot.
// With one slot, jobs stay strictly one after another.
func (w *Walker) Lend(wait func()) {
	w.mu.Lock()
	lends := w.mayLend()
	if lends {
		w.running--
		w.aside++
		w.dispatch()
	}
	w.mu.Unlock()
	defer func() {
		if lends {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.running++
			w.aside--
		}
	}()
	wait()
}

// mayLend does not let a short chain take the slot that the next link of a longer one is about to need.
func (w *Walker) mayLend() bool {
	if w.options.Slots == 1 || len(w.ready) == 0 {
		return false
	}
	for j := range w.underWay {
		if j.chain-1 > w.ready[0].chain {
			return false
		}
	}
	return true
}

// Upcoming gives the nodes that are next in line for a slot, at most one for each slot.
func (w *Walker) Upcoming() []*graph.Node {
	w.mu.Lock()
	defer w.mu.Unlock()
	var next []*job
	for len(w.ready) > 0 && len(next) < w.options.Slots {
		next = append(next, heap.Pop(&w.ready).(*job))
	}
	var nodes []*graph.Node
	for _, j := range next {
		heap.Push(&w.ready, j)
		if j.node != noNode {
			nodes = append(nodes, w.graph.Node(j.node))
		}
	}
	return nodes
}

// Spare is for a job that has work to offer, on behalf of a node, to a slot that nothing else wants. It may never be run.
func (w *Walker) Spare(node *graph.Node, work func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.enqueue(&w.spare, &job{node: noNode, spare: true, chain: w.chains[node], task: func() hcl.Diagnostics {
		work()
		return nil
	}})
}

func (w *Walker) enqueue(q *queue, j *job) {
	w.pushed++
	j.arrival = w.pushed
	heap.Push(q, j)
}

// drain runs jobs until none is left that can be started.
func (w *Walker) drain() {
	w.mu.Lock()
	w.dispatch()
	w.mu.Unlock()
	<-w.settled
}

// dispatch fills the free slots. It is called under the lock.
func (w *Walker) dispatch() {
	for w.running < w.options.Slots {
		from := w.mostUrgent()
		if from == nil {
			break
		}
		next := heap.Pop(from).(*job)
		w.running++
		if next.spare {
			w.spares++
		}
		if next.resume != nil {
			w.aside--
			close(next.resume)
			continue
		}
		w.underWay[next] = true
		if w.idleWorkers > 0 {
			w.idleWorkers--
			w.handed <- next
		} else {
			w.workers.Go(func() { w.work(next) })
		}
	}
	if w.running+w.aside == 0 {
		w.settled <- struct{}{}
	}
}

// mostUrgent gives the queue whose first job gets the next slot, or nil.
func (w *Walker) mostUrgent() *queue {
	mayStart := !w.panicked && !w.stopping()
	isReady := mayStart && len(w.ready) > 0 && (w.aside < mostAside || w.ready[0].quick)
	switch {
	case len(w.resuming) > 0 && (!isReady || !w.ready[0].quick && w.ready[0].chain <= w.resuming[0].chain):
		return &w.resuming
	case isReady:
		return &w.ready
	case mayStart && len(w.spare) > 0 && w.running+w.aside > w.spares:
		return &w.spare
	default:
		return nil
	}
}

func (w *Walker) work(first *job) {
	for next := first; next != nil; next = <-w.handed {
		tasks, diags, panicked := w.do(next)
		w.mu.Lock()
		w.panicked = w.panicked || panicked
		w.finish(next, tasks, diags)
		delete(w.underWay, next)
		w.running--
		if next.spare {
			w.spares--
		}
		w.idleWorkers++
		w.dispatch()
		w.mu.Unlock()
	}
}

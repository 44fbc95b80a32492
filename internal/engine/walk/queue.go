package walk

import "github.com/tfhost/tfhost/graph"

// noNode is the node of a job that nothing waits for.
const noNode graph.ID = -1

// job is the visit of a node, or else one of its tasks.
type job struct {
	node graph.ID
	task Task
	// quick jobs do not wait for a provider, and may make a longer chain ready.
	quick   bool
	chain   int
	arrival int
	spare   bool
	// resume, if set, is closed when a job that has stepped aside has a slot again.
	resume chan struct{}
}

// queue is a heap with the most urgent job on top.
type queue []*job

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q queue) Less(i, j int) bool { return precedes(q[i], q[j]) }

func precedes(a, b *job) bool {
	if a.quick != b.quick {
		return a.quick
	}
	if a.chain != b.chain {
		return a.chain > b.chain
	}
	return a.arrival < b.arrival
}

func (q *queue) Push(item any) { *q = append(*q, item.(*job)) }

func (q *queue) Pop() any {
	last := len(*q) - 1
	item := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return item
}

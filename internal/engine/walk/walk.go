// Package walk runs the nodes of a graph, a few at a time, each as soon as all that it waits for is complete.
package walk

import (
	"context"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
)

// Task is a piece of a node's work. An error in it fails the node.
type Task func() hcl.Diagnostics

// Visit does a node's work. The node is complete once the tasks that it gives are done too.
type Visit func(*graph.Node) ([]Task, hcl.Diagnostics)

// Options say how to walk.
type Options struct {
	// Slots is the number of tasks at a time, apart from those that have stepped aside.
	Slots int
	// KeepGoing visits a node even if one that it waits for has failed.
	KeepGoing bool
	// DepthFirst has the shortest chain of managed resources go first, so that the ends of chains are reached early.
	DepthFirst bool
	// Done, if set, is told of each node that is complete, before anything that waits for it starts.
	Done func(*graph.Node)
	// Finally, if set, gives tasks to run once nothing else is left, whatever has failed.
	Finally func() []Task
}

const notStarted = "The run was stopped before all its work was done."

// NotStarted is the error of a task that was still waiting when the run was interrupted. A walk gives one for them all.
func NotStarted() hcl.Diagnostics { return diag.Errorf("Interrupted", notStarted) }

type progress struct {
	// waiting counts incomplete nodes before the visit, and unfinished tasks from then on.
	waiting int32
	failed  bool
}

// Walker walks one graph once.
type Walker struct {
	graph   *graph.Graph
	options Options
	visit   Visit
	waiters [][]graph.ID
	chains  map[*graph.Node]int
	// stopping reports whether the walk's context is done.
	stopping func() bool
	// handed has the jobs that idle workers are to take, and settled is told when no job is left under way.
	handed  chan *job
	settled chan struct{}
	workers sync.WaitGroup

	mu    sync.Mutex
	nodes []progress
	// Jobs are ready to start, resuming after they have stepped aside, or spare.
	ready, resuming, spare queue
	pushed                 int
	underWay               map[*job]bool
	// running counts the slots in use, spares those of them that spare jobs have, and aside the jobs under way that have none.
	running, spares, aside int
	idleWorkers            int
	panicked, cutShort     bool
	diags                  hcl.Diagnostics
}

// New starts nothing yet.
func New(g *graph.Graph, options Options, visit Visit) *Walker {
	options.Slots = min(options.Slots, mostSlots)
	w := &Walker{
		graph: g, options: options, visit: visit, waiters: g.Waiters(), nodes: make([]progress, g.Len()),
		handed: make(chan *job, options.Slots), settled: make(chan struct{}, 1), underWay: map[*job]bool{},
	}
	w.measureChains()
	return w
}

// Run walks the graph, the longest chain of provider work first. A failure stops what waits
// for that node and nothing else. Once ctx is done, or a task has panicked, nothing more is
// started; Run always waits for what is under way.
func (w *Walker) Run(ctx context.Context) hcl.Diagnostics {
	w.stopping = func() bool { return ctx.Err() != nil }
	for id := range w.graph.Nodes() {
		for range w.graph.WaitsFor(id) {
			w.nodes[id].waiting++
		}
		if w.nodes[id].waiting == 0 {
			w.push(id, nil)
		}
	}
	w.drain()
	if w.options.Finally != nil && !w.panicked && ctx.Err() == nil {
		for _, task := range w.options.Finally() {
			w.enqueue(&w.ready, &job{node: noNode, task: task})
		}
		w.drain()
	}
	close(w.handed)
	w.workers.Wait()
	if (len(w.ready) > 0 || w.cutShort || w.options.Finally != nil && ctx.Err() != nil) && !w.panicked {
		w.diags = append(w.diags, NotStarted()...)
	}
	return w.diags
}

// Chain is a node's priority: the most provider work on any path from it to the end, or with DepthFirst the negative of that.
func (w *Walker) Chain(node *graph.Node) int { return w.chains[node] }

func callsProvider(kind graph.Kind) bool {
	return kind.IsOperation() || kind == graph.Block || kind == graph.Orphans || kind == graph.Invoke
}

func (w *Walker) measureChains() {
	order := w.graph.Order()
	w.chains = make(map[*graph.Node]int, len(order))
	chains := make([]int, w.graph.Len())
	for _, id := range slices.Backward(order) {
		for _, waiter := range w.waiters[id] {
			chains[id] = max(chains[id], chains[waiter])
		}
		if callsProvider(w.graph.Node(id).Kind) {
			chains[id]++
		}
		node := w.graph.Node(id)
		w.chains[node] = chains[id]
		if w.options.DepthFirst && callsProvider(node.Kind) && node.Resource.Mode == addrs.Managed {
			w.chains[node] = -chains[id]
		}
	}
}

func (w *Walker) push(id graph.ID, task Task) {
	node := w.graph.Node(id)
	w.enqueue(&w.ready, &job{node: id, task: task, quick: task == nil && !node.Kind.IsOperation(), chain: w.chains[node]})
}

// do turns a panic into an error, so that the caller still saves what has been done.
func (w *Walker) do(j *job) (tasks []Task, diags hcl.Diagnostics, panicked bool) {
	defer func() {
		if cause := recover(); cause != nil {
			place := "the end of the walk"
			if j.node != noNode {
				place = w.graph.Node(j.node).String()
			}
			diags, panicked = diag.Errorf("Internal error", "tfhost failed at %s, and started nothing further. This is a bug.\n\n%s",
				place, describePanic(cause, debug.Stack())), true
		}
	}()
	if j.task != nil {
		return nil, j.task(), false
	}
	tasks, diags = w.visit(w.graph.Node(j.node))
	return tasks, diags, false
}

// finish is called under the lock, which it may let go of for a while.
func (w *Walker) finish(j *job, tasks []Task, diags hcl.Diagnostics) {
	for _, d := range diags {
		if d.Detail == notStarted {
			w.cutShort = true
		} else {
			w.diags = append(w.diags, d)
		}
	}
	if j.node == noNode {
		return
	}
	node := &w.nodes[j.node]
	node.failed = node.failed || diags.HasErrors()
	if j.task != nil {
		node.waiting--
	}
	for _, task := range tasks {
		node.waiting++
		w.push(j.node, task)
	}
	if node.waiting > 0 || node.failed && !w.options.KeepGoing {
		return
	}
	if w.options.Done != nil {
		w.mu.Unlock()
		w.options.Done(w.graph.Node(j.node))
		w.mu.Lock()
	}
	for _, waiter := range w.waiters[j.node] {
		w.nodes[waiter].waiting--
		if w.nodes[waiter].waiting == 0 {
			w.push(waiter, nil)
		}
	}
}

// Package walk runs the nodes of a graph, a few at a time, each as soon as all that it waits for is complete.
package walk

import (
	"container/heap"
	"context"
	"runtime/debug"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
)

// Task is a piece of a node's work. An error in it fails the node.
type Task func() hcl.Diagnostics

// Visit does a node's work. The node is complete once the tasks that it gives are done too.
type Visit func(*graph.Node) ([]Task, hcl.Diagnostics)

// Options say how to walk.
type Options struct {
	// Parallelism is the number of tasks at a time.
	Parallelism int
	// KeepGoing visits a node even if one that it waits for has failed.
	KeepGoing bool
	// Slots, if it is set, lets the tasks of this walk lend their places.
	Slots *Slots
}

// Run walks the graph, the longest chain of provider work first. A failure stops what waits
// for that node and nothing else. Once ctx is done, or a task has panicked, nothing more is
// started; Run always waits for what is under way.
func Run(ctx context.Context, g *graph.Graph, options Options, visit Visit) hcl.Diagnostics {
	w := &walker{graph: g, options: options, visit: visit, waiters: g.Waiters(), nodes: make([]progress, g.Len())}
	w.running = map[*job]bool{}
	w.changed.L = &w.mu
	w.measureChains()
	for id := range g.Nodes() {
		for range g.WaitsFor(id) {
			w.nodes[id].waiting++
		}
		if w.nodes[id].waiting == 0 {
			w.push(id, nil)
		}
	}
	w.hire = func() { w.staff.Go(func() { w.work(ctx) }) }
	if options.Slots != nil {
		options.Slots.walker = w
	}
	for range options.Parallelism {
		w.hire()
	}
	w.staff.Wait()
	if len(w.ready) > 0 && !w.panicked {
		w.diags = append(w.diags, diag.Errorf("Interrupted", "The run was stopped before all its work was done.")...)
	}
	return w.diags
}

type progress struct {
	// waiting counts incomplete nodes before the visit, and unfinished tasks from then on.
	waiting int32
	// chain is the most provider work on any path from this node to the end.
	chain  int32
	failed bool
}

type walker struct {
	graph   *graph.Graph
	options Options
	visit   Visit
	waiters [][]graph.ID
	// hire adds a worker to the staff.
	hire  func()
	staff sync.WaitGroup

	mu       sync.Mutex
	changed  sync.Cond
	nodes    []progress
	ready    queue
	pushed   int
	running  map[*job]bool
	panicked bool
	diags    hcl.Diagnostics
	// surplus is the number of workers that were hired for a loan which has ended.
	surplus int
}

func callsProvider(kind graph.Kind) bool {
	return kind.IsOperation() || kind == graph.Block || kind == graph.Orphans
}

func (w *walker) measureChains() {
	order := w.graph.Order()
	for i := len(order) - 1; i >= 0; i-- {
		node := &w.nodes[order[i]]
		for _, waiter := range w.waiters[order[i]] {
			node.chain = max(node.chain, w.nodes[waiter].chain)
		}
		if callsProvider(w.graph.Node(order[i]).Kind) {
			node.chain++
		}
	}
}

func (w *walker) push(id graph.ID, task Task) {
	w.pushed++
	kind := w.graph.Node(id).Kind
	quick := task == nil && !kind.IsOperation()
	heap.Push(&w.ready, &job{node: id, task: task, quick: quick, chain: w.nodes[id].chain, arrival: w.pushed})
}

func (w *walker) work(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for {
		for len(w.ready) == 0 && len(w.running) > 0 {
			w.changed.Wait()
		}
		if w.surplus > 0 {
			w.surplus--
			w.changed.Broadcast()
			return
		}
		if len(w.ready) == 0 || w.panicked || ctx.Err() != nil {
			w.changed.Broadcast()
			return
		}
		next := heap.Pop(&w.ready).(*job)
		if len(w.ready) > 0 {
			w.changed.Signal()
		}
		w.running[next] = true
		w.mu.Unlock()
		tasks, diags, panicked := w.do(next)
		w.mu.Lock()
		delete(w.running, next)
		w.panicked = w.panicked || panicked
		w.finish(next, tasks, diags)
	}
}

// do turns a panic into an error, so that the caller still saves what has been done.
func (w *walker) do(j *job) (tasks []Task, diags hcl.Diagnostics, panicked bool) {
	defer func() {
		if cause := recover(); cause != nil {
			diags, panicked = diag.Errorf("Internal error", "tfhost failed at %s, and started nothing further. This is a bug.\n\n%s",
				w.graph.Node(j.node), describePanic(cause, debug.Stack())), true
		}
	}()
	if j.task != nil {
		return nil, j.task(), false
	}
	tasks, diags = w.visit(w.graph.Node(j.node))
	return tasks, diags, false
}

func (w *walker) finish(j *job, tasks []Task, diags hcl.Diagnostics) {
	w.diags = append(w.diags, diags...)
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
	for _, waiter := range w.waiters[j.node] {
		w.nodes[waiter].waiting--
		if w.nodes[waiter].waiting == 0 {
			w.push(waiter, nil)
		}
	}
}

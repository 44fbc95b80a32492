package engine

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/eval"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/tfproto"
)

// deferrals are the nodes of a plan's graph that wait for a later round. The work of a node fails as it would without
// deferral. If that is only for want of a value, the node waits instead, and so does all that waits for it.
type deferrals struct {
	graph *graph.Graph
	ids   map[*graph.Node]graph.ID

	mu      sync.Mutex
	waiting map[*graph.Node]wait
}

// wait is also the Extra of an error that says so itself.
type wait struct {
	reason plan.DeferralReason
	on     []string
}

func newDeferrals(g *graph.Graph) *deferrals {
	d := &deferrals{graph: g, ids: make(map[*graph.Node]graph.ID, g.Len()), waiting: map[*graph.Node]wait{}}
	for id, node := range g.Nodes() {
		d.ids[node] = id
	}
	return d
}

func (d *deferrals) around(visit walk.Visit) walk.Visit {
	return func(node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
		if d.inherit(node) {
			return nil, nil
		}
		tasks, diags := visit(node)
		for n, task := range tasks {
			tasks[n] = func() hcl.Diagnostics { return d.absorb(node, task()) }
		}
		return tasks, d.absorb(node, diags)
	}
}

// absorb takes out the errors that a later round may not have, and has the node wait if there are any.
func (d *deferrals) absorb(node *graph.Node, diags hcl.Diagnostics) hcl.Diagnostics {
	return slices.DeleteFunc(diags, func(problem *hcl.Diagnostic) bool {
		w, waits := waitOf(problem)
		if waits {
			if node.Kind == graph.ProviderOpen {
				w.reason = plan.ProviderConfigUnknown
			}
			d.mark(node, w)
		}
		return waits
	})
}

func waitOf(problem *hcl.Diagnostic) (wait, bool) {
	if unknown, ok := hcl.DiagnosticExtra[eval.UnknownInstances](problem); ok {
		return wait{plan.InstanceCountUnknown, unknownAmong(unknown.Expr.Variables(), unknown.Scope)}, true
	}
	if deferred, ok := hcl.DiagnosticExtra[tfproto.Deferred](problem); ok {
		return wait{reason: plan.DeferralReason(deferred.Reason)}, true
	}
	return hcl.DiagnosticExtra[wait](problem)
}

// unknownAmong names the references whose values are not known, without keys, which may be secrets.
func unknownAmong(traversals []hcl.Traversal, scope *hcl.EvalContext) (names []string) {
	for _, traversal := range traversals {
		if value, diags := traversal.TraverseAbs(scope); diags.HasErrors() || value.IsWhollyKnown() {
			continue
		}
		parts := []string{traversal.RootName()}
		for _, step := range traversal[1:] {
			if attribute, ok := step.(hcl.TraverseAttr); ok {
				parts = append(parts, attribute.Name)
			}
		}
		names = append(names, strings.Join(parts, "."))
	}
	return names
}

// mark reports whether the node did not wait before. Of two reasons it keeps the one that does not depend on their order.
func (d *deferrals) mark(node *graph.Node, w wait) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	known, waited := d.waiting[node]
	switch {
	case waited && known.reason == w.reason:
		w.on = slices.Concat(known.on, w.on)
	case waited && known.reason > w.reason:
		w = known
	}
	const mostNamed = 5
	w.on = slices.Compact(slices.Sorted(slices.Values(w.on)))
	w.on = w.on[:min(len(w.on), mostNamed)]
	d.waiting[node] = w
	return !waited
}

func (d *deferrals) find(node *graph.Node) (wait, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	w, waits := d.waiting[node]
	return w, waits
}

// has reports whether a block that waits is of some kind. It is called after the walk, and on nil if nothing may wait.
func (d *deferrals) has(matches func(addrs.ConfigResource) bool) bool {
	if d == nil {
		return false
	}
	for node := range d.waiting {
		if node.Kind == graph.Block && matches(node.Addr()) {
			return true
		}
	}
	return false
}

// inherit has a node wait if one that it waits for does, and reports whether that is so. What has been opened is still closed.
func (d *deferrals) inherit(node *graph.Node) (waits bool) {
	if node.Kind == graph.Root || node.Kind == graph.ProviderClose || node.Kind == graph.EphemeralClose {
		return false
	}
	for id := range d.graph.WaitsFor(d.ids[node]) {
		awaited := d.graph.Node(id)
		w, found := d.find(awaited)
		if !found {
			continue
		}
		switch awaited.Kind {
		case graph.Block, graph.Orphans, graph.Action, graph.ModuleExpand:
			w = wait{plan.DeferredPrereq, []string{plan.Deferral{Block: awaited.Addr()}.String()}}
		}
		d.mark(node, w)
		waits = true
	}
	return waits
}

// waitsForConfiguration gives the error by which a provider whose settings are not all known waits, or nothing. It does not wait if
// no change could make them known, as with timestamp().
func (p *planner) waitsForConfiguration(addr addrs.AbsProviderConfig, unknown []string) hcl.Diagnostics {
	g, seen := p.deferrals.graph, map[graph.ID]bool{}
	var queue []graph.ID
	for id, node := range g.Nodes() {
		if node.Kind == graph.ProviderOpen && node.Provider == addr {
			queue = append(queue, id)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; len(queue) > 0; queue = queue[1:] {
		node := g.Node(queue[0])
		if node.Kind == graph.Block && node.Resource.Mode == addrs.Managed &&
			slices.ContainsFunc(p.changes[node.Addr()], func(c *plan.Change) bool { return len(c.Ops) > 0 }) {
			return hcl.Diagnostics{{
				Severity: hcl.DiagError, Summary: "Provider configuration unknown", Extra: wait{plan.ProviderConfigUnknown, unknown},
			}}
		}
		for id := range g.WaitsFor(queue[0]) {
			if !seen[id] {
				seen[id], queue = true, append(queue, id)
			}
		}
	}
	return nil
}

// waitingIfUnknown notes on the one error about an expression's value that it would be none with deferral, if the value is not known.
func waitingIfUnknown(refusal hcl.Diagnostics, value cty.Value, expr hcl.Expression, scope *hcl.EvalContext) hcl.Diagnostics {
	if !value.IsWhollyKnown() {
		refusal[0].Extra = wait{plan.ResourceConfigUnknown, unknownAmong(expr.Variables(), scope)}
	}
	return refusal
}

const deferralHint = "With -allow-deferral, tfhost applies what it can, and plans this in a later round."

// hintAtDeferral adds a line to each error that deferral would do away with.
func hintAtDeferral(diags hcl.Diagnostics) {
	for _, d := range diags {
		if _, waits := waitOf(d); waits {
			d.Detail += "\n\n" + deferralHint
		}
	}
}

package engine

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// withholding takes out of a walk's results all that waits, and all whose order depends on that.
type withholding struct {
	*planner
	// nodes has the Block or Orphans nodes of each block.
	nodes map[addrs.ConfigResource][]*graph.Node
	// inUse has, for a block, one that waits and has objects which may use its objects.
	inUse map[addrs.ConfigResource]string
	// kept has the changes whose deletes wait, and for what.
	kept map[*plan.Change]string
}

// withhold gives the plan's deferrals.
func (p *planner) withhold() []plan.Deferral {
	if p.deferrals == nil || len(p.deferrals.waiting) == 0 || p.request.Mode != plan.Normal {
		return nil
	}
	w := &withholding{
		planner: p, nodes: map[addrs.ConfigResource][]*graph.Node{}, inUse: map[addrs.ConfigResource]string{}, kept: map[*plan.Change]string{},
	}
	g := p.deferrals.graph
	for _, node := range g.Nodes() {
		if node.Kind == graph.Block || node.Kind == graph.Orphans {
			w.nodes[node.Addr()] = append(w.nodes[node.Addr()], node)
		}
	}
	order := g.Order()
	for count := -1; count != len(p.deferrals.waiting)+len(w.kept); {
		count = len(p.deferrals.waiting) + len(w.kept)
		for _, id := range order {
			w.spreadFrom(g.Node(id))
		}
		for _, block := range slices.SortedFunc(maps.Keys(p.changes), addrs.ConfigResource.Compare) {
			w.keepWhatIsInUse(block)
		}
	}
	deferred := w.list()
	w.takeOut()
	return deferred
}

func (w *withholding) waits(block addrs.ConfigResource) bool {
	return slices.ContainsFunc(w.nodes[block], func(node *graph.Node) bool {
		_, waits := w.deferrals.waiting[node]
		return waits
	})
}

func (w *withholding) holdBack(block addrs.ConfigResource, until string) {
	if !w.waits(block) {
		w.deferrals.mark(w.nodes[block][0], wait{plan.DeferredPrereq, []string{until}})
	}
}

func (w *withholding) spreadFrom(node *graph.Node) {
	if _, waits := w.deferrals.waiting[node]; !waits && !w.deferrals.inherit(node) {
		return
	}
	block := node.Addr()
	if node.Site != nil {
		// An action runs only in the round of the change that triggers it.
		w.holdBack(node.Site.Resource, block.String())
	}
	if node.Resource.Mode != addrs.Managed || len(w.byBlock[block]) == 0 {
		return
	}
	for _, addr := range w.byBlock[block] {
		for _, stored := range w.previous.Resources[addr].Objects {
			w.noteUse(stored.Dependencies, block)
		}
	}
	if node.Kind != graph.Block {
		return
	}
	w.noteUse(node.Plan.Dependencies, block)
	// And so does a replacement.
	for _, trigger := range w.outline.Resource(block).Triggers {
		if len(trigger.Head) == 0 {
			continue
		}
		ref, anyKey := widestReference(trigger)
		source := addrs.ConfigResource{Module: node.Module, Resource: ref.Resource}
		if slices.ContainsFunc(w.changes[source], func(c *plan.Change) bool { return mayTrigger(c, ref, anyKey) }) {
			w.holdBack(source, block.String())
		}
	}
}

// onlyDeletesAreLeft reports whether a round would change no object, while deletes wait and a read waits for a change.
func onlyDeletesAreLeft(planned *plan.Plan) bool {
	return slices.ContainsFunc(planned.Deferred, func(d plan.Deferral) bool { return d.OnlyDeletes }) &&
		slices.ContainsFunc(planned.Changes, func(c *plan.Change) bool { return c.Reason == plan.ReadBecauseDependencyPending }) &&
		!slices.ContainsFunc(planned.Changes, func(c *plan.Change) bool { return c.Addr.Resource.Mode == addrs.Managed && len(c.Ops) > 0 })
}

func (w *withholding) noteUse(used []addrs.ConfigResource, user addrs.ConfigResource) {
	name := user.String()
	for _, block := range used {
		if w.inUse[block] == "" {
			w.inUse[block] = name
		}
	}
}

// keepWhatIsInUse has a block's deletes wait where an ordinary apply might put them after a change that is not planned yet.
func (w *withholding) keepWhatIsInUse(block addrs.ConfigResource) {
	if w.waits(block) {
		return
	}
	for _, change := range w.changes[block] {
		if !change.Has(plan.Delete) || w.kept[change] != "" {
			continue
		}
		until := w.inUse[block]
		if i := slices.IndexFunc(change.StoredDependencies, w.waits); until == "" && change.CreateBeforeDestroy && i >= 0 {
			until = change.StoredDependencies[i].String()
		}
		if until == "" && change.DeleteLast {
			until = "all else"
		}
		switch {
		case until == "":
		case change.IsReplace() && change.Ops[0] != plan.Create:
			w.holdBack(block, until)
			return
		default:
			w.kept[change] = until
			w.noteUse(change.StoredDependencies, block)
		}
	}
}

func (w *withholding) list() (deferred []plan.Deferral) {
	listed := map[addrs.ConfigResource]bool{}
	for _, node := range w.deferrals.graph.Nodes() {
		why, waits := w.deferrals.waiting[node]
		if !waits || listed[node.Addr()] || node.Kind != graph.Block && node.Kind != graph.Orphans && node.Kind != graph.ModuleExpand {
			continue
		}
		listed[node.Addr()] = true
		d := plan.Deferral{Block: node.Addr(), Provider: node.Provider.Provider, Reason: why.reason, WaitsFor: why.on}
		for addr := range w.replace {
			if addr.Config() == d.Block {
				d.Replace = append(d.Replace, addr)
			}
		}
		slices.SortFunc(d.Replace, addrs.AbsResourceInstance.Compare)
		deferred = append(deferred, d)
	}
	for _, change := range slices.SortedFunc(maps.Keys(w.kept), compareChanges) {
		if block := change.Addr.Config(); !listed[block] {
			listed[block] = true
			deferred = append(deferred, plan.Deferral{
				Block: block, Provider: change.Provider.Provider, Reason: plan.DeferredPrereq, WaitsFor: []string{w.kept[change]}, OnlyDeletes: true,
			})
		}
	}
	slices.SortFunc(deferred, func(a, b plan.Deferral) int { return a.Block.Compare(b.Block) })
	return deferred
}

func (w *withholding) takeOut() {
	waits := func(c *plan.Change) bool { return w.waits(c.Addr.Config()) }
	for block, changes := range w.changes {
		w.changes[block] = slices.DeleteFunc(changes, func(c *plan.Change) bool { return waits(c) || w.kept[c] != "" && !c.IsReplace() })
	}
	for change, until := range w.kept {
		if change.IsReplace() {
			// The create deposes the old object, and a later round finds it so.
			change.Ops, change.Before, change.BeforeIdentity = []plan.Op{plan.Create}, cty.NullVal(change.Before.Type()), cty.NilVal
			change.Reason, change.ReplacePaths, change.DeleteLast = "", nil, false
			change.Policies = append(change.Policies, "It replaces an object, which is deleted in a later round, after "+until+".")
		}
	}
	w.drift = slices.DeleteFunc(w.drift, waits)
	w.actions.invocations = slices.DeleteFunc(w.actions.invocations, func(v *plan.Invocation) bool {
		return w.waits(v.Trigger.Resource.Config())
	})
	for node := range w.deferrals.waiting {
		if node.Kind != graph.Output || !node.Module.IsRoot() {
			continue
		}
		w.outputs = slices.DeleteFunc(w.outputs, func(o *plan.OutputChange) bool { return o.Name == node.Name })
		delete(w.prior.Outputs, node.Name)
		if stored, exists := w.previous.Outputs[node.Name]; exists {
			w.prior.Outputs[node.Name] = stored
		}
	}
	w.putBackStored()
}

// putBackStored leaves the objects that wait as they are stored: not refreshed, imported or moved.
func (w *withholding) putBackStored() {
	maps.DeleteFunc(w.prior.Resources, func(addr addrs.AbsResource, _ *statefile.Resource) bool { return w.waits(addr.Config()) })
	for entry := range w.previous.Entries() {
		if !w.waits(entry.Addr.Config()) {
			continue
		}
		if origin, moved := w.origins[entry.Addr]; moved && w.prior.Object(origin.Addr, entry.Deposed) == nil {
			entry.Addr, entry.Provider = origin.Addr, origin.Provider
		}
		w.prior.SetObject(entry.Addr, entry.Deposed, entry.Provider.Instance(entry.Object.ProviderKey), entry.Object)
	}
}

package engine

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/announce"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// Recorder keeps what an apply does, so that a crash loses none of it. Its methods are called from many goroutines.
type Recorder interface {
	// Intend returns once a provider call is on record. After an error the call must not be made.
	Intend(ctx context.Context, addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, op plan.Op) (backend.Intent, error)
	// Record returns once the result of an intent is on record.
	Record(ctx context.Context, intent backend.Intent, edits ...backend.Edit) error
	// Note takes edits that no provider was called for, and does not wait.
	Note(edits ...backend.Edit)
	// Settle ends the warnings of earlier interrupted operations on the instances that this apply has covered.
	Settle(covers func(addrs.AbsResourceInstance) bool)
	// Finish stores the final state. It gives the state's bytes if they could be written nowhere.
	Finish(ctx context.Context, final *statefile.State) (unsaved []byte, diags hcl.Diagnostics)
}

// walkAnnouncing is the apply's walk. With a distant store it sends intents ahead.
func (a *applier) walkAnnouncing(ctx context.Context, g *graph.Graph) hcl.Diagnostics {
	a.operations = a.journal
	if a.distant && a.Parallelism.slots() > 1 {
		early := announce.New(a.journal, a.upcomingCalls)
		defer early.Close()
		a.operations = early
	}
	return a.walk(ctx, g, a)
}

func (a *applier) upcomingCalls() []announce.Operation {
	var calls []announce.Operation
	for _, node := range a.walker.Upcoming() {
		switch change := a.changes[node.Change]; node.Kind {
		case graph.Create:
			calls = append(calls, announce.Operation{Addr: change.Addr, Op: plan.Create})
		case graph.Update:
			calls = append(calls, announce.Operation{Addr: change.Addr, Op: plan.Update})
		case graph.Delete:
			calls = append(calls, announce.Operation{Addr: change.Addr, Deposed: a.keyOf(change), Op: plan.Delete})
		}
	}
	return calls
}

// intend announces a provider call in the journal. After an error the call must not be made.
func (a *applier) intend(
	ctx context.Context, addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, op plan.Op,
) (backend.Intent, hcl.Diagnostics) {
	interrupted := func() hcl.Diagnostics {
		return diag.Errorf("Interrupted", "The run was stopped before this change was started.")
	}
	if ctx.Err() != nil {
		return 0, interrupted()
	}
	intent, err := a.operations.Intend(ctx, addr, deposed, op)
	if err != nil {
		return 0, diag.Errorf("Cannot record the change", "The change was not started, as it could not have been recorded: %s.", err)
	}
	// The wait for a store may have been long.
	if ctx.Err() != nil {
		return 0, append(interrupted(), a.record(ctx, intent)...)
	}
	return intent, nil
}

// record is the last step of an operation. While it waits for a server the next operation gets
// ready, so that this result and that one's intent share a round trip.
func (a *applier) record(ctx context.Context, intent backend.Intent, edits ...backend.Edit) (diags hcl.Diagnostics) {
	if !a.distant {
		return a.recordMidway(ctx, intent, edits...)
	}
	a.lendSlot(func() { diags = a.recordMidway(ctx, intent, edits...) })
	return diags
}

// recordMidway changes the state, and returns once a crash cannot lose that. With no edits it says that a call changed nothing.
func (a *applier) recordMidway(ctx context.Context, intent backend.Intent, edits ...backend.Edit) hcl.Diagnostics {
	a.change(edits...)
	return diag.FromError("Cannot record the result", a.operations.Record(ctx, intent, edits...))
}

func (a *applier) change(edits ...backend.Edit) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, edit := range edits {
		if edit.Object == nil {
			a.State.RemoveObject(edit.Addr, edit.Deposed)
		} else {
			a.State.SetObject(edit.Addr, edit.Deposed, edit.Provider, edit.Object)
		}
	}
}

func (k *kind) edit(addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, o *object) (backend.Edit, hcl.Diagnostics) {
	stored, err := o.encode(k.schema)
	if err != nil {
		return backend.Edit{}, k.blame("Provider produced invalid object", addr, err)
	}
	return backend.Edit{Addr: addr, Deposed: deposed, Provider: k.config, Object: stored}, nil
}

func (a *applier) store(
	ctx context.Context, k *kind, intent backend.Intent, addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, o *object,
) hcl.Diagnostics {
	edit, diags := k.edit(addr, deposed, o)
	if diags.HasErrors() {
		return diags
	}
	return a.record(ctx, intent, edit)
}

// finished ends an activity, and counts it if it succeeded.
func (a *applier) finished(done activity, after *object, diags hcl.Diagnostics) {
	if !diags.HasErrors() {
		a.mu.Lock()
		switch done.event.Action {
		case Creating:
			a.Added++
		case Updating:
			a.Changed++
		case Deleting:
			a.Destroyed++
		case Forgetting:
			a.Forgotten++
		}
		a.mu.Unlock()
	}
	done.end(after, diags)
}

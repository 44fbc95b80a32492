package tfhost

import (
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/stateops"
	"github.com/tfhost/tfhost/statefile"
)

// editState runs edit on the state, under its lock, and saves the state if edit says so.
func (w *Workspace) editState(
	ctx context.Context, request stateRequest, edit func(*statefile.State) (save bool, diags hcl.Diagnostics),
) (diags hcl.Diagnostics) {
	session, diags := w.openState(ctx, request)
	if diags.HasErrors() {
		return diags
	}
	defer func() { diags = append(diags, session.Close(ctx)...) }()
	if !hasState(session) {
		return append(diags, noStateError()...)
	}
	state := session.State()
	save, editDiags := edit(state)
	diags = append(diags, editDiags...)
	if !save || diags.HasErrors() {
		return diags
	}
	if err := ctx.Err(); err != nil {
		return append(diags, diag.Errorf("Interrupted", "The state is unchanged.")...)
	}
	return append(diags, session.Save(ctx, state)...)
}

// surgeryRequest opens the state for a change whose backup must last, or only for reading.
func surgeryRequest(operation string, dryRun bool) stateRequest {
	if dryRun {
		return stateRequest{}
	}
	return stateRequest{operation: operation, datedBackup: true}
}

// RemoveStateOptions say what to forget.
type RemoveStateOptions struct {
	// Targets are modules, resources and instances. One of them, at least, must be in the state.
	Targets []addrs.Target
	// DryRun changes nothing.
	DryRun bool
}

// RemoveFromState forgets instances, and gives them in order. The real objects stay.
func (w *Workspace) RemoveFromState(
	ctx context.Context, options RemoveStateOptions,
) (removed []addrs.AbsResourceInstance, diags hcl.Diagnostics) {
	const summary = "Cannot remove from the state"
	diags = w.editState(ctx, surgeryRequest("state-rm", options.DryRun), func(state *statefile.State) (_ bool, diags hcl.Diagnostics) {
		var unmatched []error
		var err error
		removed, unmatched, err = stateops.Remove(state, options.Targets)
		if err != nil {
			return false, stateError(summary, err)
		}
		for _, err := range unmatched {
			diags = append(diags, asWarnings(stateError("An address names nothing", err))...)
		}
		if len(removed) == 0 && !options.DryRun {
			diags = append(diags, diag.Errorf(summary, "No instance matches the addresses.")...)
		}
		return !options.DryRun, diags
	})
	if diags.HasErrors() {
		return nil, diags
	}
	return removed, diags
}

// ReplaceProviderOptions say which provider takes the place of which.
type ReplaceProviderOptions struct {
	// From and To are source addresses. "-/NAME" is the provider of an old state.
	From, To string
	// Approve, if it is set, is shown the resources while the lock is held, and can decline.
	Approve func(from, to addrs.Provider, resources []addrs.AbsResource) (bool, error)
}

// ReplaceProvider gives the resources of one provider to another, and lists those that it changed.
func (w *Workspace) ReplaceProvider(
	ctx context.Context, options ReplaceProviderOptions,
) (changed []addrs.AbsResource, diags hcl.Diagnostics) {
	const summary = "Cannot replace the provider"
	from, fromErr := addrs.ParseProviderIn(w.defaultRegistry(), options.From)
	to, toErr := addrs.ParseProviderIn(w.defaultRegistry(), options.To)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, stateError(summary, err)
	}
	diags = w.editState(ctx, surgeryRequest("state-replace-provider", false), func(state *statefile.State) (bool, hcl.Diagnostics) {
		changed = stateops.ReplaceProvider(state, from, to)
		if len(changed) == 0 || options.Approve == nil {
			return len(changed) > 0, nil
		}
		approved, err := options.Approve(from, to, changed)
		if !approved {
			changed = nil
		}
		return approved, stateError(summary, err)
	})
	if diags.HasErrors() {
		return nil, diags
	}
	return changed, diags
}

// TaintOptions are those of Taint and Untaint.
type TaintOptions struct {
	// AllowMissing makes an instance that is not in the state a warning, not an error.
	AllowMissing bool
}

// Taint marks the current object of an instance, so that the next plan replaces it. It reports whether there is one.
func (w *Workspace) Taint(ctx context.Context, addr addrs.AbsResourceInstance, options TaintOptions) (bool, hcl.Diagnostics) {
	return w.setTainted(ctx, "taint", addr, options)
}

// Untaint takes away the mark of Taint, or of a creation that failed. It reports whether there is such an object.
func (w *Workspace) Untaint(ctx context.Context, addr addrs.AbsResourceInstance, options TaintOptions) (bool, hcl.Diagnostics) {
	return w.setTainted(ctx, "untaint", addr, options)
}

func (w *Workspace) setTainted(
	ctx context.Context, operation string, addr addrs.AbsResourceInstance, options TaintOptions,
) (bool, hcl.Diagnostics) {
	session, diags := w.openState(ctx, stateRequest{operation: operation})
	if diags.HasErrors() {
		return false, diags
	}
	state := session.State()
	err := stateops.SetTainted(state, addr, operation == "taint")
	switch {
	case err == nil:
		diags = append(diags, session.Save(ctx, state)...)
	case options.AllowMissing && errors.Is(err, stateops.ErrMissing):
		diags = append(diags, asWarnings(stateError("Nothing to "+operation, err))...)
	default:
		diags = append(diags, stateError("Cannot "+operation+" the instance", err)...)
	}
	diags = append(diags, session.Close(ctx)...)
	return err == nil && !diags.HasErrors(), diags
}

// PushStateOptions are those of PushState.
type PushStateOptions struct {
	// Force also accepts another lineage, an older serial, or other content under the same serial.
	Force bool
}

// PushState replaces the stored state with one that must be its successor.
func (w *Workspace) PushState(ctx context.Context, state *statefile.State, options PushStateOptions) (diags hcl.Diagnostics) {
	session, diags := w.openState(ctx, stateRequest{operation: "state-push", replacing: true, datedBackup: true})
	if diags.HasErrors() {
		return diags
	}
	defer func() { diags = append(diags, session.Close(ctx)...) }()
	stored, next := session.State(), state.Clone()
	if err := stateops.CheckPush(stored, next); err != nil && !options.Force {
		return append(diags,
			diag.Errorf("The state was not pushed", "It is refused because %s. To overwrite the stored state all the same, use -force.", err)...)
	}
	if hasState(session) && next.Lineage == stored.Lineage && next.Serial <= stored.Serial {
		// Within a lineage the serial only rises, or a plan for an earlier state would pass for fresh.
		return append(diags, session.Save(ctx, next)...)
	}
	return append(diags, session.Replace(ctx, next)...)
}

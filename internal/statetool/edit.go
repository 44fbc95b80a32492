package statetool

import (
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/stateops"
	"github.com/tfhost/tfhost/internal/states"
	"github.com/tfhost/tfhost/statefile"
)

// editState runs edit on the state, under its lock, and saves the state if edit says so.
func (t *Tool) editState(
	ctx context.Context, request states.Request, edit func(*statefile.State) (save bool, diags hcl.Diagnostics),
) (diags hcl.Diagnostics) {
	session, diags := t.states.Open(ctx, request)
	if diags.HasErrors() {
		return diags
	}
	defer func() { diags = append(diags, session.Close(ctx)...) }()
	if !states.Exists(session) {
		return append(diags, states.Missing()...)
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
func surgeryRequest(operation string, dryRun bool) states.Request {
	if dryRun {
		return states.Request{}
	}
	return states.Request{Operation: operation, DatedBackup: true}
}

// RemoveOptions has the fields that the library's RemoveStateOptions describes.
type RemoveOptions struct {
	Targets []addrs.Target
	DryRun  bool
}

// Remove forgets instances, and gives them in order.
func (t *Tool) Remove(
	ctx context.Context, options RemoveOptions,
) (removed []addrs.AbsResourceInstance, diags hcl.Diagnostics) {
	const summary = "Cannot remove from the state"
	diags = t.editState(ctx, surgeryRequest("state-rm", options.DryRun), func(state *statefile.State) (_ bool, diags hcl.Diagnostics) {
		var unmatched []error
		var err error
		removed, unmatched, err = stateops.Remove(state, options.Targets)
		if err != nil {
			return false, diag.Sentence(summary, err)
		}
		for _, err := range unmatched {
			diags = append(diags, diag.AsWarnings(diag.Sentence("An address names nothing", err))...)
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

// ReplaceProviderOptions has the fields that the library's ReplaceProviderOptions describes.
type ReplaceProviderOptions struct {
	From, To string
	Approve  func(from, to addrs.Provider, resources []addrs.AbsResource) (bool, error)
}

// ReplaceProvider gives the resources of one provider to another, and lists those that it changed.
func (t *Tool) ReplaceProvider(
	ctx context.Context, options ReplaceProviderOptions,
) (changed []addrs.AbsResource, diags hcl.Diagnostics) {
	const summary = "Cannot replace the provider"
	from, fromErr := addrs.ParseProviderIn(t.project.Registry(), options.From)
	to, toErr := addrs.ParseProviderIn(t.project.Registry(), options.To)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, diag.Sentence(summary, err)
	}
	diags = t.editState(ctx, surgeryRequest("state-replace-provider", false), func(state *statefile.State) (bool, hcl.Diagnostics) {
		changed = stateops.ReplaceProvider(state, from, to)
		if len(changed) == 0 || options.Approve == nil {
			return len(changed) > 0, nil
		}
		approved, err := options.Approve(from, to, changed)
		if !approved {
			changed = nil
		}
		return approved, diag.Sentence(summary, err)
	})
	if diags.HasErrors() {
		return nil, diags
	}
	return changed, diags
}

// SetTainted carries out the operation "taint" or "untaint", and reports whether there is such an object.
func (t *Tool) SetTainted(
	ctx context.Context, operation string, addr addrs.AbsResourceInstance, allowMissing bool,
) (bool, hcl.Diagnostics) {
	session, diags := t.states.Open(ctx, states.Request{Operation: operation})
	if diags.HasErrors() {
		return false, diags
	}
	state := session.State()
	err := stateops.SetTainted(state, addr, operation == "taint")
	switch {
	case err == nil:
		diags = append(diags, session.Save(ctx, state)...)
	case allowMissing && errors.Is(err, stateops.ErrMissing):
		diags = append(diags, diag.AsWarnings(diag.Sentence("Nothing to "+operation, err))...)
	default:
		diags = append(diags, diag.Sentence("Cannot "+operation+" the instance", err)...)
	}
	diags = append(diags, session.Close(ctx)...)
	return err == nil && !diags.HasErrors(), diags
}

// Push replaces the stored state with one that must be its successor.
func (t *Tool) Push(ctx context.Context, state *statefile.State, force bool) (diags hcl.Diagnostics) {
	session, diags := t.states.Open(ctx, states.Request{Operation: "state-push", Replacing: true, DatedBackup: true})
	if diags.HasErrors() {
		return diags
	}
	defer func() { diags = append(diags, session.Close(ctx)...) }()
	stored, next := session.State(), state.Clone()
	if err := stateops.CheckPush(stored, next); err != nil && !force {
		return append(diags,
			diag.Errorf("The state was not pushed", "It is refused because %s. To overwrite the stored state all the same, use -force.", err)...)
	}
	if states.Exists(session) && next.Lineage == stored.Lineage && next.Serial <= stored.Serial {
		// Within a lineage the serial only rises, or a plan for an earlier state would pass for fresh.
		diags = append(diags, session.Save(ctx, next)...)
	} else {
		diags = append(diags, session.Replace(ctx, next)...)
	}
	if diags.HasErrors() {
		return diags
	}
	return append(diags, session.Verify(ctx)...)
}

// Recover writes into the state what an interrupted apply left in the journal, and does nothing else. tfhost reads the
// journal by itself; other tools need this first.
func (t *Tool) Recover(ctx context.Context) (recovered bool, diags hcl.Diagnostics) {
	session, diags := t.states.Open(ctx, states.Request{Operation: "state-recover"})
	if diags.HasErrors() {
		return false, diags
	}
	recovered, more := session.Recover(ctx)
	return recovered, append(append(diags, more...), session.Close(ctx)...)
}

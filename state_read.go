package tfhost

import (
	"context"
	"io"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/render"
	"github.com/tfhost/tfhost/internal/stateops"
	"github.com/tfhost/tfhost/internal/style"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// PullState gives the state as it is stored, with all that an interrupted apply recorded, or nil
// if there is none. It takes no lock, and does not upgrade an old state. The result is the caller's.
func (w *Workspace) PullState(ctx context.Context) (*statefile.State, hcl.Diagnostics) {
	session, diags := w.openState(ctx, stateRequest{})
	if diags.HasErrors() {
		return nil, diags
	}
	var state *statefile.State
	if hasState(session) {
		state = session.State()
	}
	return state, append(diags, session.Close(ctx)...)
}

func hasState(session *backend.Session) bool { return len(session.Stored()) > 0 || session.Behind() }

// existingState is PullState for what cannot do without a state.
func (w *Workspace) existingState(ctx context.Context) (*statefile.State, hcl.Diagnostics) {
	state, diags := w.PullState(ctx)
	if state == nil && !diags.HasErrors() {
		diags = append(diags, noStateError()...)
	}
	return state, diags
}

// ListStateOptions narrow a listing. The zero value lists every instance.
type ListStateOptions struct {
	// Targets are modules, resources and instances. Each must be in the state.
	Targets []addrs.Target
	// ID keeps only the instances whose "id" attribute has this value.
	ID string
}

// ListState gives the resource instances of the state, in order.
func (w *Workspace) ListState(ctx context.Context, options ListStateOptions) ([]addrs.AbsResourceInstance, hcl.Diagnostics) {
	state, diags := w.existingState(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	instances, err := stateops.List(state, options.Targets, options.ID)
	return instances, append(diags, stateError("Cannot list the state", err)...)
}

// WriteStateObject writes the current object of an instance for people. Sensitive values are hidden.
// It needs the object's provider to be installed.
func (w *Workspace) WriteStateObject(
	ctx context.Context, out io.Writer, addr addrs.AbsResourceInstance, options TextOptions,
) hcl.Diagnostics {
	const summary = "Cannot show the object"
	state, diags := w.existingState(ctx)
	if diags.HasErrors() {
		return diags
	}
	object := state.Object(addr, "")
	if object == nil {
		return stateError("No instance at that address",
			stateops.NotFound(state, addrs.Target{Module: addr.Module, Resource: addr.Resource, Key: addr.Key}))
	}
	only := statefile.New()
	only.TerraformVersion, only.Origin = state.TerraformVersion, state.Origin
	only.SetObject(addr, "", state.Resources[addr.Abs()].Provider, object)

	tools, diags := w.openStateTools(ctx, StateProviders{}, only)
	if diags.HasErrors() {
		return diags
	}
	defer tools.close()
	if _, err := stateup.Normalize(ctx, only, tools.Options); err != nil {
		return stateError(summary, err)
	}
	for entry := range only.Entries() {
		provider := entry.Provider.Provider
		if !tools.pool.Has(provider) {
			return diag.Errorf(summary,
				"Only its provider, %s, can say which values are sensitive, and that is not installed. Run \"tfhost init\".", provider.ForDisplay())
		}
		schema, diags := tools.pool.Schema(ctx, provider)
		if diags.HasErrors() {
			return diags
		}
		return stateError(summary, render.Object(out, entry, plan.Schemas{provider: schema}, style.Palette(options.Color)))
	}
	return diag.Errorf(summary, "%s was read by an old release and does not fit today's schema. The next apply reads it again.", addr)
}

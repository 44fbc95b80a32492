package statetool

import (
	"context"
	"encoding/json"
	"io"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/render"
	"github.com/tfhost/tfhost/internal/stateops"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// ListOptions has the fields that the library's ListStateOptions describes.
type ListOptions struct {
	Targets []addrs.Target
	ID      string
}

// List gives the resource instances of the state, in order.
func (t *Tool) List(ctx context.Context, options ListOptions) ([]addrs.AbsResourceInstance, hcl.Diagnostics) {
	state, diags := t.states.Existing(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	instances, err := stateops.List(state, options.Targets, options.ID)
	return instances, append(diags, diag.Sentence("Cannot list the state", err)...)
}

// Identities gives, for each instance that has one, the JSON object by which its provider identifies it.
func (t *Tool) Identities(
	ctx context.Context, options ListOptions,
) (map[addrs.AbsResourceInstance]json.RawMessage, hcl.Diagnostics) {
	state, diags := t.states.Existing(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	instances, err := stateops.List(state, options.Targets, options.ID)
	identities := map[addrs.AbsResourceInstance]json.RawMessage{}
	for _, addr := range instances {
		if object := state.Object(addr, ""); object != nil && object.Identity != nil {
			identities[addr] = object.Identity
		}
	}
	return identities, append(diags, diag.Sentence("Cannot list the state", err)...)
}

// WriteObject writes the current object of an instance for people.
func (t *Tool) WriteObject(
	ctx context.Context, out io.Writer, addr addrs.AbsResourceInstance, options render.Options,
) hcl.Diagnostics {
	const summary = "Cannot show the object"
	state, diags := t.states.Existing(ctx)
	if diags.HasErrors() {
		return diags
	}
	object := state.Object(addr, "")
	if object == nil {
		return diag.Sentence("No instance at that address",
			stateops.NotFound(state, addrs.Target{Module: addr.Module, Resource: addr.Resource, Key: addr.Key}))
	}
	only := statefile.New()
	only.TerraformVersion, only.Origin = state.TerraformVersion, state.Origin
	only.SetObject(addr, "", state.Resources[addr.Abs()].Provider, object)

	tools, diags := openToolbox(ctx, t.project, Providers{}, only)
	if diags.HasErrors() {
		return diags
	}
	defer tools.close()
	if _, err := stateup.Normalize(ctx, only, tools.Options); err != nil {
		return diag.Sentence(summary, err)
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
		return diag.Sentence(summary, render.Object(out, entry, plan.Schemas{provider: schema}, options))
	}
	return diag.Errorf(summary, "%s was read by an old release and does not fit today's schema. The next apply reads it again.", addr)
}

// View is a state with its providers' schemas, ready to be shown.
type View struct {
	State   *statefile.State
	Schemas plan.Schemas
}

// View reads the state in a file, or with no path the workspace's own.
func (t *Tool) View(ctx context.Context, path string) (*View, hcl.Diagnostics) {
	state, diags := t.states.Read(ctx, path)
	if diags.HasErrors() {
		return nil, diags
	}
	view := &View{State: state}
	if len(state.Resources) == 0 {
		return view, diags
	}
	// Only the names of an old state's providers need the configuration.
	var cfg *config.Config
	if state.IsLegacy() {
		cfg, diags = t.project.LoadConfig(ctx)
		if diags.HasErrors() {
			return nil, diags
		}
	}
	pool, diags := t.project.Pool(ctx, cfg, stateup.RequiredProviders(state, stateup.Options{Config: cfg, Registry: t.project.Registry()}))
	if diags.HasErrors() {
		return nil, diags
	}
	defer pool.Close()
	diags = t.states.Normalize(ctx, state, cfg, pool)
	if diags.HasErrors() {
		return nil, diags
	}
	view.Schemas, diags = engine.LoadSchemas(ctx, pool, pool.Providers())
	if diags.HasErrors() {
		return nil, diags
	}
	return view, diags
}

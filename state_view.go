package tfhost

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/hashicorp/hcl/v2"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/planjson"
	"github.com/tfhost/tfhost/internal/plan/render"
	"github.com/tfhost/tfhost/internal/style"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// StateView is a state with its providers' schemas, ready to be shown.
type StateView struct {
	state   *statefile.State
	schemas plan.Schemas
}

// ViewState reads the state in a file, or with no path the workspace's own. It takes no lock.
// An old state is shown as a plan would upgrade it. The state's providers must be installed.
func (w *Workspace) ViewState(ctx context.Context, path string) (*StateView, hcl.Diagnostics) {
	state, diags := w.readState(ctx, path)
	if diags.HasErrors() {
		return nil, diags
	}
	view := &StateView{state: state}
	if len(state.Resources) == 0 {
		return view, diags
	}
	// Only the names of an old state's providers need the configuration.
	var cfg *config.Config
	if state.IsLegacy() {
		cfg, diags = w.loadConfig(ctx)
		if diags.HasErrors() {
			return nil, diags
		}
	}
	pool, diags := w.providerPool(ctx, cfg, stateup.RequiredProviders(state, stateup.Options{Config: cfg, Registry: w.defaultRegistry()}))
	if diags.HasErrors() {
		return nil, diags
	}
	defer pool.Close()
	diags = w.normalizeState(ctx, state, cfg, pool)
	if diags.HasErrors() {
		return nil, diags
	}
	view.schemas, diags = engine.LoadSchemas(ctx, pool, pool.Providers())
	if diags.HasErrors() {
		return nil, diags
	}
	return view, diags
}

// readState gives the state in a file, which must exist, or with no path the workspace's own.
func (w *Workspace) readState(ctx context.Context, path string) (*statefile.State, hcl.Diagnostics) {
	if path != "" {
		if _, err := os.Stat(w.path(path)); err != nil {
			return nil, diag.FromError("Cannot read the file", err)
		}
	}
	session, diags := w.openState(ctx, stateRequest{file: path})
	if diags.HasErrors() {
		return nil, diags
	}
	state := session.State()
	return state, diags.Extend(session.Close(ctx))
}

// WriteText writes every object and output for people. Sensitive values are hidden.
func (v *StateView) WriteText(out io.Writer, options TextOptions) error {
	return render.State(out, v.state, v.schemas, style.Palette(options.Color))
}

// WriteJSON writes the document of `terraform show -json`, which has the sensitive values in it.
func (v *StateView) WriteJSON(out io.Writer) error {
	return planjson.WriteState(out, v.state, v.schemas)
}

// JSON gives the document of WriteJSON in terraform-json's types, with numbers as json.Number.
func (v *StateView) JSON() (*tfjson.State, error) {
	var text bytes.Buffer
	if err := v.WriteJSON(&text); err != nil {
		return nil, err
	}
	document := new(tfjson.State)
	document.UseJSONNumber(true)
	if err := document.UnmarshalJSON(text.Bytes()); err != nil {
		return nil, err
	}
	return document, nil
}

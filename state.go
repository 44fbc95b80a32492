package tfhost

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"github.com/hashicorp/hcl/v2"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/planjson"
	"github.com/tfhost/tfhost/internal/plan/render"
	"github.com/tfhost/tfhost/internal/statetool"
	"github.com/tfhost/tfhost/statefile"
)

// Outputs gives the root module's outputs as the state has them. It takes no lock and starts no provider.
func (w *Workspace) Outputs(ctx context.Context) (map[string]statefile.Output, hcl.Diagnostics) {
	return w.states().Outputs(ctx)
}

// PullState gives the state as it is stored, decrypted and with all that an interrupted apply recorded, or nil
// if there is none. It takes no lock, and does not upgrade an old state. The result is the caller's.
func (w *Workspace) PullState(ctx context.Context) (*statefile.State, hcl.Diagnostics) {
	return w.states().Pull(ctx)
}

// DecryptState gives the bytes of an encrypted state, backup or journal in the clear, by the methods of the
// configuration's state block. Bytes that are not encrypted come back as they are.
func (w *Workspace) DecryptState(ctx context.Context, data []byte) ([]byte, hcl.Diagnostics) {
	return w.states().Decrypt(ctx, data)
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
	return w.stateTool().List(ctx, statetool.ListOptions(options))
}

// StateIdentities gives, for each instance that has one, the JSON object by which its provider identifies it.
func (w *Workspace) StateIdentities(
	ctx context.Context, options ListStateOptions,
) (map[addrs.AbsResourceInstance]json.RawMessage, hcl.Diagnostics) {
	return w.stateTool().Identities(ctx, statetool.ListOptions(options))
}

// WriteStateObject writes the current object of an instance for people.
// It needs the object's provider to be installed.
func (w *Workspace) WriteStateObject(
	ctx context.Context, out io.Writer, addr addrs.AbsResourceInstance, options TextOptions,
) hcl.Diagnostics {
	return w.stateTool().WriteObject(ctx, out, addr, options.forRendering())
}

// StateView is a state with its providers' schemas, ready to be shown.
type StateView struct {
	state   *statefile.State
	schemas plan.Schemas
}

// ViewState reads the state in a file, or with no path the workspace's own. It takes no lock.
// An old state is shown as a plan would upgrade it. The state's providers must be installed.
func (w *Workspace) ViewState(ctx context.Context, path string) (*StateView, hcl.Diagnostics) {
	view, diags := w.stateTool().View(ctx, path)
	if view == nil {
		return nil, diags
	}
	return &StateView{state: view.State, schemas: view.Schemas}, diags
}

// WriteText writes every object and output for people.
func (v *StateView) WriteText(out io.Writer, options TextOptions) error {
	return render.State(out, v.state, v.schemas, options.forRendering())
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

package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/operation"
)

// QueryOptions say how to run the list blocks of the directory's .tfquery.hcl files.
type QueryOptions struct {
	Inputs
	// GenerateConfig gives each object that is found a resource block and an import block.
	GenerateConfig bool
	// GenerateConfigOut does that too, and names a new file for the blocks.
	GenerateConfigOut string
}

// List is what one instance of a list block has found.
type List struct {
	// Addr has the mode addrs.List.
	Addr    addrs.AbsResourceInstance
	Objects []FoundObject
}

// FoundObject is an existing object, which need not be in any state.
type FoundObject struct {
	DisplayName     string
	Identity        cty.Value
	IdentityVersion uint64
	// Value has its attributes, the sensitive ones too. It is null unless the block has include_resource or blocks are generated.
	Value cty.Value
	// ResourceBlock and ImportBlock are set if blocks are generated.
	ResourceBlock, ImportBlock string
}

func newList(list engine.List) List {
	return List{Addr: list.Addr, Objects: convertEach(list.Objects, func(o engine.FoundObject) FoundObject {
		return FoundObject{
			DisplayName: o.DisplayName, Identity: o.Identity, IdentityVersion: o.IdentityVersion, Value: o.Value,
			ResourceBlock: o.Generated.Resource, ImportBlock: o.Generated.Import,
		}
	})}
}

// Query asks providers for existing objects. It changes nothing, and takes no lock. With errors it gives the lists that are complete.
func (w *Workspace) Query(ctx context.Context, options QueryOptions) ([]List, hcl.Diagnostics) {
	lists, diags := w.runner().Query(ctx, operation.QueryOptions{
		Inputs: options.forProject(), GenerateConfig: options.GenerateConfig, GenerateConfigOut: options.GenerateConfigOut,
	})
	return convertEach(lists, newList), diags
}

// ValidateQuery is Validate for the configuration together with its query files.
func (w *Workspace) ValidateQuery(ctx context.Context, variables ...Variable) hcl.Diagnostics {
	runner := w.runner()
	runner.Project.WithQueries = true
	return runner.Validate(ctx, settingsOf(variables)...)
}

// ListEvent tells of a list at StageStarted and, with its objects, at StageCompleted. A diagnostic tells of one that fails.
type ListEvent struct {
	List
	Stage Stage
	// Config is the value of the config block, or cty.NilVal if there is none. It has null for
	// each of its sensitive and ephemeral parts, which Hidden lists.
	Config cty.Value
	Hidden []cty.Path
}

func (ListEvent) event() {}

func (w *Workspace) emitList(e engine.ListEvent) {
	w.emit(ListEvent{List: newList(e.List), Stage: Stage(e.Stage), Config: e.Config, Hidden: e.Hidden})
}

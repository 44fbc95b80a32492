package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/statediff"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// StateDifference is one place where two states differ. Sensitive values are hidden.
type StateDifference struct {
	// Address is that of an object or an output. It is empty for the state as a whole.
	Address string `json:"address,omitempty"`
	// Path is the place within it. It is empty if only one of the states has the object or output.
	Path string `json:"path,omitempty"`
	// Before and After are for people to read. Each is empty if that state has nothing there.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

func stateDifferences(differences []statediff.Difference) []StateDifference {
	public := make([]StateDifference, len(differences))
	for i, difference := range differences {
		public[i] = StateDifference(difference)
	}
	return public
}

// DiffStates compares two local states of any formats by meaning. Where neither a schema nor the
// states tell which values are sensitive, the differences have paths but no values.
func (w *Workspace) DiffStates(
	ctx context.Context, beforeFile, afterFile string, providers StateProviders,
) ([]StateDifference, hcl.Diagnostics) {
	before, diags := w.readStateFile(ctx, beforeFile)
	after, afterDiags := w.readStateFile(ctx, afterFile)
	diags = append(diags, afterDiags...)
	if diags.HasErrors() {
		return nil, diags
	}
	schemas, schemaDiags := w.stateSchemas(ctx, afterFile, providers, before, after)
	diags = append(diags, schemaDiags...)
	if diags.HasErrors() {
		return nil, diags
	}
	return stateDifferences(statediff.Compare(before, after, schemas)), diags
}

// stateSchemas gives the schemas that are at hand for a file.
func (w *Workspace) stateSchemas(
	ctx context.Context, file string, given StateProviders, states ...*statefile.State,
) (statediff.Schemas, hcl.Diagnostics) {
	home, given := w.homeOf(file, given)
	tools, diags := home.openStateTools(ctx, given, states...)
	if diags.HasErrors() {
		return nil, diags
	}
	defer tools.close()
	schemas, err := stateup.Schemas(ctx, tools.Options, states...)
	return schemas, append(diags, stateError("Cannot get the providers' schemas", err)...)
}

package statetool

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/statediff"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// Diff compares two local states of any formats by meaning.
func (t *Tool) Diff(
	ctx context.Context, beforeFile, afterFile string, providers Providers,
) ([]statediff.Difference, hcl.Diagnostics) {
	before, diags := t.states.ReadFile(ctx, beforeFile)
	after, afterDiags := t.states.ReadFile(ctx, afterFile)
	diags = append(diags, afterDiags...)
	if diags.HasErrors() {
		return nil, diags
	}
	schemas, schemaDiags := t.stateSchemas(ctx, afterFile, providers, before, after)
	diags = append(diags, schemaDiags...)
	if diags.HasErrors() {
		return nil, diags
	}
	return statediff.Compare(before, after, schemas), diags
}

// stateSchemas gives the schemas that are at hand for a file.
func (t *Tool) stateSchemas(
	ctx context.Context, file string, given Providers, all ...*statefile.State,
) (statediff.Schemas, hcl.Diagnostics) {
	home, given := t.homeOf(file, given)
	tools, diags := openToolbox(ctx, home, given, all...)
	if diags.HasErrors() {
		return nil, diags
	}
	defer tools.close()
	schemas, err := stateup.Schemas(ctx, tools.Options, all...)
	return schemas, append(diags, diag.Sentence("Cannot get the providers' schemas", err)...)
}

package operation

import (
	"context"
	"io"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/plan/planjson"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
)

// WriteProviderSchemas writes the document of `terraform providers schema -json`, for the providers of the configuration and
// the state.
func (r *Runner) WriteProviderSchemas(ctx context.Context, out io.Writer, variables ...project.Variable) hcl.Diagnostics {
	r.Project.Give(project.Inputs{Variables: variables})
	cfg, diags := r.Project.LoadConfig(ctx, variables...)
	if diags.HasErrors() {
		return diags
	}
	state, stateDiags := r.States.Read(ctx, "")
	diags = diags.Extend(stateDiags)
	if diags.HasErrors() {
		return diags
	}
	required := stateup.RequiredProviders(state, stateup.Options{Config: cfg, Registry: r.Project.Registry()})
	pool, poolDiags := r.Project.Pool(ctx, cfg, required)
	diags = diags.Extend(poolDiags)
	if diags.HasErrors() {
		return diags
	}
	defer pool.Close()
	schemas, schemaDiags := engine.LoadSchemas(ctx, pool, pool.Providers())
	diags = diags.Extend(schemaDiags)
	if diags.HasErrors() {
		return diags
	}
	if !slices.Contains(append(required, cfg.Providers()...), addrs.BuiltinProvider()) {
		delete(schemas, addrs.BuiltinProvider())
	}
	return diags.Extend(diag.FromError("Cannot write the schemas", planjson.WriteSchemas(out, schemas)))
}

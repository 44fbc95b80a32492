package operation

import (
	"context"
	"io"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/plan/planjson"
	"github.com/tfhost/tfhost/internal/project"
)

// WriteConfig writes the whole configuration as JSON. It reads no state.
func (r *Runner) WriteConfig(ctx context.Context, out io.Writer, variables []project.Variable) hcl.Diagnostics {
	cfg, diags := r.Project.LoadConfig(ctx, variables...)
	if diags.HasErrors() {
		return diags
	}
	if len(cfg.Module.Files) == 0 {
		return diag.Errorf("No configuration files", "The directory has no .tf files to show.")
	}
	pool, more := r.Project.Pool(ctx, cfg, nil)
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return diags
	}
	defer pool.Close()
	schemas, more := engine.LoadSchemas(ctx, pool, pool.Providers())
	diags = diags.Extend(more)
	if diags.HasErrors() {
		return diags
	}
	input := planjson.Input{Config: cfg, Schemas: schemas, Provisioner: provisionerSchema, Constraint: joinConstraints}
	err := planjson.WriteConfig(out, input)
	return diags.Extend(diag.FromError("Cannot write the configuration", err))
}

// WriteModule writes, as JSON, what the module in a directory declares.
func (r *Runner) WriteModule(ctx context.Context, out io.Writer, dir string, variables []project.Variable) hcl.Diagnostics {
	cfg, diags := r.Project.LoadModule(ctx, dir, variables)
	if diags.HasErrors() {
		return diags
	}
	err := planjson.WriteModule(out, planjson.Input{Config: cfg, Provisioner: provisionerSchema, Constraint: joinConstraints})
	return diags.Extend(diag.FromError("Cannot write the module", err))
}

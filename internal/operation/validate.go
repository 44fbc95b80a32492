package operation

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/project"
)

// Validate checks the configuration for what would be wrong with any state and any values.
func (r *Runner) Validate(ctx context.Context, variables ...project.Variable) hcl.Diagnostics {
	cfg, diags := r.Project.LoadConfig(ctx, variables...)
	if diags.HasErrors() {
		return diags
	}
	diags = append(diags, r.Project.CheckVariables(cfg.Module, variables, diags)...)
	if diags.HasErrors() {
		return diags
	}
	e, more := r.startEngine(ctx, cfg)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return diags
	}
	defer e.Pool.Close()
	return append(diags, withFreshSchemas(ctx, e.Pool, func() hcl.Diagnostics { return e.Validate(ctx) })...)
}

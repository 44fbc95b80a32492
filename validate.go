package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"
)

// Validate checks the configuration for what would be wrong with any state and any values.
// The variables matter only to a module whose source or version depends on one.
func (w *Workspace) Validate(ctx context.Context, variables ...Variable) hcl.Diagnostics {
	cfg, diags := w.loadConfig(ctx, variables...)
	if diags.HasErrors() {
		return diags
	}
	e, more := w.startEngine(ctx, cfg)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return diags
	}
	defer e.Pool.Close()
	return append(diags, withFreshSchemas(ctx, e.Pool, func() hcl.Diagnostics { return e.Validate(ctx) })...)
}

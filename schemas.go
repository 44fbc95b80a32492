package tfhost

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/planjson"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/tfproto"
)

// WriteProviderSchemas writes the document of `terraform providers schema -json`,
// for the providers of the configuration and the state.
func (w *Workspace) WriteProviderSchemas(ctx context.Context, out io.Writer, variables ...Variable) hcl.Diagnostics {
	cfg, diags := w.loadConfig(ctx, variables...)
	if diags.HasErrors() {
		return diags
	}
	state, stateDiags := w.readState(ctx, "")
	if diags = diags.Extend(stateDiags); diags.HasErrors() {
		return diags
	}
	required := stateup.RequiredProviders(state, stateup.Options{Config: cfg, Registry: w.defaultRegistry()})
	pool, poolDiags := w.providerPool(ctx, cfg, required)
	if diags = diags.Extend(poolDiags); diags.HasErrors() {
		return diags
	}
	defer pool.Close()
	schemas, schemaDiags := fetchSchemas(ctx, pool)
	if diags = diags.Extend(schemaDiags); diags.HasErrors() {
		return diags
	}
	if !slices.Contains(append(required, cfg.Providers()...), addrs.BuiltinProvider()) {
		delete(schemas, addrs.BuiltinProvider())
	}
	return diags.Extend(diag.FromError("Cannot write the schemas", planjson.WriteSchemas(out, schemas)))
}

// fetchSchemas gets the schemas of all the pool's providers, side by side.
func fetchSchemas(ctx context.Context, pool *providers.Pool) (plan.Schemas, hcl.Diagnostics) {
	var fetching sync.WaitGroup
	all := pool.Providers()
	fetched, problems := make([]*tfproto.ProviderSchema, len(all)), make([]hcl.Diagnostics, len(all))
	for i, provider := range all {
		fetching.Go(func() { fetched[i], problems[i] = pool.Schema(ctx, provider) })
	}
	fetching.Wait()
	schemas := plan.Schemas{}
	for i, provider := range all {
		schemas[provider] = fetched[i]
	}
	return schemas, slices.Concat(problems...)
}

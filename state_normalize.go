package tfhost

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/internal/upgrade/stateup"
	"github.com/tfhost/tfhost/statefile"
)

// normalizeState upgrades an old state in memory, so that it plans as it would after UpgradeState.
// The pool has the providers that stateup.RequiredProviders names. The configuration may be nil.
func (w *Workspace) normalizeState(ctx context.Context, state *statefile.State, cfg *config.Config, pool *providers.Pool) hcl.Diagnostics {
	defer trace.Phase(ctx, "normalize state")()
	options := stateup.Options{Config: cfg, Providers: pool, Versions: map[addrs.Provider]string{}}
	for _, provider := range pool.Providers() {
		options.Versions[provider] = ""
	}
	_, err := stateup.Normalize(ctx, state, options)
	return diag.FromError("Cannot upgrade the state", err)
}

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
	selected, _ := w.ProviderSelections() // The pool was made from the same lock file, whose faults were reported then.
	options := stateup.Options{Config: cfg, Registry: w.defaultRegistry(), Providers: pool, Versions: versionsIn(pool, selected)}
	_, err := stateup.Normalize(ctx, state, options)
	return diag.FromError("Cannot upgrade the state", err)
}

// versionsIn gives the version of every provider of a pool. It is empty for one that has no package.
func versionsIn(pool *providers.Pool, known map[addrs.Provider]string) map[addrs.Provider]string {
	versions := map[addrs.Provider]string{}
	for _, provider := range pool.Providers() {
		versions[provider] = known[provider]
	}
	return versions
}

package operation

import (
	"context"

	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/providers"
)

// Warm has processes that were started for a plan's apply. The zero value has none.
type Warm struct {
	plan *Plan
	pool *providers.Pool
}

// start starts new processes for the apply, since providers cache what they read while planning.
func (warm *Warm) start(ctx context.Context, run *Run) {
	warm.Close()
	warm.pool = run.Engine.Pool.Fresh()
	warm.pool.Prestart(context.WithoutCancel(ctx), engine.UsedProviders(run.Engine.Config, run.State)...)
}

// take hands over the processes if they were started for this plan, and otherwise gives nil.
func (warm *Warm) take(p *Plan) *providers.Pool {
	if warm == nil || warm.plan != p {
		return nil
	}
	pool := warm.pool
	*warm = Warm{}
	return pool
}

// Close ends the processes that no apply has taken.
func (warm *Warm) Close() {
	if warm.pool != nil {
		warm.pool.Close()
	}
	*warm = Warm{}
}

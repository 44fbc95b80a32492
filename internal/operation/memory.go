package operation

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// NewRun gives a run of any configuration, with an empty state and no session. The caller fills in the rest.
func (r *Runner) NewRun(cfg *config.Config) (*Run, hcl.Diagnostics) {
	e, diags := r.newEngine(cfg, nil, "")
	return &Run{Engine: e, State: statefile.New()}, diags
}

// applyInMemory is for a run with no session. The state that it leaves is only in the result.
func (run *Run) applyInMemory(ctx context.Context, p *Plan) (*engine.Applied, hcl.Diagnostics) {
	begin := func(context.Context, *statefile.State) engine.Recorder { return noRecord{} }
	return run.Engine.Apply(ctx, engine.ApplyRequest{Plan: p.Data, Variables: run.Variables, Begin: begin, Accepted: p.accepted})
}

type noRecord struct{}

func (noRecord) Intend(context.Context, addrs.AbsResourceInstance, addrs.DeposedKey, plan.Op) (backend.Intent, error) {
	return 0, nil
}

func (noRecord) Record(context.Context, backend.Intent, ...backend.Edit) error      { return nil }
func (noRecord) Note(...backend.Edit)                                               {}
func (noRecord) Settle(func(addrs.AbsResourceInstance) bool)                        {}
func (noRecord) Finish(context.Context, *statefile.State) ([]byte, hcl.Diagnostics) { return nil, nil }

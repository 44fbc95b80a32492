package tfhost

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/generate"
	"github.com/tfhost/tfhost/internal/plan/planfile"
	"github.com/tfhost/tfhost/tfproto"
)

// PlanOptions say what to plan. The zero value is a normal plan with a refresh.
type PlanOptions struct {
	Inputs
	// Destroy plans to delete everything; RefreshOnly, only to bring the state up to date.
	Destroy, RefreshOnly bool
	SkipRefresh          bool
	Targets, Excludes    []addrs.Target
	Replace              []addrs.AbsResourceInstance
	// GenerateConfigOut names a new file for the blocks of imports that have none.
	GenerateConfigOut string
	// Parallelism is the number of operations at a time. Zero means ten.
	Parallelism int
	// WillApply starts the apply's providers while planning.
	WillApply bool
}

// Plan is what an apply would do.
type Plan struct {
	data    *plan.Plan
	config  *config.Config
	schemas map[addrs.Provider]*tfproto.ProviderSchema
	// workspace names the state that the plan is of, whichever is selected by the time it is saved or applied.
	workspace string
	// origin is set if the plan was read from a file.
	origin *planfile.Origin

	// These are for an apply in the same process, and are never saved.
	variables map[string]cty.Value
	accepted  *engine.Accepted
}

// HasChanges reports whether applying the plan would change an object, an address or an output.
// As in Terraform, a refresh-only plan that has read a data source counts too: Drift says whether anything has changed outside.
func (p *Plan) HasChanges() bool { return p.data.HasChanges() }

// Errored reports whether planning failed, so that the plan is partial and cannot be applied.
func (p *Plan) Errored() bool { return p.data.Errored }

// Plan works out what must change. With errors it may still give a partial plan.
func (w *Workspace) Plan(ctx context.Context, options PlanOptions) (p *Plan, diags hcl.Diagnostics) {
	if diags := w.checkPlanOptions(options); diags.HasErrors() {
		return nil, diags
	}
	op, diags := w.begin(ctx, "plan", options.Inputs, !options.Destroy)
	if diags.HasErrors() {
		return nil, diags
	}
	defer func() { diags = append(diags, op.close(ctx)...) }()
	op.Parallelism = options.Parallelism
	p = &Plan{config: op.Config, workspace: op.Workspace, variables: op.variables}
	if options.WillApply {
		p.accepted = &engine.Accepted{}
		w.warmUp(ctx, p, op)
	}
	request := engine.PlanRequest{
		Mode: options.mode(), State: op.state, Variables: op.variables, SkipRefresh: options.SkipRefresh,
		Targets: options.Targets, Excludes: options.Excludes, Replace: options.Replace,
		GenerateConfig: options.GenerateConfigOut != "", Accepted: p.accepted,
	}
	diags = append(diags, withFreshSchemas(ctx, op.Pool, func() (diags hcl.Diagnostics) {
		p.data, p.schemas, diags = op.Plan(ctx, request)
		return diags
	})...)
	if p.data == nil {
		return nil, diags
	}
	if text := generate.File(p.data.Changes); text != "" {
		err := atomicfile.Write(w.path(options.GenerateConfigOut), []byte(text), 0o644)
		diags = append(diags, diag.FromError("Cannot write the generated configuration", err)...)
	}
	return p, diags
}

func (o PlanOptions) mode() plan.Mode {
	switch {
	case o.Destroy:
		return plan.Destroy
	case o.RefreshOnly:
		return plan.RefreshOnly
	default:
		return plan.Normal
	}
}

func (w *Workspace) checkPlanOptions(o PlanOptions) hcl.Diagnostics {
	refuse := func(detail string) hcl.Diagnostics { return diag.Errorf("Incompatible plan options", "%s", detail) }
	switch {
	case o.Destroy && o.RefreshOnly:
		return refuse("A plan cannot be both -destroy and -refresh-only.")
	case o.RefreshOnly && o.SkipRefresh:
		return refuse("With -refresh=false, -refresh-only would have nothing to do.")
	case len(o.Targets) > 0 && len(o.Excludes) > 0:
		return refuse("-target and -exclude cannot be used together.")
	case len(o.Replace) > 0 && o.mode() != plan.Normal:
		return refuse("-replace cannot be used with -destroy or -refresh-only.")
	case o.Parallelism < 0:
		return refuse("The parallelism must be at least 1.")
	}
	for _, addr := range o.Replace {
		if addr.Resource.Mode != addrs.Managed {
			return diag.Errorf("Invalid address to replace", "%s is not a managed resource, and only those are replaced.", addr)
		}
	}
	if o.GenerateConfigOut != "" {
		if _, err := os.Lstat(w.path(o.GenerateConfigOut)); !errors.Is(err, fs.ErrNotExist) {
			return diag.Errorf("Target generated file already exists", "%s exists, and is not overwritten. Name a new file.", o.GenerateConfigOut)
		}
	}
	return nil
}

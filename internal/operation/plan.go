package operation

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/builtin"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/glob"
	"github.com/tfhost/tfhost/internal/install/versions"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/plan/generate"
	"github.com/tfhost/tfhost/internal/plan/planfile"
	"github.com/tfhost/tfhost/internal/plan/planjson"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/tfproto"
)

// PlanOptions has the fields that the library's PlanOptions describes.
type PlanOptions struct {
	project.Inputs
	Destroy, RefreshOnly bool
	SkipRefresh          bool
	RefreshChanged       bool
	Targets, Excludes    []addrs.Target
	Replace              []addrs.AbsResourceInstance
	Invoke               addrs.AbsResourceInstance
	GenerateConfigOut    string
	Parallelism          engine.Parallelism
	WillApply            bool

	TargetPatterns, ExcludePatterns, ReplacePatterns []string
	AllowDeferral                                    bool
	After                                            *Plan
	MaxDestroy                                       *int
}

// request gives the engine's request, but for the state and the variables.
func (o PlanOptions) request() (engine.PlanRequest, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	parse := func(texts []string) (patterns []glob.Address) {
		for _, text := range texts {
			pattern, err := glob.Parse(text)
			patterns, diags = append(patterns, pattern), append(diags, diag.FromError("Invalid pattern", err)...)
		}
		return patterns
	}
	request := engine.PlanRequest{
		Mode: o.mode(), SkipRefresh: o.SkipRefresh, RefreshChanged: o.RefreshChanged, AllowDeferral: o.AllowDeferral,
		Targets: o.Targets, Excludes: o.Excludes, Replace: o.Replace, Invoke: o.Invoke, GenerateConfig: o.GenerateConfigOut != "",
		TargetPatterns: parse(o.TargetPatterns), ExcludePatterns: parse(o.ExcludePatterns), ReplacePatterns: parse(o.ReplacePatterns),
	}
	if o.After != nil {
		request.After = o.After.Data
	}
	return request, diags
}

// Plan is what an apply would do.
type Plan struct {
	Data    *plan.Plan
	Config  *config.Config
	Schemas map[addrs.Provider]*tfproto.ProviderSchema
	// workspace names the state that the plan is of, whichever is selected by the time it is saved or applied.
	workspace string
	// origin is set if the plan was read from a file.
	origin *planfile.Origin

	// These are for an apply in the same process, and are never saved.
	variables map[string]cty.Value
	accepted  *engine.Accepted
	earlier   earlierRounds
}

// inputs are the values that the plan was made with, if that was in this process.
func (p *Plan) inputs() (inputs project.Inputs) {
	for name, value := range p.variables {
		inputs.Variables = append(inputs.Variables, project.Variable{Name: name, Value: value})
	}
	return inputs
}

// Plan works out what must change in the directory. With errors it may still give a partial plan.
func (r *Runner) Plan(ctx context.Context, options PlanOptions) (p *Plan, diags hcl.Diagnostics) {
	if diags := r.checkPlanOptions(options); diags.HasErrors() {
		return nil, diags
	}
	options, earlier := following(options)
	run, diags := r.Begin(ctx, "plan", options.Inputs, !options.Destroy)
	if diags.HasErrors() {
		return nil, diags
	}
	defer func() { diags = append(diags, run.Close(ctx)...) }()
	warm := options.WillApply && r.Warm != nil
	if warm {
		r.Warm.start(ctx, run)
	}
	p, more := run.Plan(ctx, options)
	diags = append(diags, more...)
	if p == nil {
		return nil, diags
	}
	p.earlier = earlier
	if !diags.HasErrors() {
		diags = slices.Concat(diags, p.checkProgress(), r.checkDestroyLimit(p, options.MaxDestroy))
		p.Data.Errored = diags.HasErrors()
	}
	if warm {
		r.Warm.plan = p
	}
	return p, append(diags, r.writeGenerated(options.GenerateConfigOut, generate.File(p.Data.Changes))...)
}

// writeGenerated makes no file for an empty text.
func (r *Runner) writeGenerated(path, text string) hcl.Diagnostics {
	if text == "" {
		return nil
	}
	return diag.FromError("Cannot write the generated configuration", atomicfile.Write(r.Project.Path(path), []byte(text), 0o644))
}

// Plan hands the options to the engine. It has no use for their Inputs, and writes no file.
func (run *Run) Plan(ctx context.Context, options PlanOptions) (*Plan, hcl.Diagnostics) {
	run.Engine.Parallelism = options.Parallelism
	p := &Plan{Config: run.Engine.Config, workspace: run.Engine.Workspace, variables: run.Variables}
	if options.WillApply {
		p.accepted = &engine.Accepted{}
	}
	request, diags := options.request()
	if diags.HasErrors() {
		return nil, diags
	}
	request.State, request.Variables, request.Accepted = run.State, run.Variables, p.accepted
	diags = withFreshSchemas(ctx, run.Engine.Pool, func() (diags hcl.Diagnostics) {
		p.Data, p.Schemas, diags = run.Engine.Plan(ctx, request)
		return diags
	})
	if p.Data == nil {
		return nil, diags
	}
	return p, diags
}

func (o PlanOptions) mode() plan.Mode {
	switch {
	case o.Destroy:
		return plan.Destroy
	case o.RefreshOnly || o.invokes():
		return plan.RefreshOnly
	default:
		return plan.Normal
	}
}

func (o PlanOptions) invokes() bool { return o.Invoke != addrs.AbsResourceInstance{} }

func (r *Runner) checkPlanOptions(o PlanOptions) hcl.Diagnostics {
	refuse := func(detail string) hcl.Diagnostics { return diag.Errorf("Incompatible plan options", "%s", detail) }
	targets, excludes := len(o.Targets)+len(o.TargetPatterns), len(o.Excludes)+len(o.ExcludePatterns)
	replace := len(o.Replace) + len(o.ReplacePatterns)
	switch {
	case o.invokes() && o.Invoke.Resource.Mode != addrs.Action:
		return refuse(o.Invoke.String() + " is not an action, so it cannot be invoked.")
	case o.invokes() && (o.Destroy || o.RefreshChanged || targets+excludes+replace > 0):
		return refuse("-invoke runs one action and changes no object, so it cannot be used with " +
			"-destroy, -target, -exclude, -replace or -refresh=changed.")
	case o.Destroy && o.RefreshOnly:
		return refuse("A plan cannot be both -destroy and -refresh-only.")
	case o.RefreshOnly && o.SkipRefresh:
		return refuse("With -refresh=false, -refresh-only would have nothing to do.")
	case o.RefreshOnly && o.RefreshChanged:
		return refuse("A refresh-only plan changes no object, so with -refresh=changed it would read none.")
	case o.SkipRefresh && o.RefreshChanged:
		return refuse("A plan cannot have both -refresh=false and -refresh=changed.")
	case targets > 0 && excludes > 0:
		return refuse("-target and -exclude cannot be used together.")
	case o.AllowDeferral && o.mode() == plan.RefreshOnly:
		return refuse("-refresh-only and -invoke change no object, so with -allow-deferral no later round would know more.")
	case replace > 0 && o.mode() != plan.Normal:
		return refuse("-replace cannot be used with -destroy or -refresh-only.")
	case o.Parallelism.Check() != nil:
		return refuse(o.Parallelism.Check()[0].Detail)
	}
	for _, addr := range o.Replace {
		if addr.Resource.Mode != addrs.Managed {
			return diag.Errorf("Invalid address to replace", "%s is not a managed resource, and only those are replaced.", addr)
		}
	}
	return r.checkGeneratedFile(o.GenerateConfigOut)
}

func (r *Runner) checkGeneratedFile(path string) hcl.Diagnostics {
	if path == "" {
		return nil
	}
	if _, err := os.Lstat(r.Project.Path(path)); !errors.Is(err, fs.ErrNotExist) {
		return diag.Errorf("Target generated file already exists", "%s exists, and is not overwritten. Name a new file.", path)
	}
	return nil
}

// HasChanges is that of the plan's data, in the configuration's dialect.
func (p *Plan) HasChanges() bool {
	if p.Config.Dialect() == config.OpenTofu {
		return p.Data.HasChangesInOpenTofu()
	}
	return p.Data.HasChanges()
}

// WriteJSON writes the document of `terraform show -json`, which has the sensitive values in it.
func (p *Plan) WriteJSON(out io.Writer) error {
	return planjson.WritePlan(out, planjson.Input{
		Plan: p.Data, Config: p.Config, Schemas: p.Schemas, Provisioner: provisionerSchema, Constraint: joinConstraints,
	})
}

func provisionerSchema(name string) *tfproto.Block {
	if provisioner, ok := builtin.Provisioner(name); ok {
		return provisioner.Schema
	}
	return nil
}

func joinConstraints(written []string) string {
	var joined versions.Constraints
	for _, text := range written {
		// No plan is made from a constraint that does not parse.
		parsed, _ := versions.ParseConstraints(text)
		joined = joined.And(parsed)
	}
	return joined.String()
}

package operation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/atomicfile"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/encryption"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/plan/planfile"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/internal/workdir"
)

// SavePlan writes a plan of this workspace to a file that only its owner can read.
func (r *Runner) SavePlan(ctx context.Context, p *Plan, path string) hcl.Diagnostics {
	defer trace.Phase(ctx, "save plan")()
	r.Project.Give(p.inputs())
	// The warnings were given when the plan was made.
	setup, diags := r.States.Encryption(ctx, p.workspace)
	if diags.HasErrors() {
		return diags
	}
	origin, diags := r.originOf(ctx, p)
	if diags.HasErrors() {
		return diags
	}
	data, err := planfile.Encode(&planfile.File{Plan: p.Data, Origin: *origin})
	if err == nil && setup.Plan.Encrypts() {
		data, err = encryptPlan(ctx, setup.Plan, data)
	}
	if err == nil {
		err = atomicfile.Write(r.Project.Path(path), data, 0o600)
	}
	if err != nil {
		return diag.Errorf("Cannot save the plan", "%s was not written: %s.", path, workdir.Cause(err))
	}
	return diags
}

func encryptPlan(ctx context.Context, cipher *encryption.Cipher, plain []byte) ([]byte, error) {
	envelope, err := cipher.Seal(ctx, plain)
	if err != nil {
		return nil, err
	}
	data := planfile.Wrap(envelope)
	if len(data) > planfile.MaxSize {
		return nil, planfile.ErrTooLarge
	}
	return data, nil
}

// checkStillEncrypted refuses a saved plan whose state this directory would write in the clear against the plan's own configuration.
func (r *Runner) checkStillEncrypted(ctx context.Context, p *Plan) hcl.Diagnostics {
	if block := p.Config.Module.Encryption; block == nil || block.State == nil {
		return nil
	}
	setup, diags := r.States.Encryption(ctx, p.workspace)
	if !diags.HasErrors() && setup.State == nil {
		return diag.Errorf("The plan is for an encrypted state", "Its configuration encrypts the state, and this directory's does not. "+
			"Apply it beside the files that it was made from, or set TF_ENCRYPTION.")
	}
	return diags
}

func (r *Runner) originOf(ctx context.Context, p *Plan) (*planfile.Origin, hcl.Diagnostics) {
	if p.origin != nil {
		return p.origin, nil
	}
	locked, diags := r.lockedProviders()
	backend, backendDiags := r.States.BackendRecord(ctx)
	origin := &planfile.Origin{Config: *p.Config.Snapshot(), Providers: locked, Workspace: p.workspace, Backend: backend}
	return origin, append(diags, backendDiags...)
}

// LoadPlan reads what SavePlan wrote.
func (r *Runner) LoadPlan(ctx context.Context, path string) (*Plan, hcl.Diagnostics) {
	defer trace.Phase(ctx, "load plan")()
	file, diags := r.readPlan(ctx, path)
	if diags.HasErrors() {
		return nil, diags
	}
	if diags := r.checkPlanProviders(path, file.Providers); diags.HasErrors() {
		return nil, diags
	}
	cfg, diags := file.Config.Load(ctx)
	r.Project.Sources.Add(cfg.Sources)
	if diags.HasErrors() {
		return nil, diags
	}
	// The warnings so far were given when the plan was made.
	pool, diags := r.Project.Pool(ctx, cfg, file.Plan.Providers())
	if diags.HasErrors() {
		return nil, diags
	}
	defer pool.Close()
	schemas, diags := engine.LoadSchemas(ctx, pool, pool.Providers())
	if diags.HasErrors() {
		return nil, diags
	}
	return &Plan{Data: file.Plan, Config: cfg, Schemas: schemas, workspace: file.Workspace, origin: &file.Origin}, diags
}

func (r *Runner) readPlan(ctx context.Context, path string) (*planfile.File, hcl.Diagnostics) {
	setup, diags := r.States.Encryption(ctx, "")
	if diags.HasErrors() {
		return nil, diags
	}
	data, err := workdir.Dir{Path: r.Project.Dir}.Read(path, planfile.MaxSize)
	if err == nil {
		data, err = planfile.Unwrap(data)
	}
	if err == nil {
		data, _, err = setup.Plan.Open(ctx, data)
	}
	if errors.Is(err, encryption.ErrPlain) {
		err = errors.New("it is not encrypted, and the encryption settings allow no unencrypted plan")
	}
	var file *planfile.File
	if err == nil {
		file, err = planfile.Decode(data)
		if err == nil {
			return file, nil
		}
	}
	return nil, diag.Errorf("Cannot read the plan",
		"%s cannot be used: %s.\n\nMake a plan with `tfhost plan -out=FILE`.", path, workdir.Cause(err))
}

func (r *Runner) lockedProviders() (map[string]planfile.Provider, hcl.Diagnostics) {
	locks, diags := r.Project.InstallDir().Locks()
	locked := make(map[string]planfile.Provider, len(locks))
	for provider, entry := range locks {
		locked[provider.String()] = planfile.Provider{Version: entry.Version.String(), Hashes: entry.Hashes}
	}
	return locked, diags
}

// checkPlanProviders refuses a plan if the lock file no longer selects the packages that made it.
func (r *Runner) checkPlanProviders(path string, planned map[string]planfile.Provider) hcl.Diagnostics {
	locked, diags := r.lockedProviders()
	if diags.HasErrors() {
		return diags
	}
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(planned)) {
		was := planned[name]
		switch now, ok := locked[name]; {
		case !ok:
			problems = append(problems, fmt.Sprintf("%s: %s in the plan, and none now", name, was.Version))
		case now.Version != was.Version:
			problems = append(problems, fmt.Sprintf("%s: %s in the plan, and %s now", name, was.Version, now.Version))
		case !was.SamePackage(now):
			problems = append(problems, fmt.Sprintf("%s: %s in both, but with other checksums", name, was.Version))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return diag.Errorf("The plan was made with other providers",
		"The dependency lock file does not select the providers that %s was made with:\n  - %s\n\n"+
			"Make a new plan, or restore the lock file and run `tfhost init`.", path, strings.Join(problems, "\n  - "))
}

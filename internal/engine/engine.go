// Package engine walks the graphs, and lives the life of each resource object: read, plan, apply, record.
package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/refs"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/eval/memo"
	"github.com/tfhost/tfhost/internal/policy"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/internal/workdir"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// Engine is what all operations on one configuration share.
type Engine struct {
	Config *config.Config
	Pool   *providers.Pool
	Dir    workdir.Dir
	Env    environ.Env
	// Workspace is the value of terraform.workspace.
	Workspace string
	// VariablePlaces says where a file sets a root variable, for errors about its value to point there.
	VariablePlaces map[string]hcl.Range
	Parallelism    Parallelism
	Events         Events
	Policies       policy.List
	// Testing is nil unless the engine runs a test.
	Testing *Testing
	// DialectInDoubt says that the configuration was read as Terraform's for want of any sign, and may be OpenTofu's.
	DialectInDoubt bool
}

// Events are told of progress, from many goroutines. Each may be nil.
type Events struct {
	Object func(Event)
	// Work is told how many objects a plan will refresh, or how many operations an apply will run.
	Work       func(applying bool, total int)
	Invocation func(InvocationEvent)
	List       func(ListEvent)

	secrets *importSecrets
}

// Event tells of an action on one object.
type Event struct {
	Addr    addrs.AbsResourceInstance
	Deposed addrs.DeposedKey
	Action  Action
	Stage   Stage
	// IDKey and IDValue are the attribute that best names the object.
	IDKey, IDValue      string
	Provisioner, Output string
	Elapsed             time.Duration
}

// Schemas are those of the providers that an operation uses.
type Schemas = map[addrs.Provider]*tfproto.ProviderSchema

// UsedProviders lists the providers that have work to do for a configuration and a state, which may be nil.
func UsedProviders(cfg *config.Config, state *statefile.State) []addrs.Provider {
	var used []addrs.Provider
	if state != nil {
		used = state.Providers()
	}
	seen := map[*config.Module]bool{}
	for c := range cfg.All() {
		if seen[c.Module] {
			continue
		}
		seen[c.Module] = true
		for _, resource := range c.Module.Resources {
			used = append(used, resource.Provider)
		}
		for _, action := range c.Module.Actions {
			used = append(used, action.Provider)
		}
		for _, imp := range c.Module.Imports {
			if cfg.Resource(imp.To) == nil {
				used = append(used, imp.Provider)
			}
		}
	}
	slices.SortFunc(used, addrs.Provider.Compare)
	return slices.Compact(used)
}

// LoadSchemas gets the providers' schemas side by side.
func LoadSchemas(ctx context.Context, pool *providers.Pool, wanted []addrs.Provider) (Schemas, hcl.Diagnostics) {
	defer trace.Phase(ctx, "load schemas")()
	schemas := make(Schemas, len(wanted))
	var diags hcl.Diagnostics
	var mu sync.Mutex
	var loading sync.WaitGroup
	for _, provider := range wanted {
		loading.Go(func() {
			schema, problems := pool.Schema(ctx, provider)
			mu.Lock()
			defer mu.Unlock()
			diags = append(diags, problems...)
			if !problems.HasErrors() {
				schemas[provider] = schema
			}
		})
	}
	loading.Wait()
	return schemas, diags
}

// prepared is an engine with its schemas and the outline that they give.
type prepared struct {
	*Engine
	schemas Schemas
	outline *refs.Outline
	// shared has the expressions outside resource bodies, made to share their work between instances.
	shared memo.Table
	// providerFunctions says that some expression may call one.
	providerFunctions bool
}

type preparation struct {
	// generate accepts imports that name no block. allFunctions loads the functions of every required provider.
	generate, allFunctions bool
}

// prepare gives nil if the schemas cannot be had. With other errors the outline is fit for a validation.
func (e *Engine) prepare(ctx context.Context, state *statefile.State, options preparation) (*prepared, hcl.Diagnostics) {
	wanted := UsedProviders(e.Config, state)
	withFunctions := options.allFunctions || e.Config.MayCallProviderFunctions()
	if withFunctions {
		wanted = append(wanted, e.Config.Providers()...)
	}
	schemas, diags := LoadSchemas(ctx, e.Pool, wanted)
	if diags.HasErrors() {
		return nil, diags
	}
	defer trace.Phase(ctx, "find references")()
	found, more := refs.New(refs.Options{Config: e.Config, Schemas: schemas, Generate: options.generate})
	return &prepared{Engine: e, schemas: schemas, outline: found, providerFunctions: withFunctions}, append(diags, more...)
}

// tidy orders diagnostics by their place, and drops those that say the same as another.
func tidy(diags hcl.Diagnostics) hcl.Diagnostics {
	place := func(d *hcl.Diagnostic) hcl.Range {
		if d.Subject == nil {
			return hcl.Range{}
		}
		return *d.Subject
	}
	compare := func(a, b *hcl.Diagnostic) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(place(a).Filename, place(b).Filename),
			cmp.Compare(place(a).Start.Byte, place(b).Start.Byte), cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail),
			cmp.Compare(diag.Address(a), diag.Address(b)))
	}
	slices.SortStableFunc(diags, compare)
	return slices.CompactFunc(diags, func(a, b *hcl.Diagnostic) bool { return compare(a, b) == 0 })
}

package engine

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/tfproto"
)

// openProvider evaluates a provider block and, unless the walk only validates, configures a process with it.
func (r *run) openProvider(ctx context.Context, addr addrs.AbsProviderConfig) hcl.Diagnostics {
	modules := r.instancesOf(addr.Module)
	block := r.outline.Module(addr.Module).Providers[graph.ProviderName{Provider: addr.Provider, Alias: addr.Alias}]
	if f := r.families[addr]; f != nil && len(modules) > 0 {
		return f.expand(ctx, modules[0])
	}
	if r.mode == inspecting || len(modules) == 0 || r.mode == validating && (block == nil || block.Broken || block.Config.Empty) {
		return nil
	}
	if r.Testing.configures(addr) {
		return r.configureForTest(ctx, addr)
	}
	settings, scope := hcl.EmptyBody(), modules[0].Scope(nil)
	if block != nil {
		settings, scope = block.Config.Body, modules[0].Scope(block.References)
	}
	value, diags := r.providerSettings(addr, settings, scope)
	if !diags.HasErrors() {
		diags = append(diags, body.Locate(r.configure(ctx, addr, value), settings)...)
	}
	if block == nil && diags.HasErrors() {
		for _, d := range diags {
			d.Subject, d.Context = nil, nil
		}
		diags = append(diags, diag.Errorf("Invalid provider configuration",
			"The provider %s needs a provider block in the root module, with the arguments that its errors name.", addr.Provider.ForDisplay())...)
	}
	return diag.About(diags, addr)
}

// providerSettings evaluates a provider block, and gives its value without marks.
func (r *run) providerSettings(addr addrs.AbsProviderConfig, settings hcl.Body, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	decoder := body.NewDecoder(r.schemas[addr.Provider].Config.Block)
	value, diags := decoder.Decode(settings, scope)
	if diags.HasErrors() {
		return value, diags
	}
	value, _ = value.UnmarkDeep()
	if r.unknownProvider != nil && !value.IsWhollyKnown() {
		// Nothing tells whether the provider would defer by itself, or take an unknown host for its default.
		diags = append(diags, r.unknownProvider(addr, unknownAmong(decoder.Traversals(settings), scope))...)
	}
	return value, diags
}

func (r *run) configure(ctx context.Context, addr addrs.AbsProviderConfig, value cty.Value) hcl.Diagnostics {
	if kept := r.sessions.find(addr, value); kept != nil {
		r.serve(addr, kept)
		return kept.warnings
	}
	open := r.Pool.Acquire
	if r.mode == validating {
		open = r.Pool.Unconfigured
	}
	provider, diags := open(ctx, addr.Provider)
	if diags.HasErrors() {
		return diags
	}
	r.mu.Lock()
	r.configured[addr] = provider
	r.mu.Unlock()
	if !r.accepted.hasProvider(addr, value) {
		diags = append(diags, provider.ValidateProviderConfig(ctx, value)...)
		if diags.HasErrors() {
			return diags
		}
		r.accepted.addProvider(addr, value)
	}
	if r.mode == validating {
		return diags
	}
	diags = append(diags, provider.Configure(ctx, value)...)
	if last := len(diags) - 1; diags.HasErrors() && r.mode == planning && r.unknownProvider == nil && r.Testing == nil &&
		!value.IsWhollyKnown() {
		diags[last].Detail += "\n\nSome of the provider's settings are not known yet. " + deferralHint
	}
	if !diags.HasErrors() {
		s := &session{Provider: provider, value: value, warnings: diags}
		r.sessions.keep(addr, s)
		r.serve(addr, s)
	}
	return diags
}

func (r *run) serve(addr addrs.AbsProviderConfig, s *session) {
	r.traffic.open(addr, s)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.configured[addr] = s
}

func (r *run) closeProvider(addr addrs.AbsProviderConfig) {
	r.mu.Lock()
	provider := r.configured[addr]
	delete(r.configured, addr)
	r.mu.Unlock()
	r.traffic.drain(addr)
	if provider != nil && !r.sessions.has(addr, provider) {
		// The pool ends the process, and nothing is left to tell it.
		_ = provider.Close()
	}
}

// kind is a resource type with the configured provider that serves it.
type kind struct {
	provider tfproto.Provider
	config   addrs.AbsProviderConfig
	name     string
	schema   *tfproto.Schema
	// meta is the provider_meta of the resource's module, or cty.NilVal.
	meta cty.Value
	// node is the one that it is for, and lane is nil unless the walk paces the provider's calls.
	node *graph.Node
	lane *lane
	// family is set if the provider block has for_each. There is no provider then until an instance is chosen and runs.
	family *family
	// refusal, if set, says why no instance can serve the object that the kind is for.
	refusal hcl.Diagnostics
}

// connect gives the kind the provider of its configuration, if that is running.
func (r *run) connect(k *kind) {
	r.mu.Lock()
	k.provider = r.configured[k.config]
	r.mu.Unlock()
	k.lane = r.traffic.lane(k.config)
	if k.lane != nil && r.mode.plans() {
		k.provider = pacedProvider{k.provider, k.lane, k.node}
	}
}

func (r *run) kindOf(node *graph.Node) (*kind, hcl.Diagnostics) {
	k := &kind{config: providerOf(node), name: node.Resource.Type, node: node, family: r.families[node.Provider]}
	r.connect(k)
	schema := r.schemas[node.Provider.Provider]
	k.schema = schema.Resource(node.Resource.Mode, k.name)
	if k.schema == nil {
		return nil, diag.Errorf("Unsupported resource type in the state",
			"The state has %s, but the installed version of %s does not support that type. "+
				"Go back to a version that does, or forget the object with `tfhost state rm`.",
			node.Addr(), node.Provider.Provider.ForDisplay())
	}
	module := r.Config.Descendant(node.Module)
	if module == nil || module.Module.ProviderMetas[node.Provider.Provider] == nil {
		return k, nil
	}
	meta := module.Module.ProviderMetas[node.Provider.Provider]
	if schema.Meta == nil {
		return nil, diag.ErrorAt(meta.Range, "Provider does not support provider_meta",
			"%s takes no provider_meta block.", node.Provider.Provider.ForDisplay())
	}
	var diags hcl.Diagnostics
	k.meta, diags = body.NewDecoder(schema.Meta.Block).Decode(meta.Body, nil)
	return k, diags
}

// blame reports the ways in which a provider's answer breaks the protocol's rules.
func (k *kind) blame(summary string, addr addrs.AbsResourceInstance, problems ...error) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, problem := range problems {
		diags = append(diags, diag.Errorf(summary, "The answer of the provider %s for %s is wrong: %s.\n\nThis is a bug in the provider.",
			k.config.Provider.ForDisplay(), addr, problem)...)
	}
	return diags
}

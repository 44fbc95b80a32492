package stateup

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

// RequiredProviders gives, in order, the providers that the state's objects will have once it is normalized.
func RequiredProviders(state *statefile.State, options Options) []addrs.Provider {
	resolver := newResolver(options)
	required := map[addrs.Provider]bool{}
	for addr, resource := range state.Resources {
		if len(resource.Objects) > 0 && (!IsOld(state) || !options.isRetiredTemplate(addr)) {
			required[resolver.resolve(addr.Module.Module(), resource.Provider.Provider).provider] = true
		}
	}
	return slices.SortedFunc(maps.Keys(required), addrs.Provider.Compare)
}

// resolver finds what a stored provider address stands for today.
type resolver struct {
	Options
	// declared has every required_providers entry of the configuration, the root's first.
	declared []*config.RequiredProvider
}

type resolution struct {
	provider addrs.Provider
	how      string
}

func newResolver(options Options) resolver {
	r := resolver{Options: options}
	if r.Config != nil {
		if r.Registry == "" {
			r.Registry = r.Config.Module.Registry
		}
		seen := map[*config.Module]bool{}
		for c := range r.Config.All() {
			if !seen[c.Module] {
				seen[c.Module] = true
				for _, name := range slices.Sorted(maps.Keys(c.Module.RequiredProviders)) {
					r.declared = append(r.declared, c.Module.RequiredProviders[name])
				}
			}
		}
	}
	if r.Registry == "" {
		r.Registry = addrs.TerraformRegistry
	}
	return r
}

func (r resolver) resolve(module addrs.Module, stored addrs.Provider) resolution {
	if stored.IsLegacy() {
		return r.resolveName(module, stored.Type)
	}
	if r.Registry == addrs.OpenTofuRegistry && stored.Hostname == addrs.TerraformRegistry &&
		!slices.ContainsFunc(r.declared, func(d *config.RequiredProvider) bool { return d.Provider == stored }) {
		stored.Hostname = addrs.OpenTofuRegistry
		return resolution{stored, "because this directory uses OpenTofu's registry"}
	}
	return resolution{provider: stored}
}

func (r resolver) resolveName(path addrs.Module, name string) resolution {
	const byConfig = "by the configuration's required_providers"
	if provider, given := r.Sources[name]; given {
		return resolution{provider, "as -provider says"}
	}
	for more := true; more; more, path = !path.IsRoot(), path.Parent() {
		if module := r.module(renameModule(path)); module != nil && module.RequiredProviders[name] != nil {
			return resolution{module.RequiredProviders[name].Provider, byConfig}
		}
	}
	for _, required := range r.declared {
		if required.Name == name || required.Provider.Type == name {
			return resolution{required.Provider, byConfig}
		}
	}
	if provider, moved := changes.MovedProvider(r.Registry, name); moved {
		return resolution{provider, "by the table of providers that have moved"}
	}
	return resolution{addrs.ImpliedProvider(r.Registry, name), "by default; -provider=" + name + "=SOURCE names another"}
}

func (u *upgrader) resolveProviders() error {
	resolver := newResolver(u.Options)
	type mapping struct {
		from addrs.Provider
		to   resolution
	}
	noted := map[mapping]bool{}
	for addr, resource := range u.state.Resources {
		stored := resource.Provider.Provider
		found := resolver.resolve(addr.Module.Module(), stored)
		resource.Provider.Provider = found.provider
		if found.provider == stored || noted[mapping{stored, found}] {
			continue
		}
		noted[mapping{stored, found}] = true
		if _, err := addrs.ParseProvider(found.provider.String()); err != nil || found.provider.IsLegacy() {
			return fmt.Errorf("no provider can have the name %q today. "+
				"Say which provider it is, with -provider=%s=SOURCE or in required_providers", stored.Type, stored.Type)
		}
		name := stored.String()
		if stored.IsLegacy() {
			name = stored.LegacyString()
		}
		u.report.change(Resolved, name, "is %s, %s", found.provider, found.how)
	}
	return nil
}

// Schemas gives a function that finds the schema of an object, or nil, for states that may not be upgraded.
func Schemas(ctx context.Context, options Options, states ...*statefile.State) (func(statefile.Entry) *tfproto.Schema, error) {
	schemas := map[addrs.Provider]*tfproto.ProviderSchema{}
	for _, state := range states {
		for _, provider := range RequiredProviders(state, options) {
			if options.atHand(provider) {
				var diags hcl.Diagnostics
				schemas[provider], diags = options.Providers.Schema(ctx, provider)
				if diags.HasErrors() {
					return nil, fmt.Errorf("get the schema of %s: %w", provider, diags)
				}
			}
		}
	}
	resolver := newResolver(options)
	return func(entry statefile.Entry) *tfproto.Schema {
		if schema := schemas[resolver.resolve(entry.Addr.Module.Module(), entry.Provider.Provider).provider]; schema != nil {
			return schema.Resource(entry.Addr.Resource.Mode, entry.Addr.Resource.Type)
		}
		return nil
	}, nil
}

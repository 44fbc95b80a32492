package planjson

import (
	"maps"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
)

// providerConfigs has an entry for each name that a module gives a provider configuration.
type providerConfigs map[string]*providerConfig

type providerConfig struct {
	Name              string      `json:"name"`
	FullName          string      `json:"full_name"`
	Alias             string      `json:"alias,omitzero"`
	VersionConstraint string      `json:"version_constraint,omitzero"`
	ModuleAddress     string      `json:"module_address,omitzero"`
	Expressions       expressions `json:"expressions,omitempty"`

	// inherits is the key of the entry in a calling module that this one stands for, if any.
	inherits string
}

func providerKey(module addrs.Module, local addrs.LocalProviderConfig) string {
	if module.IsRoot() {
		return local.String()
	}
	return module.String() + ":" + local.String()
}

func (in Input) providerConfigs() providerConfigs {
	all := providerConfigs{}
	for c := range in.Config.All() {
		in.addProviderBlocks(all, c)
		all.addPassed(c)
		for _, required := range c.Module.RequiredProviders {
			constraint := in.constraint(c.Module, required.Provider)
			for _, alias := range append([]string{""}, required.Aliases...) {
				all.addImplied(c, addrs.LocalProviderConfig{LocalName: required.Name, Alias: alias}, required.Provider, constraint)
			}
		}
		for provider := range usedProviders(c.Module) {
			if provider == addrs.ImpliedProvider(c.Module.Registry, provider.Type) {
				all.addImplied(c, addrs.LocalProviderConfig{LocalName: provider.Type}, provider, "")
			}
		}
	}
	return all
}

func (in Input) addProviderBlocks(all providerConfigs, c *config.Config) {
	for local, block := range c.Module.Providers {
		provider := c.Module.ProviderFor(local.LocalName)
		entry := &providerConfig{
			Name: local.LocalName, FullName: provider.String(), Alias: local.Alias,
			VersionConstraint: in.constraint(c.Module, provider), ModuleAddress: c.Path.String(),
		}
		if schema := in.Schemas[provider]; schema != nil && schema.Config != nil {
			entry.Expressions = bodyExpressions(block.Body, schema.Config.Block)
		}
		all[providerKey(c.Path, local)] = entry
	}
}

func (all providerConfigs) addPassed(c *config.Config) {
	if c.Call == nil {
		return
	}
	for _, passed := range c.Call.Providers {
		provider := c.Parent.Module.ProviderFor(passed.InParent.LocalName)
		all.add(c, passed.InChild, provider, "", providerKey(c.Parent.Path, passed.InParent))
	}
}

// addImplied adds a configuration that has no block. Only one without an alias is inherited.
func (all providerConfigs) addImplied(c *config.Config, local addrs.LocalProviderConfig, provider addrs.Provider, constraint string) {
	inParent := ""
	if c.Parent != nil && local.Alias == "" {
		inParent = providerKey(c.Parent.Path, local)
	}
	all.add(c, local, provider, constraint, inParent)
}

func (all providerConfigs) add(c *config.Config, local addrs.LocalProviderConfig, provider addrs.Provider, constraint, inParent string) {
	key := providerKey(c.Path, local)
	if all[key] != nil {
		return
	}
	entry := &providerConfig{Name: local.LocalName, FullName: provider.String(), VersionConstraint: constraint, ModuleAddress: c.Path.String()}
	if parent := all[inParent]; parent != nil && parent.FullName == entry.FullName {
		entry.inherits = all.source(inParent)
	}
	all[key] = entry
}

// source gives the key of the entry that a key stands for.
func (all providerConfigs) source(key string) string {
	if entry := all[key]; entry != nil && entry.inherits != "" {
		return entry.inherits
	}
	return key
}

func (all providerConfigs) dropInherited() {
	maps.DeleteFunc(all, func(_ string, entry *providerConfig) bool { return entry.inherits != "" })
}

func usedProviders(m *config.Module) map[addrs.Provider]bool {
	used := map[addrs.Provider]bool{}
	for _, required := range m.RequiredProviders {
		used[required.Provider] = true
	}
	for _, resource := range m.Resources {
		used[resource.Provider] = true
	}
	for _, action := range m.Actions {
		used[action.Provider] = true
	}
	for _, block := range m.Imports {
		if block.To.Module.IsRoot() || m.Dialect == config.OpenTofu {
			used[block.Provider] = true
		}
	}
	for local := range m.Providers {
		used[m.ProviderFor(local.LocalName)] = true
	}
	return used
}

// constraint is all that one module says of a provider's version.
func (in Input) constraint(m *config.Module, provider addrs.Provider) string {
	var written []string
	for _, required := range m.RequiredProviders {
		if required.Provider == provider && required.Version != "" {
			written = append(written, required.Version)
		}
	}
	for local, block := range m.Providers {
		if m.ProviderFor(local.LocalName) == provider && block.Version != "" {
			written = append(written, block.Version)
		}
	}
	return in.Constraint(written)
}

package config

import (
	"maps"
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// Requirement is a provider that a configuration needs.
type Requirement struct {
	Provider addrs.Provider
	// Constraints are the version constraints as written, each once.
	Constraints []string
}

// Requirements gives the providers that c and the modules below it need, the built-in one too, sorted by address.
func (c *Config) Requirements() []Requirement {
	needs, seen := requirements{}, map[*Module]bool{}
	for module := range c.All() {
		if !seen[module.Module] {
			seen[module.Module] = true
			needs.addModule(module.Module)
		}
	}
	return needs.sorted()
}

// Requirements gives the providers that this module needs by itself, sorted by address.
func (m *Module) Requirements() []Requirement {
	needs := requirements{}
	needs.addModule(m)
	return needs.sorted()
}

// Providers gives the addresses of c.Requirements.
func (c *Config) Providers() []addrs.Provider {
	var providers []addrs.Provider
	for _, requirement := range c.Requirements() {
		providers = append(providers, requirement.Provider)
	}
	return providers
}

type requirements map[addrs.Provider][]string

func (r requirements) add(provider addrs.Provider, constraint string) {
	constraints := r[provider]
	if constraint != "" && !slices.Contains(constraints, constraint) {
		constraints = append(constraints, constraint)
	}
	r[provider] = constraints
}

func (r requirements) addModule(m *Module) {
	for _, required := range m.RequiredProviders {
		r.add(required.Provider, required.Version)
	}
	for _, block := range m.Providers {
		r.add(m.ProviderFor(block.Addr.LocalName), block.Version)
	}
	for _, resource := range m.Resources {
		r.add(resource.Provider, "")
	}
	for _, action := range m.Actions {
		r.add(action.Provider, "")
	}
	for _, imp := range m.Imports {
		if imp.To.Module.IsRoot() {
			r.add(imp.Provider, "")
		}
	}
}

func (r requirements) sorted() []Requirement {
	var list []Requirement
	for _, provider := range slices.SortedFunc(maps.Keys(r), addrs.Provider.Compare) {
		list = append(list, Requirement{provider, slices.Sorted(slices.Values(r[provider]))})
	}
	return list
}

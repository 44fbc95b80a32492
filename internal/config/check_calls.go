package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
)

// checkArguments compares a module block with the variables of the module that it calls.
func (r *report) checkArguments(child *Config) {
	call, variables := child.Call, child.Module.Variables
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if variables[name].Required() && call.Arguments[name] == nil {
			r.errorf(call.Range, "Missing required argument", "The module's variable %q has no default, so this block must set it.", name)
		}
	}
	for _, argument := range sortedAttributes(call.Arguments) {
		if variables[argument.Name] == nil {
			r.errorf(argument.NameRange, "Unsupported argument",
				"The module has no variable %q.%s", argument.Name, suggest(argument.Name, variables))
		}
	}
}

// configures reports whether the block is a configuration of its own, and not a stand-in for one that is passed.
func (p *Provider) configures() bool { return p != nil && (!p.Empty || p.Version != "") }

// checkPassedProviders compares a module block's providers map with what the module declares.
func (r *report) checkPassedProviders(child *Config) {
	call, module := child.Call, child.Module
	passed := map[addrs.LocalProviderConfig]bool{}
	for _, entry := range call.Providers {
		passed[entry.InChild] = true
		r.checkPassedProvider(child, entry)
	}
	for _, name := range slices.Sorted(maps.Keys(module.RequiredProviders)) {
		for _, alias := range module.RequiredProviders[name].Aliases {
			if ref := (addrs.LocalProviderConfig{LocalName: name, Alias: alias}); !passed[ref] && !module.Providers[ref].configures() {
				r.errorf(call.Range, "Missing required provider configuration",
					"The module expects the provider configuration %s. Add it to this block's providers map.", ref)
			}
		}
	}
	for _, p := range slices.SortedFunc(maps.Values(module.Providers), func(a, b *Provider) int { return compareRanges(a.Range, b.Range) }) {
		if !p.configures() {
			if passed[p.Addr] || p.Addr.Alias == "" {
				r.warnf(p.Range, "Redundant empty provider block",
					"Declare %s in required_providers instead, with configuration_aliases if it has an alias.", p.Addr)
			}
		} else if outer := repeatedOrDelayed(child); outer != nil {
			at, summary := outer.Call.Range, "Module is incompatible with count, for_each, and depends_on"
			if outer.Call.Enabled != nil {
				at, summary = outer.Call.Enabled.Range(), "Module is incompatible with count, for_each, enabled and depends_on"
			}
			r.errorf(at, summary,
				"%s has a provider block of its own, at %s. Move that to the root module, and pass it with providers.", child.Path, p.Range)
		}
	}
}

func (r *report) checkPassedProvider(child *Config, entry PassedProvider) {
	module := child.Module
	given, wanted := child.Parent.Module.ProviderFor(entry.InParent.LocalName), module.ProviderFor(entry.InChild.LocalName)
	required := module.RequiredProviders[entry.InChild.LocalName]
	declared := required != nil && (entry.InChild.Alias == "" || slices.Contains(required.Aliases, entry.InChild.Alias))
	switch block := module.Providers[entry.InChild]; {
	case block.configures() || block != nil && block.ForEach != nil:
		r.errorf(entry.Range, "Cannot override provider configuration", "The module configures %s itself, at %s.", entry.InChild, block.Range)
	case given != wanted:
		r.errorf(entry.Range, "Provider type mismatch",
			"%s is a configuration of %s, but in the module %q stands for %s. Declare the same source in both modules' required_providers.",
			entry.InParent, given.ForDisplay(), entry.InChild.LocalName, wanted.ForDisplay())
	case block == nil && !declared:
		r.warnf(entry.Range, "Reference to undefined provider",
			"The module does not declare %s in required_providers, so it is taken to be %s.", entry.InChild, wanted.ForDisplay())
	}
}

// repeatedOrDelayed gives the nearest module, from c up, whose call has count, for_each, enabled or depends_on.
func repeatedOrDelayed(c *Config) *Config {
	for ; c.Parent != nil; c = c.Parent {
		if c.Call.KeyKind() != addrs.KindNone || c.Call.Enabled != nil || len(c.Call.DependsOn) > 0 {
			return c
		}
	}
	return nil
}

// CheckPlacement finds what is in the wrong module of the tree. These errors stop a validation or a plan, but no init.
func (c *Config) CheckPlacement() hcl.Diagnostics {
	var r report
	for _, output := range c.Module.Outputs {
		if output.IsDeprecated && c.Dialect() == Terraform {
			r.errorf(output.DeprecatedAt, "Root module output deprecated",
				"Only a module that is called can deprecate an output: here nobody would be told.")
		}
		if output.Ephemeral {
			r.errorf(output.Range, "Ephemeral output not allowed",
				"The outputs of the root module are stored in the state, so they cannot be ephemeral.")
		}
	}
	for module := range c.All() {
		if module != c && len(module.Module.Imports) > 0 {
			r.warnf(module.Module.Imports[0].Range, "Import block has no effect",
				"Only the root module's import blocks are carried out. Move this one there.")
		}
	}
	return distinct(inSourceOrder(r.diags))
}

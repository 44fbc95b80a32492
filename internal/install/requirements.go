package install

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/install/versions"
)

// Requirements are providers, each with the constraints on its version.
type Requirements map[addrs.Provider]versions.Constraints

// Providers gives the required providers in order.
func (r Requirements) Providers() []addrs.Provider {
	return slices.SortedFunc(maps.Keys(r), addrs.Provider.Compare)
}

// With gives the requirements with further providers, at any version unless they are already constrained.
func (r Requirements) With(providers ...addrs.Provider) Requirements {
	all := Requirements{}
	for _, provider := range providers {
		all[provider] = nil
	}
	maps.Copy(all, r)
	return all
}

// RequirementsOf gives what a whole configuration needs. That of nil is nothing.
func RequirementsOf(root *config.Config) (Requirements, hcl.Diagnostics) {
	if root == nil {
		return Requirements{}, nil
	}
	return ParseRequirements(root.Requirements())
}

// ParseRequirements reads the constraints that a configuration has written.
func ParseRequirements(written []config.Requirement) (Requirements, hcl.Diagnostics) {
	const builtinFault = "Invalid dependency on built-in provider"
	required := Requirements{}
	var diags hcl.Diagnostics
	for _, need := range written {
		provider := need.Provider
		required[provider] = nil
		switch {
		case provider.IsBuiltin() && provider != addrs.BuiltinProvider():
			diags = diags.Extend(diag.Errorf(builtinFault,
				"There is no built-in provider %q. The only one is %s.", provider.Type, addrs.BuiltinProvider()))
		case provider.IsBuiltin() && len(need.Constraints) > 0:
			diags = diags.Extend(diag.Errorf(builtinFault, "%s has no versions. Remove its constraint.", provider))
		}
		for _, text := range need.Constraints {
			constraints, err := versions.ParseConstraints(text)
			if err != nil {
				diags = diags.Extend(diag.Errorf("Invalid version constraint", "In the constraint %q on %s, %s.", text, provider.ForDisplay(), err))
			}
			required[provider] = required[provider].And(constraints)
		}
	}
	return required, diags
}

// Without gives the requirements but for the providers that need no installing.
func (r Requirements) Without(provided func(addrs.Provider) bool) Requirements {
	rest := maps.Clone(r)
	maps.DeleteFunc(rest, func(provider addrs.Provider, _ versions.Constraints) bool { return provided(provider) })
	return rest
}

// Only gives the requirements of the providers with the given source addresses, or all if none is given.
func (r Requirements) Only(sources []string, registry string) (Requirements, hcl.Diagnostics) {
	if len(sources) == 0 {
		return r, nil
	}
	chosen := Requirements{}
	for _, source := range sources {
		provider, err := addrs.ParseProviderIn(registry, source)
		if err != nil {
			return nil, diag.Errorf("Invalid provider argument", "%s.", err)
		}
		constraints, required := r[provider]
		if !required {
			return nil, diag.Errorf("Invalid provider argument", "The configuration does not need %s.", provider)
		}
		chosen[provider] = constraints
	}
	return chosen, nil
}

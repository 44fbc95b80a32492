package suite

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/eval/body"
	"github.com/tfhost/tfhost/internal/mock"
)

// providerUse is a provider block of the test file, in the place that it takes in one run.
type providerUse struct {
	block *config.TestProvider
	addr  addrs.AbsProviderConfig
	// local is how the run's root module names it. It is zero if only the modules below that use it.
	local addrs.LocalProviderConfig
}

// providerFor gives the provider that a block of the file stands for: a test file has no required_providers of its own.
func (f *file) providerFor(localName string) addrs.Provider {
	configs := []*config.Config{f.tests.Root}
	for _, r := range f.runs {
		configs = append(configs, r.Config)
	}
	for _, cfg := range configs {
		for c := range cfg.All() {
			if required := c.Module.RequiredProviders[localName]; required != nil {
				return required.Provider
			}
		}
	}
	return f.tests.Root.Module.ProviderFor(localName)
}

func (f *file) checkProviders() hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, block := range f.block.Providers {
		if provider := f.providerFor(block.Addr.LocalName); !f.pool.Has(provider) {
			diags = diags.Extend(diag.ErrorAt(block.Range, "Unknown provider",
				"This block is for %s, which no module under test uses. Remove it, or add the provider to required_providers.",
				provider.ForDisplay()))
		}
	}
	return diags
}

// namedProviders gives the provider configurations that a module itself declares or refers to.
func namedProviders(module *config.Module) map[addrs.AbsProviderConfig]addrs.LocalProviderConfig {
	locals := slices.Collect(maps.Keys(module.Providers))
	for name, required := range module.RequiredProviders {
		for _, alias := range append([]string{""}, required.Aliases...) {
			locals = append(locals, addrs.LocalProviderConfig{LocalName: name, Alias: alias})
		}
	}
	for _, resource := range module.Resources {
		locals = append(locals, resource.ProviderRef)
	}
	for _, call := range module.Calls {
		for _, passed := range call.Providers {
			locals = append(locals, passed.InParent)
		}
	}
	named := map[addrs.AbsProviderConfig]addrs.LocalProviderConfig{}
	for _, local := range locals {
		addr := addrs.AbsProviderConfig{Provider: module.ProviderFor(local.LocalName), Alias: local.Alias}
		// The name of a provider block comes first, as that block is to be replaced.
		named[addr] = cmp.Or(named[addr], local)
	}
	return named
}

// providersOf gives the file's providers that a run uses: those of its providers map, or else all that its module has a place for.
func (f *file) providersOf(r *run) ([]providerUse, hcl.Diagnostics) {
	named := namedProviders(r.Config.Module)
	var uses []providerUse
	if len(r.Providers) == 0 {
		inTree := r.Config.Providers()
		for _, block := range f.block.Providers {
			addr := addrs.AbsProviderConfig{Provider: f.providerFor(block.Addr.LocalName), Alias: block.Addr.Alias}
			if local, isNamed := named[addr]; isNamed || addr.Alias == "" && slices.Contains(inTree, addr.Provider) {
				uses = append(uses, providerUse{block, addr, local})
			}
		}
		return uses, nil
	}
	var diags hcl.Diagnostics
	for _, passed := range r.Providers {
		block := f.block.Provider(passed.InParent)
		addr := addrs.AbsProviderConfig{Provider: r.Config.Module.ProviderFor(passed.InChild.LocalName), Alias: passed.InChild.Alias}
		local, isNamed := named[addr]
		switch given := f.providerFor(passed.InParent.LocalName); {
		case block == nil:
			// checkRun has reported it.
		case given != addr.Provider:
			diags = diags.Extend(diag.ErrorAt(passed.Range, "Provider type mismatch",
				"%s is a configuration of %s, but in the module %q stands for %s.",
				passed.InParent, given.ForDisplay(), passed.InChild.LocalName, addr.Provider.ForDisplay()))
		case !isNamed && addr.Alias != "":
			diags = diags.Extend(diag.ErrorAt(passed.Range, "Unexpected provider configuration",
				"The module has no provider configuration %s. Declare it in configuration_aliases, or take it out here.", passed.InChild))
		default:
			uses = append(uses, providerUse{block, addr, local})
		}
	}
	return uses, diags
}

func (f *file) decoderOf(ctx context.Context, use providerUse) (*body.Decoder, hcl.Diagnostics) {
	schema, diags := f.pool.Schema(ctx, use.addr.Provider)
	if diags.HasErrors() {
		return nil, diags
	}
	return body.NewDecoder(schema.Config.Block), diags
}

func (f *file) providerTraversals(ctx context.Context, use providerUse) []hcl.Traversal {
	if mocked := use.block.Mock; mocked != nil {
		return slices.Concat(overrideTraversals(mocked.Defaults), overrideTraversals(mocked.Overrides))
	}
	decoder, diags := f.decoderOf(ctx, use)
	if diags.HasErrors() {
		// The run will meet the same error.
		return nil
	}
	return decoder.Traversals(use.block.Body)
}

// addProvider evaluates a provider of the file, and puts it in the place of the module's own.
func (s *scope) addProvider(ctx context.Context, to *setup, use providerUse) {
	block := *use.block.Provider
	block.Addr = use.local
	switch traversals := s.file.providerTraversals(ctx, use); {
	case use.block.Mock != nil:
		to.mocks.Providers[use.addr] = s.mock(use.block.Mock)
		block.Body, block.Empty = hcl.EmptyBody(), true
	case s.file.isOpenTofu() && use.local.LocalName != "" && slices.ContainsFunc(traversals, refersToModule):
		// OpenTofu evaluates the block inside the module, where it sees local values and resources.
	default:
		to.providers[use.addr] = s.providerValue(ctx, use, traversals)
		block.Body, block.Empty = hcl.EmptyBody(), true
	}
	if use.local.LocalName != "" {
		to.config.Module.Providers[use.local] = &block
	}
}

func refersToModule(traversal hcl.Traversal) bool {
	return traversal.RootName() != "var" && traversal.RootName() != "run"
}

func (s *scope) providerValue(ctx context.Context, use providerUse, traversals []hcl.Traversal) cty.Value {
	decoder, diags := s.file.decoderOf(ctx, use)
	s.report(diags)
	evalContext, ok := s.context(traversals)
	if diags.HasErrors() || !ok {
		return cty.DynamicVal
	}
	value, diags := decoder.Decode(use.block.Body, evalContext)
	s.report(diags)
	if !diags.HasErrors() {
		s.requireKnown(value, use.block.Range)
	}
	value, _ = value.UnmarkDeep()
	return value
}

func (s *scope) mock(block *config.Mock) *mock.Provider {
	mocked := &mock.Provider{DuringPlan: block.DuringPlan, Defaults: map[addrs.Resource]mock.Values{}, Overrides: s.overrides(block.Overrides)}
	for kind, defaults := range block.Defaults {
		values := s.mockValues(defaults)
		values.Given, _ = values.Given.UnmarkDeep()
		mocked.Defaults[kind] = values
	}
	return mocked
}

func (s *scope) overrides(blocks config.Overrides) mock.Overrides {
	overrides := mock.Overrides{}
	for target, block := range blocks {
		values := s.mockValues(block)
		values.IsOverride = true
		if values.Given.IsKnown() && !values.Given.IsNull() && !mock.HasMembers(values.Given) {
			s.report(diag.ErrorAt(block.Values.Range(), "Invalid override values", "They must be an object."))
		}
		if !target.IsModule() {
			values.Given, _ = values.Given.UnmarkDeep()
		}
		overrides[target] = values
	}
	return overrides
}

func (s *scope) mockValues(block *config.Override) mock.Values {
	values := mock.Values{Given: cty.NullVal(cty.DynamicPseudoType), DuringPlan: block.DuringPlan, Range: block.Range}
	if block.Values != nil {
		values.Given, values.Range = s.value(block.Values), block.Values.Range()
	}
	return values
}

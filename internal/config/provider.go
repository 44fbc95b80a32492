package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
)

// RequiredProvider is one entry of required_providers.
type RequiredProvider struct {
	Name     string
	Provider addrs.Provider
	// Version is the constraint as written, or empty.
	Version string
	Aliases []string
	Range   hcl.Range
}

// Provider is a provider block.
type Provider struct {
	Addr addrs.LocalProviderConfig
	// Body has only what the provider's schema describes.
	Body hcl.Body
	// Empty says that the block has nothing but an alias, a version or a for_each.
	Empty   bool
	Version string
	// ForEach, if set, gives the block an instance for each element.
	ForEach hcl.Expression
	Range   hcl.Range
}

// ProviderMeta is a provider_meta block.
type ProviderMeta struct {
	Body  hcl.Body
	Range hcl.Range
}

func (d *decoder) provider(block *hcl.Block) {
	content, rest := d.partialContent(block.Body, schema("alias version count depends_on for_each source", "_", "lifecycle", "locals"))
	p := &Provider{
		Addr:  addrs.LocalProviderConfig{LocalName: block.Labels[0]},
		Body:  d.withEscaped(content, rest),
		Range: block.DefRange,
	}
	if !d.checkLocalName(p.Addr.LocalName, block.LabelRanges[0]) {
		return
	}
	d.checkImpliedName(p.Addr.LocalName, p.Range, "Use one name in both places.")
	_, unexpected := p.Body.Content(&hcl.BodySchema{})
	p.Empty = !unexpected.HasErrors()
	d.reserved(content, "lifecycle", "locals")
	for _, attr := range sortedAttributes(content.Attributes) {
		switch attr.Name {
		case "alias":
			p.Addr.Alias = d.text(attr)
			d.checkName("provider alias", p.Addr.Alias, attr.Expr.Range())
		case "version":
			p.Version = d.versionConstraint(d.text(attr), attr.Expr.Range())
			d.warnf(attr.Range, "Version constraints in provider blocks are deprecated", "Move the constraint to required_providers.")
		case "for_each":
			p.ForEach = d.providerForEach(block.Body)
		default:
			d.errorf(attr.NameRange, "Reserved argument name in provider block", "The language reserves the name %q here.", attr.Name)
		}
	}
	if first := d.module.Providers[p.Addr]; first != nil {
		d.errorf(p.Range, "Duplicate provider configuration",
			"This module already configures %s, at %s. Give one of them another alias.", p.Addr, first.Range)
		return
	}
	d.module.Providers[p.Addr] = p
}

func (d *decoder) checkLocalName(name string, at hcl.Range) bool {
	provider, err := addrs.ParseProvider(name)
	if err != nil || provider.Type != name {
		d.errorf(at, "Invalid provider local name", "%q is no local name: one has lower-case letters, digits and inner dashes only.", name)
		return false
	}
	return true
}

// providerRef reads NAME or NAME.ALIAS.
func (d *decoder) providerRef(expr hcl.Expression) (addrs.LocalProviderConfig, bool) {
	if key, ok := expr.(*hclsyntax.ObjectConsKeyExpr); ok {
		expr = key.Wrapped
	}
	traversal, diags := hcl.AbsTraversalForExpr(d.unquoted(expr))
	if diags.HasErrors() || len(traversal) > 2 || slices.ContainsFunc(traversal, isIndex) {
		d.errorf(expr.Range(), "Invalid provider configuration reference", "Refer to a provider block as NAME or NAME.ALIAS.")
		return addrs.LocalProviderConfig{}, false
	}
	ref := addrs.LocalProviderConfig{LocalName: traversal.RootName(), Alias: stepName(traversal, 1)}
	return ref, d.checkLocalName(ref.LocalName, expr.Range())
}

// versionConstraint gives the text back if it is a constraint.
func (r *report) versionConstraint(text string, at hcl.Range) string {
	if _, err := version.NewConstraint(text); err != nil {
		r.errorf(at, "Invalid version constraint", `%q is not a constraint such as "~> 1.2" or ">= 1.0, < 2.0".`, text)
		return ""
	}
	return text
}

func (d *decoder) requiredProviders(block *hcl.Block) {
	for _, attr := range d.attributes(block.Body) {
		if !d.checkLocalName(attr.Name, attr.NameRange) {
			continue
		}
		required := &RequiredProvider{Name: attr.Name, Provider: addrs.ImpliedProvider(d.module.Registry, attr.Name), Range: attr.Expr.Range()}
		d.module.RequiredProviders[attr.Name] = required
		pairs, notObject := hcl.ExprMap(attr.Expr)
		if notObject.HasErrors() {
			if text, ok := d.literal(attr, cty.String); ok {
				required.Version = d.versionConstraint(text.AsString(), required.Range)
			}
		}
		for _, pair := range pairs {
			d.requirementDetail(required, pair)
		}
	}
}

// checkRequiredTwice warns of each provider that required_providers gives a second local name.
func (d *decoder) checkRequiredTwice() {
	for _, required := range d.module.requiredInOrder() {
		if first := d.module.firstRequirement(required.Provider); first != required {
			d.warnf(required.Range, duplicateRequirement, "%s is already required as %q, at %s. Keep one local name for it.",
				required.Provider.ForDisplay(), first.Name, first.Range)
		}
	}
}

// checkImpliedName warns of a local name that is not declared, for a provider that is declared under another.
func (d *decoder) checkImpliedName(name string, at hcl.Range, wayOut string) {
	if d.module.RequiredProviders[name] != nil {
		return
	}
	if declared := d.module.firstRequirement(d.module.ProviderFor(name)); declared != nil {
		d.warnf(at, duplicateRequirement, "This block knows %s as %q, and required_providers as %q. %s",
			declared.Provider.ForDisplay(), name, declared.Name, wayOut)
	}
}

const duplicateRequirement = "Duplicate required provider"

func (m *Module) requiredInOrder() []*RequiredProvider {
	return slices.SortedFunc(maps.Values(m.RequiredProviders), func(a, b *RequiredProvider) int { return compareRanges(a.Range, b.Range) })
}

// firstRequirement gives the first entry of required_providers for a provider, or nil.
func (m *Module) firstRequirement(provider addrs.Provider) *RequiredProvider {
	for _, required := range m.requiredInOrder() {
		if required.Provider == provider {
			return required
		}
	}
	return nil
}

func (d *decoder) requirementDetail(required *RequiredProvider, pair hcl.KeyValuePair) {
	attr := &hcl.Attribute{Name: literalText(pair.Key), Expr: pair.Value}
	switch attr.Name {
	case "version":
		if text, ok := d.literal(attr, cty.String); ok {
			required.Version = d.versionConstraint(text.AsString(), attr.Expr.Range())
		}
	case "source":
		text, ok := d.literal(attr, cty.String)
		if !ok {
			return
		}
		provider, err := addrs.ParseProviderIn(d.module.Registry, text.AsString())
		switch {
		case err != nil:
			d.errorf(attr.Expr.Range(), "Invalid provider source", "%s.", err)
		case provider.IsLegacy():
			d.errorf(attr.Expr.Range(), "Invalid provider source", `The namespace "-" is for old states only. Name the provider's real namespace.`)
		default:
			required.Provider = provider
		}
	case "configuration_aliases":
		for _, expr := range d.list(attr) {
			if ref, ok := d.providerRef(expr); ok && ref.LocalName != required.Name {
				d.errorf(expr.Range(), "Invalid configuration_aliases value", "An alias of this provider is written %s.ALIAS.", required.Name)
			} else if ok {
				required.Aliases = append(required.Aliases, ref.Alias)
			}
		}
	default:
		known := []string{"source", "version", "configuration_aliases"}
		d.errorf(pair.Key.Range(), "Invalid required_providers object",
			"An entry can have only %s.%s", strings.Join(known, ", "), diag.DidYouMean(attr.Name, known))
	}
}

func (d *decoder) providerMeta(block *hcl.Block) {
	if !d.checkLocalName(block.Labels[0], block.LabelRanges[0]) {
		return
	}
	for _, attr := range d.attributes(block.Body) {
		_, diags := attr.Expr.Value(nil)
		d.add(diags)
	}
	provider := d.module.ProviderFor(block.Labels[0])
	if first := d.module.ProviderMetas[provider]; first != nil {
		d.duplicate("provider_meta block", block.Labels[0], first.Range, block.DefRange)
		return
	}
	d.module.ProviderMetas[provider] = &ProviderMeta{Body: block.Body, Range: block.DefRange}
}

package config

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/tfhost/tfhost/addrs"
)

// providerForEach reads the block's own argument: OpenTofu takes no notice of one in an override file.
func (d *decoder) providerForEach(body hcl.Body) hcl.Expression {
	content, _, _ := body.PartialContent(schema("alias for_each"))
	attr := content.Attributes["for_each"]
	merged, isMerged := body.(mergedBody)
	switch {
	case attr == nil:
		return nil
	case isMerged:
		if isOverrideFile(attr.Range.Filename) {
			d.warnf(attr.NameRange, "Override has no effect", "As in OpenTofu, an override file cannot change the for_each of a provider.")
		}
		return d.providerForEach(merged.base)
	case content.Attributes["alias"] == nil:
		d.errorf(attr.Expr.Range(), `Alias required when using "for_each"`,
			"A provider's default configuration is a single one. Give this block an alias, and refer to it as NAME.ALIAS[KEY].")
		return nil
	default:
		return attr.Expr
	}
}

// splitProviderKey takes NAME.ALIAS[KEY] apart. Any other expression is left for providerRef to judge, and has no key.
func (d *decoder) splitProviderKey(expr hcl.Expression) (block, key hcl.Expression) {
	block = d.unquoted(expr)
	if hcljson.IsJSONExpression(expr) {
		var quiet decoder
		if parsed, ok := quiet.native(expr); ok {
			block = parsed
		}
	}
	if indexed, ok := block.(*hclsyntax.IndexExpr); ok {
		if traversal, _ := hcl.AbsTraversalForExpr(indexed.Collection); len(traversal) == 2 {
			return indexed.Collection, indexed.Key
		}
	}
	if traversal, _ := hcl.AbsTraversalForExpr(block); len(traversal) == 3 && isIndex(traversal[2]) {
		index := traversal[2].(hcl.TraverseIndex)
		return &hclsyntax.ScopeTraversalExpr{Traversal: traversal[:2], SrcRange: block.Range()}, hcl.StaticExpr(index.Key, index.SrcRange)
	}
	if hcljson.IsJSONExpression(expr) {
		return expr, nil
	}
	return block, nil
}

// withoutProviderKey is splitProviderKey for a provider argument, which may be absent.
func (d *decoder) withoutProviderKey(attr *hcl.Attribute) (*hcl.Attribute, hcl.Expression) {
	if attr == nil {
		return nil, nil
	}
	block, key := d.splitProviderKey(attr.Expr)
	return &hcl.Attribute{Name: attr.Name, Expr: block, Range: attr.Range, NameRange: attr.NameRange}, key
}

// providerUse is a place where a block names a provider configuration.
type providerUse struct {
	// user is "resource" or "module".
	user         string
	ref          addrs.LocalProviderConfig
	key, forEach hcl.Expression
	at           hcl.Range
}

func (m *Module) providerUses() []providerUse {
	var uses []providerUse
	for _, r := range m.Resources {
		if r.providerRange != nil {
			uses = append(uses, providerUse{"resource", r.ProviderRef, r.ProviderKey, r.ForEach, *r.providerRange})
		}
	}
	for _, call := range m.Calls {
		for _, passed := range call.Providers {
			uses = append(uses, providerUse{"module", passed.InParent, passed.Key, call.ForEach, passed.Range})
		}
	}
	slices.SortFunc(uses, func(a, b providerUse) int { return compareRanges(a.at, b.at) })
	return uses
}

// checkProviderKeys wants a key in each reference to a provider block with for_each, and in no other.
func (d *decoder) checkProviderKeys() {
	for _, use := range d.module.providerUses() {
		block := cmp.Or(d.module.Providers[use.ref], &Provider{})
		summary := "Invalid " + use.user + " provider configuration"
		switch {
		case block.ForEach != nil && use.key == nil:
			d.errorf(use.at, summary, "%s has for_each, so it needs the key of one instance, as in %[1]s[each.key].", use.ref)
		case block.ForEach == nil && use.key != nil:
			d.errorf(use.key.Range(), summary,
				"%s takes no key, as this module has no such provider block with for_each. A module is given one instance, not all.", use.ref)
		case block.ForEach != nil && use.forEach != nil && len(use.forEach.Variables()) > 0 && d.sameSource(block.ForEach, use.forEach):
			d.warnf(use.forEach.Range(), "Provider configuration for_each matches "+use.user,
				"An element that leaves this collection takes its instance of %s with it, which is needed to destroy its objects. "+
					"Give the provider a collection of its own, in which an element can stay for one more apply.", use.ref)
		}
	}
}

// sameSource reports whether two expressions are written alike, apart from layout and outer parentheses.
func (d *decoder) sameSource(a, b hcl.Expression) bool {
	return slices.Equal(d.words(a), d.words(b))
}

func (d *decoder) words(expr hcl.Expression) []string {
	if inner, ok := expr.(*hclsyntax.ParenthesesExpr); ok {
		return d.words(inner.Expression)
	}
	at := expr.Range()
	file := d.files[slices.IndexFunc(d.files, func(f sourceFile) bool { return f.name == at.Filename })]
	tokens, _ := hclsyntax.LexExpression(at.SliceBytes(file.Bytes), at.Filename, at.Start)
	var words []string
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment {
			words = append(words, string(token.Bytes))
		}
	}
	return words
}

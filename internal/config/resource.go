package config

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
)

// Repetition is a block's count, its for_each, or the enabled of its lifecycle. At most one is set.
type Repetition struct {
	Count, ForEach, Enabled hcl.Expression
	// EphemeralCount lets the count be derived from an ephemeral value, as OpenTofu does.
	EphemeralCount bool
}

// KeyKind is the kind of key that the block's instances have.
func (r Repetition) KeyKind() addrs.KeyKind {
	switch {
	case r.Count != nil:
		return addrs.KindInt
	case r.ForEach != nil:
		return addrs.KindString
	default:
		return addrs.KindNone
	}
}

// Resource is a resource, data, ephemeral, action or list block.
type Resource struct {
	Addr addrs.Resource
	// Body has only what the provider's schema describes.
	Body hcl.Body
	// NoConfigBlock is set for an action or a list block that has none. Its Body is then empty.
	NoConfigBlock bool
	Repetition
	DependsOn []hcl.Traversal

	// ProviderRef is the provider argument, or what the type implies.
	ProviderRef addrs.LocalProviderConfig
	Provider    addrs.Provider
	// providerRange is that of the provider argument's value, or nil.
	providerRange *hcl.Range
	// ProviderKey chooses an instance of a provider block with for_each. It is nil if a module block has chosen one.
	ProviderKey hcl.Expression

	Preconditions, Postconditions []*Condition
	// Check names the check block that holds a data block, if one does.
	Check string

	CreateBeforeDestroy, PreventDestroy bool
	// IgnoreChanges are relative traversals.
	IgnoreChanges    []hcl.Traversal
	IgnoreAllChanges bool
	// ReplaceTriggeredBy are native expressions, also when read from JSON.
	ReplaceTriggeredBy []hcl.Expression
	Connection         hcl.Body
	Provisioners       []*Provisioner
	ActionTriggers     []*ActionTrigger

	// IncludeResource and Limit are a list block's. Either may be nil.
	IncludeResource, Limit hcl.Expression

	Range, TypeRange hcl.Range
}

// HasConditions reports whether the block has a precondition or a postcondition.
func (r *Resource) HasConditions() bool { return len(r.Preconditions)+len(r.Postconditions) > 0 }

func (d *decoder) repetition(content *hcl.BodyContent) Repetition {
	r := Repetition{Count: expression(content, "count"), ForEach: expression(content, "for_each")}
	r.EphemeralCount = d.module.Dialect == OpenTofu
	if r.Count != nil && r.ForEach != nil {
		const summary = `Invalid combination of "count" and "for_each"`
		if at := r.ForEach.Range(); at.Filename == r.Count.Range().Filename {
			d.errorf(at, summary, "A block can have only one of them.")
		} else {
			d.warnf(at, summary, "With its override the block has both. As in Terraform, count is used.")
		}
		r.ForEach = nil
	}
	return r
}

func resourceSchema(mode addrs.ResourceMode) *hcl.BodySchema {
	const arguments = "count for_each provider depends_on"
	if mode == addrs.Managed {
		return schema(arguments, "lifecycle", "locals", "_", "connection", "provisioner type")
	}
	return schema(arguments, "lifecycle", "locals", "_")
}

func (d *decoder) resource(mode addrs.ResourceMode, block *hcl.Block) *Resource {
	content, rest := d.partialContent(block.Body, resourceSchema(mode))
	r := &Resource{
		Addr:       addrs.Resource{Mode: mode, Type: block.Labels[0], Name: block.Labels[1]},
		Body:       d.withEscaped(content, rest),
		Repetition: d.repetition(content),
		DependsOn:  d.dependsOn(content),
		Range:      block.DefRange,
		TypeRange:  block.LabelRanges[0],
	}
	d.checkName("resource type", r.Addr.Type, block.LabelRanges[0])
	d.checkName("resource", r.Addr.Name, block.LabelRanges[1])
	d.reserved(content, "locals")
	var provider *hcl.Attribute
	provider, r.ProviderKey = d.withoutProviderKey(content.Attributes["provider"])
	r.ProviderRef, r.Provider = d.providerOf(r.Addr, provider, r.TypeRange)
	if provider != nil {
		r.providerRange = provider.Expr.Range().Ptr()
	}
	if provider == nil && mode != addrs.Ephemeral {
		d.checkImpliedName(r.ProviderRef.LocalName, r.Range, "Name the declared one with the provider argument.")
	}
	r.Connection, r.Provisioners = d.provisioners(content)
	for _, blocks := range byFile(content.Blocks.OfType("lifecycle")) {
		d.lifecycle(r, d.single(&hcl.BodyContent{Blocks: blocks}, "lifecycle"))
	}
	if first := d.module.Resources[r.Addr]; first != nil {
		d.duplicate("resource", r.Addr.String(), first.Range, r.Range)
	} else {
		d.module.Resources[r.Addr] = r
	}
	return r
}

// providerOf gives the provider that a provider argument names, or that the type implies if there is none.
func (d *decoder) providerOf(resource addrs.Resource, attr *hcl.Attribute, at hcl.Range) (addrs.LocalProviderConfig, addrs.Provider) {
	ref := addrs.LocalProviderConfig{LocalName: resource.ImpliedProvider()}
	if attr != nil {
		if given, ok := d.providerRef(attr.Expr); ok {
			ref = given
		}
	} else if _, err := addrs.ParseProvider(ref.LocalName); err != nil {
		d.errorf(at, "Invalid resource type name", "The type must start with the local name of a provider, and %q cannot be one.", ref.LocalName)
	}
	return ref, d.module.ProviderFor(ref.LocalName)
}

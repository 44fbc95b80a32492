package config

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
)

// Moved is a moved block. Its addresses are relative to its module, and both resources or both modules.
type Moved struct {
	From, To addrs.Target
	Range    hcl.Range
}

// Removed is a removed block. From is relative to its module and has no keys.
type Removed struct {
	From         addrs.Target
	Destroy      bool
	Connection   hcl.Body
	Provisioners []*Provisioner
	Range        hcl.Range

	// explicit says that the block has the destroy argument.
	explicit bool
}

// Forgets reports whether the block only forgets an object of a provider. One that OpenTofu has stored is spared as it would be
// there, also where nothing else shows the directory to be OpenTofu's, as in a fresh checkout with no lock file.
func (r *Removed) Forgets(provider addrs.Provider) bool {
	return !r.Destroy || !r.explicit && provider.Hostname == addrs.OpenTofuRegistry
}

// ForgetsInOpenTofu is Forgets for a directory of OpenTofu's, whichever the block was read in.
func (r *Removed) ForgetsInOpenTofu() bool { return !r.Destroy || !r.explicit }

// Import is an import block of the root module. One of ID and Identity is set.
type Import struct {
	// To is the block that receives the object.
	To addrs.ConfigResource
	// ToKeys has the key expression, or nil, for each module call of To and then for the resource.
	ToKeys []hcl.Expression
	// LiteralTo says that each of those keys is written out.
	LiteralTo             bool
	ID, Identity, ForEach hcl.Expression
	// ProviderRef and Provider are the provider argument, or what the type implies.
	ProviderRef    addrs.LocalProviderConfig
	Provider       addrs.Provider
	Range, ToRange hcl.Range

	// providerRange is that of the provider argument, or nil.
	providerRange *hcl.Range
}

func (d *decoder) moved(block *hcl.Block) {
	content := d.content(block.Body, schema("from! to!"))
	from, fromOK := d.target(content.Attributes["from"])
	to, toOK := d.target(content.Attributes["to"])
	switch {
	case !fromOK || !toOK:
	case from.IsModule() != to.IsModule():
		d.errorf(block.DefRange, `Invalid "moved" addresses`, "From and to must both be resources, or both be modules.")
	case from.Resource.Mode == addrs.Ephemeral || to.Resource.Mode == addrs.Ephemeral:
		d.errorf(block.DefRange, `Invalid "moved" addresses`, "An ephemeral resource is not in the state, so nothing can move from or to one.")
	default:
		if from.Resource.Mode == addrs.Managed && to.Resource.Mode == addrs.Data {
			d.warnf(block.DefRange, "Move to a data source",
				"Any object of %s is dropped from the state and not destroyed. A removed block with destroy = false shows that in the plan.", from)
		}
		d.module.Moved = append(d.module.Moved, &Moved{From: from, To: to, Range: block.DefRange})
	}
}

func (d *decoder) removed(block *hcl.Block) {
	content := d.content(block.Body, schema("from!", "lifecycle", "connection", "provisioner type"))
	var destroy *hcl.Attribute
	if lifecycle := d.single(content, "lifecycle"); lifecycle != nil {
		destroy = d.content(lifecycle.Body, schema("destroy")).Attributes["destroy"]
	}
	// Unless the block says which, Terraform destroys the objects and OpenTofu forgets them.
	r := &Removed{Destroy: d.flag(destroy, d.module.Dialect == Terraform), Range: block.DefRange, explicit: destroy != nil}
	r.Connection, r.Provisioners = d.provisioners(content)
	for _, p := range r.Provisioners {
		if !p.OnDestroy {
			d.errorf(p.Range, "Invalid provisioner block", "A provisioner in a removed block needs when = destroy.")
		}
	}
	if d.module.Dialect == OpenTofu {
		d.warnOfForgetting(r)
	}
	var ok bool
	r.From, ok = d.target(content.Attributes["from"])
	if !ok {
		return
	}
	switch at := expression(content, "from").Range(); {
	case r.From.Key.Kind() != addrs.KindNone || r.From.Module != r.From.Module.Module().Unkeyed():
		d.errorf(at, "Instance keys not allowed", "A removed block stands for a whole resource or module block. Leave out the keys.")
	case r.From.Resource.Mode != addrs.Managed:
		d.errorf(at, "Invalid address in removed block", "Only resources and modules need a removed block. Any other block can just be deleted.")
	case r.From.IsModule() && (r.Connection != nil || len(r.Provisioners) > 0):
		d.errorf(r.Range, "Invalid provisioner block", "Only the removed block of a resource can have provisioners or a connection.")
	default:
		d.module.Removed = append(d.module.Removed, r)
	}
}

func (d *decoder) warnOfForgetting(r *Removed) {
	switch {
	case !r.explicit:
		d.warnf(r.Range, "Removed block does not say whether to destroy",
			"In a directory of OpenTofu's, its objects are forgotten and no provisioner runs; Terraform would destroy them. "+
				"Add a lifecycle block with destroy = false or destroy = true.")
	case !r.Destroy && len(r.Provisioners) > 0:
		d.warnf(r.Range, "Provisioners of a removed block will not run", "With destroy = false the objects are only forgotten.")
	}
}

func (d *decoder) importBlock(block *hcl.Block) {
	content := d.content(block.Body, schema("to! id identity for_each provider"))
	imp := &Import{
		ID:       expression(content, "id"),
		Identity: expression(content, "identity"),
		ForEach:  expression(content, "for_each"),
		Range:    block.DefRange,
	}
	if (imp.ID == nil) == (imp.Identity == nil) {
		d.errorf(imp.Range, "Invalid import block", "An import block needs either id or identity, and not both.")
	}
	expr := expression(content, "to")
	if expr == nil {
		return
	}
	to, ok := d.address(expr)
	if !ok {
		return
	}
	imp.ToRange = expr.Range()
	if to.resource.Type == "" || to.resource.Mode != addrs.Managed {
		d.errorf(imp.ToRange, "Invalid import address", "Only a resource block can receive an imported object.")
		return
	}
	for _, call := range to.calls {
		imp.To.Module, imp.ToKeys = imp.To.Module.Child(call.name), append(imp.ToKeys, call.key)
	}
	imp.To.Resource, imp.ToKeys = to.resource, append(imp.ToKeys, to.key)

	// Only a resource block chooses an instance of a provider.
	provider, _ := d.withoutProviderKey(content.Attributes["provider"])
	imp.ProviderRef, imp.Provider = d.providerOf(to.resource, provider, imp.ToRange)
	if provider != nil {
		imp.providerRange = &provider.Range
	}
	if provider != nil && len(to.calls) > 0 {
		d.errorf(provider.Range, "Invalid import provider argument",
			"A resource in a module gets its provider from the module block's providers map.")
	}
	target, literal := to.target()
	imp.LiteralTo = literal
	if literal {
		if first, ok := d.imported[target]; ok {
			d.errorf(imp.ToRange, "Duplicate import block", "%s already has an import block, at %s.", target, first)
		}
		d.imported[target] = imp.Range
	}
	d.module.Imports = append(d.module.Imports, imp)
}

// settleImportProviders gives each import the provider of its resource block, if this module has that block.
func (d *decoder) settleImportProviders() {
	for _, imp := range d.module.Imports {
		r := d.module.Resources[imp.To.Resource]
		if r == nil || !imp.To.Module.IsRoot() {
			continue
		}
		if imp.providerRange != nil && (imp.ProviderRef != r.ProviderRef || r.providerRange == nil) {
			d.errorf(*imp.providerRange, "Invalid import provider argument",
				"%s has a resource block, which uses the provider %s. Name the provider in that block only.", r.Addr, r.ProviderRef)
		}
		imp.ProviderRef, imp.Provider = r.ProviderRef, r.Provider
	}
}

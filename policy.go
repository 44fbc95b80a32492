package tfhost

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/policy"
)

// Policy says how the objects at an address are replaced and deleted, as a lifecycle block in
// tfhost.hcl does. Terraform knows nothing of policies, and does not keep to them.
type Policy struct {
	// Address is a managed resource, an instance or a module. A step without a key stands for
	// all its instances. It follows moved blocks, and must match something in the configuration or the state.
	Address string

	// RetainOnDelete forgets the object where it would be deleted.
	RetainOnDelete bool
	// ReplaceOnChanges replaces the object when it changes at one of these paths, such as "size" or "tags.*".
	ReplaceOnChanges []string
	// CreateBeforeReplace makes the new object first, and deletes the old one last, if the whole run had no error.
	CreateBeforeReplace bool
	// DetachBeforeReplace first updates each dependent to take its references to the object out.
	DetachBeforeReplace bool
}

func (w *Workspace) policies() (policy.List, hcl.Diagnostics) {
	declarations, file, diags := policy.Read(w.files())
	if file != nil {
		w.addSources(map[string]*hcl.File{policy.FileName: file})
	}
	if diags.HasErrors() {
		return nil, diags
	}
	for _, p := range w.options.Policies {
		declarations = append(declarations, policy.Declaration{
			Address: p.Address, RetainOnDelete: p.RetainOnDelete, ReplaceOnChanges: p.ReplaceOnChanges,
			CreateBeforeReplace: p.CreateBeforeReplace, DetachBeforeReplace: p.DetachBeforeReplace,
		})
	}
	return policy.Parse(declarations)
}

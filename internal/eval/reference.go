// Package eval gives expressions their meaning: the references in them, the values of
// each module instance, and the scopes that they are evaluated in.
package eval

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/diag"
)

// Kind is the kind of thing that a reference names.
type Kind uint8

// The kinds of reference.
const (
	Variable Kind = iota
	Local
	Resource
	Call
	Count
	Each
	Self
	Path
	Terraform
	// Tofu is OpenTofu's other name for Terraform.
	Tofu
)

// Reference is one use of a named thing in an expression.
type Reference struct {
	Kind Kind
	// Name is what follows "var.", "local.", "module.", "count.", "each.", "path." or "terraform.".
	Name     string
	Resource addrs.Resource
	// Prefixed says that a managed resource is written with "resource." before it.
	Prefixed bool
	// Key is a literal index after a resource or a module call, and Output the name after the latter.
	Key    addrs.InstanceKey
	Output string
	// Rest is what follows all of the above.
	Rest  hcl.Traversal
	Range hcl.Range
}

// ParseReference reads the start of a traversal.
func ParseReference(traversal hcl.Traversal) (Reference, hcl.Diagnostics) {
	root := traversal.RootName()
	ref := Reference{Range: traversal.SourceRange(), Rest: traversal[1:]}
	switch root {
	case "self":
		ref.Kind = Self
		return ref, nil
	case "var":
		ref.Kind = Variable
	case "local":
		ref.Kind = Local
	case "module":
		ref.Kind = Call
	case "count":
		ref.Kind = Count
	case "each":
		ref.Kind = Each
	case "path":
		ref.Kind = Path
	case "terraform":
		ref.Kind = Terraform
	case "template", "lazy", "arg":
		return ref, diag.ErrorAt(ref.Range, "Reserved symbol name",
			"The name %q is reserved. For a resource of that type, write \"resource.\" before it.", root)
	case "action":
		return ref, diag.ErrorAt(ref.Range, "Invalid reference", "An action has no value. Only the actions of an action_trigger can name one.")
	default:
		if !config.IsTofuAttribute(traversal) {
			diags := ref.parseResource(root)
			return ref, diags
		}
		ref.Kind = Tofu
	}
	ref.Name = ref.takeName()
	if ref.Name == "" {
		return ref, diag.ErrorAt(ref.Range, "Invalid reference",
			"%q cannot be used whole or with an index. Follow it with a dot and a name.", root)
	}
	if ref.Kind == Call {
		ref.takeKey()
		ref.Output = ref.takeName()
	}
	return ref, nil
}

func (r *Reference) parseResource(root string) hcl.Diagnostics {
	r.Kind, r.Resource.Type = Resource, root
	switch root {
	case "data":
		r.Resource = addrs.Resource{Mode: addrs.Data, Type: r.takeName()}
	case "ephemeral":
		r.Resource = addrs.Resource{Mode: addrs.Ephemeral, Type: r.takeName()}
	case "list":
		r.Resource = addrs.Resource{Mode: addrs.List, Type: r.takeName()}
	case "resource":
		r.Prefixed, r.Resource.Type = true, r.takeName()
	}
	r.Resource.Name = r.takeName()
	if r.Resource.Name == "" {
		return diag.ErrorAt(r.Range, "Invalid reference",
			"%q is no value by itself. A reference to a resource has a type and a name, as in TYPE.NAME or data.TYPE.NAME; "+
				"text needs quotes.%s", root, diag.DidYouMean(root, []string{"true", "false", "null"}))
	}
	r.takeKey()
	return nil
}

func (r *Reference) takeName() string {
	if len(r.Rest) > 0 {
		if step, ok := r.Rest[0].(hcl.TraverseAttr); ok {
			r.Rest = r.Rest[1:]
			return step.Name
		}
	}
	return ""
}

func (r *Reference) takeKey() {
	if len(r.Rest) > 0 {
		if step, ok := r.Rest[0].(hcl.TraverseIndex); ok {
			if key, err := addrs.KeyFromValue(step.Key); err == nil {
				r.Key, r.Rest = key, r.Rest[1:]
			}
		}
	}
}

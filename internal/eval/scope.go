package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
)

// World is what all expressions of a walk share.
type World struct {
	// Dir is the value of path.cwd, Workspace that of terraform.workspace, Applying that of terraform.applying.
	Dir, Workspace string
	Applying       bool
	// Functions gives the context with the functions that a module can call.
	Functions func(*config.Module) *hcl.EvalContext
}

// Scope gives a context with the values that the references name, as they are now.
// It is made once for a block; Iteration.Scope and WithSelf add what differs between instances.
func (m *Module) Scope(references []Reference) *hcl.EvalContext {
	var names namespace
	resources := map[addrs.Resource][]addrs.InstanceKey{}
	calls := map[string][]string{}

	m.mu.Lock()
	for i := range references {
		switch ref := &references[i]; ref.Kind {
		case Variable:
			names.set(orUnknown(m.variables[ref.Name]), "var", ref.Name)
		case Local:
			names.set(orUnknown(m.locals[ref.Name]), "local", ref.Name)
		case Path:
			names.set(m.path(ref.Name), "path", ref.Name)
		case Terraform:
			names.set(m.world.attribute(ref.Name), "terraform", ref.Name)
		case Tofu:
			names.set(m.world.attribute(ref.Name), "tofu", ref.Name)
		case Resource:
			resources[ref.Resource] = append(resources[ref.Resource], ref.Key)
		case Call:
			calls[ref.Name] = append(calls[ref.Name], ref.Output)
		}
	}
	values := make(map[addrs.Resource]cty.Value, len(resources))
	for resource, keys := range resources {
		values[resource] = m.resourceValue(resource, keys)
	}
	for name, outputs := range calls {
		names.set(m.callValue(name, outputs), "module", name)
	}
	m.mu.Unlock()

	for i := range references {
		if ref := &references[i]; ref.Kind == Resource {
			names.set(values[ref.Resource], ref.spelling()...)
		}
	}
	scope := m.world.Functions(m.Config.Module).NewChild()
	scope.Variables = names.members()
	return scope
}

func (r *Reference) spelling() []string {
	switch {
	case r.Prefixed:
		return []string{"resource", r.Resource.Type, r.Resource.Name}
	case r.Resource.Mode == addrs.Managed:
		return []string{r.Resource.Type, r.Resource.Name}
	default:
		return []string{r.Resource.Mode.String(), r.Resource.Type, r.Resource.Name}
	}
}

// WithSelf gives a scope in which self is the value.
func WithSelf(scope *hcl.EvalContext, self cty.Value) *hcl.EvalContext {
	child := scope.NewChild()
	child.Variables = map[string]cty.Value{"self": self}
	return child
}

// namespace is a tree of names with values at its leaves.
type namespace struct {
	value    cty.Value
	children map[string]*namespace
}

func (n *namespace) set(value cty.Value, path ...string) {
	for _, name := range path {
		if n.children == nil {
			n.children = map[string]*namespace{}
		}
		if n.children[name] == nil {
			n.children[name] = &namespace{}
		}
		n = n.children[name]
	}
	n.value = value
}

func (n *namespace) members() map[string]cty.Value {
	members := make(map[string]cty.Value, len(n.children))
	for name, child := range n.children {
		members[name] = child.value
		if child.children != nil {
			members[name] = cty.ObjectVal(child.members())
		}
	}
	return members
}

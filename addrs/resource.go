package addrs

import (
	"cmp"
	"errors"
	"strings"
)

// ResourceMode tells resource, data, ephemeral, action and list blocks apart.
type ResourceMode uint8

// The modes. A state holds only the first two.
const (
	Managed ResourceMode = iota
	Data
	Ephemeral
	Action
	List
)

// String gives the mode as states and plans spell it.
func (m ResourceMode) String() string {
	switch m {
	case Data:
		return "data"
	case Ephemeral:
		return "ephemeral"
	case Action:
		return "action"
	case List:
		return "list"
	default:
		return "managed"
	}
}

// rank is the mode's place in a listing: data sources come first.
func (m ResourceMode) rank() int {
	if m == Managed {
		return int(List) + 1
	}
	return int(m)
}

// Resource is a resource block within its module.
type Resource struct {
	Mode ResourceMode
	Type string
	Name string
}

// String gives "TYPE.NAME", after "data." or the like for a mode other than Managed.
func (r Resource) String() string {
	switch {
	case r.Mode != Managed:
		return r.Mode.String() + "." + r.Type + "." + r.Name
	case r.Type == "data" || r.Type == "ephemeral" || r.Type == "module" || r.Type == "resource":
		return "resource." + r.Type + "." + r.Name
	default:
		return r.Type + "." + r.Name
	}
}

// ImpliedProvider is the local name of the provider that the type suggests: "aws" for "aws_vpc".
func (r Resource) ImpliedProvider() string {
	name, _, _ := strings.Cut(r.Type, "_")
	return name
}

// Compare puts data sources first, then orders by type and name.
func (r Resource) Compare(o Resource) int {
	return cmp.Or(cmp.Compare(r.Mode.rank(), o.Mode.rank()), cmp.Compare(r.Type, o.Type), cmp.Compare(r.Name, o.Name))
}

// ConfigResource is a resource block in the configuration, in all instances of its module.
type ConfigResource struct {
	Module   Module
	Resource Resource
}

// ParseConfigResource reads "module.a.TYPE.NAME", with no instance keys.
func ParseConfigResource(text string) (ConfigResource, error) {
	return parseWhole(text, "resource address", func(s *scanner) (ConfigResource, error) {
		instance, err := s.resourceInstance()
		if err == nil && (instance.Key.kind != KindNone || instance.Module.text != instance.Module.static) {
			err = errors.New("instance keys are not allowed here")
		}
		return instance.Config(), err
	})
}

func (r ConfigResource) String() string { return join(r.Module.text, r.Resource.String()) }

// Compare orders by module path, then by resource.
func (r ConfigResource) Compare(o ConfigResource) int {
	return cmp.Or(cmp.Compare(r.Module.text, o.Module.text), r.Resource.Compare(o.Resource))
}

// AbsResource is a resource block in one instance of its module.
type AbsResource struct {
	Module   ModuleInstance
	Resource Resource
}

// ParseAbsResource reads `module.a[0].TYPE.NAME`.
func ParseAbsResource(text string) (AbsResource, error) {
	return parseWhole(text, "resource address", func(s *scanner) (AbsResource, error) {
		instance, err := s.resourceInstance()
		if err == nil && instance.Key.kind != KindNone {
			err = errors.New("a whole resource is wanted here, not one of its instances")
		}
		return instance.Abs(), err
	})
}

func (r AbsResource) String() string { return join(r.Module.text, r.Resource.String()) }

// Config is the block that declares r.
func (r AbsResource) Config() ConfigResource { return ConfigResource{r.Module.Module(), r.Resource} }

// Instance is the instance of r with that key.
func (r AbsResource) Instance(key InstanceKey) AbsResourceInstance {
	return AbsResourceInstance{r.Module, r.Resource, key}
}

// Compare gives the order of `state list`.
func (r AbsResource) Compare(o AbsResource) int {
	if order := r.Module.Compare(o.Module); order != 0 {
		return order
	}
	return r.Resource.Compare(o.Resource)
}

// AbsResourceInstance is one instance of a resource: the address of a real object.
type AbsResourceInstance struct {
	Module   ModuleInstance
	Resource Resource
	Key      InstanceKey
}

// ParseAbsResourceInstance reads `module.a[0].TYPE.NAME["key"]`.
func ParseAbsResourceInstance(text string) (AbsResourceInstance, error) {
	return parseWhole(text, "resource instance address", (*scanner).resourceInstance)
}

func (r AbsResourceInstance) String() string { return r.Abs().String() + r.Key.String() }

// Abs is the resource that r is an instance of.
func (r AbsResourceInstance) Abs() AbsResource { return AbsResource{r.Module, r.Resource} }

// Config is the block that declares r.
func (r AbsResourceInstance) Config() ConfigResource { return r.Abs().Config() }

// Compare gives the order of `state list`.
func (r AbsResourceInstance) Compare(o AbsResourceInstance) int {
	if order := r.Abs().Compare(o.Abs()); order != 0 {
		return order
	}
	return r.Key.Compare(o.Key)
}

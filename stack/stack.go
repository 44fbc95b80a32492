// Package stack declares providers, resources, data sources and outputs in Go, with no HCL.
// Give a Stack to tfhost.Options, and it runs on the same engine and state as files do.
//
// Passing one resource's attribute to another makes the dependency. Declaring never fails:
// mistakes are reported together by tfhost.Open, before anything changes.
package stack

import (
	"maps"

	"github.com/tfhost/tfhost/addrs"
)

// Stack is a set of declarations. The zero value is empty. It is not safe for concurrent change.
type Stack struct {
	providers []*Provider
	resources []*Resource
	outputs   []output
}

// Args are the arguments of a block. A nested block is a Map, and repeated ones are a List of them.
type Args map[string]Value

// Provider is one configuration of a provider.
type Provider struct {
	name    string
	args    Args
	options ProviderOptions
}

// ProviderOptions say which provider a name stands for.
type ProviderOptions struct {
	// Source is its address. If it is empty, that is "hashicorp/" and the name.
	Source string
	// Version is a constraint, such as "~> 3.0".
	Version string
	// Alias names a further configuration, which resources choose with Options.Provider.
	Alias string
}

// Provider declares a provider's configuration. One that needs no arguments and has its default source need not be declared.
func (s *Stack) Provider(name string, args Args, options ProviderOptions) *Provider {
	provider := &Provider{name: name, args: maps.Clone(args), options: options}
	s.providers = append(s.providers, provider)
	return provider
}

// Resource is a declared resource or data source.
type Resource struct {
	addr      addrs.Resource
	args      Args
	dependsOn []*Resource
	options   Options
}

// Options are a resource's meta-arguments. A data source takes only Provider.
type Options struct {
	// Provider is the configuration to use in place of the default one that the type's prefix names.
	Provider *Provider
	// ImportID adopts that existing object in place of creating one, unless the state already has the resource.
	ImportID string

	CreateBeforeDestroy, PreventDestroy bool
	// IgnoreChanges lists attributes, such as "size" or `tags["owner"]`.
	IgnoreChanges []string
}

// Resource declares a managed resource.
func (s *Stack) Resource(resourceType, name string, args Args) *Resource {
	return s.declare(addrs.Resource{Mode: addrs.Managed, Type: resourceType, Name: name}, args)
}

// Data declares a data source.
func (s *Stack) Data(dataType, name string, args Args) *Resource {
	return s.declare(addrs.Resource{Mode: addrs.Data, Type: dataType, Name: name}, args)
}

func (s *Stack) declare(addr addrs.Resource, args Args) *Resource {
	resource := &Resource{addr: addr, args: Args{}}
	maps.Copy(resource.args, args)
	s.resources = append(s.resources, resource)
	return resource
}

// With sets the resource's options, and gives the resource.
func (r *Resource) With(options Options) *Resource {
	r.options = options
	return r
}

// Set sets one more argument, and gives the resource.
func (r *Resource) Set(name string, value Value) *Resource {
	r.args[name] = value
	return r
}

// DependOn adds dependencies that no argument shows, and gives the resource.
func (r *Resource) DependOn(others ...*Resource) *Resource {
	r.dependsOn = append(r.dependsOn, others...)
	return r
}

// Address is the resource's address in plans, states, targets and policies.
func (r *Resource) Address() string { return r.addr.String() }

type output struct {
	name      string
	value     Value
	sensitive bool
}

// Output declares an output. Its value must have no sensitive part.
func (s *Stack) Output(name string, value Value) {
	s.outputs = append(s.outputs, output{name, value, false})
}

// SensitiveOutput declares an output that is stored and not shown.
func (s *Stack) SensitiveOutput(name string, value Value) {
	s.outputs = append(s.outputs, output{name, value, true})
}

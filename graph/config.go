package graph

import (
	"fmt"

	"github.com/tfhost/tfhost/addrs"
)

// Module describes one module at one path of the configuration.
type Module struct {
	Path  addrs.Module
	Place Place

	// These four come from the module block, so their references are the parent's.
	Repetition []Reference
	DependsOn  []Reference
	Arguments  map[string][]Reference
	// Passed maps a configuration's name in this module to its name in the parent.
	Passed map[ProviderName]ProviderName

	// The references of a variable are those of its validation rules.
	Variables, Locals, Outputs, Checks []Value
	Resources                          []Resource
	Providers                          []Provider
	// Actions are the action blocks. Each has only an address, a provider, references and a place.
	Actions []Resource
}

// Value is a variable, a local value, an output or a check block.
type Value struct {
	Name       string
	References []Reference
	Place      Place
}

// Resource is a resource, data or ephemeral block.
type Resource struct {
	Addr                  addrs.Resource
	Provider              ProviderName
	References, DependsOn []Reference
	// ImportReferences are those of the import blocks that name it, and so are the root module's.
	ImportReferences    []Reference
	CreateBeforeDestroy bool
	// Provisioners are the types of those that run after a create.
	Provisioners []string
	// InCheck marks the data source of a check block. Conditions marks a block that has any.
	InCheck, Conditions bool
	Place               Place
	Triggers            []Trigger
}

// ProviderName names a provider configuration within a module.
type ProviderName struct {
	Provider addrs.Provider
	Alias    string
}

func (n ProviderName) in(module addrs.Module) addrs.AbsProviderConfig {
	return addrs.AbsProviderConfig{Module: module, Provider: n.Provider, Alias: n.Alias}
}

// Provider is a provider block.
type Provider struct {
	Name       ProviderName
	References []Reference
	Place      Place
}

// Reference is one use of something that a module declares.
type Reference struct {
	// Kind is Variable, Local, Block or ModuleClose (for a module call).
	Kind Kind
	// Name is that of the variable, local value or module call.
	Name string
	// Output narrows a reference to a module call to one of its outputs.
	Output   string
	Resource addrs.Resource
	// Key is a literal index after Resource, if there is one.
	Key   addrs.InstanceKey
	Place Place
}

// Place is a line of a file. The zero value is no place.
type Place struct {
	File string
	Line int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Change is what a plan does to one object.
type Change struct {
	Addr     addrs.AbsResourceInstance
	Deposed  addrs.DeposedKey
	Provider addrs.AbsProviderConfig
	// Ops are Create, Read, Update, Delete, Forget or Detach, in the order in which they run.
	// An unchanged object has the one operation Verify if it has conditions, and needs no Change otherwise.
	Ops []Kind
	// Dependencies are all the blocks that the object's block depends on in the configuration.
	Dependencies []addrs.ConfigResource
	// DeleteLast puts the Delete off until everything else has succeeded.
	DeleteLast bool
	// DetachFrom are the instances whose deletion waits for the first operation, a Detach or an Update.
	DetachFrom []addrs.AbsResourceInstance
}

// Object is what the state says of an existing object.
type Object struct {
	Addr                addrs.AbsResourceInstance
	Deposed             addrs.DeposedKey
	Dependencies        []addrs.ConfigResource
	CreateBeforeDestroy bool
	// Unrefreshed has Dependencies alone order the object among deletes, without those of its Change.
	Unrefreshed bool
}

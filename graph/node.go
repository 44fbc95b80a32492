package graph

import (
	"github.com/tfhost/tfhost/addrs"
)

// Kind says what a node stands for.
type Kind uint8

// The kinds of node.
const (
	// Root waits for everything. Barrier lets N nodes wait for M with N + M edges. Neither has work to do.
	Root Kind = iota
	Barrier

	// ModuleExpand finds the instances of a module call; ModuleClose waits for all that is in them.
	ModuleExpand
	ModuleClose
	Variable
	Local
	Output
	// OutputDestroy removes a root output from the state.
	OutputDestroy
	Check

	// Block is a resource, data or ephemeral block. In a plan it plans all its instances; in an apply it comes before them.
	Block
	// Orphans are the objects of a block that has left the configuration.
	Orphans
	// EphemeralClose closes an ephemeral resource after its last user.
	EphemeralClose

	// ProviderOpen starts and configures a provider, and ProviderClose ends it after its last user.
	ProviderOpen
	// ProviderInherited stands, in a module, for a configuration that the parent hands down. It has no work to do.
	ProviderInherited
	ProviderClose
	Provisioner
	// CountBoundary tidies the state after all operations.
	CountBoundary

	// The operations on one object.
	Create
	Read
	Update
	Delete
	// Forget drops an object from the state, and leaves it be.
	Forget
	// Detach is an update that takes out the references to objects about to be replaced.
	Detach
	// Verify checks the conditions of an unchanged object.
	Verify

	// Action evaluates an action block. Invoke plans or runs that action: for one site of a trigger, or because it is named.
	Action
	Invoke
)

// IsOperation reports whether nodes of the kind work on one object.
func (k Kind) IsOperation() bool { return k >= Create && k <= Verify }

// ID is a node's number, from 0 to Len()-1.
type ID int32

// Node is one unit of work.
type Node struct {
	Kind Kind
	// Module is where the node's block is. For ModuleExpand and ModuleClose it is the called module.
	Module addrs.Module
	// Name is that of a variable, local value, output, check or provisioner, or describes a barrier.
	Name     string
	Resource addrs.Resource
	// Provider is the configuration that the node opens, closes or uses.
	Provider addrs.AbsProviderConfig
	// Change is the one that an operation belongs to.
	Change *Change
	// Plan is what the plan graph has worked out about a Block, or about Orphans that are Needed.
	Plan *BlockPlan
	// CreateBeforeDestroy is the block's own setting, or forced by a block that depends on this node.
	CreateBeforeDestroy bool
	// Site is that of an Invoke, or nil if the action is invoked by name.
	Site *TriggerSite

	place   Place
	block   *Resource
	stored  *Object
	removed bool
}

// BlockPlan is what follows for one block from its place in the configuration.
type BlockPlan struct {
	// Dependencies are all the blocks that it depends on, directly or not, in order of their addresses' text.
	Dependencies []addrs.ConfigResource
	// Awaited are the blocks whose pending changes put off the read of a data source.
	Awaited []addrs.ConfigResource
	// Needed says that a block which no target names depends on it, and so on all its instances.
	Needed bool
	// DependenciesWithOrphans also has the blocks that are leaving a module which this one waits for.
	// They are stored with an object that the apply leaves as it is.
	DependenciesWithOrphans []addrs.ConfigResource
	// AppliedDependencies also has what the actions before its operations need, and before those of its dependencies.
	// They are stored with an object that the apply changes.
	AppliedDependencies []addrs.ConfigResource
}

// Addr is the block of a node that is about a resource.
func (n *Node) Addr() addrs.ConfigResource {
	return addrs.ConfigResource{Module: n.Module, Resource: n.Resource}
}

// String names the node for people.
func (n *Node) String() string {
	if n.Kind.IsOperation() {
		return n.Change.Addr.String() + " (" + n.operation() + ")"
	}
	switch n.Kind {
	case Root:
		return "root"
	case CountBoundary:
		return "count boundary"
	case Barrier, Invoke:
		return n.Addr().String() + " (" + n.Name + ")"
	case ModuleExpand:
		return n.Module.String() + " (expand)"
	case ModuleClose:
		return n.Module.String() + " (close)"
	case Variable:
		return n.named("var.")
	case Local:
		return n.named("local.")
	case Output:
		return n.named("output.")
	case OutputDestroy:
		return n.named("output.") + " (destroy)"
	case Check:
		return n.named("check.")
	case Orphans:
		return n.Addr().String() + " (orphan)"
	case EphemeralClose:
		return n.Addr().String() + " (close)"
	case ProviderOpen:
		return n.Provider.String()
	case ProviderInherited:
		return n.Provider.String() + " (inherited)"
	case ProviderClose:
		return n.Provider.String() + " (close)"
	case Provisioner:
		return "provisioner." + n.Name
	default:
		return n.Addr().String()
	}
}

func (n *Node) named(prefix string) string {
	if n.Module.IsRoot() {
		return prefix + n.Name
	}
	return n.Module.String() + "." + prefix + n.Name
}

func (n *Node) operation() string {
	name := [...]string{"create", "read", "update", "destroy", "forget", "detach", "verify"}[n.Kind-Create]
	if n.Change.Deposed != "" {
		return name + " deposed " + string(n.Change.Deposed)
	}
	return name
}

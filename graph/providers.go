package graph

import (
	"fmt"

	"github.com/tfhost/tfhost/addrs"
)

// MissingProviderError says that a resource needs a provider configuration that is not declared.
type MissingProviderError struct {
	Provider addrs.AbsProviderConfig
	Resource addrs.ConfigResource
	// Place is the resource's block. It is zero if only the state has the resource.
	Place Place
}

func (e *MissingProviderError) Error() string {
	return fmt.Sprintf("%s needs the provider configuration %s, which is not declared", e.Resource, e.Provider)
}

type providerIndex struct {
	nodes map[addrs.AbsProviderConfig]ID
	// parents leads from a ProviderInherited node to the one that it stands for.
	parents map[ID]ID
	// users has the provider node in each user's own module.
	users map[ID]ID
}

// usesProvider is false for a Block or an Action in an apply, where only an ephemeral one has work for its provider.
func (n *Node) usesProvider() bool {
	switch n.Kind {
	case Block, Action:
		return n.Plan != nil || n.Resource.Mode == addrs.Ephemeral
	case Orphans, Create, Read, Update, Delete, Detach, Invoke:
		return true
	default:
		return false
	}
}

// addProviders adds a node for each provider block, and for each configuration that is
// needed and has none: a default one in the root module, or one that a module inherits.
func (b *builder) addProviders() {
	b.providers = providerIndex{nodes: map[addrs.AbsProviderConfig]ID{}, parents: map[ID]ID{}, users: map[ID]ID{}}
	for _, module := range b.modules {
		for _, block := range module.Providers {
			if _, passed := module.Passed[block.Name]; !passed {
				addr := block.Name.in(module.Path)
				b.providers.nodes[addr] = b.add(Node{Kind: ProviderOpen, Module: module.Path, Provider: addr, place: block.Place})
			}
		}
	}
	reported := map[addrs.AbsProviderConfig]bool{}
	for id, node := range b.Nodes() {
		if !node.usesProvider() {
			continue
		}
		wanted, inherit := node.Provider, false
		if node.block != nil {
			wanted, inherit = node.block.Provider.in(node.Module), true
		}
		if provider := b.findProvider(wanted, inherit); provider != noNode {
			b.providers.users[id] = provider
		} else if !reported[wanted] {
			reported[wanted] = true
			b.errs = append(b.errs, &MissingProviderError{Provider: wanted, Resource: node.Addr(), Place: node.place})
		}
	}
}

// findProvider gives the node of a configuration, adding it if it is implied. An address
// from the state does not inherit: another configuration may be another account.
func (b *builder) findProvider(addr addrs.AbsProviderConfig, inherit bool) ID {
	name := ProviderName{addr.Provider, addr.Alias}
	var inParent ProviderName
	passed := false
	if module := b.byPath[addr.Module]; module != nil {
		inParent, passed = module.Passed[name]
	}
	id, found := b.providers.nodes[addr]
	switch {
	case found && (inherit || passed || b.nodes[id].Kind == ProviderOpen):
		return id
	case addr.Module.IsRoot() && addr.Alias == "":
		id = b.add(Node{Kind: ProviderOpen, Provider: addr})
	case passed || inherit && addr.Alias == "":
		if !passed {
			inParent = name
		}
		parent := b.findProvider(inParent.in(addr.Module.Parent()), true)
		if parent == noNode {
			return noNode
		}
		id = b.add(Node{Kind: ProviderInherited, Module: addr.Module, Provider: addr})
		b.providers.parents[id] = parent
	default:
		return noNode
	}
	b.providers.nodes[addr] = id
	return id
}

// opened gives the ProviderOpen node behind a provider node.
func (b *builder) opened(id ID) ID {
	for b.nodes[id].Kind == ProviderInherited {
		id = b.providers.parents[id]
	}
	return id
}

func (b *builder) connectProviders() {
	for id, node := range b.Nodes() {
		if provider, ok := b.providers.users[id]; ok {
			node.Provider = b.nodes[b.opened(provider)].Provider
			b.wait(id, provider)
		}
	}
}

// dropUnusedProviders removes the configurations that nothing waits for, so that they are never started.
func (b *builder) dropUnusedProviders() {
	keep := make([]bool, len(b.nodes))
	for id, node := range b.Nodes() {
		if node.Kind != ProviderOpen {
			keep[id] = true
		}
		for _, e := range b.edges[id] {
			keep[b.opened(e.to)] = true
		}
	}
	b.keepOnly(keep)
}

func (b *builder) connectInheritedProviders() {
	for id, node := range b.Nodes() {
		if node.Kind == ProviderInherited {
			b.wait(id, b.providers.parents[id])
		}
	}
}

// attachProviderConfig gives each provider node the references of its block.
func (b *builder) attachProviderConfig() {
	for _, module := range b.modules {
		for _, block := range module.Providers {
			id, ok := b.providers.nodes[block.Name.in(module.Path)]
			if ok && b.nodes[id].Kind == ProviderOpen && !b.nodes[id].removed {
				b.attach(id, module.Path, block.References)
			}
		}
	}
}

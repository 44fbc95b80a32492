package graph

import (
	"github.com/tfhost/tfhost/addrs"
)

// addCloses adds the nodes that close each provider and each ephemeral resource after its last user.
func (b *builder) addCloses() {
	closes := map[ID]ID{}
	var ephemerals []ID
	for id, node := range b.Nodes() {
		switch {
		case node.Kind == ProviderOpen:
			closes[id] = b.add(Node{Kind: ProviderClose, Module: node.Module, Provider: node.Provider})
		case node.Kind == Block && node.Resource.Mode == addrs.Ephemeral:
			closes[id] = b.add(Node{Kind: EphemeralClose, Module: node.Module, Resource: node.Resource, Provider: node.Provider})
			ephemerals = append(ephemerals, id)
		default:
			continue
		}
		// The edge to the opener holds the order when targeting has pruned all between the two.
		b.wait(closes[id], id)
	}
	finished := func(id ID) ID {
		if closer, ok := closes[id]; ok {
			return closer
		}
		return id
	}
	if len(ephemerals) > 0 {
		waiters := b.Waiters()
		for _, id := range ephemerals {
			for _, user := range b.valueUsers(waiters, id) {
				b.wait(closes[id], finished(user))
			}
		}
	}
	for id := range b.Nodes() {
		if provider, ok := b.providers.users[id]; ok {
			b.wait(closes[b.opened(provider)], finished(id))
		}
	}
}

// valueUsers gives the nodes that an ephemeral value can reach.
func (b *builder) valueUsers(waiters [][]ID, source ID) []ID {
	users, seen := []ID{source}, map[ID]bool{source: true}
	for i := 0; i < len(users); i++ {
		user := b.nodes[users[i]]
		// A resource passes on no ephemeral value, but in an apply its operations do the block's work.
		passesOn := i == 0 || user.Kind == Variable || user.Kind == Local || user.Kind == Output || user.Kind == ModuleClose
		for _, id := range waiters[users[i]] {
			waiter := b.nodes[id]
			ownOperation := user.Kind == Block && waiter.Kind.IsOperation() || user.Kind == Action && waiter.Kind == Invoke
			isClose := waiter.Kind == EphemeralClose || waiter.Kind == ProviderClose || waiter.Kind == CountBoundary
			if (passesOn || ownOperation) && !isClose && !seen[id] {
				seen[id] = true
				users = append(users, id)
			}
		}
	}
	return users[1:]
}

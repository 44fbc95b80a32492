package graph

import "github.com/tfhost/tfhost/addrs"

// dropDeferred takes out the blocks and module calls that wait for a later round, all that refers to
// them, and the providers that only they need.
func (b *builder) dropDeferred(deferred []addrs.ConfigResource) {
	isDeferred, waiters := setOf(deferred), b.Waiters()
	dropped, keep := make([]bool, len(b.nodes)), make([]bool, len(b.nodes))
	for id, node := range b.Nodes() {
		if (node.Kind == Block || node.Kind == ModuleExpand) && isDeferred[node.Addr()] {
			markWaiters(waiters, id, dropped)
		}
	}
	for id, node := range b.Nodes() {
		if node.Kind.IsOperation() || !dropped[id] && node.Kind != ProviderOpen && node.Kind != ProviderInherited {
			b.markAncestors(id, keep)
		}
	}
	b.keepOnly(keep)
}

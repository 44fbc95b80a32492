package graph_test

import (
	"fmt"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
)

// A network is replaced, and a server that used it has left the configuration.
func ExampleApplyBuilder() {
	provider := addrs.AbsProviderConfig{Provider: addrs.ImpliedProvider(addrs.TerraformRegistry, "cloud")}
	network, _ := addrs.ParseAbsResourceInstance("cloud_network.main")
	server, _ := addrs.ParseAbsResourceInstance("cloud_server.old")

	builder := graph.ApplyBuilder{
		Modules: []graph.Module{{Resources: []graph.Resource{
			{Addr: network.Resource, Provider: graph.ProviderName{Provider: provider.Provider}},
		}}},
		Changes: []graph.Change{
			{Addr: network, Provider: provider, Ops: []graph.Kind{graph.Delete, graph.Create}},
			{Addr: server, Provider: provider, Ops: []graph.Kind{graph.Delete}},
		},
		State: []graph.Object{{Addr: network}, {Addr: server, Dependencies: []addrs.ConfigResource{network.Config()}}},
	}
	g, err := builder.Build()
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, id := range g.Order() {
		if node := g.Node(id); node.Kind.IsOperation() {
			fmt.Println(node)
		}
	}
	// Output:
	// cloud_server.old (destroy)
	// cloud_network.main (destroy)
	// cloud_network.main (create)
}

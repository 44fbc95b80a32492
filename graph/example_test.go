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

// A server refers to a network through a local value.
func ExamplePlanBuilder() {
	provider := graph.ProviderName{Provider: addrs.ImpliedProvider(addrs.TerraformRegistry, "cloud")}
	network := addrs.Resource{Mode: addrs.Managed, Type: "cloud_network", Name: "main"}
	server := addrs.Resource{Mode: addrs.Managed, Type: "cloud_server", Name: "web"}

	builder := graph.PlanBuilder{Modules: []graph.Module{{
		Locals: []graph.Value{{Name: "subnet", References: []graph.Reference{{Kind: graph.Block, Resource: network}}}},
		Resources: []graph.Resource{
			{Addr: server, Provider: provider, References: []graph.Reference{{Kind: graph.Local, Name: "subnet"}}},
			{Addr: network, Provider: provider},
		},
	}}}
	g, err := builder.Build()
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, id := range g.Order() {
		if node := g.Node(id); node.Kind == graph.Block {
			fmt.Println(node, "depends on", node.Plan.Dependencies)
		}
	}
	// Output:
	// cloud_network.main depends on []
	// cloud_server.web depends on [cloud_network.main]
}

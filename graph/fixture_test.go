package graph

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func instance(text string) addrs.AbsResourceInstance {
	return must(addrs.ParseAbsResourceInstance(text))
}

func blocks(texts ...string) []addrs.ConfigResource {
	var all []addrs.ConfigResource
	for _, text := range texts {
		all = append(all, must(addrs.ParseConfigResource(text)))
	}
	return all
}

// providerOf gives t.x the provider "t", in the root module.
func providerOf(text string) addrs.AbsProviderConfig {
	return addrs.AbsProviderConfig{Provider: addrs.ImpliedProvider("r", instance(text).Resource.Type)}
}

func refs(texts ...string) []Reference {
	var references []Reference
	for i, text := range texts {
		reference := Reference{Place: Place{"main.tf", i + 1}}
		switch parts := strings.Split(text, "."); parts[0] {
		case "var":
			reference.Kind, reference.Name = Variable, parts[1]
		case "local":
			reference.Kind, reference.Name = Local, parts[1]
		case "module":
			reference.Kind, reference.Name, reference.Output = ModuleClose, parts[1], strings.Join(parts[2:], "")
		default:
			reference.Kind, reference.Resource, reference.Key = Block, instance(text).Resource, instance(text).Key
		}
		references = append(references, reference)
	}
	return references
}

func resource(text string, references ...string) Resource {
	return Resource{
		Addr: instance(text).Resource, Provider: ProviderName{Provider: providerOf(text).Provider}, References: refs(references...),
	}
}

func change(text string, dependencies []addrs.ConfigResource, ops ...Kind) Change {
	return Change{Addr: instance(text), Provider: providerOf(text), Ops: ops, Dependencies: dependencies}
}

func stored(text string, dependencies ...string) Object {
	return Object{Addr: instance(text), Dependencies: blocks(dependencies...)}
}

func find(g *Graph, name string) ID {
	for id, node := range g.Nodes() {
		if strings.ReplaceAll(node.String(), `["r/hashicorp/`, `["`) == name {
			return id
		}
	}
	return noNode
}

// inOrder reports whether the graph has all the nodes, each waiting for the one before.
func inOrder(g *Graph, names ...string) bool {
	if slices.ContainsFunc(names, func(name string) bool { return find(g, name) == noNode }) {
		return false
	}
	for i := 1; i < len(names); i++ {
		ancestors := make([]bool, g.Len())
		g.markAncestors(find(g, names[i]), ancestors)
		if !ancestors[find(g, names[i-1])] {
			return false
		}
	}
	return true
}

func build(t *testing.T, builder interface{ Build() (*Graph, error) }) *Graph {
	t.Helper()
	g, err := builder.Build()
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func wantOrder(t *testing.T, g *Graph, names ...string) {
	t.Helper()
	if !inOrder(g, names...) {
		t.Errorf("not in order: %s\n%s", strings.Join(names, ", "), g.Draw(DrawOptions{}).DOT())
	}
}

func countEdges(g *Graph) int {
	count := 0
	for _, edges := range g.edges {
		count += len(edges)
	}
	return count
}

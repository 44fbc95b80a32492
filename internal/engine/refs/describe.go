package refs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/eval"
)

func placeOf(at hcl.Range) graph.Place { return graph.Place{File: at.Filename, Line: at.Start.Line} }

// edgesOf keeps the references that are waited for.
func edgesOf(lists ...[]eval.Reference) []graph.Reference {
	var edges []graph.Reference
	for _, ref := range slices.Concat(lists...) {
		edge := graph.Reference{Name: ref.Name, Place: placeOf(ref.Range)}
		switch ref.Kind {
		case eval.Variable:
			edge.Kind = graph.Variable
		case eval.Local:
			edge.Kind = graph.Local
		case eval.Call:
			edge.Kind, edge.Output = graph.ModuleClose, ref.Output
		case eval.Resource:
			edge.Kind, edge.Resource, edge.Key = graph.Block, ref.Resource, ref.Key
		default:
			continue
		}
		edges = append(edges, edge)
	}
	return edges
}

func describeValues(blocks map[string]*Block, at func(string) hcl.Range) []graph.Value {
	values := make([]graph.Value, 0, len(blocks))
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		values = append(values,
			graph.Value{Name: name, References: edgesOf(blocks[name].References, blocks[name].DependsOn), Place: placeOf(at(name))})
	}
	return values
}

// describe gives what is the same for every call of a module.
func describe(module *config.Module, m *Module) graph.Module {
	described := graph.Module{
		Variables: describeValues(m.Variables, func(name string) hcl.Range { return module.Variables[name].Range }),
		Locals:    describeValues(m.Locals, func(name string) hcl.Range { return module.Locals[name].Range }),
		Outputs:   describeValues(m.Outputs, func(name string) hcl.Range { return module.Outputs[name].Range }),
		Checks:    describeValues(m.Checks, func(name string) hcl.Range { return module.Checks[name].Range }),
	}
	for i := range described.Variables {
		variable := &described.Variables[i]
		variable.References = slices.DeleteFunc(variable.References, func(r graph.Reference) bool {
			return r.Kind == graph.Variable && r.Name == variable.Name
		})
	}
	for _, addr := range slices.SortedFunc(maps.Keys(m.Resources), addrs.Resource.Compare) {
		described.Resources = append(described.Resources, describeResource(m.Resources[addr]))
	}
	for _, addr := range slices.SortedFunc(maps.Keys(m.Actions), addrs.Resource.Compare) {
		described.Actions = append(described.Actions, describeResource(m.Actions[addr]))
	}
	for name, provider := range m.Providers {
		described.Providers = append(described.Providers,
			graph.Provider{Name: name, References: edgesOf(provider.References), Place: placeOf(provider.Config.Range)})
	}
	slices.SortFunc(described.Providers, func(a, b graph.Provider) int {
		return cmp.Or(a.Name.Provider.Compare(b.Name.Provider), cmp.Compare(a.Name.Alias, b.Name.Alias))
	})
	return described
}

func describeResource(r *Resource) graph.Resource {
	block := r.Config
	// A block may name itself in depends_on, and in a provisioner, which runs after the create.
	others := func(references []eval.Reference) []graph.Reference {
		return slices.DeleteFunc(edgesOf(references), func(r graph.Reference) bool { return r.Resource == block.Addr })
	}
	described := graph.Resource{
		Addr:       block.Addr,
		Provider:   graph.ProviderName{Provider: block.Provider, Alias: block.ProviderRef.Alias},
		References: edgesOf(r.References), DependsOn: others(r.DependsOn),
		CreateBeforeDestroy: block.CreateBeforeDestroy,
		InCheck:             block.Check != "",
		Conditions:          block.HasConditions(),
		Place:               placeOf(block.Range),
		Triggers:            describeTriggers(r.ActionTriggers),
	}
	for _, provisioner := range r.Provisioners {
		described.References = append(described.References, others(provisioner.References)...)
		if !provisioner.Config.OnDestroy {
			described.Provisioners = append(described.Provisioners, provisioner.Config.Type)
		}
	}
	return described
}

// describeAt adds what the module block and the import blocks say of a module at one path.
func (o *Outline) describeAt(c *config.Config) graph.Module {
	described := o.modules[c.Path].described
	described.Path = c.Path
	if len(o.Imports) > 0 {
		described.Resources = slices.Clone(described.Resources)
		for i := range described.Resources {
			resource := &described.Resources[i]
			for _, imp := range o.Imports[addrs.ConfigResource{Module: c.Path, Resource: resource.Addr}] {
				resource.ImportReferences = append(resource.ImportReferences, edgesOf(imp.References)...)
			}
		}
	}
	if c.Parent == nil {
		return described
	}
	call := o.modules[c.Parent.Path].Calls[c.Call.Name]
	described.Place = placeOf(c.Call.Range)
	described.Repetition, described.DependsOn = edgesOf(call.References), edgesOf(call.DependsOn)
	described.Arguments = make(map[string][]graph.Reference, len(call.Arguments))
	for name, argument := range call.Arguments {
		described.Arguments[name] = edgesOf(argument.References)
	}
	described.Passed = make(map[graph.ProviderName]graph.ProviderName, len(c.Call.Providers))
	for _, passed := range c.Call.Providers {
		inParent := providerName(c.Parent.Module, passed.InParent)
		described.Passed[graph.ProviderName{Provider: inParent.Provider, Alias: passed.InChild.Alias}] = inParent
	}
	return described
}

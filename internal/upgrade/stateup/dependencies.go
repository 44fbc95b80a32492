package stateup

import (
	"maps"
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

// intoModule reports whether a dependency leads into a module that the dependent's own module calls.
func intoModule(dependent, dependency addrs.ConfigResource) bool {
	return dependent.Module != dependency.Module && dependent.Module.Contains(dependency.Module)
}

// breakCycles narrows dependencies on modules. An old state names only the module, which is read as
// all of its resources. If some of those take the dependent as an input, that makes a cycle, and a
// later destroy fails or runs backwards. Only the configuration tells which of them were meant.
func (u *upgrader) breakCycles() error {
	stored, crosses := u.storedDependencies()
	if !crosses {
		return nil
	}
	if u.Config == nil {
		if u.state.Origin.Format < 4 {
			u.report.Add(Todo, "", "a dependency on a module is now one on each of its resources. "+
				"If a module both feeds and uses one resource, that is a cycle: upgrade again beside the configuration to break it")
		}
		return nil
	}
	configured := findReferences(u.Config)
	for from, targets := range configured {
		stored[from] = append(stored[from], targets...)
	}
	component := stored.components()
	reached := map[node]map[node]bool{}
	for addr, resource := range u.state.Resources {
		from := blockNode(addr.Config())
		mapDependencies(resource, func(blocks []addrs.ConfigResource) []addrs.ConfigResource {
			return slices.DeleteFunc(slices.Clone(blocks), func(block addrs.ConfigResource) bool {
				if !intoModule(addr.Config(), block) || component[from] != component[blockNode(block)] {
					return false
				}
				if reached[from] == nil {
					reached[from] = map[node]bool{}
					configured.walk(from, reached[from], func(node) {})
				}
				if !reached[from][blockNode(block)] {
					u.report.change(Dropped, addr.String(),
						"the dependency on %s: the configuration does not have it, and with the configuration's it makes a cycle", block)
				}
				return !reached[from][blockNode(block)]
			})
		})
	}
	return nil
}

// storedDependencies gives the state's dependencies between blocks, and whether any leads into a module.
func (u *upgrader) storedDependencies() (stored references, crosses bool) {
	stored = references{}
	for addr, resource := range u.state.Resources {
		targets := map[node]bool{}
		mapDependencies(resource, func(blocks []addrs.ConfigResource) []addrs.ConfigResource {
			for _, block := range blocks {
				targets[blockNode(block)], crosses = true, crosses || intoModule(addr.Config(), block)
			}
			return blocks
		})
		from := blockNode(addr.Config())
		stored[from] = slices.AppendSeq(stored[from], maps.Keys(targets))
	}
	return stored, crosses
}

// mapDependencies replaces the dependencies of a resource's objects. Most have the same list, which is mapped once.
func mapDependencies(resource *statefile.Resource, mapping func([]addrs.ConfigResource) []addrs.ConfigResource) {
	var last, mapped []addrs.ConfigResource
	changed := false
	for key, object := range resource.Objects {
		if !slices.Equal(last, object.Dependencies) {
			last, mapped = object.Dependencies, mapping(object.Dependencies)
			changed = !slices.Equal(last, mapped)
		}
		if changed {
			next := *object
			next.Dependencies = mapped
			resource.Objects[key] = &next
		}
	}
}

package statefile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/legacy"
)

// maxDependencies bounds the closure, which can be quadratic in the size of the file.
const maxDependencies = 5_000_000

// directDependencies is the "depends_on" of an object in an old file: direct, and relative to its module.
type directDependencies struct {
	block   addrs.ConfigResource
	object  *Object
	entries []string
}

type blockSet = map[addrs.ConfigResource]bool

// closure turns direct dependencies into today's, which are absolute and list every ancestor.
type closure struct {
	state *State
	// edges has the direct dependencies of each block in the state, over all its objects.
	edges    map[addrs.ConfigResource]blockSet
	byModule map[addrs.Module][]addrs.ConfigResource
	size     int
}

// dependentGroup is the objects of one block that have the same dependencies.
type dependentGroup struct {
	block   addrs.ConfigResource
	direct  []addrs.ConfigResource
	objects []*Object
}

// closeDependencies changes objects in place: it runs while the state is being read.
func closeDependencies(state *State, direct []directDependencies) error {
	if len(direct) == 0 {
		return nil
	}
	c := newClosure(state)
	groups := map[string]*dependentGroup{}
	for _, d := range direct {
		key := strings.Join(slices.Concat([]string{d.block.String()}, d.entries, dependencyTexts(d.object.Dependencies)), "\n")
		if groups[key] == nil {
			groups[key] = c.newGroup(d)
		}
		groups[key].objects = append(groups[key].objects, d.object)
		if c.size > maxDependencies {
			return errTooManyDependencies()
		}
	}
	for _, group := range groups {
		all := c.ancestors(group)
		c.size += len(all)
		if c.size > maxDependencies {
			return errTooManyDependencies()
		}
		for _, object := range group.objects {
			object.Dependencies = all
		}
	}
	return nil
}

func errTooManyDependencies() error {
	return fmt.Errorf("%w: its resources have more than %d direct and indirect dependencies in all", ErrTooLarge, maxDependencies)
}

func newClosure(state *State) *closure {
	c := &closure{state: state, edges: map[addrs.ConfigResource]blockSet{}, byModule: map[addrs.Module][]addrs.ConfigResource{}}
	for addr, resource := range state.Resources {
		block := addr.Config()
		if c.edges[block] == nil {
			c.edges[block] = blockSet{}
			for module := block.Module; !module.IsRoot(); module = module.Parent() {
				c.byModule[module] = append(c.byModule[module], block)
			}
		}
		for _, object := range resource.Objects {
			for _, dependency := range object.Dependencies {
				c.edges[block][dependency] = true
			}
		}
	}
	return c
}

func (c *closure) newGroup(d directDependencies) *dependentGroup {
	group := &dependentGroup{block: d.block, direct: slices.Clone(d.object.Dependencies)}
	for _, entry := range slices.Compact(slices.Sorted(slices.Values(d.entries))) {
		blocks, ok := c.resolve(d.block.Module, entry)
		if !ok {
			c.state.omit(d.block.String(), fmt.Sprintf("the dependency on %q", entry), "it is neither a resource nor a module")
		}
		group.direct = append(group.direct, blocks...)
	}
	for _, dependency := range group.direct {
		c.edges[d.block][dependency] = true
	}
	c.size += len(group.direct)
	return group
}

// resolve gives the blocks that one entry stands for. A module stands for everything in it.
func (c *closure) resolve(module addrs.Module, entry string) ([]addrs.ConfigResource, bool) {
	// OpenTofu can write absolute addresses under the same key.
	absolute, err := addrs.ParseAbsResourceInstance(entry)
	isAbsolute := err == nil && c.edges[absolute.Config()] != nil && !c.state.Origin.BareProviders
	if isAbsolute && !absolute.Module.IsRoot() {
		return []addrs.ConfigResource{absolute.Config()}, true
	}
	entry, _, _ = strings.Cut(strings.TrimSuffix(entry, ".*"), "[")
	kind, rest, _ := strings.Cut(entry, ".")
	switch kind {
	case "module":
		call, _, _ := strings.Cut(rest, ".")
		return c.byModule[module.Child(call)], true
	case "local", "var", "path", "count", "self", "terraform", "provider":
		return nil, false
	}
	resource, _, err := legacy.ParseKey(entry)
	if err != nil {
		return nil, false
	}
	block := addrs.ConfigResource{Module: module, Resource: resource}
	if isAbsolute && c.edges[block] == nil {
		block = absolute.Config()
	}
	return []addrs.ConfigResource{block}, true
}

func (c *closure) ancestors(group *dependentGroup) []addrs.ConfigResource {
	seen := blockSet{group.block: true}
	var queue []addrs.ConfigResource
	visit := func(block addrs.ConfigResource) {
		if !seen[block] {
			seen[block] = true
			queue = append(queue, block)
		}
	}
	for _, block := range group.direct {
		visit(block)
	}
	for i := 0; i < len(queue); i++ {
		for block := range maps.Keys(c.edges[queue[i]]) {
			visit(block)
		}
	}
	slices.SortFunc(queue, addrs.ConfigResource.Compare)
	return slices.Clip(queue)
}

package refs

import (
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/eval"
)

// Removed is a removed block.
type Removed struct {
	Config       *config.Removed
	Provisioners []*Provisioner
}

func (f *finder) removed(site eval.Site, block *config.Removed) *Removed {
	// The block that had the count or for_each is gone, so either may be meant.
	site.Self, site.AnyRepetition = &config.Resource{}, true
	return &Removed{Config: block, Provisioners: f.provisioners(site, block.Connection, block.Provisioners)}
}

// removal is a removed block in the module at a path.
type removal struct {
	*Removed
	in addrs.Module
}

// depth is the number of steps from the root to what is removed. It tells apart the blocks that speak of one resource.
func (r removal) depth() int {
	depth := len(r.in.Calls()) + len(r.Config.From.Module.Steps())
	if !r.Config.From.IsModule() {
		depth++
	}
	return depth
}

// RemovedBlock gives the removed block that speaks of a resource, or nil, and the module that has it.
// Of several, OpenTofu takes the last. Terraform takes the first for each address, and of those
// one that forgets, or else the most specific.
func (o *Outline) RemovedBlock(addr addrs.ConfigResource) (*Removed, addrs.Module) {
	return o.RemovedBlockIn(o.dialect, addr)
}

// RemovedBlockIn is RemovedBlock for a dialect that need not be the configuration's.
func (o *Outline) RemovedBlockIn(dialect config.Dialect, addr addrs.ConfigResource) (*Removed, addrs.Module) {
	var found removal
	var depths []int
	for _, candidate := range o.removalsOf(addr) {
		repeated := slices.Contains(depths, candidate.depth())
		depths = append(depths, candidate.depth())
		if found.Removed == nil || dialect == config.OpenTofu || !repeated && candidate.outranks(found) {
			found = candidate
		}
	}
	return found.Removed, found.in
}

// removalsOf lists the blocks that speak of a resource, from the root module down.
func (o *Outline) removalsOf(addr addrs.ConfigResource) []removal {
	var removals []removal
	calls := addr.Module.Calls()
	for n := range len(calls) + 1 {
		path := addrs.NewModule(calls[:n]...)
		module := o.modules[path]
		if module == nil {
			break
		}
		for _, position := range module.removalsAt(calls[n:], addr.Resource) {
			removals = append(removals, removal{module.Removed[position], path})
		}
	}
	return removals
}

func (m *Module) addRemoved(removed *Removed) {
	if m.removedAt == nil {
		m.removedAt = map[addrs.ConfigResource][]int{}
	}
	from := addrs.ConfigResource{Module: removed.Config.From.Module.Module(), Resource: removed.Config.From.Resource}
	m.removedAt[from] = append(m.removedAt[from], len(m.Removed))
	m.Removed = append(m.Removed, removed)
}

// removalsAt gives, in order, the positions of the blocks that remove a resource below the calls, or a module around it.
func (m *Module) removalsAt(calls []string, resource addrs.Resource) []int {
	if len(m.Removed) == 0 {
		return nil
	}
	positions := slices.Clone(m.removedAt[addrs.ConfigResource{Module: addrs.NewModule(calls...), Resource: resource}])
	for n := range len(calls) + 1 {
		positions = append(positions, m.removedAt[addrs.ConfigResource{Module: addrs.NewModule(calls[:n]...)}]...)
	}
	slices.Sort(positions)
	return positions
}

func (r removal) outranks(other removal) bool {
	if r.Config.Destroy != other.Config.Destroy {
		return !r.Config.Destroy
	}
	return r.depth() > other.depth()
}

package moves

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// Origin is where a moved instance was in the stored state.
type Origin struct {
	Addr     addrs.AbsResourceInstance
	Provider addrs.Provider
}

type mover struct {
	state   *statefile.State
	origins map[addrs.AbsResourceInstance]Origin
	// byBlock indexes the state's resources. It may list some that have moved away.
	byBlock map[addrs.ConfigResource]map[addrs.AbsResource]bool
	blocked []string
}

// Apply moves the state's objects, and gives the origin of each instance that has a new address.
// A move onto an address that is taken is left out, with a warning.
func (m *Moves) Apply(state *statefile.State) (map[addrs.AbsResourceInstance]Origin, hcl.Diagnostics) {
	v := &mover{state: state, origins: map[addrs.AbsResourceInstance]Origin{}, byBlock: map[addrs.ConfigResource]map[addrs.AbsResource]bool{}}
	for addr := range state.Resources {
		v.index(addr)
	}
	for _, s := range append(m.implied(state), m.statements...) {
		v.apply(s)
	}
	if len(v.blocked) == 0 {
		return v.origins, nil
	}
	slices.Sort(v.blocked)
	return v.origins, diag.Warningf("Unresolved resource instance address changes",
		"These moves were not made, as there is already an object at the new address:\n%s\n\n"+
			"What stays at an address that the configuration lacks is planned to be destroyed. "+
			"If that is not wanted, sort it out with the `tfhost state` commands first.", strings.Join(slices.Compact(v.blocked), "\n"))
}

// implied gives the moves between x and x[0] of the resources that no moved block mentions.
func (m *Moves) implied(state *statefile.State) []*statement {
	var statements []*statement
	for addr, resource := range state.Resources {
		block := m.config.Resource(addr.Config())
		if block == nil || block.ForEach != nil {
			continue
		}
		from, to := addr.Instance(addrs.IntKey(0)), addr.Instance(addrs.InstanceKey{})
		if block.Count != nil {
			from, to = to, from
		}
		if !hasInstance(resource, from.Key) {
			continue
		}
		s := &statement{from: instancePath(from), to: instancePath(to)}
		whole := slices.Clone(s.from)
		whole[len(whole)-1].anyKey = true
		if !slices.ContainsFunc(m.statements, func(o *statement) bool {
			return len(o.from) == len(whole) && o.from.covers(whole) || len(o.to) == len(whole) && o.to.covers(whole)
		}) {
			statements = append(statements, s)
		}
	}
	return statements
}

func hasInstance(resource *statefile.Resource, key addrs.InstanceKey) bool {
	if resource == nil {
		return false
	}
	if resource.Objects[statefile.ObjectKey{Instance: key}] != nil {
		return true
	}
	for other := range resource.Objects {
		if other.Instance == key {
			return true
		}
	}
	return false
}

func (v *mover) index(addr addrs.AbsResource) {
	if v.byBlock[addr.Config()] == nil {
		v.byBlock[addr.Config()] = map[addrs.AbsResource]bool{}
	}
	v.byBlock[addr.Config()][addr] = true
}

// candidates gives the resources that may have an instance at the path.
func (v *mover) candidates(from path) []addrs.AbsResource {
	target := from.target()
	if target.IsModule() {
		var all []addrs.AbsResource
		for block, resources := range v.byBlock {
			if target.Touches(block) {
				all = slices.AppendSeq(all, maps.Keys(resources))
			}
		}
		return all
	}
	if !slices.ContainsFunc(from[:len(from)-1], func(s step) bool { return s.anyKey }) {
		return []addrs.AbsResource{target.Instance().Abs()}
	}
	return slices.Collect(maps.Keys(v.byBlock[target.Instance().Config()]))
}

func (v *mover) apply(s *statement) {
	type move struct {
		from, to addrs.AbsResourceInstance
		deposed  addrs.DeposedKey
	}
	var planned []move
	for _, addr := range v.candidates(s.from) {
		resource := v.state.Resources[addr]
		if resource == nil {
			continue
		}
		source := instancePath(addr.Instance(addrs.InstanceKey{}))
		for key := range resource.Objects {
			source[len(source)-1].key = key.Instance
			if !s.from.covers(source) {
				continue
			}
			from, destination := addr.Instance(key.Instance), s.destination(source)
			to := destination.target().Instance()
			if v.taken(s, destination) {
				v.blocked = append(v.blocked, fmt.Sprintf("  - %s could not move to %s", from, to))
			} else {
				planned = append(planned, move{from, to, key.Deposed})
			}
		}
	}
	for _, m := range planned {
		provider := v.state.Resources[m.from.Abs()].Provider
		object := v.state.Object(m.from, m.deposed)
		v.state.RemoveObject(m.from, m.deposed)
		if _, seen := v.origins[m.to]; !seen {
			origin, movedBefore := v.origins[m.from]
			if !movedBefore {
				origin = Origin{m.from, provider.Provider}
			}
			delete(v.origins, m.from)
			v.origins[m.to] = origin
		}
		if existing := v.state.Resources[m.to.Abs()]; existing != nil {
			provider = existing.Provider
		}
		v.state.SetObject(m.to, m.deposed, provider, object)
		v.index(m.to.Abs())
	}
}

// taken reports whether the state has something at the destination, judged at the level of the statement.
func (v *mover) taken(s *statement, destination path) bool {
	to := destination.target().Instance()
	last := s.to[len(s.to)-1]
	if last.call == "" && !last.anyKey {
		return hasInstance(v.state.Resources[to.Abs()], to.Key)
	}
	return v.state.Resources[to.Abs()] != nil
}

// Declared reports whether the configuration has a module call or resource, with that key unless anyKey is set.
type Declared func(in addrs.ModuleInstance, call string, resource addrs.Resource, key addrs.InstanceKey, anyKey bool) bool

// CheckSources refuses a move from something that the configuration still has.
// instances gives the instances of a module.
func (m *Moves) CheckSources(instances func(addrs.Module) []addrs.ModuleInstance, declared Declared) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, s := range m.statements {
		for _, module := range instances(s.from[:s.depth].target().Module.Module()) {
			source := slices.Concat(pathOf(addrs.Target{Module: module}), s.from[s.depth:])
			last := source[len(source)-1]
			if declared(source[:len(source)-1].target().Module, last.call, last.resource, last.key, last.anyKey) {
				diags = append(diags, diag.ErrorAt(s.at, "Moved object still exists",
					"This block moves %s away, but the configuration still declares it. Declare it as %s instead.",
					source.target(), s.destination(source).target())...)
				break
			}
		}
	}
	return diags
}

// Follow gives every address that the moved blocks take a target to, the target itself first.
func (m *Moves) Follow(target addrs.Target) []addrs.Target {
	current := pathOf(target)
	last := &current[len(current)-1]
	last.anyKey = last.key.Kind() == addrs.KindNone
	paths, targets := []path{current}, []addrs.Target{target}
	for _, s := range m.statements {
		for _, p := range paths {
			switch {
			case s.from.covers(p):
				p = s.destination(p)
			case p.covers(s.from) && len(p) > s.depth:
				p = slices.Concat(p[:s.depth], s.to[s.depth:])
			default:
				continue
			}
			paths, targets = append(paths, p), append(targets, p.target())
		}
	}
	return targets
}

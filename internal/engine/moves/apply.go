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
	Provider addrs.AbsProviderConfig
}

type mover struct {
	state   *statefile.State
	origins map[addrs.AbsResourceInstance]Origin
	// resources has those of the state, and indexed says which. Both may list some that have moved away.
	resources index[addrs.AbsResource]
	indexed   map[addrs.AbsResource]bool
	// deposed has the keys of each instance's deposed objects. It too may list some that have moved away.
	deposed map[addrs.AbsResourceInstance][]addrs.DeposedKey
	blocked []string
}

// Apply moves the state's objects, and gives the origin of each instance that has a new address.
// A move onto an address that is taken is left out, with a warning.
func (m *Moves) Apply(state *statefile.State) (map[addrs.AbsResourceInstance]Origin, hcl.Diagnostics) {
	v := &mover{
		state: state, origins: map[addrs.AbsResourceInstance]Origin{},
		indexed: map[addrs.AbsResource]bool{}, deposed: map[addrs.AbsResourceInstance][]addrs.DeposedKey{},
	}
	statements := slices.Concat(m.implied(state), m.impliedForModules(state, m.config.Dialect()), m.statements)
	if len(statements) == 0 {
		return v.origins, nil
	}
	for addr, resource := range state.Resources {
		for key := range resource.Objects {
			v.index(addr.Instance(key.Instance), key.Deposed)
		}
	}
	for _, s := range statements {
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
		if !slices.ContainsFunc(m.index.touching(whole), func(o *statement) bool {
			return len(o.from) == len(whole) && o.from.covers(whole) || len(o.to) == len(whole) && o.to.covers(whole)
		}) {
			statements = append(statements, s)
		}
	}
	return statements
}

func hasInstance(resource *statefile.Resource, key addrs.InstanceKey) bool {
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

func (v *mover) index(addr addrs.AbsResourceInstance, deposed addrs.DeposedKey) {
	if deposed != "" && !slices.Contains(v.deposed[addr], deposed) {
		v.deposed[addr] = append(v.deposed[addr], deposed)
	}
	if !v.indexed[addr.Abs()] {
		v.indexed[addr.Abs()] = true
		whole := instancePath(addr)
		whole[len(whole)-1].anyKey = true
		v.resources.add(whole, addr.Abs())
	}
}

// objectsOf gives the objects that the state has for an instance.
func (v *mover) objectsOf(addr addrs.AbsResourceInstance) []statefile.ObjectKey {
	var keys []statefile.ObjectKey
	for _, deposed := range append([]addrs.DeposedKey{""}, v.deposed[addr]...) {
		if v.state.Object(addr, deposed) != nil {
			keys = append(keys, statefile.ObjectKey{Instance: addr.Key, Deposed: deposed})
		}
	}
	return keys
}

// candidates gives the objects of a resource that may lie at the path.
func (v *mover) candidates(addr addrs.AbsResource, from path) []statefile.ObjectKey {
	if last := from[len(from)-1]; last.call == "" && !last.anyKey {
		return v.objectsOf(addr.Instance(last.key))
	}
	if resource := v.state.Resources[addr]; resource != nil {
		return slices.Collect(maps.Keys(resource.Objects))
	}
	return nil
}

func (v *mover) apply(s *statement) {
	type move struct {
		from, to addrs.AbsResourceInstance
		deposed  addrs.DeposedKey
	}
	var planned []move
	for _, addr := range v.resources.overlapping(nil, s.from) {
		source := instancePath(addr.Instance(addrs.InstanceKey{}))
		for _, key := range v.candidates(addr, s.from) {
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
				origin = Origin{m.from, provider}
			}
			delete(v.origins, m.from)
			v.origins[m.to] = origin
		}
		if existing := v.state.Resources[m.to.Abs()]; existing != nil {
			provider = existing.Provider
		}
		v.state.SetObject(m.to, m.deposed, provider, object)
		v.index(m.to, m.deposed)
	}
}

// taken reports whether the state has something at the destination, judged at the level of the statement.
func (v *mover) taken(s *statement, destination path) bool {
	to := destination.target().Instance()
	last := s.to[len(s.to)-1]
	if last.call == "" && !last.anyKey {
		return len(v.objectsOf(to)) > 0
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

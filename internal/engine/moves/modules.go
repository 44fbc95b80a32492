package moves

import (
	"cmp"
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/statefile"
)

// impliedForModules gives the moves between module.x and module.x[0], innermost first. OpenTofu makes them and
// Terraform does not, so in Terraform's dialect only a call with enabled has one.
func (m *Moves) impliedForModules(state *statefile.State, dialect config.Dialect) []*statement {
	stored := map[addrs.ModuleInstance]bool{}
	for addr, resource := range state.Resources {
		for module := addr.Module; !module.IsRoot() && !stored[module] && len(resource.Objects) > 0; module = module.Parent() {
			stored[module] = true
		}
	}
	var statements []*statement
	for module := range stored {
		to, ok := m.impliedDestination(module, dialect)
		if !ok || stored[to] {
			continue
		}
		s := &statement{from: pathOf(addrs.Target{Module: module}), to: pathOf(addrs.Target{Module: to})}
		if !slices.ContainsFunc(m.index.touching(s.from, s.to), s.yieldsTo) {
			statements = append(statements, s)
		}
	}
	slices.SortFunc(statements, func(a, b *statement) int { return cmp.Compare(len(b.from), len(a.from)) })
	return statements
}

// ModulesThatOpenTofuMoves gives the module instances of a state that OpenTofu would move to or from count by itself.
func (m *Moves) ModulesThatOpenTofuMoves(state *statefile.State) []addrs.ModuleInstance {
	var modules []addrs.ModuleInstance
	for _, s := range m.impliedForModules(state, config.OpenTofu) {
		modules = append(modules, s.from.target().Module)
	}
	return modules
}

func (m *Moves) impliedDestination(module addrs.ModuleInstance, dialect config.Dialect) (addrs.ModuleInstance, bool) {
	called := m.config.Descendant(module.Module())
	if called == nil || called.Call.ForEach != nil || called.Call.Enabled == nil && dialect != config.OpenTofu {
		return module, false
	}
	from, to := addrs.IntKey(0), addrs.InstanceKey{}
	if called.Call.Count != nil {
		from, to = to, from
	}
	parent := module.Parent()
	return parent.Child(called.Call.Name, to), module == parent.Child(called.Call.Name, from)
}

// yieldsTo reports whether a moved block takes the place of a module's implied move: it speaks of
// the old instance or of something in it, or it brings another instance to the new address.
func (s *statement) yieldsTo(written *statement) bool {
	return s.from.covers(written.from) || s.from.covers(written.to) || len(written.to) == len(s.to) && s.to.covers(written.to)
}

package stateops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

// Move is one module, resource or instance with its new address.
type Move struct{ From, To addrs.Target }

// Mover moves objects within a state, or to another.
type Mover struct {
	source, destination *statefile.State
	deposed             deposedIndex
	// left has the blocks that something was moved out of.
	left map[addrs.ConfigResource]bool
}

// NewMover gives a mover. The two states may be the same.
func NewMover(source, destination *statefile.State) *Mover {
	return &Mover{source, destination, deposedIndex{}, map[addrs.ConfigResource]bool{}}
}

// Move moves what from names. Where it has wildcards, all that it matches moves at once.
func (m *Mover) Move(from, to string) ([]Move, error) {
	moves, err := expand(m.source, from, to)
	if err != nil {
		return nil, err
	}
	arrivals := make([]func() error, len(moves))
	for i, move := range moves {
		arrivals[i], err = m.depart(move)
		if err != nil {
			return nil, fmt.Errorf("cannot move %s to %s: %w", move.From, move.To, err)
		}
	}
	for i, move := range moves {
		if err := arrivals[i](); err != nil {
			return nil, fmt.Errorf("cannot move %s to %s: %w", move.From, move.To, err)
		}
	}
	return moves, nil
}

// depart takes things out of the source, and gives what puts them in the destination.
func (m *Mover) depart(move Move) (arrive func() error, err error) {
	from, to := move.From, move.To
	switch err := errors.Join(wholeInstances(from), wholeInstances(to)); {
	case err != nil:
		return nil, err
	case from == to && m.source == m.destination:
		return nil, errors.New("the two addresses are the same")
	case from.IsModule() != to.IsModule():
		return nil, errors.New("a module can move only to a module's address, and a resource only to a resource's")
	case from.IsModule():
		return m.departModule(from.Module, to.Module)
	case from.Resource.Mode != to.Resource.Mode:
		return nil, errors.New("a managed resource and a data source cannot take each other's place")
	case from.Resource.Type != to.Resource.Type:
		return nil, errors.New("the resource types differ")
	}
	resource := m.source.Resources[from.Instance().Abs()]
	m.left[from.Instance().Config()] = true
	switch {
	case m.deposed.has(m.source, from.Instance()) &&
		(from.Key.Kind() != addrs.KindNone || len(appendInstances(nil, from.Instance().Abs(), resource)) == 1):
		return m.departInstance(from.Instance(), to.Instance()), nil
	case resource == nil || from.Key.Kind() != addrs.KindNone:
		return nil, NotFound(m.source, from)
	case to.Key.Kind() == addrs.KindNone:
		return m.departResource(from.Instance().Abs(), to.Instance().Abs()), nil
	case m.deposed.has(m.source, from.Instance()):
		return m.departInstance(from.Instance(), to.Instance()), nil
	default:
		return nil, errors.New("a resource with count or for_each moves whole only to an address with no key")
	}
}

func (m *Mover) departInstance(from, to addrs.AbsResourceInstance) func() error {
	entries := m.deposed.take(m.source, from)
	return func() error {
		if m.deposed.has(m.destination, to) {
			return errors.New("there is already an object at that address")
		}
		for _, entry := range entries {
			entry.Addr = to
			m.deposed.put(m.destination, entry)
		}
		return nil
	}
}

func (m *Mover) departResource(from, to addrs.AbsResource) func() error {
	resource := m.source.Resources[from]
	delete(m.source.Resources, from)
	m.left[from.Config()] = true
	return func() error {
		if there := m.destination.Resources[to]; there != nil && len(there.Objects) > 0 {
			return fmt.Errorf("there is already a resource at %s", to)
		}
		m.destination.Resources[to] = resource
		return nil
	}
}

func (m *Mover) departModule(from, to addrs.ModuleInstance) (func() error, error) {
	var arrivals []func() error
	var moving []addrs.AbsResource
	for addr := range m.source.Resources {
		if from.Contains(addr.Module) {
			moving = append(moving, addr)
		}
	}
	if len(moving) == 0 {
		if len(resourcesIn(m.source, addrs.Target{Module: from})) > 0 {
			return nil, fmt.Errorf("%s has count or for_each. Move each instance, or all with the line \"%[1]s[*] %s[*]\" in a -from-file",
				from, to.Module())
		}
		return nil, NotFound(m.source, addrs.Target{Module: from})
	}
	slices.SortFunc(moving, addrs.AbsResource.Compare)
	depth := len(from.Steps())
	for _, addr := range moving {
		module := addrs.NewModuleInstance(append(to.Steps(), addr.Module.Steps()[depth:]...)...)
		arrivals = append(arrivals, m.departResource(addr, addrs.AbsResource{Module: module, Resource: addr.Resource}))
	}
	return func() error {
		for addr := range m.destination.Resources {
			if addr.Module == to {
				return errors.New("there is already a module at that address")
			}
		}
		for _, arrive := range arrivals {
			if err := arrive(); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// Finish clears the dependencies of objects that depended on something moved, as Terraform does:
// under the old addresses they could form a cycle with the configuration's. The next apply records them again.
func (m *Mover) Finish() {
	for _, resource := range m.source.Resources {
		for key, object := range resource.Objects {
			if key.Deposed == "" && slices.ContainsFunc(object.Dependencies, func(block addrs.ConfigResource) bool { return m.left[block] }) {
				next := *object
				next.Dependencies = nil
				resource.Objects[key] = &next
			}
		}
	}
}

package statefile

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/tfhost/tfhost/addrs"
)

// Entry is one object with its place in a state.
type Entry struct {
	Addr    addrs.AbsResourceInstance
	Deposed addrs.DeposedKey
	// Provider has the object's ProviderKey.
	Provider addrs.AbsProviderConfig
	Object   *Object
}

// String gives the address, and the key of a deposed object after it.
func (e Entry) String() string {
	if e.Deposed == "" {
		return e.Addr.String()
	}
	return e.Addr.String() + " (deposed object " + string(e.Deposed) + ")"
}

// Addresses gives the resources in the order of `state list`, those with no objects too.
func (s *State) Addresses() []addrs.AbsResource {
	return slices.SortedFunc(maps.Keys(s.Resources), addrs.AbsResource.Compare)
}

// Keys gives the resource's objects by instance key, each current object before its deposed ones.
func (r *Resource) Keys() []ObjectKey {
	keys := slices.AppendSeq(make([]ObjectKey, 0, len(r.Objects)), maps.Keys(r.Objects))
	slices.SortFunc(keys, func(a, b ObjectKey) int {
		if order := a.Instance.Compare(b.Instance); order != 0 {
			return order
		}
		return cmp.Compare(a.Deposed, b.Deposed)
	})
	return keys
}

// Entries yields every object, in the order of Addresses and Keys.
// The loop's body may replace or remove the object that it is given.
func (s *State) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, addr := range s.Addresses() {
			resource := s.Resources[addr]
			for _, key := range resource.Keys() {
				object := resource.Objects[key]
				if !yield(Entry{addr.Instance(key.Instance), key.Deposed, resource.ProviderOf(object), object}) {
					return
				}
			}
		}
	}
}

// Len gives the number of objects, deposed ones and data sources included.
func (s *State) Len() int {
	count := 0
	for _, resource := range s.Resources {
		count += len(resource.Objects)
	}
	return count
}

// Providers gives the providers that the state's objects belong to, in order.
func (s *State) Providers() []addrs.Provider {
	used := map[addrs.Provider]bool{}
	for _, resource := range s.Resources {
		if len(resource.Objects) > 0 {
			used[resource.Provider.Provider] = true
		}
	}
	return slices.SortedFunc(maps.Keys(used), addrs.Provider.Compare)
}

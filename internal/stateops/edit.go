package stateops

import (
	"errors"
	"fmt"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

// Remove forgets the instances in the targets, with their deposed objects.
// It gives them in order, and an error for each target that names nothing.
func Remove(state *statefile.State, targets []addrs.Target) (removed []addrs.AbsResourceInstance, unmatched []error, err error) {
	removed, missing, err := selectInstances(state, targets)
	if err != nil {
		return nil, nil, err
	}
	for _, target := range missing {
		unmatched = append(unmatched, NotFound(state, target))
	}
	index := deposedIndex{}
	for _, addr := range removed {
		index.take(state, addr)
	}
	return removed, unmatched, nil
}

// deposedIndex finds an instance's deposed objects without a look at all others of its resource.
type deposedIndex map[*statefile.Resource]map[addrs.InstanceKey][]addrs.DeposedKey

func (d deposedIndex) of(resource *statefile.Resource) map[addrs.InstanceKey][]addrs.DeposedKey {
	if d[resource] == nil {
		d[resource] = map[addrs.InstanceKey][]addrs.DeposedKey{}
		for key := range resource.Objects {
			if key.Deposed != "" {
				d[resource][key.Instance] = append(d[resource][key.Instance], key.Deposed)
			}
		}
	}
	return d[resource]
}

func (d deposedIndex) has(state *statefile.State, addr addrs.AbsResourceInstance) bool {
	resource := state.Resources[addr.Abs()]
	return resource != nil && (state.Object(addr, "") != nil || len(d.of(resource)[addr.Key]) > 0)
}

// take removes an instance, and gives its objects.
func (d deposedIndex) take(state *statefile.State, addr addrs.AbsResourceInstance) []statefile.Entry {
	resource := state.Resources[addr.Abs()]
	var entries []statefile.Entry
	for _, deposed := range append(d.of(resource)[addr.Key], "") {
		if object := state.Object(addr, deposed); object != nil {
			entries = append(entries, statefile.Entry{Addr: addr, Deposed: deposed, Provider: resource.Provider, Object: object})
			state.RemoveObject(addr, deposed)
		}
	}
	delete(d[resource], addr.Key)
	return entries
}

// put adds an object. A resource that exists keeps its provider, for which the key of another block's instance means nothing.
func (d deposedIndex) put(state *statefile.State, entry statefile.Entry) {
	if resource := state.Resources[entry.Addr.Abs()]; resource != nil {
		if !entry.Provider.SameName(resource.Provider) {
			entry.Object = entry.Object.WithProviderKey(addrs.InstanceKey{})
		}
		entry.Provider = resource.Provider
		if deposed := d[resource]; deposed != nil && entry.Deposed != "" {
			deposed[entry.Addr.Key] = append(deposed[entry.Addr.Key], entry.Deposed)
		}
	}
	state.SetObject(entry.Addr, entry.Deposed, entry.Provider, entry.Object)
}

// ReplaceProvider gives every resource of one provider to another, and lists them in order.
// A legacy provider matches by its name, on either registry.
func ReplaceProvider(state *statefile.State, from, to addrs.Provider) []addrs.AbsResource {
	var changed []addrs.AbsResource
	for _, addr := range state.Addresses() {
		stored := &state.Resources[addr].Provider.Provider
		if *stored == from || stored.IsLegacy() && from.IsLegacy() && stored.Type == from.Type {
			*stored = to
			changed = append(changed, addr)
		}
	}
	return changed
}

// ErrMissing is what SetTainted wraps when the instance has no current object.
var ErrMissing = errors.New("no such resource instance")

// SetTainted marks the current object of an instance for replacement, or takes the mark away.
func SetTainted(state *statefile.State, addr addrs.AbsResourceInstance, tainted bool) error {
	object := state.Object(addr, "")
	switch {
	case addr.Resource.Mode != addrs.Managed:
		return fmt.Errorf("%s is not a managed resource, and only those can be tainted", addr)
	case object == nil:
		return fmt.Errorf("%w: %w", ErrMissing, NotFound(state, addrs.Target{Module: addr.Module, Resource: addr.Resource, Key: addr.Key}))
	case !tainted && !object.Tainted:
		return fmt.Errorf("%s is not tainted", addr)
	}
	next := *object
	next.Tainted = tainted
	state.SetObject(addr, "", state.Resources[addr.Abs()].Provider, &next)
	return nil
}

// CheckPush says why next must not replace the stored state, if there is a reason.
func CheckPush(stored, next *statefile.State) error {
	switch {
	case stored.Len() == 0 && len(stored.Outputs) == 0:
		return nil
	case stored.Lineage != next.Lineage && stored.Lineage != "" && next.Lineage != "":
		return fmt.Errorf("its lineage is %q and the stored state's is %q, so the two are not related", next.Lineage, stored.Lineage)
	case next.Serial < stored.Serial:
		return fmt.Errorf("its serial is %d and the stored state's is %d, so it is the older one", next.Serial, stored.Serial)
	case next.Serial == stored.Serial && !next.SameContent(stored):
		return fmt.Errorf("it has the stored state's serial, %d, but other content. If it is an edited copy, raise its serial", next.Serial)
	}
	return nil
}

// Package stateops is the surgery that people do on a state: listing, moving, forgetting and
// tainting objects, changing providers, and replacing the whole. After an error the state is of no use.
package stateops

import (
	"fmt"
	"slices"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// List gives, in order, the instances of each target in turn, or all if there are none. An id that is not
// empty keeps only those whose current object has it. A target that names nothing is an error.
func List(state *statefile.State, targets []addrs.Target, id string) ([]addrs.AbsResourceInstance, error) {
	var instances []addrs.AbsResourceInstance
	if len(targets) == 0 {
		instances = make([]addrs.AbsResourceInstance, 0, state.Len())
		for _, addr := range state.Addresses() {
			instances = appendInstances(instances, addr, state.Resources[addr])
		}
	}
	for i, target := range targets {
		selected, missing, err := selectInstances(state, targets[i:i+1])
		if err != nil {
			return nil, err
		} else if len(missing) > 0 {
			return nil, NotFound(state, target)
		}
		instances = append(instances, selected...)
	}
	if id == "" {
		return instances, nil
	}
	return slices.DeleteFunc(instances, func(addr addrs.AbsResourceInstance) bool {
		object := state.Object(addr, "")
		return object == nil || object.ID() != id
	}), nil
}

func appendInstances(
	instances []addrs.AbsResourceInstance, addr addrs.AbsResource, resource *statefile.Resource,
) []addrs.AbsResourceInstance {
	keys := resource.Keys()
	for i, key := range keys {
		if i == 0 || key.Instance != keys[i-1].Instance {
			instances = append(instances, addr.Instance(key.Instance))
		}
	}
	return instances
}

// selectInstances gives the instances in any of the targets, in order, and the targets that name nothing.
func selectInstances(
	state *statefile.State, targets []addrs.Target,
) (instances []addrs.AbsResourceInstance, missing []addrs.Target, err error) {
	for _, target := range targets {
		if err := wholeInstances(target); err != nil {
			return nil, nil, err
		}
		found := false
		for addr, resource := range resourcesIn(state, target) {
			found = found || target.Key.Kind() == addrs.KindNone
			for key := range resource.Objects {
				if instance := addr.Instance(key.Instance); target.Contains(instance) {
					instances, found = append(instances, instance), true
				}
			}
		}
		if !found {
			missing = append(missing, target)
		}
	}
	slices.SortFunc(instances, addrs.AbsResourceInstance.Compare)
	return slices.Compact(instances), missing, nil
}

func wholeInstances(target addrs.Target) error {
	if target.Only != addrs.AllObjects {
		return fmt.Errorf("%s is not an address here: an instance's current and deposed objects go together", target)
	}
	return nil
}

func resourcesIn(state *statefile.State, target addrs.Target) map[addrs.AbsResource]*statefile.Resource {
	found := map[addrs.AbsResource]*statefile.Resource{}
	if !target.IsModule() {
		if addr := target.Instance().Abs(); state.Resources[addr] != nil {
			found[addr] = state.Resources[addr]
		}
		return found
	}
	for addr, resource := range state.Resources {
		if target.ContainsModule(addr.Module) {
			found[addr] = resource
		}
	}
	return found
}

// NotFound is the error for an address that the state does not have.
func NotFound(state *statefile.State, target addrs.Target) error {
	if resource := state.Resources[target.Instance().Abs()]; resource != nil && len(resource.Objects) > 0 {
		example := target.Instance().Abs().Instance(resource.Keys()[0].Instance)
		return fmt.Errorf("the state has no current object at %s. That resource's first instance is %s", target, example)
	}
	var candidates []string
	for addr := range state.Resources {
		if target.IsModule() {
			candidates = append(candidates, addr.Module.String())
		} else {
			candidates = append(candidates, addr.String())
		}
	}
	return fmt.Errorf("the state has nothing at %s.%s \"state list\" shows what it has", target, diag.DidYouMean(target.String(), candidates))
}

package engine

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/engine/refs"
)

// Accepted remembers the configurations that providers have validated, from a validation to its
// plan and to the apply that follows in the same process. Validation depends on nothing but the
// configuration, so asking again about the same one is redundant. It is never saved, as it
// may hold ephemeral values. A nil one remembers nothing.
type Accepted struct {
	// planOnly leaves out the instances, which only an apply or a second walk would ask about again.
	planOnly  bool
	instances verdicts[addrs.AbsResourceInstance]
	blocks    verdicts[*config.Resource]
	providers verdicts[addrs.AbsProviderConfig]
}

func (a *Accepted) add(i *instance, value cty.Value) {
	if a != nil && !a.planOnly {
		a.instances.add(i.addr, value)
	}
}

// addBlock takes what a validation found for a block, which holds for any instance that comes to the same value.
func (a *Accepted) addBlock(block *refs.Resource, value cty.Value) {
	if a != nil {
		a.blocks.add(block.Config, value)
	}
}

func (a *Accepted) has(i *instance, value cty.Value) bool {
	return a != nil && (a.instances.has(i.addr, value) || a.blocks.has(i.block.Config, value))
}

func (a *Accepted) addProvider(addr addrs.AbsProviderConfig, value cty.Value) {
	if a != nil {
		a.providers.add(addr, value)
	}
}

func (a *Accepted) hasProvider(addr addrs.AbsProviderConfig, value cty.Value) bool {
	return a != nil && a.providers.has(addr, value)
}

// verdicts has the last accepted value for each key.
type verdicts[K comparable] struct {
	mu     sync.Mutex
	values map[K]cty.Value
}

func (v *verdicts[K]) add(key K, value cty.Value) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.values == nil {
		v.values = map[K]cty.Value{}
	}
	v.values[key] = value
}

func (v *verdicts[K]) has(key K, value cty.Value) bool {
	v.mu.Lock()
	known, ok := v.values[key]
	v.mu.Unlock()
	return ok && known.RawEquals(value)
}

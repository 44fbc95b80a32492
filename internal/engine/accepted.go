package engine

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
)

// Accepted remembers the configurations that providers have validated, from a plan to the
// apply that follows it in the same process. Validation depends on nothing but the
// configuration, so asking again about the same one is redundant. It is never saved, as it
// may hold ephemeral values. A nil one remembers nothing.
type Accepted struct {
	mu      sync.Mutex
	configs map[addrs.AbsResourceInstance]cty.Value
}

func (a *Accepted) add(addr addrs.AbsResourceInstance, config cty.Value) {
	if a == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.configs == nil {
		a.configs = map[addrs.AbsResourceInstance]cty.Value{}
	}
	a.configs[addr] = config
}

func (a *Accepted) has(addr addrs.AbsResourceInstance, config cty.Value) bool {
	if a == nil {
		return false
	}
	a.mu.Lock()
	known, ok := a.configs[addr]
	a.mu.Unlock()
	return ok && known.RawEquals(config)
}

package engine

import (
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
)

// importSecrets keeps the sensitive ids of imports out of one walk's events and diagnostics.
type importSecrets struct {
	mu     sync.RWMutex
	byAddr map[addrs.AbsResourceInstance]plan.Secrets
}

// concealing gives the events of a walk, which knows of no secrets yet.
func (e Events) concealing() Events {
	e.secrets = &importSecrets{byAddr: map[addrs.AbsResourceInstance]plan.Secrets{}}
	return e
}

func (s *importSecrets) add(addr addrs.AbsResourceInstance, secrets plan.Secrets) {
	if len(secrets) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byAddr[addr] = secrets
}

func (s *importSecrets) of(addr addrs.AbsResourceInstance) plan.Secrets {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byAddr[addr]
}

func (s *importSecrets) conceal(event Event) Event {
	secrets := s.of(event.Addr)
	if len(secrets) == 0 {
		return event
	}
	if secrets.In(event.IDValue) {
		event.IDKey, event.IDValue = "", ""
	}
	event.Output = secrets.Scrub(event.Output)
	return event
}

// scrub takes an object's secrets out of the diagnostics about it, which then show no values of their expressions either.
func (s *importSecrets) scrub(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		addr, err := addrs.ParseAbsResourceInstance(diag.Address(d))
		if secrets := s.of(addr); err == nil && len(secrets) > 0 {
			d.Summary, d.Detail, d.EvalContext = secrets.Scrub(d.Summary), secrets.Scrub(d.Detail), nil
		}
	}
	return diags
}

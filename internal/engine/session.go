package engine

import (
	"bytes"
	"context"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/tfproto"
)

// session is a provider process, with the value that it has been configured with.
type session struct {
	tfproto.Provider
	value    cty.Value
	warnings hcl.Diagnostics

	relieving sync.Once
	second    tfproto.Provider

	mu      sync.Mutex
	answers map[objectKey]*answers
}

// relief gives another process with the same configuration, or else the first. That one stays, as it may hold leases.
func (s *session) relief(ctx context.Context, pool *providers.Pool, addr addrs.Provider) tfproto.Provider {
	s.relieving.Do(func() {
		second, diags := pool.Acquire(ctx, addr)
		if diags.HasErrors() {
			return
		}
		if second.Configure(ctx, s.value).HasErrors() {
			_ = second.Close()
			return
		}
		s.second = second
	})
	if s.second == nil {
		return s.Provider
	}
	return s.second
}

func (s *session) Close() error {
	if s.second != nil {
		_ = s.second.Close()
	}
	return s.Provider.Close()
}

// sessions keep providers from one walk of a plan to the next, with what they have answered. Nil ones keep nothing.
type sessions struct {
	mu       sync.Mutex
	byConfig map[addrs.AbsProviderConfig]*session
}

func (s *sessions) get(addr addrs.AbsProviderConfig) *session {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byConfig[addr]
}

func (s *sessions) find(addr addrs.AbsProviderConfig, value cty.Value) *session {
	if kept := s.get(addr); kept != nil && kept.value.RawEquals(value) {
		return kept
	}
	return nil
}

func (s *sessions) has(addr addrs.AbsProviderConfig, provider tfproto.Provider) bool {
	kept := s.get(addr)
	return kept != nil && provider == kept
}

// keep ends the session that was configured otherwise, whose answers may be about another place.
func (s *sessions) keep(addr addrs.AbsProviderConfig, next *session) {
	if s == nil {
		return
	}
	if old := s.get(addr); old != nil {
		_ = old.Close()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byConfig[addr] = next
}

func (s *sessions) close() {
	for _, kept := range s.byConfig {
		_ = kept.Close()
	}
}

// answers are what a provider has said about one object without an error. One goroutine at a time has them.
type answers struct {
	upgrade *remembered[tfproto.StoredValue, cty.Value]
	read    *remembered[tfproto.Object, tfproto.Object]
	data    *remembered[cty.Value, cty.Value]
	plans   []*remembered[tfproto.PlanRequest, tfproto.PlanResponse]
}

type remembered[Q, A any] struct {
	question Q
	answer   A
	warnings []hcl.Diagnostic
}

// remember copies the warnings, since their callers go on to fill them in. It gives nil after an error.
func remember[Q, A any](question Q, answer A, diags hcl.Diagnostics) *remembered[Q, A] {
	if diags.HasErrors() {
		return nil
	}
	r := &remembered[Q, A]{question: question, answer: answer}
	for _, d := range diags {
		r.warnings = append(r.warnings, *d)
	}
	return r
}

func (r *remembered[Q, A]) repeat() (A, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	for _, warning := range r.warnings {
		diags = append(diags, &warning)
	}
	return r.answer, diags
}

// recalling gives a provider, for one object, that is not asked the same thing twice.
func (s *session) recalling(provider tfproto.Provider, key objectKey) tfproto.Provider {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.answers == nil {
		s.answers = map[objectKey]*answers{}
	}
	if s.answers[key] == nil {
		s.answers[key] = &answers{}
	}
	return recallingProvider{provider, s.answers[key]}
}

type recallingProvider struct {
	tfproto.Provider
	*answers
}

func (p recallingProvider) UpgradeState(ctx context.Context, typeName string, stored tfproto.StoredValue) (cty.Value, hcl.Diagnostics) {
	// The stored object is the same in every walk.
	if p.upgrade != nil {
		return p.upgrade.repeat()
	}
	value, diags := p.Provider.UpgradeState(ctx, typeName, stored)
	p.upgrade = remember(stored, value, diags)
	return value, diags
}

func (p recallingProvider) Read(ctx context.Context, request tfproto.ReadRequest) (tfproto.Object, hcl.Diagnostics) {
	if p.read != nil && sameObject(p.read.question, request.Prior) {
		return p.read.repeat()
	}
	read, diags := p.Provider.Read(ctx, request)
	p.read = remember(request.Prior, read, diags)
	return read, diags
}

func (p recallingProvider) ReadData(ctx context.Context, typeName string, config, meta cty.Value) (cty.Value, hcl.Diagnostics) {
	if p.data != nil && p.data.question.RawEquals(config) {
		return p.data.repeat()
	}
	value, diags := p.Provider.ReadData(ctx, typeName, config, meta)
	p.data = remember(config, value, diags)
	return value, diags
}

func (p recallingProvider) Plan(ctx context.Context, request tfproto.PlanRequest) (tfproto.PlanResponse, hcl.Diagnostics) {
	for _, known := range p.plans {
		// What is proposed follows from these two.
		if sameObject(known.question.Prior, request.Prior) && known.question.Config.RawEquals(request.Config) {
			return known.repeat()
		}
	}
	response, diags := p.Provider.Plan(ctx, request)
	if known := remember(request, response, diags); known != nil {
		p.plans = append(p.plans, known)
	}
	return response, diags
}

func sameObject(a, b tfproto.Object) bool {
	if isNull(a.Identity) != isNull(b.Identity) || !isNull(a.Identity) && !a.Identity.RawEquals(b.Identity) {
		return false
	}
	return bytes.Equal(a.Private, b.Private) && a.Value.RawEquals(b.Value)
}

package providers

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/tfproto"
)

// knownSchema is what a pool, and those made from it by Fresh, know of one provider's schema.
type knownSchema struct {
	readCache sync.Once
	schema    atomic.Pointer[tfproto.ProviderSchema]
	// fromDisk is set while the schema is one that no process of this run has confirmed.
	fromDisk atomic.Bool
	// asking is full while a process is being asked for a schema that is not known yet.
	asking chan struct{}
}

// schemaOrTurn gives the provider's schema, or else nil: the caller then has to learn it, and others wait until it calls done.
// An answer can take seconds of CPU, which the processes of a plan and of its apply would otherwise both spend.
func (p *Pool) schemaOrTurn(provider addrs.Provider) (schema *tfproto.ProviderSchema, done func()) {
	asking := p.schemas[provider].asking
	select {
	case asking <- struct{}{}:
	case <-p.ctx.Done():
		return nil, func() {}
	}
	if schema := p.cachedSchema(provider); schema != nil {
		<-asking
		return schema, func() {}
	}
	return nil, func() { <-asking }
}

// cachedSchema gives the provider's schema if that takes no process, or else nil.
func (p *Pool) cachedSchema(provider addrs.Provider) *tfproto.ProviderSchema {
	known := p.schemas[provider]
	if known == nil {
		return nil
	}
	known.readCache.Do(func() {
		schema := p.loadSchema(p.options.Sources[provider].hash)
		known.schema.Store(schema)
		known.fromDisk.Store(schema != nil)
	})
	return known.schema.Load()
}

// Schema gives a provider's schema. It starts no process if the schema is cached.
func (p *Pool) Schema(ctx context.Context, provider addrs.Provider) (*tfproto.ProviderSchema, hcl.Diagnostics) {
	if p.lender != nil {
		return p.lender.Schema(ctx, provider)
	}
	if schema := p.cachedSchema(provider); schema != nil {
		return schema, nil
	}
	if _, diags := p.sharedInstance(provider, nil).wait(ctx); diags.HasErrors() {
		return nil, diags
	}
	return p.cachedSchema(provider), nil
}

// learn keeps the schema of a process that was asked for it.
func (p *Pool) learn(provider addrs.Provider, running tfproto.Provider) {
	schema, _ := running.Schema(p.ctx)
	known := p.schemas[provider]
	if old := known.schema.Load(); old == nil || !sameSchema(old, schema) {
		known.schema.Store(schema)
		p.background.Go(func() { p.storeSchema(p.options.Sources[provider].hash, schema) })
	}
	known.fromDisk.Store(false)
}

func sameSchema(a, b *tfproto.ProviderSchema) bool {
	first, firstErr := a.MarshalBinary()
	second, secondErr := b.MarshalBinary()
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

// RefreshSchemas asks afresh for each schema that came from the disk, since a schema can vary with the
// environment. If one has changed, what failed under the old one is worth another try with this pool.
func (p *Pool) RefreshSchemas(ctx context.Context) (changed bool) {
	if p.lender != nil {
		// Those that were started with the old schema serve nothing more.
		p.mu.Lock()
		clear(p.shared)
		p.mu.Unlock()
		return p.lender.RefreshSchemas(ctx)
	}
	before := map[*instance]*tfproto.ProviderSchema{}
	p.mu.Lock()
	for provider, known := range p.schemas {
		if known.fromDisk.Load() {
			old := known.schema.Load()
			p.shared[provider] = p.start(provider, false)
			before[p.shared[provider]] = old
		}
	}
	p.mu.Unlock()
	for asked, old := range before {
		if _, diags := asked.wait(ctx); !diags.HasErrors() && p.cachedSchema(asked.address) != old {
			changed = true
		}
	}
	return changed
}

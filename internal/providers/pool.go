// Package providers runs the provider processes of one plan or apply, and keeps their schemas.
package providers

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/tfproto"
)

// Options say which providers a pool has, and how they run.
type Options struct {
	// Dir and Env are the providers' working directory and environment.
	Dir     string
	Env     environ.Env
	Sources map[addrs.Provider]Source
	// CacheDir is where schemas are kept between runs. If it is empty they are not.
	CacheDir string
	// SharedCacheDir, if set, is preferred for schemas. Other machines may get a copy of it, so nothing else is kept there.
	SharedCacheDir string
	// Log takes the providers' logs when Env asks for them. It must be safe for concurrent use.
	Log io.Writer
}

// Pool starts providers as they are needed, and ends them all when it is closed. It is safe for concurrent use.
//
// Each provider has one shared process, which serves its schema, validation and functions, and also its
// first configuration. Every further configuration gets a process of its own.
type Pool struct {
	options Options
	schemas map[addrs.Provider]*knownSchema
	// lender, if set, has the processes that serve schemas, validation and functions.
	lender *Pool

	// ctx ends the starts under way when the pool is closed.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup

	mu     sync.Mutex
	shared map[addrs.Provider]*instance
	live   map[*instance]struct{}
}

// instance is one process, from when it is asked for.
type instance struct {
	address addrs.Provider
	// provider and err are set when ready is closed.
	ready    chan struct{}
	provider tfproto.Provider
	err      error
	// acquired and lent say how the process is in use. The pool's mutex guards them.
	acquired, lent bool
}

// NewPool starts nothing yet.
func NewPool(options Options) *Pool {
	schemas := make(map[addrs.Provider]*knownSchema, len(options.Sources))
	for provider := range options.Sources {
		schemas[provider] = &knownSchema{asking: make(chan struct{}, 1)}
	}
	return newPool(options, schemas)
}

func newPool(options Options, schemas map[addrs.Provider]*knownSchema) *Pool {
	p := &Pool{options: options, schemas: schemas, shared: map[addrs.Provider]*instance{}, live: map[*instance]struct{}{}}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// Fresh gives a pool with the same schemas and no processes, to be closed separately.
// An apply needs one, because providers cache what they read while planning.
func (p *Pool) Fresh() *Pool { return newPool(p.options, p.schemas) }

// Borrower is Fresh for one of many walks: the new pool starts only the processes that are to be configured,
// and has all else done by those of p, which must outlive it.
func (p *Pool) Borrower() *Pool {
	borrower := p.Fresh()
	borrower.lender = p
	return borrower
}

// Has reports whether the pool can start the provider.
func (p *Pool) Has(provider addrs.Provider) bool { return p.schemas[provider] != nil }

// Providers lists those that the pool can start, in order.
func (p *Pool) Providers() []addrs.Provider {
	return slices.SortedFunc(maps.Keys(p.schemas), addrs.Provider.Compare)
}

// Prestart starts the providers' shared processes in the background. A failure is reported when one is used.
func (p *Pool) Prestart(ctx context.Context, providers ...addrs.Provider) {
	for _, provider := range providers {
		if ctx.Err() == nil {
			p.sharedInstance(provider, nil)
		}
	}
}

// Unconfigured gives the provider's shared process, for validation and functions.
// It then runs as long as the pool, and closing it does nothing.
func (p *Pool) Unconfigured(ctx context.Context, provider addrs.Provider) (tfproto.Provider, hcl.Diagnostics) {
	if p.lender != nil {
		return p.lender.Unconfigured(ctx, provider)
	}
	running, diags := p.sharedInstance(provider, func(i *instance) { i.lent = true }).wait(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	return handle{running, func() {}}, nil
}

// Acquire gives a process that nobody has configured. Closing it releases it, without waiting for it to end.
func (p *Pool) Acquire(ctx context.Context, provider addrs.Provider) (tfproto.Provider, hcl.Diagnostics) {
	var own *instance
	p.sharedInstance(provider, func(shared *instance) {
		own = shared
		if shared.acquired {
			own = p.start(provider, true)
		}
		own.acquired = true
	})
	running, diags := own.wait(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	return handle{running, func() { p.release(own) }}, nil
}

// handle is a provider whose process belongs to the pool.
type handle struct {
	tfproto.Provider
	release func()
}

func (h handle) Close() error {
	h.release()
	return nil
}

// sharedInstance starts the shared process if there is none, and calls use, if given, under the lock.
func (p *Pool) sharedInstance(provider addrs.Provider, use func(*instance)) *instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shared[provider] == nil {
		p.shared[provider] = p.start(provider, true)
	}
	if use != nil {
		use(p.shared[provider])
	}
	return p.shared[provider]
}

// start is called under the lock.
func (p *Pool) start(provider addrs.Provider, trustCache bool) *instance {
	i := &instance{address: provider, ready: make(chan struct{}), err: p.ctx.Err()}
	if !p.Has(provider) {
		i.err = errors.New("provider " + provider.ForDisplay() + ` is not installed. Run "tfhost init" to install it`)
	}
	if i.err != nil {
		close(i.ready)
		return i
	}
	p.live[i] = struct{}{}
	p.background.Go(func() {
		defer close(i.ready)
		command := tfproto.Command{Provider: provider, Dir: p.options.Dir, Env: p.options.Env, Log: p.options.Log}
		if trustCache {
			schema, done := p.schemaOrTurn(provider)
			defer done()
			command.Schema = schema
		}
		source := p.options.Sources[provider]
		i.provider, i.err = source.start(p.ctx, command)
		if i.err != nil {
			return
		}
		if command.Schema == nil {
			p.learn(provider, i.provider)
		}
		if source.hash != "" && p.options.CacheDir != "" {
			i.provider = remembering{i.provider, p.options, source.hash, slowValidation}
		}
	})
	return i
}

func (i *instance) wait(ctx context.Context) (tfproto.Provider, hcl.Diagnostics) {
	select {
	case <-i.ready:
		return i.provider, diag.FromError("Provider could not be started", i.err)
	case <-ctx.Done():
		return nil, diag.Errorf("Interrupted", "The run was interrupted while provider %s was starting.", i.address.ForDisplay())
	}
}

func (p *Pool) release(i *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i.lent {
		return
	}
	if p.shared[i.address] == i {
		delete(p.shared, i.address)
	}
	p.end(i)
}

// end is called under the lock.
func (p *Pool) end(i *instance) {
	if _, live := p.live[i]; !live {
		return
	}
	delete(p.live, i)
	p.background.Go(func() {
		<-i.ready
		if i.err == nil {
			i.provider.Close()
		}
	})
}

// Stop asks every running provider to end its calls under way soon, and waits until each has heard.
func (p *Pool) Stop(ctx context.Context) {
	p.mu.Lock()
	instances := slices.Collect(maps.Keys(p.live))
	p.mu.Unlock()
	var asking sync.WaitGroup
	for _, i := range instances {
		select {
		case <-i.ready:
			if i.err == nil {
				// One that cannot be asked just finishes its calls, or has already failed them.
				asking.Go(func() { _ = i.provider.Stop(ctx) })
			}
		default:
		}
	}
	asking.Wait()
}

// Close ends all the pool's processes, side by side, and waits for them.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel()
	for i := range p.live {
		p.end(i)
	}
	p.mu.Unlock()
	p.background.Wait()
}

package engine

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/graph"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/engine/walk"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/tfproto"
)

// lease is an open ephemeral resource, which is renewed until it is closed.
type lease struct {
	addr addrs.AbsResourceInstance
	kind *kind
	stop context.CancelFunc
	// release lets the instance of the provider end.
	release func()
	// held and diags belong to the renewing goroutine until done is closed.
	done  chan struct{}
	held  tfproto.Lease
	diags hcl.Diagnostics
}

func (r *run) openEphemerals(ctx context.Context, node *graph.Node) ([]walk.Task, hcl.Diagnostics) {
	instances, diags := r.expandBlock(node)
	k, more := r.kindOf(node)
	diags = append(diags, more...)
	if diags.HasErrors() {
		return nil, diags
	}
	r.registerInstances(node, instances)
	tasks := make([]walk.Task, len(instances))
	for n, i := range instances {
		tasks[n] = r.providerTask(ctx, r.kindOfInstance(k, i), i.addr, func(ctx context.Context, k *kind) hcl.Diagnostics {
			return r.openEphemeral(ctx, i, r.Testing.kindFor(k, i.addr))
		})
	}
	return tasks, diags
}

func (r *run) openEphemeral(ctx context.Context, i *instance, k *kind) hcl.Diagnostics {
	if r.mode == inspecting {
		i.publish(cty.UnknownVal(k.schema.Type).Mark(marks.Ephemeral))
		return nil
	}
	c, diags := r.evaluate(ctx, i, k)
	if diags.HasErrors() {
		return diags
	}
	result := unmarked(rules.UnknownComputed(k.schema.Block, c.value))
	if c.value.IsWhollyKnown() {
		activity := r.Events.begin(Opening, i.addr, "", nil)
		value, held, more := k.provider.OpenEphemeral(context.WithoutCancel(ctx), k.name, c.value)
		if !more.HasErrors() {
			r.hold(ctx, &lease{addr: i.addr, kind: k, held: held})
			result.Value = value
			if value.IsNull() || !value.IsWhollyKnown() {
				more = append(more, k.blame("Provider produced invalid object", i.addr, errors.New("it is null, or has unknown values"))...)
			}
		}
		activity.end(nil, more)
		diags = append(diags, i.locate(more)...)
		if diags.HasErrors() {
			return diags
		}
	}
	// Being ephemeral hides it, so the schema's sensitive attributes get no mark of their own.
	result.Value = marks.Sensitive.Apply(result.Value, c.sensitive()).Mark(marks.Ephemeral)
	i.publish(result.Value)
	return append(diags, r.postconditions(i, result)...)
}

func (r *run) hold(ctx context.Context, l *lease) {
	// Calls under way still need it after an interrupt.
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	l.done, l.release = make(chan struct{}), l.kind.family.hold(l.kind.config.Key)
	r.mu.Lock()
	r.leases[l.addr.Config()] = append(r.leases[l.addr.Config()], l)
	r.mu.Unlock()
	go func() {
		defer close(l.done)
		for !l.held.RenewAt.IsZero() && !l.diags.HasErrors() {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Until(l.held.RenewAt)):
				r.renew(context.WithoutCancel(ctx), l)
			}
		}
	}()
}

func (r *run) renew(ctx context.Context, l *lease) {
	activity := r.Events.begin(Renewing, l.addr, "", nil)
	renewed, diags := l.kind.provider.RenewEphemeral(ctx, l.kind.name, l.held)
	activity.end(nil, diags)
	l.diags = append(l.diags, diags...)
	if !diags.HasErrors() {
		l.held = renewed
	}
}

func (r *run) closeEphemerals(ctx context.Context, block addrs.ConfigResource) hcl.Diagnostics {
	r.mu.Lock()
	leases := r.leases[block]
	delete(r.leases, block)
	r.mu.Unlock()
	var diags hcl.Diagnostics
	for _, l := range leases {
		l.stop()
		<-l.done
		activity := r.Events.begin(Closing, l.addr, "", nil)
		closed := l.kind.provider.CloseEphemeral(context.WithoutCancel(ctx), l.kind.name, l.held)
		activity.end(nil, closed)
		l.release()
		diags = append(diags, diag.About(append(l.diags, closed...), l.addr)...)
	}
	return diags
}

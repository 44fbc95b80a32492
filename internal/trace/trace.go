// Package trace times the phases and provider calls of a run, for whoever listens through the
// context. With no listener it costs a lookup.
package trace

import (
	"context"
	"fmt"
	"time"
)

// Span is one piece of work that has ended.
type Span struct {
	// Track is what did the work: a provider's name, or nothing for tfhost itself.
	Track, Name string
	// Subject is the address of the object that the work was for, if any.
	Subject  string
	Start    time.Time
	Duration time.Duration
	// Level is set if this is no work, but a new value of the figure that Name names.
	Level int
}

type (
	listenerKey struct{}
	subjectKey  struct{}
)

// Listen gives a context whose spans go to listener as well, from any goroutine.
func Listen(ctx context.Context, listener func(Span)) context.Context {
	earlier, _ := ctx.Value(listenerKey{}).(func(Span))
	return context.WithValue(ctx, listenerKey{}, func(span Span) {
		if earlier != nil {
			earlier(span)
		}
		listener(span)
	})
}

// About gives a context whose spans are about an object.
func About[T fmt.Stringer](ctx context.Context, address T) context.Context {
	if ctx.Value(listenerKey{}) == nil {
		return ctx
	}
	return context.WithValue(ctx, subjectKey{}, address.String())
}

// Phase starts a span of tfhost's own work, as in: defer trace.Phase(ctx, "load state")().
func Phase(ctx context.Context, name string) (end func()) { return Call(ctx, "", name) }

// Call starts a span of a provider's work.
func Call(ctx context.Context, provider, name string) (end func()) {
	listener, _ := ctx.Value(listenerKey{}).(func(Span))
	if listener == nil {
		return func() {}
	}
	subject, _ := ctx.Value(subjectKey{}).(string)
	start := time.Now()
	return func() {
		listener(Span{Track: provider, Name: name, Subject: subject, Start: start, Duration: time.Since(start)})
	}
}

// Level tells of a figure about a provider, which holds until the next of its name. It must be more than zero.
func Level(ctx context.Context, provider, name string, level int) {
	if listener, ok := ctx.Value(listenerKey{}).(func(Span)); ok {
		listener(Span{Track: provider, Name: name, Start: time.Now(), Level: level})
	}
}

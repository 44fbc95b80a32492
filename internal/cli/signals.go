package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/tfhost/tfhost/internal/backend"
)

const (
	// termGrace is how long providers have to stop after SIGTERM before the lock is released. A CI system's kill is a few seconds away.
	termGrace = 2 * time.Second
	// exitGrace is how long a second signal waits for the release of the lock.
	exitGrace = 1500 * time.Millisecond
)

// watchSignals gives a context that the first interrupt cancels. The second ends the process:
// the journal already holds all that an apply has reported.
func (in *invocation) watchSignals(ctx context.Context) context.Context {
	ctx, departure := backend.WithDeparture(ctx)
	release := func() { departure.ReleaseLocks(ctx) }
	ctx, cancel := context.WithCancel(ctx)
	// Providers and provisioners inherit this, and so outlast a closed terminal too.
	signal.Ignore(syscall.SIGHUP)
	// SIGPIPE is caught and dropped instead, because a provisioner's pipelines rely on it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	interrupts := make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() {
		if <-interrupts == syscall.SIGTERM {
			time.AfterFunc(termGrace, release)
		}
		cancel()
		// Not here: a reader that has stalled would hold up the second signal.
		go in.out.Errorf("\nInterrupted: waiting for the work under way. Interrupt again to exit at once.\n")
		<-interrupts
		time.AfterFunc(exitGrace, func() { os.Exit(exitError) })
		release()
		os.Exit(exitError)
	}()
	return ctx
}

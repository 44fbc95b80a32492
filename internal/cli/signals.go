package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// watchSignals gives a context that the first interrupt cancels. The second ends the process:
// the journal already holds all that an apply has reported.
func (in *invocation) watchSignals(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	// Providers and provisioners inherit this, and so outlast a closed terminal too.
	signal.Ignore(syscall.SIGHUP)
	// SIGPIPE is caught and dropped instead, because a provisioner's pipelines rely on it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	interrupts := make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-interrupts
		cancel()
		// Not here: a reader that has stalled would hold up the second signal.
		go in.out.Errorf("\nInterrupted: waiting for the work under way. Interrupt again to exit at once.\n")
		<-interrupts
		os.Exit(exitError)
	}()
	return ctx
}

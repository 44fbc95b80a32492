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
	// SIGPIPE is caught and dropped, not ignored, because children would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		defer cancel()
		for received := range signals {
			switch {
			case received == syscall.SIGHUP:
				if !in.applying.Load() {
					cancel()
				}
			case ctx.Err() == nil:
				cancel()
				// Not here: a reader that has stalled would hold up the second signal.
				go in.out.Errorf("\nInterrupted: waiting for the work under way. Interrupt again to exit at once.\n")
			default:
				os.Exit(exitError)
			}
		}
	}()
	return ctx
}

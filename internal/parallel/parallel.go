// Package parallel spreads work that cannot fail as a whole over the processors.
package parallel

import (
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Map runs work on each input, as many at a time as there are processors, and gives the results in their order.
func Map[In, Out any](inputs []In, work func(index int, input In) Out) []Out {
	if len(inputs) == 1 {
		return []Out{work(0, inputs[0])}
	}
	results := make([]Out, len(inputs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, input := range inputs {
		group.Go(func() error {
			results[i] = work(i, input)
			return nil
		})
	}
	_ = group.Wait() // Failures are in the results.
	return results
}

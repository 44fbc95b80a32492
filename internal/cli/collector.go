package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/tfhost/tfhost/internal/environ"
)

const (
	// minHeadroom is the garbage that may always gather between two collections. By default a
	// small heap is collected every 4 MB, which costs a short run more time than it saves memory.
	minHeadroom = 40 << 20
	// baseHeap is the heap below which the runtime takes no account of what is live.
	baseHeap = 4 << 20
)

// tuneCollector leaves a large heap to grow as Go's default does, and a small one by minHeadroom.
func tuneCollector(env environ.Env) {
	if env.Get("GOGC") == "" && env.Get("GOMEMLIMIT") == "" {
		paceFor(0)
	}
}

func paceFor(live uint64) {
	debug.SetGCPercent(int(max(100, 100*minHeadroom/max(live, baseHeap))))
	// The cleanup of an object that nothing holds runs after the next collection.
	runtime.AddCleanup(new(*byte), func(name string) {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		paceFor(sample[0].Value.Uint64())
	}, "/gc/heap/live:bytes")
}

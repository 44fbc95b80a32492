package tfhost_test

import (
	"io"
	"runtime"
	"testing"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/shapes"
)

// allocationsFor counts those of planning a shape, showing the plan and applying it.
func allocationsFor(t *testing.T, shape shapes.Shape, n int) float64 {
	// A caller's store would otherwise be given the whole state at each group of operations.
	w := newWorld(t, "", func(o *tfhost.Options) { o.Env = []string{"TFHOST_JOURNAL=local"} })
	files, objects := shape.Files(n)
	for name, text := range files {
		if name == shapes.StateFile {
			w.store.data = []byte(text)
		} else {
			w.write(name, text)
		}
	}
	w.init()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	plan := w.plan(tfhost.PlanOptions{})
	if err := plan.WriteJSON(io.Discard); err != nil {
		t.Fatal(err)
	}
	if err := plan.WriteText(io.Discard, tfhost.TextOptions{}); err != nil {
		t.Fatal(err)
	}
	w.must(w.apply(plan))
	runtime.ReadMemStats(&after)
	if got := w.state().Len(); got != objects {
		t.Errorf("the state has %d objects, want %d", got, objects)
	}
	return float64(after.Mallocs - before.Mallocs)
}

// The count is of the whole process, so this test does not run beside others.
func TestWorkGrowsInStepWithInstances(t *testing.T) {
	const small, factor, slack = 50, 6, 1.15
	for _, shape := range shapes.All() {
		t.Run(shape.Name, func(t *testing.T) {
			growth := allocationsFor(t, shape, small*factor) / allocationsFor(t, shape, small)
			t.Logf("%.1f times the allocations for %d times the instances", growth, factor)
			if growth > factor*slack {
				t.Error("the growth is more than linear")
			}
		})
	}
}

// Command embedder uses the library as a long-running service would, and fails if anything is left behind.
// It is built in a module of its own, so it can import only public packages. Linux only.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing/fstest"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost"
)

const (
	workspaces = 16
	objects    = 4
	config     = `
variable "round" {}
resource "random_pet" "name" { keepers = { round = var.round } }
resource "null_resource" "user" {
  count    = 3
  triggers = { name = random_pet.name.id }
}`
)

type embedder struct {
	root, mirror       string
	applied, cancelled atomic.Int64
}

func main() {
	cycles := flag.Int("cycles", 500, "plan and apply cycles")
	flag.Parse()
	e := &embedder{root: flag.Arg(0), mirror: flag.Arg(1)}

	// The first round fills what the runtime and the libraries keep for good, such as the poller's descriptors.
	e.run(workspaces, false)
	before := measure()
	e.applied.Store(0)
	e.run(*cycles, true)
	applied := e.applied.Load()
	e.run(workspaces, false)

	after := measure()
	for deadline := time.Now().Add(10 * time.Second); after.goroutines > before.goroutines && time.Now().Before(deadline); after = measure() {
		time.Sleep(10 * time.Millisecond)
	}
	fmt.Printf("%d applied, %d cancelled; before %+v, after %+v\n", applied, e.cancelled.Load(), before, after)
	const heapSlack = 1 << 20
	if after.goroutines != before.goroutines || after.descriptors != before.descriptors || after.children > 0 || after.temporary > 0 ||
		after.heap > before.heap+heapSlack || e.cancelled.Load() == 0 {
		_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1)
		log.Fatal("something is left, or nothing was cancelled")
	}
}

func (e *embedder) run(cycles int, cancelSome bool) {
	var next atomic.Int64
	var running sync.WaitGroup
	for n := range workspaces {
		running.Go(func() {
			for cycle := next.Add(1); cycle <= int64(cycles); cycle = next.Add(1) {
				cancelAt := -1
				if cancelSome && cycle%4 == 0 {
					cancelAt = rand.New(rand.NewPCG(uint64(cycle), 0)).IntN(3 * objects)
				}
				if err := e.cycle(filepath.Join(e.root, fmt.Sprint(n)), cancelAt); err != nil {
					log.Fatal(err)
				}
			}
		})
	}
	running.Wait()
}

// cycle replaces everything in a workspace, and is cancelled at one of its events if cancelAt says so.
func (e *embedder) cycle(dir string, cancelAt int) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	w, err := tfhost.Open(dir, tfhost.Options{
		FS: fstest.MapFS{"main.tf": {Data: []byte(config)}},
		Events: func(event tfhost.Event) {
			if _, ok := event.(tfhost.ObjectEvent); ok {
				cancelAt--
				if cancelAt == -1 {
					cancel()
				}
			}
		},
	})
	if err != nil {
		return err
	}
	defer w.Close()
	if _, diags := w.Init(ctx, tfhost.InitOptions{PluginDirs: []string{e.mirror}}); diags.HasErrors() {
		return diags
	}
	inputs := tfhost.Inputs{Variables: []tfhost.Variable{tfhost.Var("round", cty.NumberUIntVal(rand.Uint64()))}}
	plan, diags := w.Plan(ctx, tfhost.PlanOptions{Inputs: inputs, WillApply: true})
	var result *tfhost.ApplyResult
	if !diags.HasErrors() {
		result, diags = w.Apply(ctx, plan, tfhost.ApplyOptions{})
	}
	switch {
	case ctx.Err() != nil:
		e.cancelled.Add(1)
	case diags.HasErrors():
		return diags
	case result.Added != objects:
		return fmt.Errorf("%s: %d objects were added", dir, result.Added)
	default:
		e.applied.Add(1)
	}
	return nil
}

type usage struct {
	goroutines, descriptors, children, temporary int
	heap                                         uint64
}

func measure() usage {
	count := func(dir string) int {
		entries, err := os.ReadDir(dir)
		if err != nil {
			log.Fatal(err)
		}
		return len(entries)
	}
	// Counted before the collector can close what has leaked.
	u := usage{goroutines: runtime.NumGoroutine(), descriptors: count("/proc/self/fd"), temporary: count(os.TempDir())}
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, status := range statuses {
		if data, err := os.ReadFile(status); err == nil && strings.Contains(string(data), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			u.children++
		}
	}
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	u.heap = memory.HeapAlloc
	return u
}

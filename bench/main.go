//go:build linux

// Bench times tfhost beside Terraform and OpenTofu, on the same work and in one run, and prints a
// Markdown table. A run counts only if its result is right.
//
//	go run ./bench [-scale X] [-runs N] [-alone] [WORKLOAD]...
//
// It needs what `.ci/tools full` installs, and Linux, which tells a process's CPU time from its children's.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

type options struct {
	scale float64
	runs  int
	alone bool
	// tfhost is built if it is empty. peers is the directory that .ci/tools fills.
	tfhost, peers string
	workloads     []string
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == meterFlag {
		os.Exit(meter(os.Args[2:]))
	}
	home, _ := os.UserHomeDir()
	var o options
	flag.Float64Var(&o.scale, "scale", 1, "multiplies the size of each workload")
	flag.IntVar(&o.runs, "runs", 3, "timed runs of each program, of which the median counts")
	flag.BoolVar(&o.alone, "alone", false, "leave Terraform and OpenTofu out")
	flag.StringVar(&o.tfhost, "tfhost", "", "the `program` to time, in place of one built from this tree")
	flag.StringVar(&o.peers, "peers", cmp.Or(os.Getenv("TFHOST_PEERS"), filepath.Join(home, ".cache", "tfhost-peers")),
		"the `directory` that .ci/tools has filled")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: go run ./bench [flags] [workload]...\n\nworkloads: %s\n\n", strings.Join(workloadNames(), " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	o.workloads = flag.Args()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run prints each row as soon as it is measured.
func run(ctx context.Context, o options, out io.Writer) error {
	if o.runs < 1 || o.scale <= 0 {
		return errors.New("-runs and -scale must be more than zero")
	}
	for _, name := range o.workloads {
		if !slices.Contains(workloadNames(), name) {
			return fmt.Errorf("%q is not a workload: choose from %s", name, strings.Join(workloadNames(), " "))
		}
	}
	root, err := os.MkdirTemp("", "tfhost-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	b, err := newBench(ctx, o, root)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Scale %g, the median of %d, on %d cores (%s/%s).\n", o.scale, o.runs, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	leftOut := func(name string) bool { return len(o.workloads) > 0 && !slices.Contains(o.workloads, name) }
	if clouds := slices.DeleteFunc(cloudWorkloads(), func(w cloudWorkload) bool { return leftOut(w.name) }); len(clouds) > 0 {
		if err := b.measureCloud(ctx, clouds, out); err != nil {
			return err
		}
	}
	for i, w := range slices.DeleteFunc(workloads(), func(w workload) bool { return leftOut(w.name) }) {
		if i == 0 {
			printHeader(out, o)
		}
		measured, err := b.measure(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		measured.print(out)
	}
	if stores := slices.DeleteFunc(storeWorkloads(), func(w storeWorkload) bool { return leftOut(w.name) }); len(stores) > 0 {
		return b.measureStores(ctx, stores, out)
	}
	return nil
}

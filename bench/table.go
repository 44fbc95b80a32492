//go:build linux

package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"
)

// row is the figures of one workload.
type row struct {
	name       string
	objects    int
	cold, warm usage
	// peers are Terraform and OpenTofu, unless they were left out.
	peers []usage
	// waiting is the estate's.
	waiting time.Duration
}

func printHeader(out io.Writer, o options) {
	titles := []string{"workload", "objects", "tfhost", "cold cache", "own CPU", "providers' CPU", "floor", "peak memory"}
	if !o.alone {
		titles = append(titles, "Terraform", "OpenTofu", "times faster", "when cold")
	}
	printTitles(out, titles)
}

func printTitles(out io.Writer, titles []string) {
	fmt.Fprintln(out)
	printCells(out, titles)
	fmt.Fprintf(out, "| --- |%s\n", strings.Repeat(" ---: |", len(titles)-1))
}

func (r row) print(out io.Writer) {
	cells := []string{
		r.name, fmt.Sprint(r.objects), seconds(r.warm.Wall), seconds(r.cold.Wall),
		seconds(r.warm.CPU - r.warm.ProviderCPU), seconds(r.warm.ProviderCPU), seconds(r.floor()), megabytes(r.warm),
	}
	if len(r.peers) > 0 {
		for _, peer := range r.peers {
			cells = append(cells, seconds(peer.Wall)+", "+megabytes(peer))
		}
		faster := min(r.peers[0].Wall, r.peers[1].Wall).Seconds()
		cells = append(cells, fmt.Sprintf("%.1f", faster/r.warm.Wall.Seconds()), fmt.Sprintf("%.1f", faster/r.cold.Wall.Seconds()))
	}
	printCells(out, cells)
}

// floor is what a host that cost nothing would still take: the providers' CPU time spread over
// all cores, or what the longest chain and the slots allow.
func (r row) floor() time.Duration {
	return max(r.warm.ProviderCPU/time.Duration(runtime.NumCPU()), r.waiting)
}

func printCells(out io.Writer, cells []string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
}

func seconds(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "-"
	case d < time.Second:
		return fmt.Sprintf("%.3f s", d.Seconds())
	default:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
}

func megabytes(u usage) string { return fmt.Sprintf("%d MB", u.PeakKB>>10) }

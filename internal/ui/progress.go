package ui

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/style"
)

const (
	// A run that ends sooner than barDelay shows no bar.
	barDelay  = 500 * time.Millisecond
	tickEvery = 100 * time.Millisecond
	// An action that is still under way says so at each heartbeat.
	heartbeat = 10 * time.Second
	barCells  = 30
)

// Progress shows a workspace's events: a line or a message each, and a bar on a terminal.
type Progress struct {
	out  *Printer
	stop chan struct{}
	wait sync.WaitGroup

	mu      sync.Mutex
	work    tfhost.WorkEvent
	began   time.Time
	done    int
	running map[activity]*underWay
}

type activity struct {
	addr    addrs.AbsResourceInstance
	deposed addrs.DeposedKey
	action  tfhost.Action
}

type underWay struct {
	event tfhost.ObjectEvent
	start time.Time
	beats time.Duration
}

// StartProgress shows events until Stop is called.
func (p *Printer) StartProgress() *Progress {
	progress := &Progress{out: p, stop: make(chan struct{}), running: map[activity]*underWay{}}
	progress.wait.Go(func() {
		ticker := time.NewTicker(tickEvery)
		defer ticker.Stop()
		for {
			select {
			case now := <-ticker.C:
				progress.tick(now)
			case <-progress.stop:
				return
			}
		}
	})
	return progress
}

// Stop takes the bar away.
func (p *Progress) Stop() {
	close(p.stop)
	p.wait.Wait()
	p.out.setStatus("")
}

// Event shows one event.
func (p *Progress) Event(event tfhost.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case tfhost.WorkEvent:
		p.work, p.began, p.done = e, time.Now(), 0
	case tfhost.ObjectEvent:
		p.track(e)
		p.show(e)
	case tfhost.InvocationEvent:
		p.invocation(e)
	case tfhost.ListEvent:
		p.out.list(e)
	}
}

func (p *Progress) track(e tfhost.ObjectEvent) {
	switch key := (activity{e.Addr, e.Deposed, e.Action}); e.Stage {
	case tfhost.StageStarted:
		p.running[key] = &underWay{event: e, start: time.Now()}
	case tfhost.StageCompleted, tfhost.StageFailed:
		delete(p.running, key)
		if p.counts(e.Action) {
			p.done++
		}
	}
}

// counts reports whether the action is one of those in the work's total.
func (p *Progress) counts(action tfhost.Action) bool {
	switch action {
	case tfhost.ActionRefresh:
		return !p.work.Applying
	case tfhost.ActionCreate, tfhost.ActionRead, tfhost.ActionUpdate, tfhost.ActionDelete, tfhost.ActionForget:
		return p.work.Applying
	}
	return false
}

func (p *Progress) show(e tfhost.ObjectEvent) {
	if p.out.stream {
		p.out.emitHook(e)
	} else if line := progressLine(e, p.work.Applying); line != "" && !p.out.Concise {
		p.out.print(p.out.Colors.Paint(style.Bold, style.Clean(line)) + "\n")
	}
}

func (p *Progress) tick(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	running := 0
	for key, u := range p.running {
		if p.counts(key.action) {
			running++
		}
		if beats := now.Sub(u.start) / heartbeat; beats > u.beats {
			u.beats, u.event.Stage, u.event.Elapsed = beats, stageStill, beats*heartbeat
			p.show(u.event)
		}
	}
	if p.out.terminal && p.work.Total > 0 && now.Sub(p.began) >= barDelay {
		p.out.setStatus(p.bar(running, now.Sub(p.began), p.out.Width()))
	}
}

// bar is shorter than the terminal is wide, because a line that wraps cannot be erased.
func (p *Progress) bar(running int, elapsed time.Duration, columns int) string {
	total := max(p.work.Total, p.done+running)
	label := "Refreshing "
	if p.work.Applying {
		label = "Applying "
	}
	counts := fmt.Sprintf(" %d done, %d running, %d left (%s)", p.done, running, total-p.done-running, elapsed.Truncate(time.Second))
	cells := min(barCells, columns-1-len(label)-len(counts))
	if cells < 5 {
		return counts[1:max(1, min(len(counts), columns))]
	}
	full := cells * p.done / total
	return label + p.out.Colors.Paint(style.Green, strings.Repeat("█", full)) +
		p.out.Colors.Paint(style.Gray, strings.Repeat("░", cells-full)) + counts
}

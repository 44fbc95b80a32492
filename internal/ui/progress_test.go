package ui

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
)

func TestALongActionHasHeartbeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, written := capture(t)
		progress := p.StartProgress()
		addr, _ := addrs.ParseAbsResourceInstance(`a_b.c["k"]`)
		e := tfhost.ObjectEvent{Addr: addr, Action: tfhost.ActionUpdate, Stage: tfhost.StageStarted, IDKey: "id", IDValue: "7"}
		progress.Event(e)
		time.Sleep(25 * time.Second)
		e.Stage, e.Elapsed = tfhost.StageCompleted, 25*time.Second
		progress.Event(e)
		time.Sleep(time.Minute)
		progress.Stop()
		sameText(t, written(), `a_b.c["k"]: Modifying... [id=7]
a_b.c["k"]: Still modifying... [id=7, 00m10s elapsed]
a_b.c["k"]: Still modifying... [id=7, 00m20s elapsed]
a_b.c["k"]: Modifications complete after 25s [id=7]
`)
	})
}

func TestBarFitsAnyTerminal(t *testing.T) {
	p, _ := capture(t)
	progress := &Progress{out: p, work: tfhost.WorkEvent{Applying: true, Total: 10}, done: 5}
	sameText(t, progress.bar(2, time.Second, 51), "Applying █████░░░░░ 5 done, 2 running, 3 left (1s)")
	for columns := 1; columns < 120; columns++ {
		if bar := progress.bar(2, time.Second, columns); utf8.RuneCountInString(bar) >= columns {
			t.Errorf("%q is too wide for %d columns", bar, columns)
		}
	}
}

func BenchmarkProgress(b *testing.B) {
	addr, _ := addrs.ParseAbsResourceInstance(`module.m["k"].a_b.c[7]`)
	for _, form := range []string{"text", "json"} {
		b.Run(form, func(b *testing.B) {
			p := NewPrinter(io.Discard, io.Discard, nil)
			if form == "json" {
				p.StartStream()
			}
			progress := p.StartProgress()
			defer progress.Stop()
			for b.Loop() {
				progress.Event(tfhost.ObjectEvent{Addr: addr, Action: tfhost.ActionCreate, Stage: tfhost.StageStarted})
				progress.Event(tfhost.ObjectEvent{Addr: addr, Action: tfhost.ActionCreate, Stage: tfhost.StageCompleted, IDKey: "id", IDValue: "7"})
			}
		})
	}
}

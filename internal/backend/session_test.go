package backend_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

const journalName = stateName + ".journal"

func TestRunsThatChangeNothingWriteNothing(t *testing.T) {
	d := newFaultyDisk(t, map[string][]byte{stateName: encode(t, stateWith(set("a", "1")))}, func(int) bool { return false })
	session := openWith(t, options(d, d.dir))
	succeed(t, session.Save(t.Context(), edited(session.State(), set("a", "1"))))
	journal := session.BeginApply(t.Context(), session.State())
	journal.Note(set("a", "1"))
	finish(t, journal, session.State())
	if d.steps != 0 {
		t.Errorf("%d steps changed the disk", d.steps)
	}
}

func TestSaveSeesChangesMadeInPlace(t *testing.T) {
	dir := dirWith(t, map[string][]byte{stateName: encode(t, stateWith(set("a", "1"), set("b", "2")))})
	session := open(t, dir)
	state := session.State()
	state.RemoveObject(address("a"), "")
	succeed(t, session.Save(t.Context(), state))
	if got := readState(t, dir, stateName); got.Len() != 1 || got.Serial != 4 || got.Lineage != stateWith().Lineage {
		t.Errorf("the file has:\n%s", encode(t, got))
	}
	if readState(t, dir, stateName+".backup").Len() != 2 {
		t.Error("the backup is not the previous state")
	}
}

func TestSerialRisesBeforeTheFirstOperationAndWithEachResult(t *testing.T) {
	dir := dirWith(t, map[string][]byte{stateName: encode(t, stateWith())})
	session := open(t, dir)
	journal := session.BeginApply(t.Context(), session.State())
	intent, err := journal.Intend(t.Context(), address("a"), "", plan.Create)
	check(t, err)
	started := readState(t, dir, stateName).Serial
	check(t, journal.Record(t.Context(), intent, set("a", "1")))
	if recorded := read(t, dir).State().Serial; started <= stateWith().Serial || recorded <= started {
		t.Errorf("the serial went from %d to %d to %d", stateWith().Serial, started, recorded)
	}
	finish(t, journal, stateWith(set("a", "1")))
	if exists(dir, journalName) || exists(dir, stateName+".new") {
		t.Error("a finished apply leaves side files")
	}
}

func TestWhatEndsAWarning(t *testing.T) {
	applying := func(work func(*testing.T, *backend.Journal) []backend.Edit) func(*testing.T, *backend.Session) {
		return func(t *testing.T, session *backend.Session) {
			prior := session.State()
			journal := session.BeginApply(t.Context(), prior)
			finish(t, journal, edited(prior, work(t, journal)...))
		}
	}
	create := func(name string) func(*testing.T, *backend.Session) {
		return applying(func(t *testing.T, journal *backend.Journal) []backend.Edit {
			perform(t, journal, plan.Create, set(name, "x"))
			return []backend.Edit{set(name, "x")}
		})
	}
	covering := func(name string) func(*testing.T, *backend.Session) {
		return applying(func(_ *testing.T, journal *backend.Journal) []backend.Edit {
			journal.Settle(func(addr addrs.AbsResourceInstance) bool { return addr == address(name) })
			return nil
		})
	}
	saving := func(edit backend.Edit) func(*testing.T, *backend.Session) {
		return func(t *testing.T, session *backend.Session) {
			succeed(t, session.Save(t.Context(), edited(session.State(), edit)))
		}
	}
	failedCreate := applying(func(t *testing.T, journal *backend.Journal) []backend.Edit {
		intent, err := journal.Intend(t.Context(), address("flying"), "", plan.Create)
		check(t, err)
		check(t, journal.Record(t.Context(), intent))
		return nil
	})
	for name, test := range map[string]struct {
		run  func(*testing.T, *backend.Session)
		ends bool
	}{
		"creating the object":          {create("flying"), true},
		"importing it":                 {saving(set("flying", "x")), true},
		"an apply that covers it":      {covering("flying"), true},
		"failing to create it":         {failedCreate, false},
		"creating another":             {create("other"), false},
		"an apply with another target": {covering("other"), false},
		"a change to the state":        {saving(backend.Edit{Addr: address("old")}), false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := crashed(t)
			test.run(t, open(t, dir))
			if warned := interrupted(read(t, dir)); (warned == "") != test.ends || exists(dir, journalName) == test.ends {
				t.Errorf("afterwards the warnings are about %q, and the journal exists: %t", warned, exists(dir, journalName))
			}
			if readState(t, dir, stateName).Object(address("done"), "") == nil {
				t.Error("the journal was not folded in")
			}
		})
	}
}

func TestCallWithNoResultStaysInterrupted(t *testing.T) {
	dir := t.TempDir()
	session := open(t, dir)
	journal := session.BeginApply(t.Context(), session.State())
	_, err := journal.Intend(t.Context(), address("a"), "", plan.Create)
	check(t, err)
	journal.Settle(func(addrs.AbsResourceInstance) bool { return true })
	finish(t, journal, statefile.New())
	if got := interrupted(read(t, dir)); got != "test_object.a" {
		t.Errorf("the warnings are about %q", got)
	}
}

func TestStateThatAnotherToolRewroteAfterACrash(t *testing.T) {
	dir := crashed(t)
	theirs := edited(readState(t, dir, stateName), set("theirs", "t"))
	theirs.Serial++
	writeFile(t, dir, stateName, encode(t, theirs))
	journal := readFile(t, dir, journalName)

	session := open(t, dir)
	warnings := session.Warnings()
	if len(warnings) != 2 || !strings.Contains(warnings[0].Detail,
		`test_object.done (id "d")`) || !strings.Contains(warnings[1].Summary, "flying") {
		t.Fatalf("the warnings are %v", warnings.Errs())
	}
	if _, diags := session.Recover(t.Context()); !diags.HasErrors() || !session.State().SameContent(theirs) {
		t.Error("the journal was replayed over another tool's state")
	}
	if !bytes.Equal(readFile(t, dir, journalName), journal) {
		t.Error("reading changed the journal")
	}
	succeed(t, session.Save(t.Context(), edited(theirs, set("new", "n"))))
	if !bytes.HasPrefix(journal, readFile(t, dir, journalName+".unapplied")) || interrupted(read(t, dir)) != "test_object.flying" {
		t.Error("the next write did not keep the journal and its interrupted operation")
	}
}

func TestStrayJournalHidesASensitiveID(t *testing.T) {
	dir := t.TempDir()
	session := open(t, dir)
	journal, secret := session.BeginApply(t.Context(), session.State()), set("a", "hunter2")
	secret.Object.SensitivePaths = []cty.Path{cty.GetAttrPath("id")}
	perform(t, journal, plan.Create, secret)
	other := dirWith(t, map[string][]byte{stateName: encode(t, stateWith()), journalName: readFile(t, dir, journalName)})
	if detail := read(t, other).Warnings()[0].Detail; !strings.Contains(detail, "test_object.a") || strings.Contains(detail, "hunter2") {
		t.Error(detail)
	}
	finish(t, journal, stateWith(secret))
}

func TestDamagedJournalStopsEverything(t *testing.T) {
	for want, damage := range map[string][2]string{
		"line 3 is damaged":       {"test_object.done", "test_object.dune"},
		"release does not read":   {"journal 1", "journal 9"},
		"not begin as a journal ": {"tfhost", "notes:"},
	} {
		dir := crashed(t)
		writeFile(t, dir, journalName, bytes.Replace(readFile(t, dir, journalName), []byte(damage[0]), []byte(damage[1]), 1))
		if _, diags := backend.Open(t.Context(), options(unsynced{}, dir)); !strings.Contains(diags.Error(), want) {
			t.Errorf("got %v, want %q", diags, want)
		}
	}
}

func TestOriginalIsNeverOverwritten(t *testing.T) {
	dir := t.TempDir()
	for serial, want := range []string{stateName + ".original", stateName + ".1.original"} {
		old := fmt.Appendf(nil, `{"version": 3, "serial": %d, "lineage": "x", "modules": []}`, serial)
		writeFile(t, dir, stateName, old)
		session := open(t, dir)
		succeed(t, append(session.Save(t.Context(), session.State()), session.Close(t.Context())...))
		if !strings.HasSuffix(session.Original(), want) || !bytes.Equal(readFile(t, dir, want), old) {
			t.Errorf("the original went to %q, want %q", session.Original(), want)
		}
	}
}

func TestChangeUnderAnApplyStopsItAndKeepsBoth(t *testing.T) {
	dir := t.TempDir()
	session := open(t, dir)
	journal := session.BeginApply(t.Context(), session.State())
	perform(t, journal, plan.Create, set("ours", "1"))
	theirs := encode(t, stateWith(set("theirs", "2")))
	writeFile(t, dir, stateName, theirs)
	journal.WriteSnapshot(t.Context())
	if _, err := journal.Intend(t.Context(), address("next"), "", plan.Create); err == nil {
		t.Error("an operation may start")
	}
	_, diags := journal.Finish(t.Context(), stateWith(set("ours", "1")))
	if !diags.HasErrors() || !bytes.Equal(readFile(t, dir, stateName), theirs) ||
		readState(t, dir, "errored.tfstate").Object(address("ours"), "") == nil {
		t.Errorf("a state was lost: %v", diags)
	}
}

func TestLockIsWaitedFor(t *testing.T) {
	dir := t.TempDir()
	first, second := open(t, dir), options(unsynced{}, dir)
	if _, diags := backend.Open(t.Context(), second); !strings.Contains(diags.Error(), "OperationTypeApply") {
		t.Fatalf("got %v, want the holder's info", diags)
	}
	second.Locking.Timeout = time.Hour
	second.Locking.Waiting = func(statefile.LockInfo) {
		succeed(t, append(first.Save(t.Context(), stateWith(set("a", "1"))), first.Close(t.Context())...))
	}
	if openWith(t, second).State().Len() != 1 {
		t.Error("the state was read before the lock was had")
	}
}

// Ten workers go on after an interrupt, with the state written all the while, and a reader always sees all that they reported.
func TestReadersDuringAnApply(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	o := options(unsynced{}, dir)
	o.Interval = time.Nanosecond
	ctx, cancel := context.WithCancel(t.Context())
	session := openWith(t, o)
	cancel()
	journal := session.BeginApply(ctx, session.State())
	var workers sync.WaitGroup
	for worker := range 10 {
		workers.Go(func() {
			for i := range 8 {
				edit := set(fmt.Sprintf("w%d_%d", worker, i), "x")
				intent, err := journal.Intend(ctx, edit.Addr, "", plan.Create)
				if err != nil || journal.Record(ctx, intent, edit) != nil {
					t.Errorf("%s was not recorded: %v", edit.Addr, err)
				}
				reader := options(unsynced{}, dir)
				reader.ReadOnly = true
				if seen, diags := backend.Open(t.Context(), reader); diags.HasErrors() || seen.State().Object(edit.Addr, "") == nil {
					t.Errorf("a reader does not see %s: %v", edit.Addr, diags)
				}
			}
		})
	}
	workers.Wait()
	finish(t, journal, read(t, dir).State())
	if got := readState(t, dir, stateName).Len(); got != 80 {
		t.Errorf("the state has %d objects, want 80", got)
	}
}

func BenchmarkJournal2000Operations(b *testing.B) {
	for b.Loop() {
		session := openWith(b, options(disk.OS{}, b.TempDir()))
		journal := session.BeginApply(b.Context(), session.State())
		var workers sync.WaitGroup
		for worker := range 10 {
			workers.Go(func() {
				for i := range 200 {
					perform(b, journal, plan.Create, set(fmt.Sprintf("w%d_%d", worker, i), "x"))
				}
			})
		}
		workers.Wait()
		finish(b, journal, statefile.New())
	}
}

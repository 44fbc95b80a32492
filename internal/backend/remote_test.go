package backend_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
	"github.com/tfhost/tfhost/statefile"
)

func (s *server) machine(t *testing.T, env ...string) backend.Options {
	o := storetest.NewMachine(t, s.store())
	o.Disk, o.Env = unsynced{}, env
	return o
}

// again gives a later run on the same machine.
func (s *server) again(o backend.Options) backend.Options {
	o.Store, o.Locking = s.store(), &backend.Locking{Info: backend.NewLockInfo("apply", nil)}
	return o
}

func (s *server) expect(t *testing.T, want string) {
	t.Helper()
	if got := storetest.Look(t, s.store()); got != want {
		t.Errorf("another machine sees %q, want %q", got, want)
	}
}

// applying is an apply under way.
type applying struct {
	t       *testing.T
	session *backend.Session
	journal *backend.Journal
	mu      sync.Mutex
	final   *statefile.State
	ended   bool
}

func begin(ctx context.Context, t *testing.T, o backend.Options) *applying {
	session, diags := backend.Open(ctx, o)
	succeed(t, diags)
	a := &applying{t: t, session: session, final: session.State()}
	a.journal = session.BeginApply(ctx, a.final)
	t.Cleanup(func() {
		if !a.ended {
			_ = a.end()
		}
	})
	return a
}

func (a *applying) intend(name string) backend.Intent {
	intent, err := a.journal.Intend(a.t.Context(), address(name), "", plan.Create)
	check(a.t, err)
	return intent
}

func (a *applying) made(name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	storetest.Created(name).Apply(a.final)
}

func (a *applying) record(intent backend.Intent, name string) error {
	a.made(name)
	return a.journal.Record(a.t.Context(), intent, storetest.Created(name))
}

func (a *applying) create(name string) error {
	return storetest.Create(a.t.Context(), a.journal, name, func() { a.made(name) })
}

func (a *applying) end() hcl.Diagnostics {
	a.ended = true
	_, diags := a.journal.Finish(a.t.Context(), a.final)
	return append(diags, a.session.Close(a.t.Context())...)
}

// stalled is a run that has created "done" and is creating "flying", and whose lock has been released by force.
func (s *server) stalled(t *testing.T, o backend.Options) (*applying, backend.Intent) {
	a := begin(t.Context(), t, o)
	check(t, a.create("done"))
	intent := a.intend("flying")
	s.forceUnlock()
	return a, intent
}

func TestAnotherMachineGoesOnAfterACrash(t *testing.T) {
	eachServer(t, func(t *testing.T, s *server) {
		s.stalled(t, s.machine(t))
		s.expect(t, "done flying?")

		session := openWith(t, s.machine(t))
		_, diags := session.Recover(t.Context())
		succeed(t, append(diags, session.Close(t.Context())...))
		if state, err := statefile.Decode(s.state); err != nil || state.Len() != 1 || len(state.Origin.Omitted) > 0 {
			t.Errorf("a peer would not find the object: %v\n%s", err, s.state)
		}
		s.expect(t, "done flying?")

		// An apply with nothing to do ends the warning for everybody.
		next := begin(t.Context(), t, s.machine(t))
		next.journal.Settle(func(addrs.AbsResourceInstance) bool { return true })
		succeed(t, next.end())
		s.expect(t, "done")
		if len(s.pieceNames()) > 0 || bytes.Contains(s.state, []byte("tfhost")) {
			t.Errorf("the store keeps %q and\n%s", s.pieceNames(), s.state)
		}
	})
}

func TestTenOperationsShareATripAndTheBytesGrowWithThem(t *testing.T) {
	apply := func(t *testing.T, s *server, rounds int) {
		synctest.Test(t, func(t *testing.T) {
			a := begin(t.Context(), t, s.machine(t))
			var workers sync.WaitGroup
			for worker := range 10 {
				workers.Go(func() {
					for round := range rounds {
						name := fmt.Sprintf("w%d_%03d", worker, round)
						intent := a.intend(name)
						time.Sleep(time.Second)
						check(t, a.record(intent, name))
					}
				})
			}
			workers.Wait()
			succeed(t, a.end())
		})
		if trips := s.count("append") + s.count("write"); trips > 2*rounds+3 {
			t.Errorf("%d rounds of ten operations took %d trips", rounds, trips)
		}
	}
	few, many := newServer(true), newServer(true)
	apply(t, few, 5)
	apply(t, many, 50)
	if many.sent > 11*few.sent || many.count("write") != 2 {
		t.Errorf("ten times the objects took %d bytes for %d, and %d writes of the state", many.sent, few.sent, many.count("write"))
	}
	apply(t, newServer(false), 5)
}

func TestEachCallOfAnApplyMayFailOnce(t *testing.T) {
	for _, fault := range []error{errAway, errAnswerLost} {
		for _, hasLog := range []bool{true, false} {
			for at, calls := 1, 1; at <= calls; at++ {
				s := newServer(hasLog)
				a := begin(t.Context(), t, s.machine(t))
				calls = 0
				s.fail(func(call string) error {
					if call == "unlock" {
						return nil
					}
					calls++
					if calls == at {
						return fault
					}
					return nil
				})
				check(t, errors.Join(a.create("a"), a.create("b")))
				succeed(t, a.end())
				s.fail(nil)
				s.expect(t, "a b")
				if len(s.pieceNames()) > 0 {
					t.Errorf("with call %d failing, the log keeps %q", at, s.pieceNames())
				}
			}
		}
	}
}

func TestNothingStartsWhileTheStoreIsAway(t *testing.T) {
	eachServer(t, func(t *testing.T, s *server) {
		synctest.Test(t, func(t *testing.T) {
			o := s.machine(t)
			a := begin(t.Context(), t, o)
			intent := a.intend("a")
			s.fail(func(string) error { return errAway })
			outcomes := make(chan error, 2)
			go func() { outcomes <- a.record(intent, "a") }()
			go func() { outcomes <- a.create("b") }()
			time.Sleep(20 * time.Second)
			kept := readFile(t, "", o.JournalPath)
			if len(outcomes) > 0 || a.final.Len() != 1 || !bytes.Contains(kept, []byte(`"id":"a"`)) {
				t.Errorf("%d calls have returned, %d objects were made, and the file has %.400q", len(outcomes), a.final.Len(), kept)
			}
			s.fail(nil)
			check(t, errors.Join(<-outcomes, <-outcomes))
			s.expect(t, "a b")
			succeed(t, a.end())
		})
	})
}

func TestRunStopsIfTheStoreStaysAway(t *testing.T) {
	eachServer(t, func(t *testing.T, s *server) {
		synctest.Test(t, func(t *testing.T) {
			o := s.machine(t, "TFHOST_STORE_TIMEOUT=5m")
			a, began := begin(t.Context(), t, o), time.Now()
			intent := a.intend("a")
			s.fail(func(string) error { return errAway })
			if a.record(intent, "a") == nil || a.create("b") == nil || time.Since(began).Round(time.Minute) != 5*time.Minute {
				t.Errorf("the run went on, or gave up after %s", time.Since(began))
			}
			if diags := a.end(); !strings.Contains(diags.Error(), "tfhost state recover") || readState(t, "", o.ErroredPath).Len() != 1 {
				t.Errorf("the way out is %v", diags)
			}
			s.fail(nil)
			s.forceUnlock()
			s.expect(t, "a?")
			session := openWith(t, s.again(o))
			_, diags := session.Recover(t.Context())
			succeed(t, diags)
			s.expect(t, "a")
		})
	})
}

const lacks = "(The state lacks objects of an interrupted apply)"

func TestPeerWritesAfterACrash(t *testing.T) {
	s := newServer(true)
	s.stalled(t, s.machine(t))
	s.peerAdds(t, storetest.Created("theirs"))
	s.expect(t, "theirs "+lacks+" flying?")

	o := s.machine(t)
	next := begin(t.Context(), t, o)
	check(t, next.create("new"))
	succeed(t, next.end())
	kept := s.pieceNames()[slices.IndexFunc(s.pieceNames(), func(name string) bool { return strings.HasSuffix(name, ".unapplied") })]
	if !bytes.Contains(s.pieces[kept], []byte(`"id":"done"`)) || !bytes.Equal(readFile(t, "", o.JournalPath+".unapplied"), s.pieces[kept]) {
		t.Errorf("the journal was not kept: %s", s.pieces[kept])
	}
	// The warning outlasts the mark.
	s.peerAdds(t, storetest.Created("again"))
	s.expect(t, "again new theirs flying?")
}

func TestPeerThatMissedAnUpdateOrADelete(t *testing.T) {
	s := newServer(true)
	s.state = encode(t, stateWith(storetest.Created("changed"), storetest.Created("deleted")))
	a := begin(t.Context(), t, s.machine(t))
	perform(t, a.journal, plan.Update, set("changed", "changed"))
	perform(t, a.journal, plan.Delete, backend.Edit{Addr: address("deleted")})
	s.forceUnlock()
	s.peerAdds(t, storetest.Created("theirs"))
	detail := openWith(t, s.machine(t)).Warnings()[0].Detail
	if !strings.Contains(detail, "test_object.changed was changed\n  test_object.deleted was removed") {
		t.Error(detail)
	}
}

func TestPeerWritesOverTheMarkAndTheMachineIsStillThere(t *testing.T) {
	s := newServer(false)
	o := s.machine(t)
	s.stalled(t, o)
	s.peerAdds(t, storetest.Created("theirs"))
	if got := storetest.Sees(openWith(t, s.again(o))); got != "done theirs flying?" {
		t.Errorf("the machine sees %q", got)
	}
}

func TestOustedRunOverwritesNothingAndIsHeard(t *testing.T) {
	for _, locking := range []bool{true, false} {
		eachServer(t, func(t *testing.T, s *server) {
			o := s.machine(t)
			if !locking {
				o.Locking = nil
			}
			zombie, intent := s.stalled(t, o)
			next := begin(t.Context(), t, s.machine(t))
			check(t, next.create("new"))
			succeed(t, next.end())

			if zombie.record(intent, "flying") == nil || zombie.create("more") == nil || !zombie.end().HasErrors() {
				t.Error("the ousted run goes on")
			}
			if s.hasLog {
				s.expect(t, "done new "+lacks+" flying?")
			} else {
				s.expect(t, "done new flying?")
			}
		})
	}
}

func TestOustedRunIsReplayedIfNobodyHasWritten(t *testing.T) {
	s := newServer(true)
	zombie, intent := s.stalled(t, s.machine(t))
	if zombie.record(intent, "flying") == nil || !zombie.end().HasErrors() {
		t.Error("the ousted run goes on")
	}
	s.expect(t, "done flying")
}

func refuse(calls ...string) func(string) error {
	return func(call string) error {
		if slices.Contains(calls, call) {
			return journal.ErrRefused
		}
		return nil
	}
}

func TestRefusedLogFallsBackAndSaysSoOnce(t *testing.T) {
	for _, call := range []string{"list", "append", "remove", "a later append"} {
		s := newServer(true)
		s.fail(refuse(call))
		a := begin(t.Context(), t, s.machine(t))
		check(t, a.create("a"))
		s.fail(refuse(strings.TrimPrefix(call, "a later ")))
		intent := a.intend("b")
		s.expect(t, "a b?")
		check(t, a.record(intent, "b"))
		if diags := a.end(); len(diags) != 1 || diags.HasErrors() || !strings.Contains(diags[0].Detail, "TFHOST_JOURNAL=state") {
			t.Errorf("with %s refused, the apply says %v", call, diags)
		}
		s.expect(t, "a b")
	}
}

func TestJournalThatCannotBeReplayedIsNoSilence(t *testing.T) {
	s := newServer(true)
	s.stalled(t, s.machine(t))
	s.fail(refuse("list"))
	session, diags := backend.Open(t.Context(), s.machine(t))
	if len(diags) != 1 || diags.HasErrors() || !session.Save(t.Context(), stateWith(set("x", "x"))).HasErrors() {
		t.Errorf("a run that may not read the journal is told %v, or writes", diags)
	}
	succeed(t, session.Close(t.Context()))

	s.fail(nil)
	second := s.pieceNames()[1]
	for want, data := range map[string][]byte{"damaged": s.pieces[second][:40], "release does not read": []byte("tfhost journal 9\n")} {
		s.pieces[second] = data
		if _, diags := backend.Open(t.Context(), s.machine(t)); !strings.Contains(diags.Error(), want) {
			t.Errorf("got %v, want %q", diags, want)
		}
	}
	delete(s.pieces, second)
	session, diags = backend.Open(t.Context(), s.machine(t))
	if len(diags) != 1 || !strings.Contains(diags[0].Summary, "missing") || storetest.Sees(session) != lacks+" flying?" {
		t.Errorf("with a piece gone, a run is told %v", diags)
	}
}

func TestReaderAsksForTheLogOnlyIfTheStateNamesIt(t *testing.T) {
	s := newServer(true)
	s.state = encode(t, stateWith())
	o := s.machine(t)
	o.ReadOnly = true
	openWith(t, o)
	if len(s.calls) != 1 {
		t.Errorf("a reader made the calls %v", s.calls)
	}
	s.stalled(t, s.machine(t))
	if openWith(t, o).State().Len() != 1 {
		t.Error("a reader lacks what the log has")
	}
}

func TestSettingChoosesTheWay(t *testing.T) {
	for setting, want := range map[string]string{"store": "done flying?", "state": "done flying?", "local": ""} {
		s := newServer(true)
		o := s.machine(t, "TFHOST_JOURNAL="+setting)
		o.Interval = time.Hour
		s.stalled(t, o)
		s.expect(t, want)
		if logged := s.count("append") > 0; logged != (setting == "store") || setting != "state" && s.count("write") != 1 {
			t.Errorf("%s made the calls %v", setting, s.calls)
		}
		if got := storetest.Sees(openWith(t, s.again(o))); got != "done flying?" {
			t.Errorf("with %s, the same machine sees %q", setting, got)
		}
	}
	for _, setting := range []string{"TFHOST_JOURNAL=off", "TFHOST_STORE_TIMEOUT=30"} {
		if _, diags := backend.Open(t.Context(), newServer(true).machine(t, setting)); !strings.Contains(diags.Error(), "must be") {
			t.Errorf("%s gave %v", setting, diags)
		}
	}
}

func TestManyVersionsAreWorthAWord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := begin(t.Context(), t, newServer(false).machine(t))
		for i := range 101 {
			check(t, a.create(fmt.Sprint("o", i)))
		}
		if diags := a.end(); len(diags) != 1 || !strings.Contains(diags[0].Detail, "TFHOST_JOURNAL=local") {
			t.Errorf("the apply says %v", diags)
		}
	})
}

func TestLockMessageShowsTheJournal(t *testing.T) {
	eachServer(t, func(t *testing.T, s *server) {
		o := s.machine(t)
		o.Locking.Info.Who = "ci@runner\x1b[2J"
		a := begin(t.Context(), t, o)
		check(t, a.create("done"))
		a.intend("flying")
		_, diags := backend.Open(t.Context(), s.machine(t))
		for _, want := range []string{
			"  ID:        " + o.Locking.Info.ID, `"ci@runner\x1b[2J"`, o.Locking.Info.Created.Format(time.DateTime), "has 1 object(s)",
			"create test_object.flying", "tfhost force-unlock -force " + o.Locking.Info.ID,
		} {
			if !strings.Contains(diags[0].Detail, want) || strings.Contains(diags[0].Detail, "\x1b") {
				t.Errorf("the message lacks %q:\n%s", want, diags[0].Detail)
			}
		}
	})
}

func TestDepartureReleasesTheLockAndLosesNoLateResult(t *testing.T) {
	for _, setting := range []string{"store", "state", "local"} {
		synctest.Test(t, func(t *testing.T) {
			s := newServer(true)
			ctx, departure := backend.WithDeparture(t.Context())
			ctx, interrupt := context.WithCancel(ctx)
			a := begin(ctx, t, s.machine(t, "TFHOST_JOURNAL="+setting))
			check(t, a.create("done"))
			intent := a.intend("slow")
			interrupt()
			synctest.Wait()
			departure.ReleaseLocks(ctx)
			if state, err := statefile.Decode(s.state); err != nil || state.Len() != 1 || s.lock.ID != "" {
				t.Errorf("with %s, the lock is %q and the state\n%s", setting, s.lock.ID, s.state)
			}
			s.expect(t, "done slow?")
			check(t, a.record(intent, "slow"))
			s.expect(t, "done slow")
			succeed(t, a.end())
			if s.lock.ID != "" {
				t.Error("the late result left the lock")
			}
		})
	}
}

func TestCopyAndDeleteTakeTheJournalAlong(t *testing.T) {
	from := newServer(true)
	from.stalled(t, from.machine(t))
	source := openWith(t, from.machine(t))
	eachServer(t, func(t *testing.T, to *server) {
		succeed(t, openWith(t, to.machine(t)).CopyFrom(t.Context(), source, filepath.Join(t.TempDir(), "backup")))
		to.expect(t, "done flying?")
	})
	succeed(t, source.Delete(t.Context(), forgetful{}, "blue"))
	if names := from.pieceNames(); len(names) > 0 {
		t.Errorf("a deleted workspace keeps %q", names)
	}
}

type forgetful struct{ backend.Backend }

func (forgetful) DeleteWorkspace(context.Context, string) error { return nil }

// The files are what release 0.1.0 left on an http server and in its data directory when it was killed.
func TestJournalThatTheFirstReleaseLeftIsRecovered(t *testing.T) {
	eachServer(t, func(t *testing.T, s *server) {
		o := s.machine(t)
		s.state = readFile(t, "testdata/0.1.0", "state.json")
		check(t, os.WriteFile(o.JournalPath, readFile(t, "testdata/0.1.0", "journal"), 0o600))
		recovered, diags := openWith(t, o).Recover(t.Context())
		succeed(t, diags)
		o = s.machine(t)
		o.Locking = nil
		elsewhere := openWith(t, o)
		if got := interrupted(elsewhere); !recovered || elsewhere.State().Len() != 1 || got != "local_file.middle" {
			t.Errorf("another machine sees %d objects and warnings of %q", elsewhere.State().Len(), got)
		}
	})
}

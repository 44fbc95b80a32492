package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

const (
	defaultInterval = 3 * time.Second
	// writeShare keeps the writes of a large state to a tenth of an apply's time.
	writeShare = 10
)

// What an apply hands to its Journal.
type (
	Edit   = journal.Edit
	Intent = journal.Intent
)

// Journal records one apply. Intend, Record and Note may be called from many goroutines.
// No method gives up when its context is cancelled: an interrupt must not lose a result.
// Until Finish returns, the session is the journal's alone.
type Journal struct {
	session *Session
	// interrupt has the state written at once, in case a kill follows.
	interrupt <-chan struct{}
	stop      chan struct{}
	writer    sync.WaitGroup

	mu sync.Mutex
	// log is nil until the first operation, so that an apply with none writes nothing.
	log *journal.File
	// state is the prior state with every edit so far. It is dirty if the store lacks some.
	state *statefile.State
	dirty bool
	// open has this run's intents. inherited finds those of earlier runs, which are in session.interrupted.
	open      journal.Intents
	inherited map[addrs.AbsResourceInstance][]Intent
	last      Intent
	failure   error
}

// BeginApply starts the journal of an apply, which must end with Finish. Before the first
// operation it writes prior with a raised serial, so that the plan cannot be applied twice.
func (s *Session) BeginApply(ctx context.Context, prior *statefile.State) *Journal {
	return &Journal{session: s, interrupt: ctx.Done(), stop: make(chan struct{}), state: prior.Clone(), open: journal.Intents{}}
}

// Intend announces a provider call, and returns once that is on disk. If it fails the call must
// not be made; after any write has failed, it always does.
func (j *Journal) Intend(ctx context.Context, addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, op plan.Op) (Intent, error) {
	j.mu.Lock()
	if err := j.start(ctx); err != nil {
		j.mu.Unlock()
		return 0, err
	}
	j.last++
	id, call := j.last, journal.Operation{Addr: addr, Deposed: deposed, Verb: journal.VerbOf(op)}
	count := j.add(journal.IntentEntry(id, call))
	j.open[id] = call
	j.mu.Unlock()

	if err := j.wait(count); err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.add(journal.Entry{Settles: j.settle(id, false)})
		return 0, err
	}
	return id, nil
}

// Record stores the result of the call that intent announced, as edits that count all or not at
// all, and returns once they are on disk. The intent is zero for edits that needed no call. A call
// whose outcome is unknown, because its provider died, is not recorded: it stays as interrupted.
//
// If Record fails, the object must not be reported complete, but it still belongs in Finish's state.
func (j *Journal) Record(ctx context.Context, intent Intent, edits ...Edit) error {
	encoded, err := journal.EncodeEdits(edits)
	j.mu.Lock()
	j.fail(err)
	if j.log == nil {
		err = j.start(ctx)
	}
	settled := j.settle(intent, len(edits) > 0)
	j.apply(edits)
	if err != nil {
		j.mu.Unlock()
		return err
	}
	count := j.add(journal.Entry{Settles: settled, Edits: encoded})
	j.mu.Unlock()
	return j.wait(count)
}

// Note stores edits that a later run would make again, such as new dependencies. They reach
// the disk with the next intent or result.
func (j *Journal) Note(edits ...Edit) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.apply(edits)
	if j.log != nil {
		encoded, err := journal.EncodeEdits(edits)
		j.fail(err)
		j.add(journal.Entry{Edits: encoded})
	}
}

// Settle ends the warnings of earlier runs for the objects that this apply has brought in line with
// the configuration. Call it before Finish if the apply had no error, with what its targets cover.
// Without it only an operation on the object itself, with a result, ends a warning.
func (j *Journal) Settle(covers func(addrs.AbsResourceInstance) bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	maps.DeleteFunc(j.session.interrupted, func(_ Intent, op journal.Operation) bool { return covers(op.Addr) })
}

// settle closes an intent and, if its call changed the state, those that earlier runs left for the object.
func (j *Journal) settle(intent Intent, changed bool) []Intent {
	call, ok := j.open[intent]
	if !ok {
		return nil
	}
	delete(j.open, intent)
	settled := []Intent{intent}
	for _, id := range j.inherited[call.Addr] {
		if changed && j.session.interrupted[id] == call {
			delete(j.session.interrupted, id)
			settled = append(settled, id)
		}
	}
	return settled
}

func (j *Journal) apply(edits []Edit) {
	for _, edit := range edits {
		edit.Apply(j.state)
		j.dirty = true
	}
}

// add queues an entry. Its caller holds mu, so that the file has edits in the order in which state got them.
func (j *Journal) add(e journal.Entry) int {
	encoded, err := json.Marshal(e)
	j.fail(err)
	if err != nil {
		encoded = []byte("{}")
	}
	return j.log.Add(encoded)
}

func (j *Journal) wait(count int) error {
	if err := j.log.Wait(count); err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		err = fmt.Errorf("cannot write the journal: %w", err)
		j.fail(err)
		return err
	}
	return nil
}

func (j *Journal) fail(err error) { j.failure = cmp.Or(j.failure, err) }

// start writes the prior state and makes the file, the first time. It gives any failure so far.
func (j *Journal) start(ctx context.Context) error {
	if j.log != nil || j.failure != nil {
		return j.failure
	}
	s, prior := j.session, j.state.Clone()
	s.settleByImport(prior)
	s.stamp(prior)
	if err := s.write(ctx, prior, s.announceInOldJournal); err != nil {
		j.fail(fmt.Errorf("cannot write the state to %s: %w", s.Location(), err))
		return j.failure
	}
	entries := append(s.carryOver(), journal.Entry{State: journal.NewCheckpoint(prior, s.stored, 0)})
	s.history = &journal.History{}
	end, err := journal.ReplaceFile(s.options.Disk, s.options.JournalPath, entries)
	if err == nil {
		j.log, err = journal.OpenFile(s.options.Disk, s.options.JournalPath, end, len(entries))
	}
	if err != nil {
		j.fail(fmt.Errorf("cannot write the journal: %w", err))
		return j.failure
	}
	j.dirty, j.last, j.inherited = false, Intent(len(s.interrupted)), map[addrs.AbsResourceInstance][]Intent{}
	for id, op := range s.interrupted {
		j.inherited[op.Addr] = append(j.inherited[op.Addr], id)
	}
	j.writer.Go(func() { j.writeAtIntervals(ctx) })
	return nil
}

// writeAtIntervals keeps the store seconds behind the journal, for when the whole machine is lost.
func (j *Journal) writeAtIntervals(ctx context.Context) {
	interval := cmp.Or(j.session.options.Interval, defaultInterval)
	for pause := interval; ; {
		select {
		case <-j.stop:
			return
		case <-j.interrupt:
			j.interrupt = nil
		case <-time.After(pause):
		}
		began := time.Now()
		if !j.writeSnapshot(ctx) {
			return
		}
		pause = max(interval, writeShare*time.Since(began))
	}
}

// writeSnapshot writes the state as it is now, while operations go on. It reports whether all is well.
func (j *Journal) writeSnapshot(ctx context.Context) bool {
	j.mu.Lock()
	if !j.dirty {
		j.mu.Unlock()
		return true
	}
	snapshot, entries := j.state.Clone(), j.log.Length()
	j.dirty = false
	j.mu.Unlock()

	j.session.stamp(snapshot)
	err := j.session.write(ctx, snapshot, func(next *statefile.State, data []byte) error {
		return j.log.Append(journal.Entry{State: journal.NewCheckpoint(next, data, entries)})
	})
	if err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.fail(fmt.Errorf("cannot write the state to %s: %w", j.session.Location(), err))
	}
	return err == nil
}

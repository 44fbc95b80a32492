package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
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
	sender

	mu sync.Mutex
	// file is nil until the first operation, so that an apply with none writes nothing.
	file *journal.File
	way  way
	// state is the prior state with every edit so far. It is dirty if the stored state lacks some.
	state *statefile.State
	dirty bool
	// open has this run's intents. inherited finds those of earlier runs, which are in session.interrupted.
	open      journal.Intents
	inherited map[addrs.AbsResourceInstance][]Intent
	// last is the highest intent so far, and early the highest that went to the store with the first state.
	last, early Intent
	// unsent are the entries that are yet to go into a piece.
	unsent [][]byte
	// delivered is the number of the file's entries that the store has, and awaited the most that anybody has waited for.
	// Nothing more is delivered once halted is set.
	delivered, awaited int
	halted             error
	progress           sync.Cond
	failure            error
}

// BeginApply starts the journal of an apply, which must end with Finish. Before the first
// operation it writes prior with a raised serial, so that the plan cannot be applied twice.
func (s *Session) BeginApply(ctx context.Context, prior *statefile.State) *Journal {
	s.interrupted = journal.Numbered(s.interrupted.Sorted())
	j := &Journal{
		session: s, way: s.keeping.way, state: prior.Clone(), open: journal.Intents{}, last: Intent(len(s.interrupted)),
		inherited: map[addrs.AbsResourceInstance][]Intent{}, sender: newSender(ctx),
	}
	j.progress.L = &j.mu
	for id, op := range s.interrupted {
		j.inherited[op.Addr] = append(j.inherited[op.Addr], id)
	}
	return j
}

// Intend announces a provider call, and returns once a crash cannot lose that. If it fails the call must
// not be made; after any write has failed for good, it always does.
func (j *Journal) Intend(ctx context.Context, addr addrs.AbsResourceInstance, deposed addrs.DeposedKey, op plan.Op) (Intent, error) {
	j.mu.Lock()
	j.last++
	id, call := j.last, journal.Operation{Addr: addr, Deposed: deposed, Verb: journal.VerbOf(op)}
	j.open[id] = call
	j.mu.Unlock()
	j.ensureStarted(ctx)

	j.mu.Lock()
	if err := j.failure; err != nil {
		delete(j.open, id)
		j.mu.Unlock()
		return 0, err
	}
	count, stored := j.add(journal.IntentEntry(id, call)), id <= j.early
	j.mu.Unlock()

	err := j.awaitFile(count)
	if err == nil && !stored {
		err = j.awaitStore(count)
	}
	if err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.add(journal.Entry{Settles: j.settle(id, false)})
		return 0, err
	}
	return id, nil
}

// Record stores the result of the call that intent announced, as edits that count all or not at all, and
// returns once a crash cannot lose them. The intent is zero for edits that needed no call. A call
// whose outcome is unknown, because its provider died, is not recorded: it stays as interrupted.
//
// If Record fails, the object must not be reported complete, but it still belongs in Finish's state.
func (j *Journal) Record(ctx context.Context, intent Intent, edits ...Edit) error {
	j.ensureStarted(ctx)
	encoded, err := journal.EncodeEdits(edits)
	j.mu.Lock()
	j.fail(err)
	if j.file == nil {
		err = j.failure
	}
	settled := j.settle(intent, len(edits) > 0)
	j.apply(edits)
	if err != nil {
		j.mu.Unlock()
		return err
	}
	count := j.add(journal.Entry{Settles: settled, Edits: encoded})
	j.mu.Unlock()
	// Even if the file fails, the store is to have the result.
	return cmp.Or(j.awaitFile(count), j.awaitStore(count))
}

// Note stores edits that a later run would make again, such as new dependencies. They are
// written with the next intent or result.
func (j *Journal) Note(edits ...Edit) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.apply(edits)
	if j.file != nil {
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

// add queues an entry, and gives the file's length with it. Its caller holds mu, so that
// the journals have edits in the order in which state got them.
func (j *Journal) add(e journal.Entry) int {
	encoded, err := json.Marshal(e)
	j.fail(err)
	if err != nil {
		encoded = []byte("{}")
	}
	if j.way == inLog {
		j.unsent = append(j.unsent, encoded)
	}
	return j.file.Add(encoded)
}

func (j *Journal) awaitFile(count int) error {
	if err := j.file.Wait(count); err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		err = fmt.Errorf("cannot write the journal: %w", err)
		j.fail(err)
		return err
	}
	return nil
}

// awaitStore returns once the store has the file's first count entries, if the way asks for that.
func (j *Journal) awaitStore(count int) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.way == inFile || j.delivered >= count {
		return nil
	}
	j.awaited = max(j.awaited, count)
	j.wake()
	for j.delivered < count {
		if j.halted != nil {
			return j.halted
		}
		j.progress.Wait()
	}
	return nil
}

func (j *Journal) fail(err error) { j.failure = cmp.Or(j.failure, err) }

package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/statefile"
)

const (
	defaultInterval = 3 * time.Second
	// writeShare keeps the writes that nobody waits for to a tenth of an apply's time.
	writeShare = 10

	// Operations that were released together come back within moments of each other. Before a trip to
	// the store, a share of the last trip's time is spent in waiting for the rest of them.
	gatherShare = 8
	leastGather = 5 * time.Millisecond
	mostGather  = 100 * time.Millisecond
)

// sender is the part of a Journal that talks to the store: first start, then one goroutine, then Finish.
type sender struct {
	run string
	// starting is set by the first operation, and started is closed once the journal has begun or failed to.
	starting atomic.Bool
	started  chan struct{}
	// interrupt has the state written at once, in case a kill follows.
	interrupt    <-chan struct{}
	stop, wanted chan struct{}
	running      sync.WaitGroup

	// pieces and logged count the pieces that have been made and the entries in them.
	pieces, logged int
	// inDoubt is a piece that the store may or may not have. It must go again as it is.
	inDoubt *journal.Piece
	// versions counts the writes of the state.
	versions int
}

func newSender(ctx context.Context) sender {
	return sender{
		run: journal.NewRunID(), interrupt: ctx.Done(),
		started: make(chan struct{}), stop: make(chan struct{}), wanted: make(chan struct{}, 1),
	}
}

func (s *sender) wake() {
	select {
	case s.wanted <- struct{}{}:
	default:
	}
}

func (j *Journal) ensureStarted(ctx context.Context) {
	if j.starting.Swap(true) {
		<-j.started
		return
	}
	defer close(j.started)
	j.start(ctx)
}

// start begins the journal in the Log, writes the prior state, and makes the file.
func (j *Journal) start(ctx context.Context) {
	s := j.session
	if s.keeping.way == inState {
		// The first intents go with the first state.
		time.Sleep(leastGather)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	prior, outdated := j.state.Clone(), slices.Clone(s.log.pieces)
	s.settleByImport(prior)
	if err := j.startStore(ctx, prior); err != nil {
		// The store may have this run's mark all the same, which Finish then takes out.
		s.behind = s.behind || s.Distant()
		j.fail(fmt.Errorf("cannot write the state to %s: %w", s.Location(), err))
		return
	}
	// What stays is only warned of again.
	_ = s.removePieces(ctx, outdated)

	entries := append(s.interrupted.Entries(), journal.Entry{State: journal.NewCheckpoint(prior, s.stored, 0)})
	s.history = &journal.History{}
	end, err := s.codec(ctx).ReplaceFile(s.options.Disk, s.options.JournalPath, entries)
	if err == nil {
		j.file, err = s.codec(ctx).OpenFile(s.options.Disk, s.options.JournalPath, end, len(entries))
	}
	if err != nil {
		s.behind = s.Distant()
		j.fail(fmt.Errorf("cannot write the journal: %w", err))
		return
	}
	j.dirty = false
	j.running.Go(func() { j.send(ctx) })
}

// startStore has no patience, as nothing is under way yet.
func (j *Journal) startStore(ctx context.Context, prior *statefile.State) error {
	s := j.session
	if j.way == inLog {
		err := j.startLog(ctx)
		if errors.Is(err, journal.ErrRefused) {
			j.way, s.log.refusal = inState, err
		} else if err != nil {
			return err
		}
	}
	mark := s.restingMark()
	if j.way != inFile {
		mark = j.mark()
	}
	if j.way == inState {
		j.early = j.last
	}
	return s.persist(ctx, 0, func() error {
		s.stamp(prior)
		return s.write(ctx, prior, mark, s.announceInOldJournal)
	})
}

// startLog first makes sure that pieces can be removed, or they would pile up for ever.
func (j *Journal) startLog(ctx context.Context) error {
	s := j.session
	if s.log.refusal != nil {
		return s.log.refusal
	}
	if err := s.removePieces(ctx, []string{j.run}); err != nil {
		return err
	}
	entries, err := journal.Encode(s.interrupted.Entries())
	if err != nil {
		return err
	}
	if err := j.cutPiece(ctx, entries); err != nil {
		return err
	}
	err = s.persist(ctx, 0, func() error { return j.appendInDoubt(ctx) })
	if errors.Is(err, journal.ErrRefused) {
		s.log.pieces = s.log.pieces[:len(s.log.pieces)-1]
	}
	return err
}

// mark is for the state as it is now. Its caller holds mu.
func (j *Journal) mark() journal.Mark {
	if j.session.options.Store.File != "" {
		return journal.Mark{}
	}
	if j.way == inLog {
		return journal.Mark{Run: j.run, Logged: true, Entries: j.logged + len(j.unsent), Open: j.session.interrupted.Sorted()}
	}
	return journal.Mark{Run: j.run, Open: journal.Distinct(j.session.interrupted.Sorted(), j.open.Sorted())}
}

// send serves those who wait for the store, and writes the state at intervals, until Finish or a failure.
func (j *Journal) send(ctx context.Context) {
	s := j.session
	interval := s.options.Interval
	if s.keeping.way == inFile {
		interval = cmp.Or(interval, defaultInterval)
	}
	var tick <-chan time.Time
	if interval > 0 {
		tick = time.After(interval)
	}
	for trip := time.Duration(0); ; {
		var err error
		select {
		case <-j.stop:
			return
		case <-j.wanted:
			if !j.isAwaited() {
				continue
			}
			time.Sleep(min(max(trip/gatherShare, leastGather), mostGather))
			began := time.Now()
			err = s.persist(ctx, s.keeping.patience, func() error { return j.deliver(ctx) })
			trip = time.Since(began)
		case <-j.interrupt:
			j.interrupt = nil
			j.waitForStoreFromNow()
			err = s.persist(ctx, 0, func() error { return j.writeIfDirty(ctx) })
		case <-tick:
			began := time.Now()
			err = s.persist(ctx, s.keeping.patience, func() error { return j.writeIfDirty(ctx) })
			tick = time.After(max(interval, writeShare*time.Since(began)))
		}
		if err != nil {
			j.halt(err)
			return
		}
	}
}

// waitForStoreFromNow is for an interrupt, after which the machine may go at any moment.
func (j *Journal) waitForStoreFromNow() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.way == inFile && j.session.options.Store.File == "" {
		j.way, j.dirty = inState, true
	}
}

func (j *Journal) halt(cause error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.halted = fmt.Errorf("cannot write the state to %s: %w", j.session.Location(), cause)
	j.fail(j.halted)
	j.progress.Broadcast()
}

func (j *Journal) isAwaited() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.awaited > j.delivered
}

// deliver gets all entries so far to the store.
func (j *Journal) deliver(ctx context.Context) error {
	j.mu.Lock()
	way := j.way
	j.mu.Unlock()
	if way == inLog {
		err := j.appendUnsent(ctx)
		if !errors.Is(err, journal.ErrRefused) {
			return err
		}
		j.mu.Lock()
		j.way, j.unsent, j.session.log.refusal = inState, nil, err
		j.mu.Unlock()
	}
	return j.writeState(ctx)
}

func (j *Journal) appendUnsent(ctx context.Context) error {
	if err := j.appendInDoubt(ctx); err != nil {
		return err
	}
	count, err := j.cutUnsent(ctx)
	if err != nil {
		return err
	}
	if err := j.appendInDoubt(ctx); err != nil {
		return err
	}
	j.reached(count)
	return nil
}

// cutUnsent makes a piece of the entries that are in none, and gives the file's length with them.
func (j *Journal) cutUnsent(ctx context.Context) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.unsent) > 0 {
		if err := j.cutPiece(ctx, j.unsent); err != nil {
			return 0, err
		}
		j.unsent = nil
	}
	return j.file.Length(), nil
}

func (j *Journal) cutPiece(ctx context.Context, entries [][]byte) error {
	piece, err := j.session.codec(ctx).NewPiece(j.run, j.pieces, entries)
	if err != nil {
		return err
	}
	j.inDoubt, j.pieces, j.logged = &piece, j.pieces+1, j.logged+len(entries)
	j.session.log.pieces = append(j.session.log.pieces, piece.Name)
	return nil
}

func (j *Journal) appendInDoubt(ctx context.Context) error {
	if j.inDoubt == nil {
		return nil
	}
	err := j.session.appendPiece(ctx, *j.inDoubt)
	if err == nil {
		j.inDoubt = nil
	}
	return err
}

// leaveInLog is the last act of a run that may no longer write the state. Later runs find its results in the Log,
// and replay them or name them. Each Append is bound to report that the run is ousted.
func (j *Journal) leaveInLog(ctx context.Context) {
	if j.way != inLog || j.file == nil {
		return
	}
	leave := func(ctx context.Context) error { return j.session.options.Store.Log.Append(ctx, *j.inDoubt) }
	for range 2 {
		if j.inDoubt != nil {
			_ = j.session.callWithoutLock(ctx, leave)
		}
		j.inDoubt = nil
		_, _ = j.cutUnsent(ctx)
	}
}

func (j *Journal) reached(count int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.delivered = max(j.delivered, count)
	j.progress.Broadcast()
}

func (j *Journal) writeIfDirty(ctx context.Context) error {
	j.mu.Lock()
	dirty := j.dirty
	j.mu.Unlock()
	if !dirty {
		return nil
	}
	return j.writeState(ctx)
}

// writeState writes the state as it is now, while operations go on. Each try has a new serial, as some servers demand.
func (j *Journal) writeState(ctx context.Context) error {
	j.mu.Lock()
	snapshot, mark, count := j.state.Clone(), j.mark(), j.file.Length()
	j.dirty = false
	j.mu.Unlock()

	s := j.session
	s.stamp(snapshot)
	err := s.write(ctx, snapshot, mark, func(_ context.Context, next *statefile.State, data []byte) error {
		err := j.file.Append(journal.Entry{State: journal.NewCheckpoint(next, data, count)})
		if s.Distant() {
			// The mark tells readers that the file is outdated, and the next operation meets the fault.
			return nil
		}
		return err
	})
	if err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.dirty = true
		return err
	}
	j.versions++
	if !mark.Logged {
		j.reached(count)
	}
	return nil
}

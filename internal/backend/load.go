package backend

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// logReads is how often a reader with no lock looks at a state and a Log that do not fit.
const logReads = 3

// logContents is what a session knows of the store's Log.
type logContents struct {
	// pieces names all that a write of the state outdates, and unapplied those that were set aside for good.
	pieces, unapplied []string
	// stray are the runs that do not continue the stored state, and have results that it lacks.
	stray []*journal.Run
	// refusal is why the Log is not to be used.
	refusal error
	// The state's mark names a journal that was not replayed: it is gone, or unread for the refusal.
	gone, unread bool
}

// load reads the journal file before the state, so that an apply under way cannot finish between the
// two and leave an old state with no journal. If a journal does not fit, one has moved on: read again.
func (s *Session) load(ctx context.Context) hcl.Diagnostics {
	var previous []byte
	for try := 1; ; try++ {
		file, err := disk.ReadIfExists(s.options.JournalPath)
		if err != nil {
			return diag.Errorf("Cannot read the journal", "%s.", err)
		}
		runs, diags := s.loadStore(ctx)
		if diags.HasErrors() {
			return diags
		}
		diags = s.loadFile(ctx, file)
		if !diags.HasErrors() {
			s.replay(runs)
		}
		fileFits := !diags.HasErrors() && !s.stray || bytes.Equal(file, previous)
		logFits := !s.log.gone && len(s.log.stray) == 0 || try >= logReads
		if fileFits && logFits || s.options.Locking != nil {
			return append(diags, s.unreplayedWarning()...)
		}
		previous = file
	}
}

// loadStore reads the state and the Log. A reader needs the Log only if the state says so. A writer must also
// find a journal whose mark another tool has dropped, so it always asks, and does not wait for the state first.
func (s *Session) loadStore(ctx context.Context) ([]*journal.Run, hcl.Diagnostics) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var pieces []journal.Piece
	var logErr error
	readLog := func() {
		if log := s.options.Store.Log; log != nil {
			pieces, logErr = log.Read(ctx)
		}
	}
	var beside sync.WaitGroup
	if !s.options.ReadOnly {
		beside.Go(readLog)
	}
	err := s.loadState(ctx)
	beside.Wait()
	if err != nil {
		return nil, diag.Errorf("Cannot read the state", "%s: %s.", s.Location(), strings.TrimSuffix(err.Error(), "."))
	}
	if s.options.ReadOnly && s.mark.Logged {
		readLog()
	}
	if errors.Is(logErr, journal.ErrRefused) {
		s.log.refusal = logErr
	} else if logErr != nil {
		return nil, diag.Errorf("Cannot read the journal", "It is kept beside %s: %s.", s.Location(), logErr)
	}
	runs, unapplied, err := s.codec(ctx).ParseRuns(pieces)
	if err != nil {
		return nil, diag.Errorf("Cannot read the journal", "It is kept beside %s, and has %s.\n\nIt may record objects that the "+
			"state does not have. Look through that piece, then delete it to go on without it.", s.Location(), err)
	}
	s.log.unapplied = unapplied
	return runs, nil
}

func (s *Session) loadState(ctx context.Context) error {
	raw, err := s.options.Store.Read(ctx)
	if err != nil {
		return err
	}
	data, current, err := s.unseal(ctx, raw)
	if err != nil {
		return err
	}
	s.sealed, s.byFallback = nil, !current
	if s.options.Cipher != nil && !bytes.Equal(raw, data) {
		s.sealed = raw
	}
	state, err := statefile.Decode(data)
	if err != nil {
		return err
	}
	s.stored, s.state, s.old = data, state, !s.options.ReadOnly && state.IsLegacy()
	s.history, s.stray, s.behind, s.log = nil, false, false, logContents{}
	s.mark, err = journal.ReadMark(data)
	return err
}

func (s *Session) loadFile(ctx context.Context, data []byte) hcl.Diagnostics {
	if len(data) == 0 {
		return nil
	}
	h, err := s.codec(ctx).Parse(data)
	if err != nil {
		return diag.Errorf("Cannot read the journal", "%s: %s.\n\nIt may record objects that the state does not have. "+
			"It is text: look through it, then move it elsewhere to go on without it.", s.options.JournalPath, err)
	}
	s.history = h
	// A state that was announced may have reached a file of its own, or a reader.
	for _, c := range h.Checkpoints {
		if c.Lineage == s.state.Lineage {
			s.serial = max(s.serial, c.Serial)
		}
	}
	return nil
}

// account is what one source says has happened since the stored state was written.
type account struct {
	results journal.Results
	open    []journal.Operation
}

// replay adds the journals to the stored state. The mark, the Log and the file may each tell of the run that wrote
// that state, and the one that goes furthest counts. Of any other run only the interrupted operations are taken on.
func (s *Session) replay(runs []*journal.Run) {
	latest, found := account{open: s.mark.Open}, !s.mark.Logged
	var others []journal.Operation
	for _, run := range runs {
		s.log.pieces = append(s.log.pieces, run.Names...)
		switch {
		case run.ID == s.mark.Run && !s.mark.Logged:
			// The run went on in the state itself.
		case run.ID == s.mark.Run && run.Whole:
			latest, found = account{run.After(s.mark.Entries), run.Open.Sorted()}, true
		default:
			others = append(others, run.Open.Sorted()...)
			if len(run.MissingFrom(s.state)) > 0 {
				s.log.stray = append(s.log.stray, run)
			}
		}
	}
	if h := s.history; h != nil {
		from := h.Match(s.state, s.stored, s.mark)
		switch {
		case from == nil && h.IsOf(s.mark):
			// The file is an earlier copy, or could not be written to the end.
		case from == nil:
			s.stray, others = h.HasEdits(), append(others, h.Open.Sorted()...)
		case !h.IsOf(s.mark):
			others = append(others, h.Open.Sorted()...)
			if results := h.After(from.Entries); len(results) > len(latest.results) {
				latest.results = results
			}
		default:
			latest, found = furthest(latest, account{h.After(from.Entries), h.Open.Sorted()}), true
		}
	}
	latest.results.Replay(s.state)
	s.replayed, s.behind = len(latest.results), len(latest.results) > 0
	s.interrupted = journal.Numbered(latest.open, others)
	s.log.gone, s.log.unread = !found && s.log.refusal == nil, !found && s.log.refusal != nil
}

// furthest chooses between two accounts of one run. With the same results, either may lack the last intents.
func furthest(a, b account) account {
	switch {
	case len(a.results) > len(b.results):
		return a
	case len(b.results) > len(a.results):
		return b
	}
	return account{a.results, slices.Concat(a.open, b.open)}
}

func (s *Session) unreplayedWarning() hcl.Diagnostics {
	switch {
	case s.log.unread:
		return diag.Warningf("The state has a journal that cannot be read", "An apply that writes %s is under way or was interrupted, "+
			"and %s.\n\nThe state may lack what that apply has done, so this run will not write it. If the apply has ended, run "+
			"\"tfhost state recover\" with its credentials.", s.Location(), s.log.refusal)
	case s.log.gone:
		return diag.Warningf("The journal of an interrupted apply is missing", "%s was written by an apply that did not finish, and the "+
			"journal that it names is not beside it, or not all of it. The state may lack objects that the apply created.", s.Location())
	}
	return nil
}

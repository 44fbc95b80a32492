package backend

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// Options say which state to open, and where its side files lie.
type Options struct {
	Store statefile.Store
	// Source, if it is set, gives the state to start from in place of Store's.
	Source *statefile.State
	// ReadOnly sessions take no lock and never write. Other sessions lock unless Locking is nil.
	ReadOnly bool
	Locking  *Locking

	Disk disk.FS
	// JournalPath is the journal's file. OriginalPath takes an old state before it is first
	// rewritten, and ErroredPath one that the store would not take.
	JournalPath, OriginalPath, ErroredPath string
	// Interval is the least time between two writes of the state during an apply. Zero means three seconds.
	Interval time.Duration
}

// Session is one run's hold on a state. It is used by one goroutine at a time.
type Session struct {
	options Options
	users   int
	closers []func() error

	// stored is the store's bytes. state is what they say with the journal replayed; it is never changed.
	stored []byte
	state  *statefile.State
	// behind says that the store does not have state.
	behind bool
	// old says that stored is in a form that the next write destroys, and has no backup yet.
	old bool
	// original is that backup's path.
	original string
	// serial is the highest that any state of this session has had.
	serial uint64

	// history is the journal on disk, or nil. A stray one continues another state than the stored one.
	history *journal.History
	stray   bool
	// interrupted are the operations that were under way when earlier runs ended.
	interrupted journal.Intents
	warned      bool
	// abandoned says that an apply could not be saved. The session then writes no more.
	abandoned bool
}

// Open takes the lock, reads the state and replays the journal. It writes nothing.
func Open(ctx context.Context, options Options) (*Session, hcl.Diagnostics) {
	if options.ReadOnly {
		options.Locking = nil
	}
	s := &Session{options: options, users: 1, interrupted: journal.Intents{}}
	if options.Locking != nil {
		if diags := options.Locking.acquire(ctx, options.Store); diags.HasErrors() {
			return nil, diags
		}
	}
	diags := s.load(ctx)
	if !diags.HasErrors() && options.Source != nil {
		diags = s.startFrom(options.Source)
	}
	if diags.HasErrors() {
		return nil, append(diags, s.Close(ctx)...)
	}
	s.serial = max(s.serial, s.state.Serial)
	return s, nil
}

// load reads the journal before the state, so that an apply under way cannot finish between the
// two and leave an old state with no journal. If they do not fit, one has moved on: read again.
func (s *Session) load(ctx context.Context) hcl.Diagnostics {
	var previous []byte
	for {
		file, err := disk.ReadIfExists(s.options.JournalPath)
		if err != nil {
			return diag.Errorf("Cannot read the journal", "%s.", err)
		}
		diags := s.loadState(ctx)
		if diags.HasErrors() {
			return diags
		}
		diags = s.loadJournal(file)
		if !diags.HasErrors() && !s.stray || s.options.Locking != nil || bytes.Equal(file, previous) {
			return diags
		}
		previous = file
	}
}

func (s *Session) loadState(ctx context.Context) hcl.Diagnostics {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var err error
	s.stored, err = s.options.Store.Read(ctx)
	if err == nil {
		s.state, err = statefile.Decode(s.stored)
	}
	if err != nil {
		return diag.Errorf("Cannot read the state", "%s: %s.", s.Location(), strings.TrimSuffix(err.Error(), "."))
	}
	s.old = !s.options.ReadOnly && s.state.IsLegacy()
	s.history, s.stray, s.behind, s.interrupted = nil, false, false, journal.Intents{}
	return nil
}

func (s *Session) loadJournal(data []byte) hcl.Diagnostics {
	if len(data) == 0 {
		return nil
	}
	h, err := journal.Parse(data)
	if err != nil {
		return diag.Errorf("Cannot read the journal", "%s: %s.\n\nIt may record objects that the state does not have. "+
			"It is text: look through it, then move it elsewhere to go on without it.", s.options.JournalPath, err)
	}
	s.history, s.interrupted = h, h.Open
	if from := h.Match(s.state, s.stored); from != nil {
		s.behind = h.Replay(from, s.state)
	} else {
		s.stray = h.HasEdits()
	}
	// A state that was announced may have reached a file of its own, or a reader.
	for _, c := range h.Checkpoints {
		if c.Lineage == s.state.Lineage {
			s.serial = max(s.serial, c.Serial)
		}
	}
	return nil
}

func (s *Session) startFrom(source *statefile.State) hcl.Diagnostics {
	if s.behind {
		return diag.Errorf("The output state has a journal", "An apply that wrote to %[1]s did not finish, and starting "+
			"from another state would lose what it did. Run \"tfhost state recover -state=%[1]s\" first.", s.Location())
	}
	s.serial, s.state, s.behind = max(s.serial, s.state.Serial), source, true
	return nil
}

// Location names the store.
func (s *Session) Location() string { return s.options.Store.Location() }

// State gives the state, with the journal replayed. The caller may change it, but not its objects.
func (s *Session) State() *statefile.State {
	if s.options.ReadOnly {
		return s.state
	}
	return s.state.Clone()
}

// Stored gives the store's bytes, which lack what only the journal has. There are none if there is no state.
func (s *Session) Stored() []byte { return s.stored }

// Original is where this session has kept the state as it was before an upgrade, or nothing.
func (s *Session) Original() string { return s.original }

// Behind reports whether State has something that the store does not.
func (s *Session) Behind() bool { return s.behind }

// Warnings tell of interrupted operations, and of a journal that could not be replayed.
// Only the first call gives them, so that a plan and its apply do not both.
func (s *Session) Warnings() hcl.Diagnostics {
	if s.warned {
		return nil
	}
	s.warned = true
	return append(s.strayWarning(), s.interrupted.Warnings()...)
}

func (s *Session) strayWarning() hcl.Diagnostics {
	if !s.stray {
		return nil
	}
	missing := s.history.MissingFrom(s.state)
	if len(missing) == 0 {
		return nil
	}
	return diag.Warningf("The state lacks objects of an interrupted apply",
		"An apply was interrupted, and something else has written %s since, so its journal cannot be replayed. "+
			"The journal has these objects, and the state does not:\n\n  %s\n\nImport or delete those that still exist. "+
			"Their attributes are in %s, which the next write of the state renames to %s.",
		s.Location(), strings.Join(missing, "\n  "), s.options.JournalPath, s.asidePath())
}

func (s *Session) asidePath() string { return unusedPath(s.options.JournalPath + ".unapplied") }

// Share gives the session to one more user, who must close it too.
func (s *Session) Share() *Session {
	s.users++
	return s
}

// OnClose has the last Close call release, after it has released the lock.
func (s *Session) OnClose(release func() error) { s.closers = append(s.closers, release) }

// Close releases the lock when the last user calls it, even if ctx is cancelled.
func (s *Session) Close(ctx context.Context) (diags hcl.Diagnostics) {
	s.users--
	if s.users != 0 {
		return nil
	}
	if s.options.Locking != nil {
		diags = s.options.Locking.release(ctx, s.options.Store)
	}
	for _, release := range s.closers {
		diags = append(diags, diag.FromError("Cannot close the backend", release())...)
	}
	return diags
}

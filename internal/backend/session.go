package backend

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/statefile"
)

// Options say which state to open, and where its side files lie.
type Options struct {
	Store Store
	// Cipher, if it is set, encrypts and decrypts all that the session stores.
	Cipher Cipher
	// Source, if it is set, gives the state to start from in place of Store's.
	Source *statefile.State
	// ReadOnly sessions take no lock and never write. Other sessions lock unless Locking is nil.
	ReadOnly bool
	Locking  *Locking

	Disk disk.FS
	// JournalPath is the journal's file. OriginalPath takes an old state before it is first
	// rewritten, and ErroredPath one that the store would not take.
	JournalPath, OriginalPath, ErroredPath string
	// Interval is the least time between two writes of the state during an apply that no operation waits for.
	// Zero means three seconds, or never if the journal is in the store's Log.
	Interval time.Duration
	// Env has the settings TFHOST_JOURNAL and TFHOST_STORE_TIMEOUT.
	Env environ.Env
}

// Session is one run's hold on a state. It is used by one goroutine at a time.
type Session struct {
	options Options
	keeping keeping
	users   int
	closers []func() error

	// calls keeps a Departure from using the store at the same time. yielded says that it has released the lock.
	calls   sync.Mutex
	yielded bool
	// unwatch, if it is set, takes the session from its Departure.
	unwatch func()

	// sealed is the store's bytes if they are encrypted. byFallback says that a write would use another method than they have.
	sealed     []byte
	byFallback bool
	// stored is the store's bytes, decrypted. state is what they say with the journal replayed; it is never changed.
	stored []byte
	state  *statefile.State
	mark   journal.Mark
	// behind says that stored is not state. replayed is the number of results that a journal added when it was read.
	behind   bool
	replayed int
	// old says that stored is in a form that the next write destroys, and has no backup yet.
	old bool
	// original is that backup's path.
	original string
	// serial is the highest that any state of this session has had.
	serial uint64

	// history is the journal on disk, or nil. A stray one continues another state than the stored one.
	history *journal.History
	stray   bool
	// log is what the store's Log holds.
	log logContents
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
	keeping, err := keepingOf(options)
	if err != nil {
		return nil, diag.Errorf("Invalid setting", "%s.", err)
	}
	s := &Session{options: options, keeping: keeping, users: 1, interrupted: journal.Intents{}}
	if options.Locking != nil {
		if diags := options.Locking.acquire(ctx, options); diags.HasErrors() {
			return nil, diags
		}
	}
	diags := s.load(ctx)
	if !diags.HasErrors() && options.Source != nil {
		diags = s.startFrom(options.Source)
	}
	if !diags.HasErrors() {
		diags = append(diags, s.readyCipher(ctx)...)
	}
	if diags.HasErrors() {
		return nil, append(diags, s.Close(ctx)...)
	}
	s.serial = max(s.serial, s.state.Serial)
	s.watchDeparture(ctx)
	return s, diags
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

// Distant reports whether an apply waits for a server at each intent and result.
func (s *Session) Distant() bool { return s.keeping.way != inFile }

// State gives the state, with the journal replayed. The caller may change it, but not its objects.
func (s *Session) State() *statefile.State {
	if s.options.ReadOnly {
		return s.state
	}
	return s.state.Clone()
}

// Stored gives the store's bytes, decrypted, which lack what only the journal has. There are none if there is no state.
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

// Interrupted lists the operations that were under way when a run ended, and have no result.
func (s *Session) Interrupted() []journal.Operation { return s.interrupted.Sorted() }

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
	if s.unwatch != nil {
		s.unwatch()
	}
	if s.options.Locking != nil {
		diags = s.options.Locking.release(ctx, s.options.Store)
	}
	for _, release := range s.closers {
		diags = append(diags, diag.FromError("Cannot close the backend", release())...)
	}
	return diags
}

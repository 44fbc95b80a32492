package backend

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime"

	"github.com/google/uuid"
	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// Save writes a state, unless the store already has the same, and folds the journal in.
// It sets the lineage, serial and version of next. It does not stop when ctx is cancelled.
func (s *Session) Save(ctx context.Context, next *statefile.State) hcl.Diagnostics {
	s.settleByImport(next)
	if s.has(next) {
		next.Lineage, next.Serial, next.TerraformVersion = s.state.Lineage, s.state.Serial, s.state.TerraformVersion
		s.tidyJournal()
		return nil
	}
	s.stamp(next)
	return s.commit(ctx, next)
}

// SaveChecked is Save for a state that has changed, if check accepts its bytes.
func (s *Session) SaveChecked(ctx context.Context, next *statefile.State, check func(data []byte) error) hcl.Diagnostics {
	s.stamp(next)
	err := s.write(ctx, next.Clone(), func(state *statefile.State, data []byte) error {
		if err := check(data); err != nil {
			return err
		}
		return s.announceInOldJournal(state, data)
	})
	if err != nil {
		return diag.Errorf("Cannot write the state", "%s: %s.", s.Location(), err)
	}
	s.tidyJournal()
	return nil
}

// Overwrite stores bytes as they are, such as a state for an older release. What the store held goes
// to a backup that is never overwritten. Afterwards the session can only be closed.
func (s *Session) Overwrite(ctx context.Context, data []byte) hcl.Diagnostics {
	var err error
	switch {
	case s.behind || s.stray:
		err = errors.New(`it has the journal of an interrupted apply. Run "tfhost state recover" on it first`)
	case bytes.Equal(s.stored, data):
		return nil
	case len(s.stored) > 0:
		err = s.keepOriginal()
	}
	if err == nil {
		err, s.abandoned = s.options.Store.Write(context.WithoutCancel(ctx), data), true
	}
	if err != nil {
		return diag.Errorf("Cannot write the state", "%s: %s.", s.Location(), err)
	}
	return nil
}

// Replace writes a state with the lineage and serial that it has, as `state push` does.
// Only for a store that keeps serials does it raise the serial.
func (s *Session) Replace(ctx context.Context, next *statefile.State) hcl.Diagnostics {
	s.settleByImport(next)
	if next.Lineage == "" {
		next.Lineage = cmp.Or(s.state.Lineage, uuid.NewString())
	}
	next.Serial = s.servedSerial(next.Serial)
	next.TerraformVersion, s.serial = compat.TerraformVersion, next.Serial
	return s.commit(ctx, next)
}

// Recover folds the journal in and changes nothing else. It reports whether there was anything to fold.
func (s *Session) Recover(ctx context.Context) (bool, hcl.Diagnostics) {
	if s.strayWarning() != nil {
		return false, diag.Errorf("Cannot recover the state", "Something else has written %s since the apply was interrupted, "+
			"so the journal does not continue it. Nothing has been changed.", s.Location())
	}
	if !s.behind {
		s.tidyJournal()
		return false, nil
	}
	// With the serial that readers have seen, a plan that was made since the crash stays good.
	diags := s.commit(ctx, s.State())
	return !diags.HasErrors(), diags
}

// Delete removes the session's workspace from its backend, and the journal with it.
func (s *Session) Delete(ctx context.Context, from Backend, workspace string) hcl.Diagnostics {
	if runtime.GOOS == "windows" {
		// There a locked file cannot be removed.
		_ = s.options.Store.Unlock(ctx)
	}
	err := from.DeleteWorkspace(ctx, workspace)
	if err == nil {
		err = s.options.Disk.Remove(s.options.JournalPath)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	return diag.FromError("Cannot delete the workspace", err)
}

// KeepOriginal has the next write put the stored bytes in a backup that is never overwritten,
// as the first write over an old state does by itself.
func (s *Session) KeepOriginal() { s.old = true }

func (s *Session) keepOriginal() error {
	path, err := keep(s.options.Disk, s.options.OriginalPath, s.stored)
	if err != nil {
		return fmt.Errorf("keep the state as it is before its upgrade: %w", err)
	}
	s.old, s.original = false, path
	return nil
}

// has reports whether the store holds what writing next would put there.
func (s *Session) has(next *statefile.State) bool {
	origin := s.state.Origin
	oldSpelling := origin.BareProviders || origin.Format != 0 && origin.Format < 4
	return len(s.stored) > 0 && !s.behind && !oldSpelling && s.state.SameContent(next)
}

// stamp makes next the successor of every state so far.
func (s *Session) stamp(next *statefile.State) {
	s.serial++
	next.Lineage = cmp.Or(s.state.Lineage, next.Lineage)
	if next.Lineage == "" {
		next.Lineage = uuid.NewString()
	}
	next.Serial, next.TerraformVersion = s.serial, compat.TerraformVersion
}

// settleByImport drops the interrupted creations whose objects next adds to the state.
func (s *Session) settleByImport(next *statefile.State) {
	maps.DeleteFunc(s.interrupted, func(_ Intent, op journal.Operation) bool {
		return op.Verb == journal.VerbCreate && s.state.Object(op.Addr, op.Deposed) == nil && next.Object(op.Addr, op.Deposed) != nil
	})
}

func (s *Session) commit(ctx context.Context, next *statefile.State) hcl.Diagnostics {
	if err := s.write(ctx, next.Clone(), s.announceInOldJournal); err != nil {
		return diag.Errorf("Cannot write the state", "%s: %s.", s.Location(), err)
	}
	s.tidyJournal()
	return nil
}

// announcer is shown a state and its bytes before they are written.
type announcer func(*statefile.State, []byte) error

// write hands a state to the store. It takes over next.
func (s *Session) write(ctx context.Context, next *statefile.State, announce announcer) error {
	var backup errgroup.Group
	if s.old {
		backup.Go(s.keepOriginal)
	}
	next.Origin = statefile.Origin{}
	data, err := statefile.Encode(next)
	err = cmp.Or(backup.Wait(), err)
	if err != nil {
		return err
	}
	return s.writeBytes(ctx, next, data, announce)
}

func (s *Session) writeBytes(ctx context.Context, next *statefile.State, data []byte, announce announcer) error {
	switch {
	case s.options.ReadOnly:
		return errors.New("it was opened only for reading")
	case s.abandoned:
		return errors.New("the last apply could not be saved, so the state must be opened again")
	}
	if err := announce(next, data); err != nil {
		return err
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if err := s.options.Store.Write(ctx, data); err != nil {
		return err
	}
	s.stored, s.state, s.behind = data, next, false
	return nil
}

// announceInOldJournal keeps the journal of an earlier run true of the state that is about to be
// written. A stray one is set aside, with its open intents left in its place.
func (s *Session) announceInOldJournal(next *statefile.State, data []byte) error {
	if s.stray {
		return s.setJournalAside()
	}
	if s.history == nil || !s.history.HasEdits() {
		return nil
	}
	return s.history.Announce(s.options.Disk, s.options.JournalPath, next, data)
}

func (s *Session) setJournalAside() error {
	data, err := disk.ReadIfExists(s.options.JournalPath)
	if err != nil {
		return err
	}
	if _, err := keep(s.options.Disk, s.asidePath(), bytes.TrimRight(data, "\x00")); err != nil {
		return err
	}
	s.stray = false
	return s.shrinkJournal()
}

// tidyJournal is for when the store has all that the journal has. If it fails, what is left
// on disk is still true, and the next write tries again.
func (s *Session) tidyJournal() {
	if s.history != nil && !s.stray && !s.options.ReadOnly {
		_ = s.shrinkJournal()
	}
}

// shrinkJournal leaves only the interrupted operations in the journal, or no journal.
func (s *Session) shrinkJournal() (err error) {
	if len(s.interrupted) == 0 {
		err = s.options.Disk.Remove(s.options.JournalPath)
		if err == nil {
			s.history = nil
		}
		return err
	}
	_, err = journal.ReplaceFile(s.options.Disk, s.options.JournalPath, s.carryOver())
	if err == nil {
		s.history = &journal.History{}
	}
	return err
}

// carryOver numbers the interrupted operations afresh, from 1, and gives their entries for a new journal.
func (s *Session) carryOver() []journal.Entry {
	var entries []journal.Entry
	ops := s.interrupted.Sorted()
	s.interrupted = journal.Intents{}
	for i, op := range ops {
		s.interrupted[Intent(i+1)] = op
		entries = append(entries, journal.IntentEntry(Intent(i+1), op))
	}
	return entries
}

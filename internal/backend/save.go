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
	"slices"

	"github.com/google/uuid"
	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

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
		s.tidyJournal(ctx)
		return nil
	}
	s.stamp(next)
	return s.commit(ctx, next)
}

// SaveChecked is Save for a state that has changed, if check accepts its bytes.
func (s *Session) SaveChecked(ctx context.Context, next *statefile.State, check func(data []byte) error) hcl.Diagnostics {
	s.stamp(next)
	err := s.write(ctx, next.Clone(), s.restingMark(), func(ctx context.Context, state *statefile.State, data []byte) error {
		if err := check(data); err != nil {
			return err
		}
		return s.announceInOldJournal(ctx, state, data)
	})
	if err != nil {
		return diag.Errorf("Cannot write the state", "%s: %s.", s.Location(), err)
	}
	s.tidyJournal(ctx)
	return nil
}

// Overwrite stores bytes as they are, such as a state for an older release. What the store held goes
// to a backup that is never overwritten. Afterwards the session can only be closed.
func (s *Session) Overwrite(ctx context.Context, data []byte) hcl.Diagnostics {
	return s.overwrite(ctx, data, !s.Encrypts())
}

// OverwriteInClear is Overwrite without the session's encryption, for a tool that has none. The backup is still encrypted.
func (s *Session) OverwriteInClear(ctx context.Context, data []byte) hcl.Diagnostics {
	return s.overwrite(ctx, data, true)
}

func (s *Session) overwrite(ctx context.Context, data []byte, inClear bool) hcl.Diagnostics {
	rightForm := inClear && !s.Encrypted() || !inClear && !s.byFallback
	var err error
	switch {
	case s.behind || s.stray || s.mark.Logged || len(s.log.stray) > 0:
		err = errors.New(`it has the journal of an interrupted apply. Run "tfhost state recover" on it first`)
	case bytes.Equal(s.stored, data) && rightForm:
		return nil
	case len(s.stored) > 0:
		err = s.keepOriginal(ctx)
	}
	if err == nil {
		err, s.abandoned = s.writeToStore(ctx, data, inClear), true
	}
	if err != nil {
		return diag.Errorf("Cannot write the state", "%s: %s.", s.Location(), err)
	}
	if len(s.mark.Open) > 0 {
		// They went with the mark.
		s.tidyJournal(ctx)
	}
	return nil
}

// Replace writes a state with the lineage and serial that it has, as `state push` does.
// Only for a store that keeps serials does it raise the serial.
func (s *Session) Replace(ctx context.Context, next *statefile.State) hcl.Diagnostics {
	s.settleByImport(next)
	// This is the way past a journal that cannot be read. It stays in the store for those who can.
	s.log.unread = false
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
	if !s.behind && s.markIsAtRest() {
		s.tidyJournal(ctx)
		return false, nil
	}
	// With the serial that readers have seen, a plan that was made since the crash stays good.
	next, behind := s.State(), s.behind
	if !behind {
		s.stamp(next)
	}
	diags := s.commit(ctx, next)
	return behind && !diags.HasErrors(), diags
}

// Delete removes the session's workspace from its backend, and the journal with it.
func (s *Session) Delete(ctx context.Context, from Backend, workspace string) hcl.Diagnostics {
	if runtime.GOOS == "windows" {
		// There a locked file cannot be removed.
		_ = s.options.Store.Unlock(ctx)
	}
	err := from.DeleteWorkspace(ctx, workspace)
	if err == nil {
		err = s.removePieces(ctx, slices.Concat(s.log.pieces, s.log.unapplied))
	}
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

func (s *Session) keepOriginal(ctx context.Context) error {
	path, err := s.keepBackup(ctx, s.options.OriginalPath)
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
	return len(s.stored) > 0 && !s.behind && !s.byFallback && s.markIsAtRest() && !oldSpelling && s.state.SameContent(next)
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
	if err := s.write(ctx, next.Clone(), s.restingMark(), s.announceInOldJournal); err != nil {
		return diag.Errorf("Cannot write the state", "%s: %s.", s.Location(), err)
	}
	s.tidyJournal(ctx)
	return nil
}

// announcer is shown a state and its bytes before they are written.
type announcer func(context.Context, *statefile.State, []byte) error

// write hands a state to the store. It takes over next.
func (s *Session) write(ctx context.Context, next *statefile.State, mark journal.Mark, announce announcer) error {
	var backup errgroup.Group
	if s.old {
		backup.Go(func() error { return s.keepOriginal(ctx) })
	}
	next.Origin = statefile.Origin{}
	data, err := statefile.Encode(next)
	err = cmp.Or(backup.Wait(), err)
	if err != nil {
		return err
	}
	return s.writeBytes(ctx, next, data, mark, announce)
}

func (s *Session) writeBytes(ctx context.Context, next *statefile.State, data []byte, mark journal.Mark, announce announcer) error {
	switch {
	case s.options.ReadOnly:
		return errors.New("it was opened only for reading")
	case s.abandoned:
		return errors.New("the last apply could not be saved, so the state must be opened again")
	case s.log.unread:
		return errors.New("it has a journal that this run may not read, and a write would pass over what that records")
	}
	data, err := mark.Into(data)
	if err != nil {
		return err
	}
	if err := s.setRunsAside(ctx); err != nil {
		return err
	}
	if err := announce(ctx, next, data); err != nil {
		return err
	}
	if err := s.writeToStore(ctx, data, false); err != nil {
		return err
	}
	s.stored, s.state, s.mark, s.behind = data, next, mark, false
	return nil
}

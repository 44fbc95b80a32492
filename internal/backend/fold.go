package backend

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// restingMark is the mark of a state that no apply is changing. It has only the interrupted operations.
func (s *Session) restingMark() journal.Mark {
	if s.options.Store.File != "" || len(s.interrupted) == 0 {
		return journal.Mark{}
	}
	return journal.Mark{Run: journal.NewRunID(), Open: s.interrupted.Sorted()}
}

// markIsAtRest reports whether the stored state's mark says what a write would have it say.
func (s *Session) markIsAtRest() bool {
	rest := s.restingMark()
	return !s.mark.Logged && (s.mark.Run == "") == (rest.Run == "") && slices.Equal(s.mark.Open, rest.Open)
}

// announceInOldJournal keeps the journal file of an earlier run true of the state that is about to be
// written. A stray one is set aside, with its open intents left in its place.
func (s *Session) announceInOldJournal(ctx context.Context, next *statefile.State, data []byte) error {
	if s.stray {
		return s.setFileAside(ctx)
	}
	if s.history == nil || !s.history.HasEdits() {
		return nil
	}
	return s.history.Announce(s.codec(ctx), s.options.Disk, s.options.JournalPath, next, data)
}

func (s *Session) strayWarning() hcl.Diagnostics {
	var missing []string
	if s.stray {
		missing = s.history.MissingFrom(s.state)
	}
	for _, run := range s.log.stray {
		missing = append(missing, run.MissingFrom(s.state)...)
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	where := fmt.Sprintf("Their attributes are in %s, which the next write of the state renames to %s.", s.options.JournalPath, s.asidePath())
	if len(s.log.stray) > 0 {
		where = fmt.Sprintf("Their attributes are in the journal beside the state. The next write of the state keeps that there "+
			"under a name that ends in .unapplied, and copies it to %s.", s.asidePath())
	}
	if s.Encrypts() {
		where += ` "tfhost state decrypt FILE" prints it in the clear.`
	}
	return diag.Warningf("The state lacks objects of an interrupted apply",
		"An apply was interrupted, and something else has written %s since, so its journal cannot be replayed. "+
			"The journal has these results, and the state does not:\n\n  %s\n\nImport or delete the objects that exist and are "+
			"not in the state. A refresh finds the other changes. %s",
		s.Location(), strings.Join(slices.Compact(missing), "\n  "), where)
}

func (s *Session) asidePath() string { return unusedPath(s.options.JournalPath + ".unapplied") }

func (s *Session) setFileAside(ctx context.Context) error {
	data, err := disk.ReadIfExists(s.options.JournalPath)
	if err == nil {
		data, err = s.codec(ctx).Conceal(bytes.TrimRight(data, "\x00"))
	}
	if err != nil {
		return err
	}
	if _, err := keep(s.options.Disk, s.asidePath(), data); err != nil {
		return err
	}
	s.stray = false
	return s.shrinkFile(ctx, s.interrupted)
}

// setRunsAside keeps the Log's stray runs for good: in the Log, as this machine may go, and in a file, which is easier to read.
func (s *Session) setRunsAside(ctx context.Context) error {
	for len(s.log.stray) > 0 {
		piece, err := s.log.stray[0].Unapplied(s.codec(ctx))
		if err == nil {
			err = s.appendPiece(ctx, piece)
		}
		if err == nil {
			err = disk.MakeDir(s.options.Disk, filepath.Dir(s.options.JournalPath))
		}
		if err == nil {
			_, err = keep(s.options.Disk, s.asidePath(), piece.Data)
		}
		if err != nil {
			return fmt.Errorf("keep the journal of an interrupted apply: %w", err)
		}
		s.log.stray, s.log.unapplied = s.log.stray[1:], append(s.log.unapplied, piece.Name)
	}
	return nil
}

// tidyJournal is for when the store has all that the journals have. If it fails, what is left
// of them is still true, and the next write tries again.
func (s *Session) tidyJournal(ctx context.Context) {
	if !s.options.ReadOnly {
		_ = s.shrinkJournals(ctx)
	}
}

// shrinkJournals leaves only the interrupted operations. The mark has them too, but another tool's write drops that.
func (s *Session) shrinkJournals(ctx context.Context) error {
	logged := len(s.interrupted) > 0 && s.usesLog() && len(s.log.stray) == 0
	outdated := slices.Clone(s.log.pieces)
	if logged {
		logged = s.appendEntries(ctx, journal.NewRunID(), s.interrupted.Entries()) == nil
	}
	var logErr error
	if len(s.log.stray) == 0 {
		logErr = s.removePieces(ctx, outdated)
	}
	switch {
	case s.stray:
		return logErr
	case logged:
		return errors.Join(logErr, s.shrinkFile(ctx, nil))
	}
	return errors.Join(logErr, s.shrinkFile(ctx, s.interrupted))
}

// shrinkFile leaves only the operations in the journal file, or no file.
func (s *Session) shrinkFile(ctx context.Context, open journal.Intents) error {
	if len(open) > 0 {
		_, err := s.codec(ctx).ReplaceFile(s.options.Disk, s.options.JournalPath, open.Entries())
		if err == nil {
			s.history = &journal.History{}
		}
		return err
	}
	if s.history == nil {
		return nil
	}
	if err := s.options.Disk.Remove(s.options.JournalPath); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.history = nil
	return nil
}

func (s *Session) usesLog() bool { return s.keeping.way == inLog && s.log.refusal == nil }

// appendEntries begins a run in the Log.
func (s *Session) appendEntries(ctx context.Context, run string, entries []journal.Entry) error {
	encoded, err := journal.Encode(entries)
	if err != nil {
		return err
	}
	piece, err := s.codec(ctx).NewPiece(run, 0, encoded)
	if err != nil {
		return err
	}
	s.log.pieces = append(s.log.pieces, piece.Name)
	return s.appendPiece(ctx, piece)
}

func (s *Session) appendPiece(ctx context.Context, piece journal.Piece) error {
	return s.call(ctx, func(ctx context.Context) error { return s.options.Store.Log.Append(ctx, piece) })
}

// removePieces is given only names that this session has read or written, so what an ousted run adds later stays.
func (s *Session) removePieces(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	remove := func(ctx context.Context) error { return s.options.Store.Log.Remove(ctx, names) }
	if err := s.persist(ctx, 0, func() error { return s.callWithoutLock(ctx, remove) }); err != nil {
		return err
	}
	removed := map[string]bool{}
	for _, name := range names {
		removed[name] = true
	}
	s.log.pieces = slices.DeleteFunc(s.log.pieces, func(name string) bool { return removed[name] })
	return nil
}

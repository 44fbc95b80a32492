package backend

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// CopyFrom makes the state that of another session, with its interrupted operations, and reads
// it back to be sure. A state that it overwrites goes to a backup first.
func (s *Session) CopyFrom(ctx context.Context, source *Session, backupPath string) hcl.Diagnostics {
	if err := s.copyFrom(ctx, source, backupPath); err != nil {
		return diag.Errorf("Cannot copy the state", "From %s to %s: %s. The source is unchanged.", source.Location(), s.Location(), err)
	}
	return nil
}

func (s *Session) copyFrom(ctx context.Context, source *Session, backupPath string) (err error) {
	if source.log.unread {
		return errors.New("the source has a journal that this run may not read")
	}
	if len(s.stored) > 0 {
		if _, err := s.keepBackup(ctx, backupPath); err != nil {
			return fmt.Errorf("keep a backup: %w", err)
		}
	}
	// The bytes go as they are where they can, so that a copy is not also an upgrade.
	next, data := source.State(), source.stored
	if source.behind || source.mark.Run != "" || !bytes.HasPrefix(data, []byte("{")) {
		if next.Lineage == "" {
			s.stamp(next)
		}
		data, err = statefile.Encode(next)
		if err != nil {
			return err
		}
	}
	data, err = s.raiseSerial(next, data)
	if err != nil {
		return err
	}
	s.interrupted = journal.Numbered(s.interrupted.Sorted(), source.interrupted.Sorted())
	if err := s.writeBytes(ctx, next, data, s.restingMark(), s.announceInOldJournal); err != nil {
		return err
	}
	s.old, s.serial = next.IsLegacy(), next.Serial
	if err := s.verify(ctx); err != nil {
		return err
	}
	return s.shrinkJournals(ctx)
}

func (s *Session) verify(ctx context.Context) error {
	data, err := s.options.Store.Read(ctx)
	if err == nil && s.Encrypted() && bytes.Equal(data, s.sealed) {
		return nil
	}
	if err == nil {
		data, _, err = s.unseal(ctx, data)
	}
	if err != nil {
		return fmt.Errorf("it cannot be read back: %w", err)
	}
	if bytes.Equal(data, s.stored) {
		return nil
	}
	if back, err := statefile.Decode(data); err != nil || back.Lineage != s.state.Lineage ||
		back.Serial != s.state.Serial || !back.SameContent(s.state) {
		return errors.New("the state that was read back is not the one that was written")
	}
	return nil
}

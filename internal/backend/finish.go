package backend

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/statefile"
)

// Finish writes the apply's final state, unless nothing changed, and ends the journal. No other
// call may be under way. It sets the lineage, serial and version of final.
//
// If the store will not take the state, it goes to a file, and the error says how to go on.
// If that fails too, Finish gives its bytes, which the caller must get to the user.
func (j *Journal) Finish(ctx context.Context, final *statefile.State) (unsaved []byte, diags hcl.Diagnostics) {
	close(j.stop)
	j.running.Wait()
	s := j.session
	s.settleByImport(final)
	maps.Copy(s.interrupted, j.open)

	announce := s.announceInOldJournal
	if j.file != nil {
		announce = j.announceFinal
		s.behind = true
	} else if s.has(final) {
		return nil, s.Save(ctx, final)
	}
	patience := s.keeping.patience
	if j.file == nil || j.halted != nil {
		patience = 0
	}
	err := s.persist(ctx, patience, func() error {
		s.stamp(final)
		return s.write(ctx, final.Clone(), s.restingMark(), announce)
	})
	if j.file != nil {
		j.file.Close()
	}
	if err == nil {
		s.tidyJournal(ctx)
		return nil, j.advice()
	}
	if j.file == nil && j.failure != nil {
		// No operation was started, so there is nothing to rescue.
		return nil, diag.Errorf("Cannot write the state", "%s: %s.", s.Location(), err)
	}
	if errors.Is(err, statefile.ErrLockLost) || errors.Is(err, statefile.ErrChanged) {
		j.leaveInLog(ctx)
	}
	return j.rescue(ctx, final, err)
}

// announceFinal cannot fail: with a broken journal it matters all the more that the state is written.
func (j *Journal) announceFinal(_ context.Context, next *statefile.State, data []byte) error {
	j.file.Retry()
	_ = j.file.Append(journal.Entry{State: journal.NewCheckpoint(next, data, j.file.Length())})
	return nil
}

// manyVersions is the number of writes of the state in one apply that is worth a word.
const manyVersions = 200

// advice tells once of what writing the whole state has cost.
func (j *Journal) advice() hcl.Diagnostics {
	const choices = "Set TFHOST_JOURNAL=state to go on so without this warning. With TFHOST_JOURNAL=local the state is written only " +
		"every few seconds, and those seconds are lost if this machine is."
	s := j.session
	switch {
	case s.keeping.way == inLog && j.way == inState:
		return diag.Warningf("The journal cannot be kept beside the state", "At %s, %s.\n\nNothing is at risk: the whole state was written "+
			"for each group of operations instead, which is slower. To mend that, allow what the state's own place allows for the "+
			"journal too. %s", s.Location(), s.log.refusal, choices)
	case j.way == inState && !s.keeping.chosen && j.versions >= manyVersions:
		return diag.Warningf("The state was written many times", "%s has no room for a journal, so this apply wrote the whole state %d "+
			"times. A server that keeps every version now has that many more. %s", s.Location(), j.versions, choices)
	}
	return nil
}

// rescue keeps a state that the store would not take.
func (j *Journal) rescue(ctx context.Context, final *statefile.State, cause error) ([]byte, hcl.Diagnostics) {
	const summary = "Cannot write the state"
	s := j.session
	if j.file != nil {
		// The journal on disk is now ahead of this session. And `state push` wants a higher serial than replaying gives.
		s.abandoned = true
		final.Serial += uint64(j.file.Length())
	}
	problem := fmt.Sprintf("%s: %s.\n\n", s.Location(), cause)
	data, err := statefile.Encode(final)
	if err == nil {
		data, err = s.Seal(ctx, data)
	}
	if err != nil && j.file != nil && j.file.Broken() {
		return nil, diag.Errorf(summary, "%sThe journal %s has the results up to this fault, and names the operations that were under way.",
			problem, s.options.JournalPath)
	}
	if err != nil {
		return nil, diag.Errorf(summary, "%sThe journal %s has the results of this apply.", problem, s.options.JournalPath)
	}
	path, err := keep(s.options.Disk, s.options.ErroredPath, data)
	if err != nil {
		form := "secrets included"
		if s.Encrypts() {
			form = "encrypted"
		}
		return data, diag.Errorf(summary, "%sA file would not take it either: %s.\n\nThe whole state, %s, is printed "+
			"to standard error instead. Copy it into a file. %s", problem, err, form, j.wayBack(cause, "FILE"))
	}
	return nil, diag.Errorf(summary, "%sThe state is in %s instead. %s", problem, path, j.wayBack(cause, path))
}

func (j *Journal) wayBack(cause error, file string) string {
	push := fmt.Sprintf("\"tfhost state push %s\"", file)
	journaled := j.file != nil && !j.file.Broken()
	switch {
	case errors.Is(cause, statefile.ErrLockLost) && journaled:
		return "Run \"tfhost state recover\" in this directory, which stores the results unless another run has written the state. " +
			"If one has, compare the two with \"tfhost state diff\" before you run " + push + " or import what is missing."
	case errors.Is(cause, statefile.ErrChanged) || errors.Is(cause, statefile.ErrLockLost):
		return "Another run may have changed the stored state. Compare the two with \"tfhost state diff\" before you " +
			"run " + push + " or import what is missing."
	case journaled:
		return "The journal has the results too, so when the fault is mended, \"tfhost state recover\" or the next apply " +
			"in this directory stores them. From anywhere else, run " + push + " before any other run."
	default:
		return "When the fault is mended, run " + push + " before any other run."
	}
}

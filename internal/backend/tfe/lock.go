package tfe

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/webapi"
	"github.com/tfhost/tfhost/statefile"
)

// The server keeps no lock info, only a reason for people. tfhost's names the run, so that
// runs which share a token can tell their locks apart wherever the server gives the reason back.
const (
	reasonFormat  = "Locked by tfhost: %s by %s at %s, ID %s"
	reasonPattern = `^Locked by tfhost: (.*?) by (.*) at (\S+), ID (\S+)$`
)

// mayBeLockedBy gives a lock with no reason the benefit of the doubt.
func (w workspace) mayBeLockedBy(id string) bool {
	reason := w.Attributes.LockedReason
	return w.Attributes.Locked && (reason == "" || strings.HasSuffix(reason, " "+id))
}

func (s *store) holderOf(w workspace) statefile.LockInfo {
	match := regexp.MustCompile(reasonPattern).FindStringSubmatch(w.Attributes.LockedReason)
	if match == nil {
		return statefile.LockInfo{ID: s.fullName(), Path: s.fullName(), Operation: w.Attributes.LockedReason}
	}
	created, _ := time.Parse(time.RFC3339, match[3])
	return statefile.LockInfo{ID: match[4], Path: s.fullName(), Operation: match[1], Who: match[2], Created: created}
}

func (s *store) Lock(ctx context.Context, info statefile.LockInfo) error {
	w, err := s.findOrCreate(ctx)
	if err != nil {
		return err
	}
	reason := fmt.Sprintf(reasonFormat, info.Operation, info.Who, info.Created.Format(time.RFC3339), info.ID)
	err = s.send(ctx, http.MethodPost, w.path("actions/lock"), encode(resource{Attributes: attributes{Reason: reason}}))
	if webapi.Refused(err, http.StatusConflict) {
		w, err = s.find(ctx)
		// A try whose answer was lost may have taken the lock.
		if holder := s.holderOf(w); err == nil && holder.ID != info.ID {
			return &statefile.LockedError{Holder: holder}
		}
	}
	if err == nil {
		s.lockID = info.ID
	}
	return err
}

func (s *store) Unlock(ctx context.Context) error {
	id := s.lockID
	s.lockID = ""
	if id == "" {
		return nil
	}
	return whilePending(ctx, func() error {
		w, err := s.find(ctx)
		if err != nil || !w.mayBeLockedBy(id) {
			return err
		}
		err = s.send(ctx, http.MethodPost, w.path("actions/unlock"), nil)
		switch pending := webapi.Says(err, "pending"); {
		case pending && !s.uploadFailed:
			return errPending
		case !pending && webapi.Refused(err, http.StatusConflict):
			// It is unlocked already, or another user's by now.
			return nil
		}
		return err
	})
}

// forceUnlock takes the ID of a run of tfhost's, or ORGANIZATION/WORKSPACE for whichever lock there is.
func (s *store) forceUnlock(ctx context.Context, id string) error {
	w, err := s.find(ctx)
	switch holder := s.holderOf(w); {
	case err != nil:
		return err
	case !w.Attributes.Locked:
		return backend.ErrNotLocked
	case id != holder.ID && id != s.fullName():
		return backend.WrongLockID(holder, id)
	}
	err = s.send(ctx, http.MethodPost, w.path("actions/force-unlock"), nil)
	if webapi.Refused(err, http.StatusConflict) {
		return nil
	}
	return err
}

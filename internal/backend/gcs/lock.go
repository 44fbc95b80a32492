package gcs

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/statefile"
)

// lock is the object that holds the lock info while the state is locked. Terraform takes the object's
// generation for the lock's ID, and not the UUID in the info.
type lock struct {
	bucket *Bucket
	name   string
}

func (l lock) holder(ctx context.Context) (holder statefile.LockInfo, held generation, err error) {
	data, held, err := l.bucket.read(ctx, l.name)
	_ = json.Unmarshal(data, &holder)
	return holder, held, err
}

func (l lock) take(ctx context.Context, info statefile.LockInfo) (generation, error) {
	info.Path = "gs://" + l.bucket.name + "/" + l.name
	encoded, err := json.Marshal(info)
	if err != nil {
		return absent, err
	}
	held, err := l.bucket.write(ctx, l.name, encoded, absent)
	if !conditionFailed(err) {
		return held, err
	}
	holder, held, err := l.holder(ctx)
	switch {
	case err != nil || holder.ID == info.ID:
		// A try whose answer was lost has taken the lock.
		return held, err
	case held == absent:
		return absent, &statefile.LockedError{}
	}
	uuid := holder.ID
	holder.ID = string(held)
	return absent, &backend.AliasedLockError{LockedError: &statefile.LockedError{Holder: holder}, UUID: uuid}
}

// release takes either ID.
func (l lock) release(ctx context.Context, id string) error {
	holder, held, err := l.holder(ctx)
	switch {
	case err != nil:
		return err
	case held == absent:
		return backend.ErrNotLocked
	case id != string(held) && id != holder.ID:
		holder.ID = string(held)
		return backend.WrongLockID(holder, id)
	}
	return l.bucket.remove(ctx, l.name, held)
}

func (s *store) Lock(ctx context.Context, info statefile.LockInfo) error {
	held, err := s.lock.take(ctx, info)
	if err == nil {
		s.held = held
	}
	return err
}

func (s *store) checkLock(ctx context.Context) error {
	if s.held == "" {
		return nil
	}
	current, err := s.lock.bucket.generationOf(ctx, s.lock.name)
	if err == nil && current != s.held {
		return statefile.ErrLockLost
	}
	return err
}

// Unlock looks first, as an emulator may ignore the condition of a delete.
func (s *store) Unlock(ctx context.Context) error {
	held := s.held
	s.held = ""
	if held == "" {
		return nil
	}
	if err := s.lock.release(ctx, string(held)); !errors.Is(err, backend.ErrNotLocked) {
		return err
	}
	return nil
}

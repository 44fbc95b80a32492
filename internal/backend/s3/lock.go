package s3

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/statefile"
)

// lock is a place that holds the lock info while the state is locked.
type lock interface {
	// create reports false if the place is taken.
	create(ctx context.Context, info []byte) (bool, error)
	// read gives nothing if the place is free.
	read(ctx context.Context) ([]byte, error)
	// remove frees the place, in which info was just read.
	remove(ctx context.Context, info []byte) error
}

type lockFile struct {
	objects *objects
	key     string
}

func (l lockFile) create(ctx context.Context, info []byte) (bool, error) {
	_, err := l.objects.put(ctx, l.key, info, &version{})
	if conditionFailed(err) {
		return false, nil
	}
	return err == nil, err
}

func (l lockFile) read(ctx context.Context) ([]byte, error) {
	info, _, err := l.objects.get(ctx, l.key)
	return info, err
}

func (l lockFile) remove(ctx context.Context, _ []byte) error { return l.objects.delete(ctx, l.key) }

type lockItem struct {
	table *table
	id    string
}

func (l lockItem) create(ctx context.Context, info []byte) (bool, error) {
	err := l.table.put(ctx, l.id, "Info", string(info), "attribute_not_exists(LockID)")
	if checkFailed(err) {
		return false, nil
	}
	return err == nil, err
}

func (l lockItem) read(ctx context.Context) ([]byte, error) {
	info, err := l.table.get(ctx, l.id, "Info")
	return []byte(info), err
}

func (l lockItem) remove(ctx context.Context, info []byte) error {
	return l.table.deleteIf(ctx, l.id, "Info", string(info))
}

func holderOf(ctx context.Context, l lock) (holder statefile.LockInfo, raw []byte, err error) {
	raw, err = l.read(ctx)
	_ = json.Unmarshal(raw, &holder)
	return holder, raw, err
}

// Lock takes the lock file and then the table's lock, as far as they are configured.
func (s *store) Lock(ctx context.Context, info statefile.LockInfo) error {
	info.Path = s.path
	encoded, err := json.Marshal(info)
	if err != nil {
		return err
	}
	for i, l := range s.locks {
		if err := take(ctx, l, info.ID, encoded); err != nil {
			if undo := releaseAll(ctx, s.locks[:i], info.ID); i > 0 && undo != nil {
				return fmt.Errorf("%s, and the lock file with the ID %q is left behind: %w", err.Error(), info.ID, undo)
			}
			return err
		}
	}
	s.lockID = info.ID
	return nil
}

func take(ctx context.Context, l lock, id string, info []byte) error {
	if got, err := l.create(ctx, info); got || err != nil {
		return err
	}
	// A try whose answer was lost may have taken the lock.
	holder, _, err := holderOf(ctx, l)
	if err != nil || holder.ID == id {
		return err
	}
	return &statefile.LockedError{Holder: holder}
}

func (s *store) checkLock(ctx context.Context) error {
	if s.lockID == "" {
		return nil
	}
	for _, l := range s.locks {
		if holder, _, err := holderOf(ctx, l); err != nil {
			return err
		} else if holder.ID != s.lockID {
			return statefile.ErrLockLost
		}
	}
	return nil
}

func (s *store) Unlock(ctx context.Context) error {
	id := s.lockID
	s.lockID = ""
	if id == "" {
		return nil
	}
	if err := releaseAll(ctx, s.locks, id); !errors.Is(err, backend.ErrNotLocked) {
		return err
	}
	return nil
}

// releaseAll frees each lock that has the ID, the last taken first.
func releaseAll(ctx context.Context, locks []lock, id string) error {
	var failure error
	found := false
	for _, l := range slices.Backward(locks) {
		holder, raw, err := holderOf(ctx, l)
		switch {
		case err != nil:
			failure = err
		case len(raw) == 0:
		case holder.ID != id:
			failure = backend.WrongLockID(holder, id)
		default:
			found = true
			if err := l.remove(ctx, raw); err != nil {
				failure = err
			}
		}
	}
	if failure == nil && !found {
		return backend.ErrNotLocked
	}
	return failure
}

package statefile

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Store keeps one state, as bytes, and its lock. Its methods are called one at a time.
//
// A store remembers what it last read or wrote. A writer locks (unless the user has turned
// locking off), reads, writes any number of times, and unlocks. A reader only reads.
type Store interface {
	// Location names the place, such as "s3://bucket/key", with no credentials in it.
	// It is the same from run to run, and differs between states.
	Location() string

	// Read gives the whole state, also while another process writes it. It gives no bytes
	// only if the place is known to have no state: a refusal, a time-out or a part of a
	// state is an error. The caller does not change the bytes.
	Read(ctx context.Context) ([]byte, error)

	// Write replaces the state with data, a JSON object, and returns once that would survive
	// a crash. After an error or a crash, Read gives either the old state or the new one.
	// It writes nothing and fails with ErrChanged if the state is not the one last read or
	// written, and with ErrLockLost if it took the lock and no longer has it. It retries what
	// may be a passing fault. It may keep data, which the caller does not change.
	Write(ctx context.Context, data []byte) error

	// Lock takes the lock, or fails at once with a *LockedError if another has it,
	// whether that is another process or another Store of this one.
	Lock(ctx context.Context, info LockInfo) error

	// Unlock releases the lock that Lock took, and never another's. With none it does nothing.
	Unlock(ctx context.Context) error
}

// The reasons for which a Store refuses to write. Both stop a run.
var (
	ErrChanged  = errors.New("something else has written the state since it was read")
	ErrLockLost = errors.New("the lock on the state has been lost")
)

// LockInfo says who has a lock. As JSON it is what Terraform and OpenTofu store.
type LockInfo struct {
	ID        string
	Operation string
	Info      string
	Who       string
	Version   string
	Created   time.Time
	Path      string
}

// LockedError says that another has the lock.
type LockedError struct {
	// Holder is zero if the store cannot tell who.
	Holder LockInfo
}

func (e *LockedError) Error() string {
	if e.Holder.ID == "" {
		return "the state is locked by another run"
	}
	if e.Holder.Who == "" && e.Holder.Created.IsZero() {
		return fmt.Sprintf("the state is locked by another run (lock ID %q)", e.Holder.ID)
	}
	return fmt.Sprintf("the state is locked by %q since %s (operation %q, lock ID %q)",
		e.Holder.Who, e.Holder.Created.UTC().Format(time.DateTime+" MST"), e.Holder.Operation, e.Holder.ID)
}

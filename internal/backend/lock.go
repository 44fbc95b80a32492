package backend

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/statefile"
)

// The pause between tries for a lock doubles from the first to the last.
const (
	firstLockPause = 25 * time.Millisecond
	lastLockPause  = 2 * time.Second
)

const applyOperation = "OperationTypeApply"

// Locking says how to take a lock.
type Locking struct {
	Info statefile.LockInfo
	// Timeout is how long to wait for another holder. Waiting, if set, is told once that there is one.
	Timeout time.Duration
	Waiting func(holder statefile.LockInfo)

	// A run that ends and cannot reach the store notes its lock's ID in the file LeftPath.
	// The next run releases that lock, and no other, with ForceUnlock. Both may be unset.
	LeftPath    string
	ForceUnlock func(ctx context.Context, lockID string) error
}

// NewLockInfo describes this run to those whom it keeps out.
func NewLockInfo(operation string, env environ.Env) statefile.LockInfo {
	switch operation {
	case "plan":
		operation = "OperationTypePlan"
	case "apply", "destroy":
		operation = applyOperation
	case "refresh":
		operation = "OperationTypeRefresh"
	}
	user := "unknown"
	for _, name := range []string{"USERNAME", "LOGNAME", "USER"} {
		if value := env.Get(name); value != "" {
			user = value
		}
	}
	host, _ := os.Hostname()
	return statefile.LockInfo{
		ID: uuid.NewString(), Operation: operation, Who: user + "@" + host,
		Version: compat.TerraformVersion, Created: time.Now().UTC(),
	}
}

func (l *Locking) acquire(ctx context.Context, options Options) hcl.Diagnostics {
	store := options.Store
	if !store.LockLapses && l.Info.Operation == applyOperation {
		// Terraform and OpenTofu show this to whoever they keep out, and know no journal.
		l.Info.Info = `If this run has died, release the lock and run "tfhost state recover" before any other tool.`
	}
	// Scripts and wrappers look for these words.
	const summary = "Error acquiring the state lock"
	deadline := time.Now().Add(l.Timeout)
	for pause := firstLockPause; ; pause = min(2*pause, lastLockPause) {
		err := l.try(ctx, store)
		if err == nil {
			return nil
		}
		locked, held := errors.AsType[*statefile.LockedError](err)
		if !held {
			return diag.Errorf(summary, "%s cannot be locked: %s.", store.Location(), err)
		}
		if time.Until(deadline) <= 0 {
			return diag.Errorf(summary, "%s: %s.\n\n%s", store.Location(), err, explainLock(ctx, options, locked.Holder, err))
		}
		if pause == firstLockPause && l.Waiting != nil {
			l.Waiting(locked.Holder)
		}
		if Pause(ctx, min(pause, time.Until(deadline))) != nil {
			return diag.Errorf(summary, "The wait for %s was cancelled: %s.", store.Location(), err)
		}
	}
}

// try is not cancelled halfway, which could leave a lock that nobody knows of.
func (l *Locking) try(ctx context.Context, store statefile.Store) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if l.ForceUnlock == nil {
		return store.Lock(ctx, l.Info)
	}
	left, _ := os.ReadFile(l.LeftPath)
	err := store.Lock(ctx, l.Info)
	if locked, held := errors.AsType[*statefile.LockedError](err); held && len(left) > 0 && locked.Holder.ID == string(left) {
		if l.ForceUnlock(ctx, locked.Holder.ID) == nil {
			err = store.Lock(ctx, l.Info)
		}
	}
	if err == nil && len(left) > 0 {
		_ = os.Remove(l.LeftPath)
	}
	return err
}

func (l *Locking) release(ctx context.Context, store Store) hcl.Diagnostics {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	id := store.HeldID(l.Info)
	err := store.Unlock(ctx)
	if err == nil {
		return nil
	}
	advice := "If later runs find it locked, release it with"
	if l.ForceUnlock != nil && os.MkdirAll(filepath.Dir(l.LeftPath), 0o755) == nil &&
		os.WriteFile(l.LeftPath, []byte(id), disk.Private) == nil {
		advice = "The next run in this directory releases it. From anywhere else, use"
	}
	return diag.Errorf("Error releasing the state lock", "%s: %s.\n\n%s \"tfhost force-unlock %s\".", store.Location(), err, advice, id)
}

package backend

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/hcl/v2"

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

// Locking says how to take a lock.
type Locking struct {
	Info statefile.LockInfo
	// Timeout is how long to wait for another holder. Waiting, if set, is told once that there is one.
	Timeout time.Duration
	Waiting func(holder statefile.LockInfo)
}

// NewLockInfo describes this run to those whom it keeps out.
func NewLockInfo(operation string, env environ.Env) statefile.LockInfo {
	switch operation {
	case "plan":
		operation = "OperationTypePlan"
	case "apply", "destroy":
		operation = "OperationTypeApply"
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

func (l *Locking) acquire(ctx context.Context, store statefile.Store) hcl.Diagnostics {
	// Scripts and wrappers look for these words.
	const summary = "Error acquiring the state lock"
	deadline := time.Now().Add(l.Timeout)
	for pause := firstLockPause; ; pause = min(2*pause, lastLockPause) {
		err := store.Lock(ctx, l.Info)
		if err == nil {
			return nil
		}
		locked, held := errors.AsType[*statefile.LockedError](err)
		if !held {
			return diag.Errorf(summary, "%s cannot be locked: %s.", store.Location(), err)
		}
		if time.Until(deadline) <= 0 {
			return diag.Errorf(summary, "%s: %s.\n\nTry again when that run has ended, or wait for it with -lock-timeout. "+
				"If it has died and left its lock behind, \"tfhost force-unlock ID\" releases that.", store.Location(), err)
		}
		if pause == firstLockPause && l.Waiting != nil {
			l.Waiting(locked.Holder)
		}
		select {
		case <-ctx.Done():
			return diag.Errorf(summary, "The wait for %s was cancelled: %s.", store.Location(), err)
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

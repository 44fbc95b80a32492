package backend

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/statefile"
)

// way is where an intent or a result must be before an apply goes on. Each is in the journal file first.
type way int

const (
	// inFile waits for nothing more. The store gets the state at intervals.
	inFile way = iota
	// inLog waits for a piece in the store's Log.
	inLog
	// inState waits for a write of the whole state, with the intents in its mark.
	inState
)

const (
	defaultPatience = 30 * time.Second
	// The pause between tries of a store that is away doubles from the first to the last.
	firstRetryPause = 100 * time.Millisecond
	lastRetryPause  = 4 * time.Second
)

// keeping is how a session keeps the journal of an apply.
type keeping struct {
	way way
	// chosen says that the user has named the way, and needs no advice on it.
	chosen bool
	// patience is how long an apply tries a store that is away.
	patience time.Duration
}

func keepingOf(options Options) (keeping, error) {
	k := keeping{way: inState, patience: defaultPatience}
	switch setting := options.Env.Get("TFHOST_JOURNAL"); setting {
	case "", "store":
		if options.Store.Log != nil {
			k.way = inLog
		}
	case "state":
		k.chosen = true
	case "local":
		k.way, k.chosen = inFile, true
	default:
		return k, fmt.Errorf(`TFHOST_JOURNAL must be "store", "state" or "local", and is %q`, setting)
	}
	if options.Store.File != "" {
		k.way = inFile
	}
	if setting := options.Env.Get("TFHOST_STORE_TIMEOUT"); setting != "" {
		var err error
		k.patience, err = time.ParseDuration(setting)
		if err != nil || k.patience < 0 {
			return k, fmt.Errorf(`TFHOST_STORE_TIMEOUT must be a length of time such as "5m", and is %q`, setting)
		}
	}
	return k, nil
}

// persist tries a remote store twice, and then for as long as its patience lasts and the run is not interrupted.
// A lock that went with its connection may be had again, so that too gets the second try.
func (s *Session) persist(ctx context.Context, patience time.Duration, try func() error) error {
	err := try()
	if err == nil || !s.Distant() || isFinal(err) {
		return err
	}
	deadline := time.Now().Add(patience)
	for pause := firstRetryPause; ; pause = min(2*pause, lastRetryPause) {
		err := try()
		if err == nil || isFinal(err) || errors.Is(err, statefile.ErrLockLost) {
			return err
		}
		if left := time.Until(deadline); left <= 0 || Pause(ctx, min(pause, left)) != nil {
			return err
		}
	}
}

func isFinal(err error) bool {
	return errors.Is(err, statefile.ErrChanged) || errors.Is(err, journal.ErrRefused)
}

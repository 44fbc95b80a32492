package consul

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/statefile"
)

const (
	// lockFlags mark a key as a lock. Consul's library for locks, which Terraform uses, takes no key without them.
	lockFlags = 0x2ddccbc058a50c18

	sessionRequest = `{"Name": "tfhost state lock", "TTL": "15s", "LockDelay": "5s"}`
	renewalPause   = 4 * time.Second

	// When a session ends with a lock, Consul lets nobody have that for a delay: 5 seconds for Terraform's, and 15 by default.
	longestDelay = 20 * time.Second
	delayPause   = 200 * time.Millisecond
)

// session is a session of Consul's, which lasts for as long as it is renewed. Its ID is that of its lock.
type session struct {
	info statefile.LockInfo
	stop context.CancelFunc
}

// lockState is what the lock's two keys say.
type lockState struct {
	// session is empty if nobody has the lock. info outlives a session that lapses.
	session string
	info    statefile.LockInfo
}

// holder allows for Terraform, which writes the info some time after it has taken the lock.
func (l lockState) holder() statefile.LockInfo {
	if l.session != "" && l.info.ID != l.session {
		return statefile.LockInfo{ID: l.session}
	}
	return l.info
}

func (s *store) lockKey() string { return s.folder + ".lock" }
func (s *store) infoKey() string { return s.folder + ".lockinfo" }

func (s *store) lockID() string {
	if s.held == nil {
		return ""
	}
	return s.held.info.ID
}

// lockCheck begins a transaction that needs the lock, if this store has taken it.
func (s *store) lockCheck() []operation {
	if s.held == nil {
		return nil
	}
	return []operation{{Verb: "check-session", Key: s.lockKey(), Session: s.held.info.ID}}
}

func (s *store) readLock(ctx context.Context) (lockState, error) {
	entries, err := s.agent.list(ctx, s.lockKey())
	var state lockState
	for _, entry := range entries {
		switch entry.Key {
		case s.lockKey():
			state.session = entry.Session
		case s.infoKey():
			_ = json.Unmarshal(entry.Value, &state.info)
		}
	}
	return state, err
}

// Lock does nothing with lock = false.
func (s *store) Lock(ctx context.Context, info statefile.LockInfo) error {
	if !s.locking {
		return nil
	}
	info.Path = s.key
	return s.take(ctx, info, func(state lockState) error {
		if state.session != "" {
			return &statefile.LockedError{Holder: state.holder()}
		}
		return nil
	})
}

// keepLock takes the lock again if its session has lapsed, and nobody has taken or released it since.
func (s *store) keepLock(ctx context.Context) error {
	lapsed := s.held
	if lapsed == nil {
		return nil
	}
	state, err := s.readLock(ctx)
	if err != nil || state.session == lapsed.info.ID {
		return err
	}
	lapsed.stop()
	return s.take(ctx, lapsed.info, func(state lockState) error {
		if state.session != "" || state.info.ID != lapsed.info.ID {
			return statefile.ErrLockLost
		}
		return nil
	})
}

// take gets the lock with a new session, for as long as check finds it free to take.
func (s *store) take(ctx context.Context, info statefile.LockInfo, check func(lockState) error) error {
	look := func() error {
		state, err := s.readLock(ctx)
		if err != nil {
			return err
		}
		return check(state)
	}
	if err := look(); err != nil {
		return err
	}
	fresh, err := s.startSession(ctx, info)
	if err != nil {
		return fmt.Errorf("start a session: %w", err)
	}
	if err := s.acquire(ctx, fresh.info, look); err != nil {
		fresh.stop()
		s.destroySession(ctx, fresh.info.ID)
		return err
	}
	s.held = fresh
	return nil
}

// acquire sets both keys at once, and waits out a lock delay. To repeat that with the same session does no harm.
func (s *store) acquire(ctx context.Context, info statefile.LockInfo, look func() error) error {
	encoded, err := json.Marshal(info)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(longestDelay); ; {
		_, err := s.agent.transact(ctx, operation{Verb: "lock", Key: s.lockKey(), Session: info.ID, Flags: lockFlags},
			operation{Verb: "set", Key: s.infoKey(), Value: encoded})
		if !rolledBack(err) || denied(err) || time.Now().After(deadline) {
			return err
		}
		if err := errors.Join(backend.Pause(ctx, delayPause), look()); err != nil {
			return err
		}
	}
}

func (s *store) startSession(ctx context.Context, info statefile.LockInfo) (*session, error) {
	answer, err := s.agent.call(ctx, http.MethodPut, "session/create", nil, []byte(sessionRequest))
	if err != nil {
		return nil, err
	}
	var created struct{ ID string }
	if json.Unmarshal(answer.Body, &created) != nil || created.ID == "" {
		return nil, errNotConsul
	}
	info.ID = created.ID
	living, stop := context.WithCancel(s.open)
	s.renewals.Go(func() {
		for backend.Pause(living, renewalPause) == nil {
			// A session that has lapsed shows in the next write.
			brief, cancel := context.WithTimeout(living, renewalPause)
			_, _ = s.agent.call(brief, http.MethodPut, "session/renew/"+created.ID, nil, nil)
			cancel()
		}
	})
	return &session{info, stop}, nil
}

// destroySession may fail, as the session then lapses.
func (s *store) destroySession(ctx context.Context, id string) {
	_, _ = s.agent.call(ctx, http.MethodPut, "session/destroy/"+id, nil, nil)
}

func (s *store) Unlock(ctx context.Context) error {
	held := s.held
	if held == nil {
		return nil
	}
	s.held = nil
	held.stop()
	err := s.release(ctx, held.info.ID)
	if rolledBack(err) && !denied(err) {
		return nil
	}
	return err
}

// release deletes the keys before it ends the session, so that no lock delay follows.
func (s *store) release(ctx context.Context, id string) error {
	defer s.destroySession(ctx, id)
	_, err := s.agent.transact(ctx, operation{Verb: "check-session", Key: s.lockKey(), Session: id},
		operation{Verb: "delete", Key: s.lockKey()}, operation{Verb: "delete", Key: s.infoKey()})
	return err
}

// forceUnlock also takes the ID of a session that has just lapsed, whose run then cannot take the lock again.
func (s *store) forceUnlock(ctx context.Context, id string) error {
	state, err := s.readLock(ctx)
	switch holder := state.holder(); {
	case err != nil:
		return err
	case holder.ID == "":
		return backend.ErrNotLocked
	case holder.ID != id:
		return backend.WrongLockID(holder, id)
	case state.session == "":
		_, err = s.agent.transact(ctx, operation{Verb: "delete", Key: s.infoKey()})
		return err
	}
	return s.release(ctx, id)
}

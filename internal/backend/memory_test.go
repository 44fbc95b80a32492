package backend_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/statefile"
)

// server is a remote store in this process. Like GitLab it takes each serial once, and like a
// database's JSON column it gives a state back with its keys sorted and its escapes changed.
type server struct {
	hasLog bool

	mu      sync.Mutex
	state   []byte
	serials map[uint64]bool
	lock    statefile.LockInfo
	pieces  map[string][]byte
	// calls counts each kind, and sent the bytes of all.
	calls map[string]int
	sent  int
	// fault, if it is set, gives the error of a call. The call is carried out if that is nil or errAnswerLost.
	fault func(call string) error
}

var (
	errAway       = errors.New("the server is away")
	errAnswerLost = errors.New("the answer was lost")
)

// eachServer runs a test with the journal beside the state, and with it in the state.
func eachServer(t *testing.T, test func(*testing.T, *server)) {
	t.Run("log", func(t *testing.T) { test(t, newServer(true)) })
	t.Run("state", func(t *testing.T) { test(t, newServer(false)) })
}

func newServer(hasLog bool) *server {
	return &server{hasLog: hasLog, serials: map[uint64]bool{}, pieces: map[string][]byte{}, calls: map[string]int{}}
}

func (s *server) store() backend.Store {
	c := &client{server: s}
	if s.hasLog {
		return backend.Store{Store: c, Log: clientLog{c}}
	}
	return backend.Store{Store: c}
}

func (s *server) with(use func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use()
}

func (s *server) fail(fault func(call string) error) { s.with(func() { s.fault = fault }) }

func (s *server) forceUnlock() { s.with(func() { s.lock = statefile.LockInfo{} }) }

func (s *server) count(call string) (count int) {
	s.with(func() { count = s.calls[call] })
	return count
}

func (s *server) pieceNames() (names []string) {
	s.with(func() { names = slices.Sorted(maps.Keys(s.pieces)) })
	return names
}

// peerAdds writes the state as Terraform does: with no regard to a journal, and without the mark.
func (s *server) peerAdds(t *testing.T, edit backend.Edit) {
	s.with(func() {
		state, err := statefile.Decode(s.state)
		check(t, err)
		edit.Apply(state)
		state.Serial++
		s.state, s.serials[state.Serial] = encode(t, state), true
	})
}

func (s *server) serve(call string, work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[call]++
	var fault error
	if s.fault != nil {
		fault = s.fault(call)
	}
	if fault != nil && !errors.Is(fault, errAnswerLost) {
		return fault
	}
	return errors.Join(fault, work())
}

type client struct {
	server *server
	known  backend.Known
	lockID string
}

func (*client) Location() string { return "memory" }

func (c *client) Read(context.Context) (data []byte, err error) {
	err = c.server.serve("read", func() error {
		data = c.server.state
		c.known.Is(data)
		return nil
	})
	return data, err
}

func (c *client) mayWrite() error {
	switch {
	case c.lockID != "" && c.lockID != c.server.lock.ID:
		return statefile.ErrLockLost
	case !c.known.Has(c.server.state):
		return statefile.ErrChanged
	}
	return nil
}

func (c *client) Write(_ context.Context, data []byte) error {
	return c.server.serve("write", func() error {
		if err := c.mayWrite(); err != nil {
			return err
		}
		var state struct{ Serial uint64 }
		err := json.Unmarshal(data, &state)
		if err != nil || c.server.serials[state.Serial] {
			return errors.Join(err, errors.New("the serial is taken"))
		}
		c.known.Trying(data)
		c.server.serials[state.Serial], c.server.sent = true, c.server.sent+len(data)
		c.server.state = data
		if bytes.Contains(data, []byte("tfhost_journal")) || bytes.Contains(data, []byte("encrypted_data")) {
			var fields map[string]json.RawMessage
			_ = json.Unmarshal(bytes.ReplaceAll(data, []byte("é"), []byte(`\u00e9`)), &fields)
			c.server.state, err = json.Marshal(fields)
		}
		return err
	})
}

func (c *client) Lock(_ context.Context, info statefile.LockInfo) error {
	return c.server.serve("lock", func() error {
		if c.server.lock.ID != "" {
			return &statefile.LockedError{Holder: c.server.lock}
		}
		c.server.lock, c.lockID = info, info.ID
		return nil
	})
}

func (c *client) Unlock(context.Context) error {
	return c.server.serve("unlock", func() error {
		if c.server.lock.ID == c.lockID {
			c.server.lock = statefile.LockInfo{}
		}
		c.lockID = ""
		return nil
	})
}

type clientLog struct{ *client }

func (l clientLog) Read(context.Context) (pieces []journal.Piece, err error) {
	err = l.server.serve("list", func() error {
		for name, data := range l.server.pieces {
			pieces = append(pieces, journal.Piece{Name: name, Data: data})
		}
		return nil
	})
	return pieces, err
}

func (l clientLog) Append(_ context.Context, piece journal.Piece) error {
	return l.server.serve("append", func() error {
		if there, ok := l.server.pieces[piece.Name]; ok && !bytes.Equal(there, piece.Data) {
			panic("one name gets two contents")
		}
		l.server.pieces[piece.Name], l.server.sent = piece.Data, l.server.sent+len(piece.Data)
		return l.mayWrite()
	})
}

func (l clientLog) Remove(_ context.Context, names []string) error {
	return l.server.serve("remove", func() error {
		for _, name := range names {
			delete(l.server.pieces, name)
		}
		return nil
	})
}

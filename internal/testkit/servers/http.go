package servers

import (
	"encoding/json"
	"io"
	"net/http"
	"sync"
)

// StateHandler serves the protocol of the http backend: one state and one lock at each path.
// It refuses a write that does not name the lock, if there is one.
type StateHandler struct {
	mu     sync.Mutex
	states map[string][]byte
	locks  map[string][]byte
}

// NewStateHandler gives one with no states.
func NewStateHandler() *StateHandler {
	return &StateHandler{states: map[string][]byte{}, locks: map[string][]byte{}}
}

func lockID(info []byte) string {
	var lock struct{ ID string }
	_ = json.Unmarshal(info, &lock)
	return lock.ID
}

func (h *StateHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	path := r.URL.Path
	lock := h.locks[path]
	switch {
	case r.Method == http.MethodGet && h.states[path] == nil:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodGet:
		_, _ = w.Write(h.states[path])
	case r.Method == http.MethodPost && r.URL.Query().Get("ID") == lockID(lock):
		h.states[path] = body
	case r.Method == "LOCK" && lock == nil:
		h.locks[path] = body
	case r.Method == "UNLOCK" && (lock == nil || lockID(body) == lockID(lock)):
		delete(h.locks, path)
	default:
		w.WriteHeader(http.StatusConflict)
		_, _ = w.Write(lock)
	}
}

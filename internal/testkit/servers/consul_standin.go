package servers

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
)

// consulStandIn has the keys, transactions and sessions of a Consul agent, for a machine that has none.
// Its sessions do not lapse, and it has no lock delay.
type consulStandIn struct {
	mu       sync.Mutex
	index    uint64
	keys     map[string]consulEntry
	sessions map[string]bool
}

type consulEntry struct {
	Key, Session       string
	Value              []byte
	Flags, ModifyIndex uint64
}

type consulOperation struct {
	consulEntry
	Verb  string
	Index uint64
}

// NewConsulStandIn gives one with no keys. It asks for ConsulToken.
func NewConsulStandIn() http.Handler {
	return &consulStandIn{keys: map[string]consulEntry{}, sessions: map[string]bool{}}
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func (c *consulStandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.index++
	kind, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v1/"), "/")
	switch verb, id, _ := strings.Cut(rest, "/"); {
	case r.Header.Get("X-Consul-Token") != ConsulToken && r.Header.Get("Authorization") != "Bearer "+ConsulToken:
		http.Error(w, "Permission denied", http.StatusForbidden)
	case err != nil || len(body) > 512<<10:
		http.Error(w, "too large", http.StatusRequestEntityTooLarge)
	case kind == "txn":
		c.transact(w, body)
	case kind == "kv" && r.Method == http.MethodGet:
		c.read(w, r, rest)
	case kind == "kv" && r.Method == http.MethodPut:
		c.keys[rest] = consulEntry{Key: rest, Value: body, ModifyIndex: c.index}
	case kind == "kv":
		delete(c.keys, rest)
	case verb == "create":
		id = uuid.NewString()
		c.sessions[id] = true
		writeJSON(w, http.StatusOK, struct{ ID string }{id})
	case verb == "destroy":
		c.destroy(id)
	case !c.sessions[id]:
		http.NotFound(w, r)
	}
}

func (c *consulStandIn) destroy(session string) {
	delete(c.sessions, session)
	for key, entry := range c.keys {
		if entry.Session == session {
			entry.Session, entry.ModifyIndex = "", c.index
			c.keys[key] = entry
		}
	}
}

func (c *consulStandIn) read(w http.ResponseWriter, r *http.Request, prefix string) {
	var entries []consulEntry
	var children []string
	query := r.URL.Query()
	for _, key := range slices.Sorted(maps.Keys(c.keys)) {
		if rest, ok := strings.CutPrefix(key, prefix); ok && (rest == "" || query.Has("recurse") || query.Has("keys")) {
			if query.Has("separator") {
				rest = strings.SplitAfter(rest, "/")[0]
			}
			entries, children = append(entries, c.keys[key]), append(children, prefix+rest)
		}
	}
	w.Header().Set("X-Consul-Index", "1")
	switch {
	case len(entries) == 0:
		w.WriteHeader(http.StatusNotFound)
	case query.Has("keys"):
		writeJSON(w, http.StatusOK, slices.Compact(children))
	default:
		writeJSON(w, http.StatusOK, entries)
	}
}

func (c *consulStandIn) transact(w http.ResponseWriter, body []byte) {
	var steps []struct{ KV consulOperation }
	if json.Unmarshal(body, &steps) != nil || len(steps) > 64 {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	type result struct{ KV consulEntry }
	var results []result
	next := maps.Clone(c.keys)
	for _, step := range steps {
		if !c.carryOut(next, step.KV) {
			writeJSON(w, http.StatusConflict, map[string][]struct{ What string }{"Errors": {{step.KV.Verb + " failed"}}})
			return
		}
		if entry, ok := next[step.KV.Key]; ok {
			results = append(results, result{consulEntry{Key: entry.Key, ModifyIndex: entry.ModifyIndex}})
		}
	}
	c.keys = next
	writeJSON(w, http.StatusOK, map[string][]result{"Results": results})
}

func (c *consulStandIn) carryOut(keys map[string]consulEntry, op consulOperation) bool {
	old, exists := keys[op.Key]
	op.ModifyIndex = c.index
	switch op.Verb {
	case "check-session":
		return exists && old.Session == op.Session
	case "check-index":
		return exists && old.ModifyIndex == op.Index
	case "check-not-exists":
		return !exists
	case "delete":
		delete(keys, op.Key)
		return true
	case "delete-tree":
		maps.DeleteFunc(keys, func(key string, _ consulEntry) bool { return strings.HasPrefix(key, op.Key) })
		return true
	}
	keys[op.Key] = op.consulEntry
	return op.Verb == "set" || op.Verb == "cas" && old.ModifyIndex == op.Index ||
		op.Verb == "lock" && c.sessions[op.Session] && (old.Session == "" || old.Session == op.Session)
}

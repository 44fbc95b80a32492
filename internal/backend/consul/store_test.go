package consul_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/statefile"
)

var check = storetest.Check

// agent is the address of a Consul or of its stand-in.
type agent string

// place has a path of its own.
func (a agent) place(t *testing.T) storetest.Place {
	link, wire := servers.LinkForTest(t, string(a)), &servers.Wire{}
	link.Use(wire)
	place := storetest.Place{
		Type: "consul", Cut: link.Cut, Wire: wire, Env: environ.Env{"CONSUL_HTTP_TOKEN=" + servers.ConsulToken},
		Arguments: map[string]cty.Value{"address": cty.StringVal(link.Address), "path": cty.StringVal(rand.Text() + "/a b")},
	}
	place.BreakLock = place.ForceUnlock
	return place
}

func pathOf(place storetest.Place) string { return place.Arguments["path"].AsString() }

func (a agent) call(t *testing.T, method, path, body string) []byte {
	t.Helper()
	answer, err := servers.CallConsul(t.Context(), string(a), method, path, body)
	check(t, err)
	return answer
}

func (a agent) keysBelow(t *testing.T, place storetest.Place) (keys []string) {
	t.Helper()
	check(t, json.Unmarshal(a.call(t, http.MethodGet, "kv/"+pathOf(place)+"?keys", ""), &keys))
	return keys
}

func (a agent) run(t *testing.T) {
	t.Run("large states", a.testLargeStates)
	t.Run("a missing chunk", a.testMissingChunk)
	t.Run("no lock", a.testNoLock)
}

func TestStandIn(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(servers.NewConsulStandIn())
	t.Cleanup(server.Close)
	a := agent(server.Listener.Addr().String())
	storetest.Run(t, a.place)
	a.run(t)
	t.Run("a lapsed session", a.testLapsedSession)
}

func TestConsul(t *testing.T) {
	t.Parallel()
	a := agent(servers.ForTest(t, servers.StartConsul, "consul").Address)
	storetest.Run(t, storetest.FaultsIfFull(a.place))
	a.run(t)
	t.Run("a token for the state alone", a.testNarrowToken)
	t.Run("a lapsed session", a.testLapsedSession)
	t.Run("a lock outlasts its session's time to live", func(t *testing.T) {
		testenv.Full(t)
		place := a.place(t)
		id := storetest.Lock(t, place.Store(t))
		time.Sleep(35 * time.Second)
		a.call(t, http.MethodPut, "session/renew/"+id, "")
	})
}

func (a agent) testLargeStates(t *testing.T) {
	place := a.place(t)
	for _, step := range []struct {
		gzip        bool
		bytes, keys int
	}{{false, 1200 << 10, 4}, {false, 450 << 10, 2}, {true, 1200 << 10, 3}, {true, 100, 1}} {
		place.Arguments["gzip"] = cty.BoolVal(step.gzip)
		store, state := place.Store(t), storetest.LargeState(step.bytes)
		_, err := store.Read(t.Context())
		check(t, err)
		check(t, store.Write(t.Context(), state))
		check(t, store.Write(t.Context(), state))
		storetest.Expect(t, place.Store(t), state)
		if keys := a.keysBelow(t, place); len(keys) != step.keys {
			t.Errorf("%+v gives the keys %q", step, keys)
		}
	}
	if value := a.call(t, http.MethodGet, "kv/"+pathOf(place), ""); !bytes.Contains(value, []byte(`"H4sI`)) {
		t.Errorf("the state is not compressed: %s", value)
	}
}

func (a agent) testMissingChunk(t *testing.T) {
	place := a.place(t)
	store := place.Store(t)
	storetest.Expect(t, store, nil)
	check(t, store.Write(t.Context(), storetest.LargeState(600<<10)))
	last := slices.Max(a.keysBelow(t, place))
	for _, damage := range [][2]string{{http.MethodPut, "do not match"}, {http.MethodDelete, "is missing"}} {
		a.call(t, damage[0], "kv/"+last, "other")
		if _, err := store.Read(t.Context()); err == nil || !strings.Contains(err.Error(), damage[1]) {
			t.Errorf("got %v, want %q", err, damage[1])
		}
	}
}

func (a agent) testNoLock(t *testing.T) {
	place := a.place(t)
	storetest.Lock(t, place.Store(t))
	place.Arguments["lock"] = cty.False
	store := place.Store(t)
	storetest.Lock(t, store)
	storetest.Expect(t, store, nil)
	check(t, store.Write(t.Context(), storetest.State(1)))
}

// A session that is destroyed ends as one that lapses does, with a lock delay.
func (a agent) testLapsedSession(t *testing.T) {
	t.Parallel()
	place := a.place(t)
	store := place.Store(t)
	id := storetest.Lock(t, store)
	storetest.Expect(t, store, nil)
	a.call(t, http.MethodPut, "session/destroy/"+id, "")
	check(t, store.Write(t.Context(), storetest.State(1)))
	err := place.Store(t).Lock(t.Context(), backend.NewLockInfo("plan", nil))
	if locked, ok := errors.AsType[*statefile.LockedError](err); !ok || locked.Holder.ID != store.LockID() {
		t.Fatalf("the write did not take the lock again: %v", err)
	}

	a.call(t, http.MethodPut, "session/destroy/"+store.LockID(), "")
	place.ForceUnlock(t, store.LockID())
	if err := store.Write(t.Context(), storetest.State(2)); !errors.Is(err, statefile.ErrLockLost) {
		t.Errorf("after force-unlock got %v, want ErrLockLost", err)
	}
}

func (a agent) testNarrowToken(t *testing.T) {
	place := a.place(t)
	policy, err := json.Marshal(map[string]string{"Name": "narrow", "Rules": fmt.Sprintf(`key %q { policy = "write" }`, pathOf(place))})
	check(t, err)
	a.call(t, http.MethodPut, "acl/policy", string(policy))
	var token struct{ SecretID string }
	check(t, json.Unmarshal(a.call(t, http.MethodPut, "acl/token", `{"Policies": [{"Name": "narrow"}]}`), &token))
	place.Arguments["access_token"] = cty.StringVal(token.SecretID)

	store := place.Store(t)
	storetest.Expect(t, store, nil)
	check(t, store.Write(t.Context(), storetest.State(1)))
	if err := store.Log.Append(t.Context(), journal.Piece{Name: "a", Data: []byte("a")}); !errors.Is(err, journal.ErrRefused) {
		t.Errorf("got %v, want ErrRefused", err)
	}
	place.Arguments["path"] = cty.StringVal("another")
	if _, err := place.Store(t).Read(t.Context()); err == nil {
		t.Error("a refusal is an empty state")
	}
}

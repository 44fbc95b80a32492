package httpstate_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
)

func serve(t *testing.T, handler http.Handler) storetest.Place {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	link, wire := servers.LinkForTest(t, server.Listener.Addr().String()), &servers.Wire{}
	link.Use(wire)
	address := cty.StringVal("http://user:hunter2@" + link.Address + "/state?token=hunter2")
	place := storetest.Place{
		Type: "http", NoWorkspaces: true, Cut: link.Cut, Wire: wire,
		Arguments: map[string]cty.Value{"address": address, "lock_address": address, "unlock_address": address},
		Env:       environ.Env{"TF_HTTP_RETRY_WAIT_MIN=0", "TF_HTTP_RETRY_WAIT_MAX=0"},
	}
	place.BreakLock = place.ForceUnlock
	return place
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Place { return serve(t, servers.NewStateHandler()) })
}

func TestBadAnswersAreNoEmptyStateAndShowNoSecret(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"forbidden":    func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.String(), http.StatusForbidden) },
		"server error": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"no answer":    func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"half a body":  func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") },
		"wrong digest": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-MD5", "AAAA") },
	} {
		store := serve(t, handler).Store(t)
		if _, err := store.Read(t.Context()); err == nil || strings.Contains(store.Location()+err.Error(), "hunter2") {
			t.Errorf("%s: %s gave %v", name, store.Location(), err)
		}
	}
}

func TestRedirectedWriteIsNoSuccess(t *testing.T) {
	store := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/state" {
			http.Redirect(w, r, "/moved", http.StatusFound)
		}
	})).Store(t)
	storetest.Expect(t, store, nil)
	if err := store.Write(t.Context(), storetest.State(1)); err == nil || !strings.Contains(err.Error(), "302") {
		t.Errorf("got %v", err)
	}
}

func TestCallsWhoseAnswersAreLost(t *testing.T) {
	var toLose atomic.Int32
	states := servers.NewStateHandler()
	place := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && toLose.Add(-1) >= 0 {
			states.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		states.ServeHTTP(w, r)
	}))
	store := place.Store(t)
	toLose.Store(1)
	storetest.Lock(t, store)
	storetest.Expect(t, store, nil)
	toLose.Store(100)
	if store.Write(t.Context(), storetest.State(1)) == nil {
		t.Fatal("a write with no answer succeeds")
	}
	toLose.Store(1)
	storetest.Check(t, store.Write(t.Context(), storetest.State(2)))
	storetest.Expect(t, place.Store(t), storetest.State(2))
}

func TestTLSAndBasicAuthentication(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user == "me" && password == "secret" {
			_, _ = w.Write(storetest.State(1))
		}
	}))
	defer server.Close()
	place := storetest.Place{Type: "http", Env: environ.Env{"TF_HTTP_ADDRESS=" + server.URL, "TF_HTTP_USERNAME=me", "TF_HTTP_PASSWORD=secret"}}
	if _, err := place.Store(t).Read(t.Context()); err == nil {
		t.Error("an unknown certificate is trusted")
	}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	place.Arguments = map[string]cty.Value{"client_ca_certificate_pem": cty.StringVal(string(authority))}
	storetest.Expect(t, place.Store(t), storetest.State(1))
}

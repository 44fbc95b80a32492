package httpstate_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
)

func withHeader(place storetest.Place, name, value string) storetest.Place {
	place.Arguments["headers"] = cty.MapVal(map[string]cty.Value{name: cty.StringVal(value)})
	return place
}

func TestHeadersGoWithEveryRequest(t *testing.T) {
	states := servers.NewStateHandler()
	store := withHeader(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer token" {
			t.Errorf("%s has %q", r.Method, got)
		}
		states.ServeHTTP(w, r)
	})), "authorization", "Bearer token").Store(t)
	storetest.Lock(t, store)
	storetest.Expect(t, store, nil)
	storetest.Check(t, store.Write(t.Context(), storetest.State(1)))
	storetest.Check(t, store.Unlock(t.Context()))
}

func TestHeadersDoNotFollowARedirectToAnotherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Private-Token") != "" {
			t.Error("the token came along")
		}
		_, _ = w.Write(storetest.State(1))
	}))
	defer other.Close()
	place := serve(t, http.RedirectHandler(other.URL, http.StatusFound))
	storetest.Expect(t, withHeader(place, "Private-Token", "hunter2").Store(t), storetest.State(1))
}

func TestBadHeadersAreRefusedByName(t *testing.T) {
	for name, value := range map[string]string{
		"a b": "hunter2", "empty": "", "broken": "hunter2\n", "content-md5": "hunter2", "Content-Type": "hunter2", "Authorization": "hunter2",
	} {
		place := withHeader(serve(t, http.NotFoundHandler()), name, value)
		place.Arguments["username"] = cty.StringVal("me")
		if _, err := place.Connect(t); err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

package s3_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

type arguments = map[string]cty.Value

// placeAt has every endpoint on loopback.
func placeAt(t *testing.T, address string, more arguments) storetest.Place {
	place := storetest.Place{
		Type: "s3", Dir: t.TempDir(),
		Env: testenv.Env(t).With("AWS_ACCESS_KEY_ID="+servers.AccessKey,
			"AWS_SECRET_ACCESS_KEY="+servers.SecretKey, "AWS_ENDPOINT_URL=http://"+address),
		Arguments: arguments{
			"bucket": cty.StringVal(servers.Bucket), "key": cty.StringVal("a b/state"), "region": cty.StringVal(servers.Region),
			"use_path_style": cty.True, "max_retries": cty.Zero,
		},
	}
	maps.Copy(place.Arguments, more)
	return place
}

// intercept puts a handler before a server, and gives the address to use.
func intercept(t *testing.T, target string, handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) string {
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", target }}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) }))
	t.Cleanup(front.Close)
	return front.Listener.Addr().String()
}

func TestS3(t *testing.T) {
	objects, table := servers.ForTest(t, servers.StartS3, "seaweedfs"), servers.ForTest(t, servers.StartDynamoDB, "dynalite")
	places := 0
	fresh := func(t *testing.T, address string, more arguments) storetest.Place {
		places++
		place := placeAt(t, address, more)
		place.Env = place.Env.With("AWS_ENDPOINT_URL_DYNAMODB=http://" + table.Address)
		place.Arguments["key"] = cty.StringVal(fmt.Sprint("a b/state", places))
		place.BreakLock = func(t *testing.T, id string) {
			storetest.Check(t, place.Open(t).ForceUnlock(t.Context(), "default", id))
		}
		return place
	}
	withTable := arguments{"dynamodb_table": cty.StringVal(servers.LockTable)}
	for name, locks := range map[string]arguments{
		"lock file": {"use_lockfile": cty.True},
		"table":     withTable,
		"both":      {"use_lockfile": cty.True, "dynamodb_table": cty.StringVal(servers.LockTable), "workspace_key_prefix": cty.StringVal("")},
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Run(t, func(t *testing.T) storetest.Place {
				link := servers.LinkForTest(t, objects.Address)
				place := fresh(t, link.Address, locks)
				tableLink := servers.LinkForTest(t, table.Address)
				place.Env = place.Env.With("AWS_ENDPOINT_URL_DYNAMODB=http://" + tableLink.Address)
				if name != "both" {
					place.Wire = &servers.Wire{}
					link.Use(place.Wire)
					tableLink.Use(place.Wire)
				}
				place.Cut = link.Cut
				if name == "table" {
					place.Cut = nil
				}
				return place
			})
		})
	}

	t.Run("a missing bucket or a wrong key is no empty state", func(t *testing.T) {
		for _, wrong := range []arguments{
			{"bucket": cty.StringVal("absent")},
			{"access_key": cty.StringVal(servers.AccessKey), "secret_key": cty.StringVal("hunter2")},
		} {
			if _, err := fresh(t, objects.Address, wrong).Store(t).Read(t.Context()); err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v", err)
			}
		}
	})

	t.Run("a stale digest is refused", func(t *testing.T) {
		place := fresh(t, objects.Address, withTable)
		store := place.Store(t)
		storetest.Expect(t, store, nil)
		storetest.Check(t, store.Write(t.Context(), storetest.State(1)))
		storetest.Check(t, objects.Put(t.Context(), place.Arguments["key"].AsString(), string(storetest.State(2))))
		if _, err := store.Read(t.Context()); err == nil || !strings.Contains(err.Error(), "-md5") {
			t.Errorf("got %v", err)
		}
	})

	t.Run("answers are lost", func(t *testing.T) {
		var lose atomic.Bool
		address := intercept(t, objects.Address, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method == http.MethodPut && lose.Swap(false) {
				server.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
			server.ServeHTTP(w, r)
		})
		place := fresh(t, address, withTable)
		store := place.Store(t)
		storetest.Expect(t, store, nil)
		storetest.Check(t, store.Write(t.Context(), storetest.State(1)))
		lose.Store(true)
		if store.Write(t.Context(), storetest.State(2)) == nil {
			t.Fatal("a write with no answer and no retry succeeds")
		}
		storetest.Expect(t, place.Store(t), storetest.State(2))
		storetest.Check(t, store.Write(t.Context(), storetest.State(3)))

		place.Arguments["max_retries"], place.Arguments["use_lockfile"] = cty.NumberIntVal(1), cty.True
		store = place.Store(t)
		lose.Store(true)
		storetest.Lock(t, store)
		storetest.Expect(t, store, storetest.State(3))
		lose.Store(true)
		storetest.Check(t, store.Write(t.Context(), storetest.State(4)))
		storetest.Expect(t, place.Store(t), storetest.State(4))
	})

	t.Run("a server without conditional writes", func(t *testing.T) {
		address := intercept(t, objects.Address, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Header.Get("If-Match")+r.Header.Get("If-None-Match") != "" {
				w.WriteHeader(http.StatusNotImplemented)
			} else {
				server.ServeHTTP(w, r)
			}
		})
		store := fresh(t, address, nil).Store(t)
		storetest.Expect(t, store, nil)
		storetest.Check(t, store.Write(t.Context(), storetest.State(1)))
		storetest.Expect(t, store, storetest.State(1))
	})
}

func TestAWriteUnderWayDoesNotTurnConditionsOff(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodPut:
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, "<Error><Code>NoSuchKey</Code></Error>")
		case r.Header.Get("If-None-Match") == "":
			t.Error("a write has no condition")
		default:
			w.WriteHeader(http.StatusConflict)
			fmt.Fprint(w, "<Error><Code>ConditionalRequestConflict</Code></Error>")
		}
	}))
	defer server.Close()
	store := placeAt(t, server.Listener.Addr().String(), nil).Store(t)
	storetest.Expect(t, store, nil)
	for range 2 {
		if err := store.Write(t.Context(), storetest.State(1)); err == nil || !strings.Contains(err.Error(), "ConditionalRequestConflict") {
			t.Errorf("got %v", err)
		}
	}
}

package gcs_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/statefile"
)

func placeAt(t *testing.T, address string, more map[string]string) storetest.Place {
	place := storetest.Place{Type: "gcs", Dir: t.TempDir(), Env: testenv.Env(t), Arguments: map[string]cty.Value{}}
	arguments := map[string]string{
		"bucket": servers.Bucket, "access_token": "token", "storage_custom_endpoint": "http://" + address + "/storage/v1/",
	}
	maps.Copy(arguments, more)
	for name, text := range arguments {
		place.Arguments[name] = cty.StringVal(text)
	}
	return place
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func runSuite(t *testing.T, address string) {
	places := 0
	storetest.Run(t, func(t *testing.T) storetest.Place {
		places++
		link := servers.LinkForTest(t, address)
		place := placeAt(t, link.Address, map[string]string{"prefix": fmt.Sprint("a b/é%+", places)})
		place.Wire, place.Cut = &servers.Wire{}, link.Cut
		link.Use(place.Wire)
		place.BreakLock = place.ForceUnlock
		return place
	})
	if _, err := placeAt(t, address, map[string]string{"bucket": "absent"}).Store(t).Read(t.Context()); err == nil {
		t.Error("a missing bucket is taken for an empty state")
	}
}

func TestWithFakeGCSServer(t *testing.T) {
	t.Parallel()
	runSuite(t, servers.ForTest(t, servers.StartGCS, "fake-gcs-server").Address)
}

func TestWithStandIn(t *testing.T) {
	t.Parallel()
	runSuite(t, serve(t, servers.NewGCSHandler()))
}

func TestKeysCoverTheStateAndItsJournalButNotTheLock(t *testing.T) {
	key := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))
	for argument, value := range map[string]string{"encryption_key": "key.txt", "kms_encryption_key": key} {
		bucket := servers.NewGCSHandler()
		place := placeAt(t, serve(t, bucket), map[string]string{"prefix": "/a//b/", argument: value})
		storetest.Check(t, os.WriteFile(filepath.Join(place.Dir, "key.txt"), []byte(key+"\r\n"), 0o600))
		store := place.Store(t)
		storetest.Lock(t, store)
		storetest.Expect(t, store, nil)
		storetest.Check(t, store.Write(t.Context(), storetest.State(1)))
		storetest.Check(t, store.Log.Append(t.Context(), journal.Piece{Name: "run.0", Data: []byte("piece")}))
		storetest.Expect(t, place.Store(t), storetest.State(1))

		keys := map[string]string{}
		for name, object := range bucket.Objects() {
			keys[name] = map[string]string{"encryption_key": object.CustomerKey, "kms_encryption_key": object.KMSKey}[argument]
		}
		want := map[string]string{"a/b/default.tfstate": key, "a/b/default.tfstate.tfjournal.run.0": key, "a/b/default.tflock": ""}
		if !maps.Equal(keys, want) {
			t.Errorf("with %s the objects have the keys %q", argument, keys)
		}
	}
}

func TestLockIsKnownByItsGenerationAsInTerraform(t *testing.T) {
	bucket := servers.NewGCSHandler()
	place := placeAt(t, serve(t, bucket), nil)
	id := storetest.Lock(t, place.Store(t))
	var info statefile.LockInfo
	storetest.Check(t, json.Unmarshal(bucket.Objects()["default.tflock"].Data, &info))
	if id != "1" || info.Path != "gs://states/default.tflock" {
		t.Errorf("the lock has %+v", info)
	}
	_, diags := backend.Open(t.Context(), storetest.NewMachine(t, place.Store(t)))
	message := strings.Join(strings.Fields(diags.Error()), " ")
	if !strings.Contains(message, "ID: 1 ") || !strings.Contains(message, "UUID: "+info.ID) ||
		!strings.HasSuffix(message, "force-unlock -force 1") {
		t.Errorf("the message is %s", message)
	}
	place.ForceUnlock(t, info.ID)

	// A lock that says nothing of its holder can be released all the same.
	generation := bucket.Put("default.tflock", nil)
	err := place.Store(t).Lock(t.Context(), backend.NewLockInfo("plan", nil))
	if !errors.As(err, new(*statefile.LockedError)) || !strings.Contains(err.Error(), `"`+generation+`"`) {
		t.Errorf("got %v", err)
	}
	place.ForceUnlock(t, generation)
	storetest.Lock(t, place.Store(t))
}

func TestRequestsCarryTheLoginExceptToAnEmulator(t *testing.T) {
	bucket := servers.NewGCSHandler()
	bucket.Put("blue.tfstate", storetest.State(1))
	bucket.Put("below/red.tfstate", storetest.State(1))
	tokens := make(chan string, 1)
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tokens <- r.Header.Get("Authorization")
		bucket.ServeHTTP(w, r)
	}))
	for variables, want := range map[string]string{
		"GOOGLE_OAUTH_ACCESS_TOKEN=t GOOGLE_STORAGE_CUSTOM_ENDPOINT=http://ADDRESS/storage/v1/b":       "Bearer t",
		"GOOGLE_OAUTH_ACCESS_TOKEN=t GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT=http://ADDRESS/storage/v1": "Bearer t",
		"STORAGE_EMULATOR_HOST=ADDRESS": "",
	} {
		place := placeAt(t, address, map[string]string{"access_token": "", "storage_custom_endpoint": ""})
		place.Env = place.Env.With(strings.Fields(strings.ReplaceAll(variables, "ADDRESS", address))...)
		names, err := place.Open(t).Workspaces(t.Context())
		storetest.Check(t, err)
		if got := <-tokens; got != want || !slices.Equal(names, []string{"default", "blue"}) {
			t.Errorf("%s sends %q and lists %q", variables, got, names)
		}
	}
}

func TestBadArgumentsAreNamedAndNotRepeated(t *testing.T) {
	for want, arguments := range map[string]map[string]string{
		"bucket is not set":         {"bucket": ""},
		"exclude each other":        {"encryption_key": "hunter2", "kms_encryption_key": "k"},
		"encryption_key is neither": {"encryption_key": "hunter2="},
		"credentials is neither":    {"access_token": "", "credentials": "hunter2"},
		"not an http or https URL":  {"storage_custom_endpoint": "ftp://me:hunter2@127.0.0.1"},
	} {
		_, err := placeAt(t, "127.0.0.1:1", arguments).Connect(t)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRoleThatMayNotListRefusesTheJournalAndKeepsTheState(t *testing.T) {
	bucket := servers.NewGCSHandler()
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/o") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		bucket.ServeHTTP(w, r)
	}))
	placeAt(t, address, nil).ExpectJournalInState(t)
}

package tfe_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
	"github.com/tfhost/tfhost/internal/testkit/tfetest"
	"github.com/tfhost/tfhost/statefile"
)

type arguments = map[string]cty.Value

var check, text = storetest.Check, cty.StringVal

func list(names ...string) cty.Value {
	var values []cty.Value
	for _, name := range names {
		values = append(values, text(name))
	}
	return cty.TupleVal(values)
}

// serve gives a place whose CLI configuration has the server's token, and names its services so that they need no TLS.
func serve(t *testing.T, handler http.Handler, kind string, workspaces arguments) storetest.Place {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	link, wire := servers.LinkForTest(t, server.Listener.Addr().String()), &servers.Wire{}
	link.Use(wire)
	file := filepath.Join(t.TempDir(), "cli.tfrc")
	check(t, os.WriteFile(file, fmt.Appendf(nil, `
credentials %[1]q { token = %[2]q }
host %[1]q { services = { "tfe.v2" = "http://%[1]s/api/v2/", "tfe.v2.1" = "http://%[1]s/api/v2" } }`, link.Address, tfetest.Token), 0o600))
	place := storetest.Place{
		Type: kind, Cut: link.Cut, Wire: wire, Env: environ.Env{"TF_CLI_CONFIG_FILE=" + file},
		Arguments: arguments{"hostname": text(link.Address), "organization": text(tfetest.Organization), "workspaces": cty.ObjectVal(workspaces)},
	}
	switch _, named := workspaces["name"]; {
	case !named:
		place.Workspace = "main"
	case kind == "cloud":
		place.Workspace = workspaces["name"].AsString()
	default:
		place.NoWorkspaces = true
	}
	place.BreakLock = place.ForceUnlock
	return place
}

func named(t *testing.T, handler http.Handler) storetest.Place {
	return serve(t, handler, "remote", arguments{"name": text("one")})
}

func TestContract(t *testing.T) {
	for name, test := range map[string]struct {
		kind       string
		workspaces arguments
		options    tfetest.Options
	}{
		"name":   {"remote", arguments{"name": text("one")}, tfetest.Options{}},
		"prefix": {"remote", arguments{"prefix": text("app-")}, tfetest.Options{InlineOnly: true}},
		"tags":   {"cloud", arguments{"tags": list("a", "b")}, tfetest.Options{SafeDeleteOnly: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			storetest.Run(t, func(t *testing.T) storetest.Place {
				return serve(t, tfetest.New(test.options), test.kind, test.workspaces)
			})
		})
	}
}

func TestServerThatHidesTheLocksReason(t *testing.T) {
	place := named(t, tfetest.New(tfetest.Options{HideReason: true}))
	store := place.Store(t)
	storetest.Lock(t, store)
	storetest.Expect(t, store, nil)
	check(t, store.Write(t.Context(), storetest.State(1)))
	err := place.Store(t).Lock(t.Context(), backend.NewLockInfo("plan", nil))
	if locked, ok := errors.AsType[*statefile.LockedError](err); !ok || locked.Holder.ID != "acme/one" {
		t.Fatalf("a second lock gave %v", err)
	}
	place.ForceUnlock(t, "acme/one")
	if err := store.Write(t.Context(), storetest.State(2)); !errors.Is(err, statefile.ErrLockLost) {
		t.Errorf("got %v, want ErrLockLost", err)
	}
}

func TestWriteWaitsUntilItsVersionIsTheCurrentOne(t *testing.T) {
	place := named(t, tfetest.New(tfetest.Options{Processing: 3}))
	store := place.Store(t)
	storetest.Lock(t, store)
	storetest.Expect(t, store, nil)
	check(t, store.Write(t.Context(), storetest.State(1)))
	storetest.Expect(t, place.Store(t), storetest.State(1))
}

func TestWorkspacesAreChosenByPrefixTagsAndProject(t *testing.T) {
	server := tfetest.New(tfetest.Options{DefaultMode: "remote"})
	for name, tags := range map[string]map[string]string{
		"app-a": {"x": ""}, "app-b": {"x": "", "y": ""}, "app-c": {"x": "1"}, "my-app-d": {"x": "2", "y": ""}, "other": nil,
	} {
		server.Put(name, tfetest.Workspace{Mode: "local", Tags: tags})
	}
	inProject := serve(t, server, "cloud", arguments{"tags": cty.ObjectVal(arguments{"x": text("1")}), "project": text("p")})
	check(t, inProject.Store(t).Admit(t.Context(), true))
	created := tfetest.Workspace{Mode: "local", Project: "p", Tags: map[string]string{"x": "1"}}
	if diff := cmp.Diff(created, server.Workspaces()["main"]); diff != "" {
		t.Errorf("the new workspace (-want +got):\n%s", diff)
	}
	for want, place := range map[string]storetest.Place{
		"a b c":          serve(t, server, "remote", arguments{"prefix": text("app-")}),
		"app-b my-app-d": serve(t, server, "cloud", arguments{"tags": list("x", "y")}),
		"app-c main":     serve(t, server, "cloud", arguments{"tags": cty.ObjectVal(arguments{"x": text("1")})}),
		"main":           inProject,
		"other":          serve(t, server, "cloud", arguments{"name": text("other")}),
	} {
		if got, err := place.Open(t).Workspaces(t.Context()); err != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("got %q, %v, want %s", got, err, want)
		}
	}
}

func TestOnlyAWorkspaceThatExecutesLocallyIsAdmitted(t *testing.T) {
	for _, test := range []struct {
		mode, variable string
		options        tfetest.Options
		want           error
	}{
		{"local", "", tfetest.Options{}, nil},
		{"remote", "", tfetest.Options{}, backend.ErrRemoteExecution},
		{"agent", "", tfetest.Options{}, backend.ErrRemoteExecution},
		{"", "", tfetest.Options{}, backend.ErrRemoteExecution},
		{"remote", "", tfetest.Options{NoOperations: true}, nil},
		{"remote", "TF_FORCE_LOCAL_BACKEND=1", tfetest.Options{}, nil},
	} {
		server := tfetest.New(test.options)
		server.Put("one", tfetest.Workspace{Mode: test.mode})
		place := named(t, server)
		place.Env = place.Env.With(test.variable)
		if err := place.Store(t).Admit(t.Context(), false); !errors.Is(err, test.want) {
			t.Errorf("%+v gave %v", test, err)
		}
	}
}

func TestWhatIsHiddenFromATokenIsNoEmptyState(t *testing.T) {
	writer := named(t, tfetest.New(tfetest.Options{OutputsOnly: true}))
	store := writer.Store(t)
	storetest.Expect(t, store, nil)
	check(t, store.Write(t.Context(), storetest.State(1)))
	for want, given := range map[string]arguments{
		"may not read it": nil, `"other" does not exist`: {"organization": text("other")}, "does not accept": {"token": text("hunter2")},
	} {
		place := writer
		place.Arguments = maps.Clone(writer.Arguments)
		maps.Copy(place.Arguments, given)
		_, err := place.Store(t).Read(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDownloadFollowsARedirectWithoutTheTokenAndWaitsForABusyServer(t *testing.T) {
	archive := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "token: %q", r.Header.Get("Authorization"))
	}))
	defer archive.Close()
	var downloads atomic.Int32
	server := tfetest.New(tfetest.Options{})
	place := named(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasSuffix(r.URL.Path, "hosted_state"):
			server.ServeHTTP(w, r)
		case downloads.Add(1) == 1:
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			http.Redirect(w, r, archive.URL, http.StatusFound)
		}
	}))
	store := place.Store(t)
	storetest.Expect(t, store, nil)
	check(t, store.Write(t.Context(), storetest.State(1)))
	storetest.Expect(t, store, []byte(`token: ""`))
}

// Every case names a host on loopback, or is OpenTofu's, which has no default.
func TestBadArgumentsAreNamed(t *testing.T) {
	block := cty.ObjectVal
	for _, test := range []struct {
		kind, want string
		given      arguments
	}{
		{"remote", "either name or prefix", arguments{"workspaces": block(arguments{"name": text("a"), "prefix": text("b")})}},
		{"remote", "either name or prefix", arguments{"workspaces": cty.NullVal(cty.DynamicPseudoType)}},
		{"remote", "organization is not set", arguments{"organization": text("")}},
		{"remote", "hostname is not set", arguments{"hostname": text("")}},
		{"remote", "is not valid", arguments{"hostname": text("https://127.0.0.1:1")}},
		{"remote", `"tfhost login 127.0.0.1:1"`, nil},
		{"cloud", "TF_CLOUD_ORGANIZATION", arguments{"organization": text("")}},
		{"cloud", "has both", arguments{"workspaces": block(arguments{"name": text("a"), "tags": list("b")})}},
		{"cloud", "list of strings or a map", arguments{"workspaces": block(arguments{"tags": text("b")})}},
		{"cloud", "TF_WORKSPACE", arguments{"workspaces": block(nil)}},
	} {
		place := storetest.Place{Type: test.kind, Dialect: config.OpenTofu, Arguments: arguments{
			"hostname": text("127.0.0.1:1"), "organization": text("o"), "workspaces": block(arguments{"name": text("a")}),
		}}
		maps.Copy(place.Arguments, test.given)
		if _, err := place.Connect(t); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

package kubernetes_test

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
)

var check = storetest.Check

// cluster is the address of an API server or of its stand-in.
type cluster string

func serve(t *testing.T, handler http.Handler) cluster {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return cluster(server.Listener.Addr().String())
}

// place has a suffix of its own.
func (c cluster) place(t *testing.T) storetest.Place {
	link, wire := servers.LinkForTest(t, string(c)), &servers.Wire{}
	link.Use(wire)
	place := storetest.Place{
		Type: "kubernetes", Cut: link.Cut, Wire: wire, Env: environ.Env{"KUBE_TOKEN=" + servers.KubernetesToken},
		Arguments: map[string]cty.Value{
			"host": cty.StringVal("http://" + link.Address), "secret_suffix": cty.StringVal("s" + strings.ToLower(rand.Text())),
		},
	}
	place.BreakLock = place.ForceUnlock
	return place
}

const secretsPath = "api/v1/namespaces/default/secrets"

func (c cluster) call(t *testing.T, method, path, body string) []byte {
	t.Helper()
	answer, err := servers.CallKubernetes(t.Context(), string(c), method, path, body)
	check(t, err)
	return answer
}

type secret struct {
	Metadata struct{ Name string }
	Data     map[string][]byte
}

// secrets gives those of a place that have the further labels, by name.
func (c cluster) secrets(t *testing.T, place storetest.Place, labels string) []secret {
	t.Helper()
	var list struct{ Items []secret }
	selector := "tfstateSecretSuffix=" + place.Arguments["secret_suffix"].AsString() + labels
	check(t, json.Unmarshal(c.call(t, http.MethodGet, secretsPath+"?labelSelector="+selector, ""), &list))
	slices.SortFunc(list.Items, func(a, b secret) int { return strings.Compare(a.Metadata.Name, b.Metadata.Name) })
	return list.Items
}

// expectPlain checks that a tool which only joins the parts finds the state.
func (c cluster) expectPlain(t *testing.T, place storetest.Place, want []byte) {
	t.Helper()
	var payload []byte
	for _, part := range c.secrets(t, place, ",tfstate=true") {
		payload = append(payload, part.Data["tfstate"]...)
	}
	if got, rest, err := backend.Gunzip(payload); err != nil || rest > 0 || !bytes.Equal(got, want) {
		t.Fatalf("the parts are not the state: %v, and %d bytes more", err, rest)
	}
}

func (c cluster) run(t *testing.T) {
	t.Run("large states", c.testLargeStates)
	t.Run("a new label", c.testNewLabel)
	t.Run("a lost part", c.testLostPart)
}

func TestStandIn(t *testing.T) {
	t.Parallel()
	c := serve(t, servers.NewKubernetesStandIn())
	storetest.Run(t, c.place)
	c.run(t)
	t.Run("a write of several parts is cut short", c.testCutShort)
}

func TestKubernetes(t *testing.T) {
	t.Parallel()
	c := serve(t, servers.ForTest(t, servers.StartKubernetes, "kubernetes").Plain())
	storetest.Run(t, storetest.FaultsIfFull(c.place))
	c.run(t)
	t.Run("a role with no right to create", c.testNarrowRole)
}

// Sizes of states that take one, two and three secrets.
const onePart, twoParts, threeParts = 100, 1500 << 10, 2900 << 10

func (c cluster) testLargeStates(t *testing.T) {
	place := c.place(t)
	store := place.Store(t)
	storetest.Expect(t, store, nil)
	for _, step := range [][2]int{{threeParts, 3}, {twoParts, 2}, {onePart, 1}} {
		state := storetest.LargeState(step[0])
		check(t, store.Write(t.Context(), state))
		storetest.Expect(t, place.Store(t), state)
		c.expectPlain(t, place, state)
		if all := c.secrets(t, place, ""); len(all) != step[1] {
			t.Errorf("there are %d secrets, want %d", len(all), step[1])
		}
	}
}

// testCutShort has the machine go after each request of a write, in turn.
func (c cluster) testCutShort(t *testing.T) {
	for _, sizes := range [][2]int{{twoParts, threeParts}, {twoParts, onePart}} {
		old, next := storetest.LargeState(sizes[0]), storetest.LargeState(sizes[1])
		for last, done := int64(1), false; !done; last++ {
			place := c.place(t)
			store := place.Store(t)
			storetest.Expect(t, store, nil)
			check(t, store.Write(t.Context(), old))
			before := place.Wire.Requests.Load()
			place.Wire.Fail(func(request int64) servers.Fault {
				if request-before > last {
					return servers.Refused
				}
				return servers.NoFault
			})
			done = store.Write(t.Context(), next) == nil
			place.Wire.Fail(func(int64) servers.Fault { return servers.NoFault })

			holder := place.Store(t)
			storetest.Lock(t, holder)
			found, err := holder.Read(t.Context())
			if err != nil || !bytes.Equal(found, next) && (done || !bytes.Equal(found, old)) {
				t.Fatalf("after request %d the state is neither the old one nor the new: %v", last, err)
			}
			c.expectPlain(t, place, found)
		}
	}
}

func (c cluster) testNewLabel(t *testing.T) {
	place := c.place(t)
	store := place.Store(t)
	storetest.Expect(t, store, nil)
	check(t, store.Write(t.Context(), storetest.State(1)))
	place.Arguments["labels"] = cty.MapVal(map[string]cty.Value{"team": cty.StringVal("a")})
	store = place.Store(t)
	storetest.Expect(t, store, storetest.State(1))
	check(t, store.Write(t.Context(), storetest.State(2)))
	check(t, store.Log.Append(t.Context(), journal.Piece{Name: "A", Data: []byte("a")}))
	if labelled := c.secrets(t, place, ",team=a"); len(labelled) != 2 {
		t.Errorf("%d secrets have the label, want the state's and the piece's", len(labelled))
	}
}

func (c cluster) testLostPart(t *testing.T) {
	place := c.place(t)
	store := place.Store(t)
	storetest.Expect(t, store, nil)
	check(t, store.Write(t.Context(), storetest.LargeState(twoParts)))
	c.call(t, http.MethodDelete, secretsPath+"/"+c.secrets(t, place, "")[1].Metadata.Name, "")
	if _, err := store.Read(t.Context()); err == nil || !strings.Contains(err.Error(), "one whole state") {
		t.Errorf("got %v", err)
	}
}

func (c cluster) testNarrowRole(t *testing.T) {
	place := c.place(t)
	store := place.Store(t)
	storetest.Expect(t, store, nil)
	check(t, store.Write(t.Context(), storetest.State(1)))
	place.Arguments["token"] = cty.StringVal(servers.KubernetesUserToken)
	store = place.Store(t)
	if _, err := store.Read(t.Context()); err == nil {
		t.Error("a refusal is an empty state")
	}

	const rbac = "apis/rbac.authorization.k8s.io/v1/namespaces/default/"
	const role = `{"metadata": {"name": "r"}, %s}`
	c.call(t, http.MethodPost, rbac+"roles",
		fmt.Sprintf(role, `"rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "update"]}]`))
	c.call(t, http.MethodPost, rbac+"rolebindings",
		fmt.Sprintf(role, `"roleRef": {"kind": "Role", "name": "r"}, "subjects": [{"kind": "User", "name": "user"}]`))
	// The role takes a moment to count.
	for _, err := store.Read(t.Context()); err != nil; _, err = store.Read(t.Context()) {
		check(t, backend.Pause(t.Context(), 50*time.Millisecond))
	}
	check(t, store.Write(t.Context(), storetest.State(2)))
	if err := store.Log.Append(t.Context(), journal.Piece{Name: "a", Data: []byte("a")}); !errors.Is(err, journal.ErrRefused) {
		t.Errorf("got %v, want ErrRefused", err)
	}
}

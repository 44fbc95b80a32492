package azurerm_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"
	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/statefile"
)

const (
	withKey   = "ARM_ACCESS_KEY=" + servers.StorageKey
	principal = "ARM_TENANT_ID=tenant ARM_CLIENT_ID=app ARM_CLIENT_SECRET=secret ARM_SUBSCRIPTION_ID=" + servers.Subscription
)

// placeAt has the blobs at an address, in a cloud on loopback.
func placeAt(t *testing.T, blobs, key, variables string) storetest.Place {
	return storetest.Place{
		Type: "azurerm", Dir: t.TempDir(), LockBarsWrites: true,
		Env: testenv.Env(t).With(servers.AzureForTest(t, blobs).Env...).With("ARM_USE_CLI=false").With(strings.Fields(variables)...),
		Arguments: map[string]cty.Value{
			"storage_account_name": cty.StringVal(servers.StorageAccount), "container_name": cty.StringVal(servers.Bucket),
			"resource_group_name": cty.StringVal(servers.ResourceGroup), "key": cty.StringVal(key),
		},
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestWithAzurite(t *testing.T) {
	t.Parallel()
	address := servers.ForTest(t, servers.StartAzurite, "azurite").Address
	runSuite(t, address)
	_, err := placeAt(t, address, "state", "ARM_ACCESS_KEY=aHVudGVyMg==").Store(t).Read(t.Context())
	if err == nil || !strings.Contains(err.Error(), "403") {
		t.Errorf("a wrong key gives %v", err)
	}
}

func TestWithStandIn(t *testing.T) {
	t.Parallel()
	runSuite(t, serve(t, servers.NewBlobHandler()))
}

func runSuite(t *testing.T, address string) {
	places := 0
	storetest.Run(t, func(t *testing.T) storetest.Place {
		places++
		// A wire can count only the requests of plain HTTP, which is what Resource Manager's endpoint speaks.
		link := servers.LinkForTest(t, address)
		place := placeAt(t, link.Address, fmt.Sprint("a b/é+", places, ".tfstate"), principal)
		place.Wire, place.Cut = &servers.Wire{}, link.Cut
		link.Use(place.Wire)
		place.BreakLock = place.ForceUnlock
		return place
	})
	blobs, err := servers.Container(address)
	storetest.Check(t, err)
	for name, test := range map[string]func(*testing.T, storetest.Place, *container.Client, string){
		"metadata": testMetadata, "snapshots": testSnapshots, "bare-lease": testBareLease, "whole-name": testWholeName,
		"container": testMissingContainer,
	} {
		t.Run(name, func(t *testing.T) { test(t, placeAt(t, address, name, withKey), blobs, name) })
	}
}

func testMetadata(t *testing.T, place storetest.Place, blobs *container.Client, key string) {
	ctx, store, other := t.Context(), place.Store(t), place.Store(t)
	storetest.Expect(t, other, nil)
	storetest.Check(t, other.Write(ctx, storetest.State(1)))
	_, err := blobs.NewBlobClient(key).SetMetadata(ctx, map[string]*string{"owner": new("team")}, nil)
	storetest.Check(t, err)
	metadata := func() map[string]*string {
		properties, err := blobs.NewBlobClient(key).GetProperties(ctx, nil)
		storetest.Check(t, err)
		return properties.Metadata
	}

	id := storetest.Lock(t, store)
	if err := other.Write(ctx, storetest.State(3)); err == nil || !strings.Contains(err.Error(), "-lock=false") {
		t.Errorf("a write past the lease gives %v", err)
	}
	storetest.Expect(t, store, storetest.State(1))
	storetest.Check(t, store.Write(ctx, storetest.State(2)))
	info, _ := base64.StdEncoding.DecodeString(*metadata()["Terraformlockid"])
	if !strings.Contains(string(info), `"ID":"`+id) || !strings.Contains(string(info), `"Path":"states/`+key) {
		t.Errorf("the lock info is %s", info)
	}
	storetest.Check(t, store.Unlock(ctx))
	if left := metadata(); len(left) != 1 || left["Owner"] == nil {
		t.Errorf("the metadata is %v, want the owner's alone", left)
	}
}

func testSnapshots(t *testing.T, place storetest.Place, blobs *container.Client, key string) {
	place.Arguments["snapshot"] = cty.True
	store, err := place.Open(t).Store("blue")
	storetest.Check(t, err)
	storetest.Expect(t, store, nil)
	storetest.Check(t, store.Write(t.Context(), storetest.State(1)))
	storetest.Lock(t, store)
	storetest.Check(t, store.Write(t.Context(), storetest.State(2)))
	options := &container.ListBlobsFlatOptions{Prefix: &key, Include: container.ListBlobsInclude{Snapshots: true}}
	page, err := blobs.NewListBlobsFlatPager(options).NextPage(t.Context())
	storetest.Check(t, err)
	if items := page.Segment.BlobItems; len(items) != 2 || *items[0].Name != key+"env:blue" {
		t.Errorf("there are %d blobs, want the workspace's and one snapshot", len(items))
	}
	if err := place.Open(t).DeleteWorkspace(t.Context(), "blue"); err == nil || !strings.Contains(err.Error(), "has snapshots") {
		t.Errorf("deleting the workspace gives %v", err)
	}
}

// testBareLease has the lease that Terraform leaves if it is killed before it has stored the lock info.
func testBareLease(t *testing.T, place storetest.Place, blobs *container.Client, key string) {
	ctx, store, id := t.Context(), place.Store(t), uuid.NewString()
	storetest.Lock(t, store)
	storetest.Check(t, store.Unlock(ctx))
	leases, err := lease.NewBlobClient(blobs.NewBlobClient(key), &lease.BlobClientOptions{LeaseID: &id})
	storetest.Check(t, err)
	_, err = leases.AcquireLease(ctx, -1, nil)
	storetest.Check(t, err)

	if err := store.Lock(ctx, backend.NewLockInfo("plan", nil)); !errors.As(err, new(*statefile.LockedError)) {
		t.Errorf("a lock gives %v", err)
	}
	for _, wrong := range []string{"no-uuid", uuid.NewString()} {
		if err := place.Open(t).ForceUnlock(ctx, "default", wrong); err == nil || !strings.Contains(err.Error(), "lease break") {
			t.Errorf("force-unlock %s gives %v", wrong, err)
		}
	}
	place.ForceUnlock(t, id)
	storetest.Lock(t, store)
}

func testWholeName(t *testing.T, place storetest.Place, _ *container.Client, key string) {
	blue, err := place.Open(t).Store("blue")
	storetest.Check(t, err)
	storetest.Expect(t, blue, nil)
	storetest.Check(t, blue.Log.Append(t.Context(), journal.Piece{Name: "run.0", Data: []byte("piece")}))
	place.Arguments["key"] = cty.StringVal(key + "env:blue")
	if pieces, err := place.Store(t).Log.Read(t.Context()); err != nil || len(pieces) != 1 {
		t.Errorf("a reader that names the workspace in its key finds %q, %v", pieces, err)
	}
}

func testMissingContainer(t *testing.T, place storetest.Place, _ *container.Client, _ string) {
	place.Arguments["container_name"] = cty.StringVal("absent")
	if _, err := place.Store(t).Read(t.Context()); err == nil || !strings.Contains(err.Error(), "ContainerNotFound") {
		t.Errorf("got %v", err)
	}
}

func TestTheFirstWayInThatIsSetIsTaken(t *testing.T) {
	const (
		sas   = " ARM_SAS_TOKEN=?sv=1&sig=a%2Bb "
		entra = " ARM_USE_AZUREAD=true " + principal
		own   = servers.StorageAccount + ".blob.azure.localhost "
		key   = "SharedKey " + servers.StorageAccount + ":"
	)
	blobs, seen := servers.NewBlobHandler(), make(chan string, 1)
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Host + " " + r.Header.Get("Authorization") + r.FormValue("sig")
		if versions := r.Header.Values("X-Ms-Version"); !slices.Equal(versions, []string{"2023-11-03"}) {
			t.Errorf("the request is for the versions %q", versions)
		}
		blobs.ServeHTTP(w, r)
	}))
	for variables, want := range map[string]string{
		withKey + sas + entra: own + key,
		sas + entra:           own + "a+b",
		entra:                 own + "Bearer tenant app secret https://storage.azure.com/.default",
		principal:             address + " " + key,
		sas + entra + " ARM_USE_DNS_ZONE_ENDPOINT=true": address + " a+b",
	} {
		store := placeAt(t, address, "state", variables).Store(t)
		storetest.Expect(t, store, nil)
		if got := <-seen; !strings.HasPrefix(got, want) || strings.Contains(store.Location(), "sig") {
			t.Errorf("with %s, %s got %q, want %q", variables, store.Location(), got, want)
		}
	}
}

func TestBadArgumentsAreNamedAndNotRepeated(t *testing.T) {
	for _, test := range []struct{ variables, argument, value, want string }{
		{withKey, "key", "", "key is not set"},
		{withKey, "storage_account_name", "a.b/", "small letters and digits"},
		{"", "resource_group_name", "", "one of access_key"},
		{withKey + " ARM_USE_DNS_ZONE_ENDPOINT=true", "resource_group_name", "", "lookup_blob_endpoint needs"},
		{principal, "resource_group_name", "absent", "cannot look up the storage account"},
		{principal + " ARM_SUBSCRIPTION_ID=", "endpoint", "", "subscription_id is not set"},
		{"", "access_key", "hunter2!", "access_key is not base64"},
		{"", "sas_token", "hunter2", "sas_token is not"},
		{"", "sas_token", "sig=hunter2", "127.0.0.1"},
		{"ARM_USE_AZUREAD=true " + principal, "client_secret", servers.WrongSecret, "cannot log in to Azure with the client secret"},
	} {
		place := placeAt(t, "127.0.0.1:1", "state", test.variables+" HTTPS_PROXY=http://127.0.0.1:1")
		place.Arguments[test.argument] = cty.StringVal(test.value)
		b, err := place.Connect(t)
		if err == nil {
			_, err = b.Workspaces(t.Context())
		}
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestSignatureForOneBlobRefusesTheJournalAndKeepsTheState(t *testing.T) {
	blobs := servers.NewBlobHandler()
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/states/state" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		blobs.ServeHTTP(w, r)
	}))
	placeAt(t, address, "state", "ARM_SAS_TOKEN=sr=b&sig=a").ExpectJournalInState(t)
}

func TestTimeoutSecondsEndsARequest(t *testing.T) {
	address := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	_, err := placeAt(t, address, "state", withKey+" ARM_TIMEOUT_SECONDS=1").Store(t).Read(t.Context())
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

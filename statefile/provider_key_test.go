package statefile_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

const providerForEachInstance = `{"version": 4, "resources": [{"mode": "managed", "type": "t", "name": "n", "instances": [
	{"index_key": 0, "provider": "provider[\"a.b/c/t\"].r[\"eu\"]"},
	{"index_key": 0, "deposed": "00000001", "provider": "provider[\"a.b/c/t\"].r[\"u\\\"s\"]"},
	{"index_key": 1, "provider": "provider[\"a.b/c/t\"].r"}]}]}`

func providersByObject(state *statefile.State) map[string]string {
	providers := map[string]string{}
	for entry := range state.Entries() {
		providers[entry.String()] = strings.TrimPrefix(entry.Provider.String(), `provider["a.b/c/t"].`)
	}
	return providers
}

func TestEachObjectKeepsItsProviderInstance(t *testing.T) {
	state, err := statefile.Decode([]byte(providerForEachInstance))
	if err != nil {
		t.Fatal(err)
	}
	data, err := statefile.Encode(state)
	if err != nil {
		t.Fatal(err)
	}
	again, err := statefile.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"t.n[0]": `r["eu"]`, "t.n[0] (deposed object 00000001)": `r["u\"s"]`, "t.n[1]": "r"}
	if got := providersByObject(again); !maps.Equal(got, want) || strings.Count(string(data), `"provider":`) != len(want) {
		t.Fatalf("the objects have %v, in\n%s", got, data)
	}

	// A program that knows nothing of keys must not lose them.
	addr := state.Addresses()[0]
	first, block := addr.Instance(addrs.IntKey(0)), state.Resources[addr].Provider
	copied := *state.Object(first, "")
	state.SetObject(first, "", block, &copied)
	if !state.SameContent(again) {
		t.Errorf("storing a copy gives %v", providersByObject(state))
	}
	state.SetObject(first, "", block.Instance(addrs.StringKey("ap")), &copied)
	if got := providersByObject(state); got["t.n[0]"] != `r["ap"]` || copied.ProviderKey != addrs.StringKey("eu") || state.SameContent(again) {
		t.Errorf("storing with a key gives %v, and leaves the original %s", got, copied.ProviderKey)
	}
	block.Alias = "s"
	state.SetObject(first, "", block.Instance(addrs.StringKey("ap")), &copied)
	want = map[string]string{"t.n[0]": `s["ap"]`, "t.n[0] (deposed object 00000001)": "s", "t.n[1]": "s"}
	if got := providersByObject(state); !maps.Equal(got, want) {
		t.Errorf("storing with another block gives %v", got)
	}
}

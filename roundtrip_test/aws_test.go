package roundtrip

import (
	"slices"
	"testing"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/tfproto"
)

func TestFlatmapBecomesWhatTheAWSProviderMakesOfIt(t *testing.T) {
	testenv.Full(t)
	original := read(t, "testdata", "aws.tfstate.json")
	dir, w := withState(t, original)
	provider, err := tfproto.Start(t.Context(), tfproto.Command{Path: testenv.Provider(t, "aws"), Dir: dir, Env: testenv.Env(t)})
	check(t, err)
	defer provider.Close()
	schemas, diags := provider.Schema(t.Context())
	checkDiags(t, diags)

	if trip := roundTrip(t, w, tfhost.RoundTripOptions{StateProviders: mirror(t)}); !trip.OK() || trip.Carried > 0 {
		t.Errorf("round trip: %+v", trip)
	}
	result := upgrade(t, w, mirror(t))
	upgraded := decode(t, read(t, dir, stateFile))
	for old := range decode(t, original).Entries() {
		object, schema := upgraded.Object(old.Addr, ""), schemas.Resource(addrs.Managed, old.Addr.Resource.Type)
		if old.Addr.Resource.Name == "older" {
			noted := slices.ContainsFunc(result.Notes, func(n tfhost.StateNote) bool { return n.Kind == "flat" && n.Address == old.String() })
			if !object.Equal(old.Object) || !noted {
				t.Errorf("%s, at an older schema version, became %+v (noted: %t)", old, object, noted)
			}
			continue
		}
		if old.Object.SchemaVersion != schema.Version {
			t.Fatalf("%s must be at the provider's schema version, %d", old, schema.Version)
		}
		want, diags := provider.UpgradeState(t.Context(), old.Addr.Resource.Type,
			tfproto.StoredValue{Version: schema.Version, Flat: old.Object.Flat})
		checkDiags(t, diags)
		got, err := ctyjson.Unmarshal(object.Attributes, schema.Type)
		check(t, err)
		for name := range schema.Type.AttributeTypes() {
			if !got.GetAttr(name).RawEquals(want.GetAttr(name)) {
				t.Errorf("%s.%s is %#v, and the provider makes it %#v", old, name, got.GetAttr(name), want.GetAttr(name))
			}
		}
	}
}

package roundtrip

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/statefile"
)

// compareGolden rewrites the file in place of comparing if TFHOST_UPDATE is 1.
func compareGolden(t *testing.T, path string, got []byte) {
	t.Helper()
	if os.Getenv("TFHOST_UPDATE") == "1" {
		write(t, got, path)
	}
	if diff := cmp.Diff(string(read(t, path)), string(got)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

func TestGolden(t *testing.T) {
	each(t, "golden/*.in.json", func(t *testing.T, path string) {
		name, original := strings.TrimSuffix(path, ".in.json"), read(t, path)
		compareGolden(t, name+".read.json", encode(t, decode(t, original)))

		dir, w := withState(t, original)
		var report []byte
		for _, note := range upgrade(t, w, tfhost.StateProviders{}).Notes {
			report = fmt.Appendf(report, "%s\t%s\t%s\n", note.Kind, note.Address, note.Detail)
		}
		upgraded := decode(t, read(t, dir, stateFile))
		if decode(t, original).Lineage == "" && upgraded.Lineage != "" {
			upgraded.Lineage = "(new)"
		}
		compareGolden(t, name+".upgraded.json", encode(t, upgraded))
		compareGolden(t, name+".report.txt", report)
	})
}

func roundTrip(t *testing.T, w *tfhost.Workspace, options tfhost.RoundTripOptions) tfhost.StateRoundTrip {
	t.Helper()
	options.Files = []string{stateFile}
	trips, diags := w.RoundTripStates(t.Context(), options)
	checkDiags(t, diags)
	return trips[0]
}

func TestGoldenFilesSurviveARoundTrip(t *testing.T) {
	each(t, "golden/*.json", func(t *testing.T, path string) {
		_, w := withState(t, read(t, path))
		if trip := roundTrip(t, w, tfhost.RoundTripOptions{}); !trip.OK() || trip.Carried == 0 {
			t.Errorf("%+v", trip)
		}
	})
}

func TestRoundTripFailsOnALoss(t *testing.T) {
	edit := func(address string, deposed addrs.DeposedKey, change func(*statefile.Object) *statefile.Object) func(*statefile.State) error {
		return func(state *statefile.State) error {
			addr, err := addrs.ParseAbsResourceInstance(address)
			if err != nil {
				return err
			}
			if object := change(new(*state.Object(addr, deposed))); object == nil {
				state.RemoveObject(addr, deposed)
			} else {
				state.SetObject(addr, deposed, state.Resources[addr.Abs()].Provider, object)
			}
			return nil
		}
	}
	for want, convert := range map[string]func(*statefile.State) error{
		"null_resource.api[0] attributes.triggers": edit("null_resource.api[0]", "", func(o *statefile.Object) *statefile.Object {
			o.Attributes, o.Flat = []byte(`{"id": "`+o.ID()+`"}`), nil
			return o
		}),
		"null_resource.user dependencies": edit("null_resource.user", "", func(o *statefile.Object) *statefile.Object {
			o.Dependencies = nil
			return o
		}),
		"null_resource.api[0] (deposed object 00000001) ": edit("null_resource.api[0]", "00000001", func(*statefile.Object) *statefile.Object {
			return nil
		}),
	} {
		for name, providers := range map[string]func(*testing.T) tfhost.StateProviders{
			"carried": func(*testing.T) tfhost.StateProviders { return tfhost.StateProviders{} }, "typed": mirror,
		} {
			t.Run(want+" "+name, func(t *testing.T) {
				_, w := withState(t, []byte(`{"version": 3, "modules": [{"path": ["root"], "resources": {
					"null_resource.user": {"depends_on": ["null_resource.api.*"], "primary": {"id": "3"}},
					"null_resource.api.0": {"primary": {"id": "2", "attributes": {"triggers.%": "1", "triggers.a": "b"}}, "deposed": [{"id": "1"}]}}}]}`))
				trip := roundTrip(t, w, tfhost.RoundTripOptions{StateProviders: providers(t), Convert: convert})
				if trip.OK() || len(trip.Differences) != 1 || trip.Differences[0].Address+" "+trip.Differences[0].Path != want {
					t.Errorf("got %+v", trip.Differences)
				}
			})
		}
	}
}

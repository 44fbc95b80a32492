package roundtrip

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// oldPlan gives the lines of an old release's plan, in an order that does not depend on timing or on names.
func oldPlan(t *testing.T, release, dir string, renames *strings.Replacer) []string {
	output := peer(t, "terraform-"+release, dir, testenv.Plugins(t, release))("plan", "-no-color")
	return slices.Sorted(strings.Lines(renames.Replace(output)))
}

func TestOldReleasesPlanTheSameAfterAnUpgradeAndBack(t *testing.T) {
	testenv.Full(t)
	each(t, "estates/*", func(t *testing.T, estate string) {
		original := read(t, estate, "old", stateFile)
		release := decode(t, original).TerraformVersion[:len("0.11")]
		if release == "0.13" {
			t.Skip("0.13 is no target: it reads what Terraform reads")
		}
		dir, w := withState(t, original)
		var names []string
		for _, note := range upgrade(t, w, tfhost.StateProviders{}).Notes {
			if note.Kind == "renamed" {
				name := note.Address[strings.LastIndexByte(note.Address, '.')+1:]
				names = append(names, name, "_"+name)
			}
		}
		_, diags := w.ConvertState(t.Context(), tfhost.ConvertStateOptions{To: release, Out: "back.tfstate"})
		checkDiags(t, diags)

		renames, back := strings.NewReplacer(names...), copyOf(t, estate, "old")
		write(t, read(t, dir, "back.tfstate"), back, stateFile)
		write(t, []byte(renames.Replace(string(read(t, back, "main.tf")))), back, "main.tf")
		if diff := cmp.Diff(oldPlan(t, release, copyOf(t, estate, "old"), renames),
			oldPlan(t, release, back, strings.NewReplacer())); diff != "" {
			t.Errorf("(-before +after):\n%s", diff)
		}
	})
}

// The states are made afresh because they have private keys in them.
func TestFreshStatesOfOldReleases(t *testing.T) {
	testenv.Full(t)
	for _, c := range []struct{ release, plugins string }{{"0.11", "0.11"}, {"0.11", "0.12"}, {"0.12", "0.12"}} {
		t.Run(c.release+" with the providers of "+c.plugins, func(t *testing.T) {
			t.Parallel()
			old, dir := copyOf(t, "testdata", "live", "old"), copyOf(t, "testdata", "live", "new")
			peer(t, "terraform-"+c.release, old, testenv.Plugins(t, c.plugins))("apply", "-auto-approve")
			write(t, read(t, old, stateFile), dir, stateFile)
			w := open(t, dir)
			if trip := roundTrip(t, w, tfhost.RoundTripOptions{StateProviders: mirror(t)}); !trip.OK() {
				t.Errorf("round trip: %+v", trip.Differences)
			}
			upgrade(t, w, mirror(t))
			checkPlan(t, "terraform", peerPlan(t, "terraform", dir), nil)
			// This is a cycle unless the dependency on the whole module has been narrowed.
			peerPlan(t, "terraform", dir, "-replace=null_resource.before")

			check(t, os.Rename(filepath.Join(old, stateFile), filepath.Join(dir, stateFile)))
			checkPlan(t, "tfhost, with no upgrade", ownPlan(t, w), nil)
		})
	}
}

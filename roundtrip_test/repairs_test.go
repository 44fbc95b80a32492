package roundtrip

import (
	"encoding/json"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

const timeAndArchive = `
resource "time_static" "unset" {}
resource "time_static" "empty" { triggers = {} }
resource "time_offset" "unset" { offset_days = 1 }
resource "time_rotating" "unset" { rotation_years = 100 }
resource "time_sleep" "unset" { create_duration = "1ms" }
resource "archive_file" "unset" {
  type        = "zip"
  source_file = "main.tf"
  output_path = "main.zip"
}
`

// No old release of these providers is at hand, so the state is today's with its empty values and nulls swapped.
func TestEmptyValuesOfTimeAndArchiveAreRepaired(t *testing.T) {
	testenv.Full(t)
	dir := t.TempDir()
	write(t, []byte(timeAndArchive), dir, "main.tf")
	peer(t, "terraform", dir, testenv.Mirror(t))("apply", "-auto-approve")

	state := decode(t, read(t, dir, stateFile))
	state.TerraformVersion = "0.13.7"
	for entry := range state.Entries() {
		var attributes map[string]json.RawMessage
		check(t, json.Unmarshal(entry.Object.Attributes, &attributes))
		switch resource := entry.Addr.Resource; {
		case resource.Type == "archive_file":
			attributes["source_dir"], attributes["excludes"] = []byte(`""`), []byte("[]")
		case resource.Name == "empty":
			attributes["triggers"] = []byte("null")
		default:
			attributes["triggers"] = []byte("{}")
		}
		old := *entry.Object
		var err error
		old.Attributes, err = json.Marshal(attributes)
		check(t, err)
		state.SetObject(entry.Addr, "", entry.Provider, &old)
	}
	old := t.TempDir()
	write(t, []byte(timeAndArchive), old, "main.tf")
	write(t, encode(t, state), old, stateFile)

	changes := peerPlan(t, "terraform", old).ResourceChanges
	for _, change := range changes {
		if change.Change.Actions.NoOp() {
			t.Errorf("%s needs no repair", change.Address)
		}
	}
	if len(changes) != state.Len() {
		t.Errorf("the plan has %d objects of %d", len(changes), state.Len())
	}
	upgrade(t, open(t, old), mirror(t))
	checkPlan(t, "terraform", peerPlan(t, "terraform", old), nil)
}

package settings_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfhost/tfhost/internal/backend/settings"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
	"github.com/tfhost/tfhost/internal/workdir"
)

var check = storetest.Check

// load gives a directory's backend block, alone and with overrides, and the record that Terraform 1.15.5
// or OpenTofu 1.11.5 made of it.
func load(t *testing.T, name string, overrides ...string) (block, inUse settings.Settings, theirs []byte) {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	check(t, err)
	dir := workdir.Dir{Path: path}
	options := config.LoadOptions{Dir: dir}
	if strings.HasPrefix(name, "opentofu-") {
		options.Dialect = config.OpenTofu
	}
	declared, _, diags := config.LoadBackend(options)
	if !diags.HasErrors() {
		block, diags = settings.FromBlock(declared)
	}
	if !diags.HasErrors() {
		inUse, diags = block.Override(dir, overrides)
	}
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	theirs, err = os.ReadFile(filepath.Join(path, "pointer.json"))
	check(t, err)
	return block, inUse, theirs
}

func TestPointerIsTerraforms(t *testing.T) {
	for name, overrides := range map[string][]string{
		"local": nil,
		"http":  {"username=undone", "", "address=http://127.0.0.1:18741/x", "retry_max=3"},
		"s3":    {"bucket=b", "key=k"},

		"consul": nil, "kubernetes": nil, "remote": nil, "cloud": nil, "cloud-bare": nil, "cloud-tags": nil, "cloud-bindings": nil,
		"azurerm": nil, "gcs": nil,
	} {
		block, inUse, theirs := load(t, name, overrides...)
		ours, err := settings.EncodePointer(inUse, block)
		check(t, err)
		var got, want map[string]any
		check(t, json.Unmarshal(ours, &got))
		check(t, json.Unmarshal(theirs, &want))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-Terraform +tfhost):\n%s", name, diff)
		}
		pointer, err := settings.DecodePointer(theirs)
		check(t, err)
		if recorded, err := pointer.Settings(); err != nil || !recorded.Equal(inUse) || !pointer.MadeFrom(block) {
			t.Errorf("%s is read back as other settings: %v", name, err)
		}
	}
}

func TestChangedBlockIsToldFromAnotherReleasesHash(t *testing.T) {
	block, changed, theirs := load(t, "s3", "region=eu-west-1")
	_, shortened, _ := load(t, "s3", "assume_role=null")
	otherRelease := bytes.Replace(bytes.Replace(theirs, []byte(`"acl": null`), []byte(`"acl": null, "role_arn": null`), 1),
		[]byte(`"hash": `), []byte(`"hash": 1`), 1)
	for name, test := range map[string]struct {
		pointer []byte
		block   settings.Settings
		want    bool
	}{
		"the same":                  {theirs, block, true},
		"changed":                   {theirs, changed, false},
		"an argument removed":       {theirs, shortened, false},
		"the same, another release": {otherRelease, block, true},
		"changed, another release":  {otherRelease, changed, false},
	} {
		pointer, err := settings.DecodePointer(test.pointer)
		check(t, err)
		if got := pointer.MadeFrom(test.block); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestPointerIsOpenTofus(t *testing.T) {
	for _, name := range []string{
		"opentofu-s3", "opentofu-pg", "opentofu-http", "opentofu-kubernetes", "opentofu-cloud", "opentofu-azurerm", "opentofu-gcs",
	} {
		block, _, theirs := load(t, name)
		ours, err := settings.EncodePointer(block, block)
		check(t, err)
		var got, want struct{ Backend map[string]any }
		check(t, json.Unmarshal(ours, &got))
		check(t, json.Unmarshal(theirs, &want))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-OpenTofu +tfhost):\n%s", name, diff)
		}

		// The record alone tells whose it is, and so does a saved plan.
		pointer, err := settings.DecodePointer(theirs)
		check(t, err)
		recorded, err := pointer.Settings()
		check(t, err)
		again, err := settings.EncodePointer(recorded, recorded)
		check(t, err)
		if !bytes.Equal(again, ours) || !pointer.MadeFrom(block) {
			t.Errorf("%s is read back as\n%s", name, again)
		}
	}
}

func TestARecordInTerraformsFormHoldsInADirectoryOfOpenTofus(t *testing.T) {
	block, shortened, theirs := load(t, "s3", "assume_role=null")
	pointer, err := settings.DecodePointer(theirs)
	check(t, err)
	if !pointer.MadeFrom(block.In(config.OpenTofu)) || pointer.MadeFrom(shortened.In(config.OpenTofu)) {
		t.Error("the record does not tell the same block from a changed one")
	}
}

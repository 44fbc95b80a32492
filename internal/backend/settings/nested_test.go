package settings_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/backend/settings"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/workdir"
)

// recordOf gives the record of the backend in a directory with one file, or the errors. The file "more" overrides it.
func recordOf(t *testing.T, name, text, more string) string {
	dir := workdir.Dir{Path: t.TempDir()}
	check(t, os.WriteFile(filepath.Join(dir.Path, name), []byte(text), 0o600))
	check(t, os.WriteFile(filepath.Join(dir.Path, "more"), []byte(more), 0o600))
	var chosen settings.Settings
	declared, _, diags := config.LoadBackend(config.LoadOptions{Dir: dir})
	if !diags.HasErrors() {
		chosen, diags = settings.FromBlock(declared)
	}
	if !diags.HasErrors() {
		chosen, diags = chosen.Override(dir, []string{"more"})
	}
	if diags.HasErrors() {
		return diags.Error()
	}
	record, err := json.Marshal(chosen)
	check(t, err)
	var again settings.Settings
	check(t, json.Unmarshal(record, &again))
	if !again.Equal(chosen) {
		t.Errorf("%s is read back as other settings", record)
	}
	return string(record)
}

func TestNestedBlocks(t *testing.T) {
	for _, test := range []struct{ block, more, want string }{
		{`backend "remote" {}`, `workspaces { name = "a" }`, `"workspaces":{"name":"a","prefix":null}`},
		{"backend \"remote\" {\nworkspaces { name = \"a\" }\n}", `workspaces { prefix = "b" }`, `{"name":null,"prefix":"b"}`},
		{"backend \"kubernetes\" {\nexec { args = [1] }\n}", "", `"exec":{"api_version":null,"args":["1"]`},
		{"cloud {\nworkspaces {}\nworkspaces {}\n}", "", "Only one workspaces block"},
		{"cloud {\nworkspaces { prefix = \"a\" }\n}", "", `"prefix" is not expected`},
		{`cloud { organisation = "a" }`, "", `Did you mean "organization"`},
		{`backend "cloud" {}`, "", "Write a cloud block"},
	} {
		if got := recordOf(t, "main.tf", "terraform {\n"+test.block+"\n}", test.more); !strings.Contains(got, test.want) {
			t.Errorf("%s gives %s, want %s", test.block, got, test.want)
		}
	}
	got := recordOf(t, "main.tf.json", `{"terraform": {"cloud": {"workspaces": {"tags": {"value": "a"}}}}}`, "")
	if !strings.Contains(got, `"tags":{"value":{"value":"a"}`) {
		t.Errorf("JSON gives %s", got)
	}
}

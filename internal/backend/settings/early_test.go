package settings_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tfhost/tfhost/internal/backend/settings"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/workdir"
)

func TestArgumentsFromVariables(t *testing.T) {
	const inJSON = `{"terraform": {"backend": {"local": {"path": "${local.name}"}}}}`
	for _, c := range []struct {
		file, text string
		dialect    config.Dialect
		want       string
	}{
		{"main.tf", "terraform {\ncloud {\nworkspaces { name = local.name }\n}\n}", config.Terraform, `"name":"app-prod"`},
		{"main.tf.json", inJSON, config.OpenTofu, `"path":"app-prod"`},
		{"main.tf.json", inJSON, config.Terraform, `"path":"${local.name}"`},
	} {
		files := fstest.MapFS{
			c.file:        {Data: []byte(c.text)},
			"values.tf":   {Data: []byte("variable \"stage\" { default = \"test\" }\nlocals { name = \"app-${var.stage}\" }\nresource {}")},
			"override.tf": {Data: []byte(`variable "stage" { default = "prod" }`)},
		}
		block, _, diags := config.LoadBackend(config.LoadOptions{Dir: workdir.Dir{Path: t.TempDir(), FS: files}, Dialect: c.dialect})
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		declared, diags := settings.FromBlock(block)
		if record, _ := json.Marshal(declared); !strings.Contains(string(record), c.want) {
			t.Errorf("%s gives %s and %v, want %s", c.text, record, diags, c.want)
		}
	}
}

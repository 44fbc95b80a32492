package migrate

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"
)

// What a block sets must never be stored as a default, since that would hide a real change from the next plan.
func TestAnAttributeIsSetInAnyOfItsForms(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]bool{
		`ingress = []`:                     true,
		`ingress { port = 80 }`:            true,
		`dynamic "ingress" {}`:             true,
		`{"ingress": [{"port": 80}]}`:      true,
		`{"dynamic": {"ingress": {}}}`:     true,
		`egress { ingress = 80 }`:          false,
		`dynamic "egress" {}`:              false,
		`{"egress": [{"ingress": "all"}]}`: false,
	} {
		file, diags := hclsyntax.ParseConfig([]byte(source), "main.tf", hcl.InitialPos)
		if source[0] == '{' {
			file, diags = json.Parse([]byte(source), "main.tf.json")
		}
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		if got := sets(file.Body, "ingress"); got != want {
			t.Errorf("%s sets it: %t, want %t", source, got, want)
		}
	}
}

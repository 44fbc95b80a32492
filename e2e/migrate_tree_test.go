//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/lockstep"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

// Fifty roots with states call twenty modules. Half of them stay with an older release of the provider.
func TestALargeTreeStartsEachProviderVersionOnce(t *testing.T) {
	t.Parallel()
	const roots, modules = 50, 20
	versions, files := []string{"3.1.0", "3.3.0"}, map[string]string{}
	for m := range modules {
		files[fmt.Sprintf("modules/m%d/main.tf", m)] = `
variable "size" { type = "string" }
resource "null_resource" "n" {
  triggers { half = "${var.size / 2}" }
}`
	}
	for r := range roots {
		text, stored := fmt.Sprintf("provider \"null\" { version = %q }\n", versions[r%2]), ""
		for call, m := range []int{r % modules, (r + 2) % modules} {
			text += fmt.Sprintf("module \"c%d\" {\n  source = \"../../modules/m%d\"\n  size = %d\n}\n", call, m, r)
			stored += fmt.Sprintf(`, {"path": ["root", "c%d"], "resources": {"null_resource.n": {"type": "null_resource",
				"provider": "provider.null",
				"primary": {"id": "1", "attributes": {"id": "1", "triggers.%%": "1", "triggers.half": "%d"}}}}}`, call, r/2)
		}
		files[fmt.Sprintf("live/r%d/main.tf", r)] = text
		files[fmt.Sprintf("live/r%d/terraform.tfstate", r)] = fmt.Sprintf(
			`{"version": 3, "terraform_version": "0.11.14", "serial": 1, "lineage": "l%d", "modules": [{"path": ["root"]}%s]}`, r, stored)
	}
	dir, env, mirror, starts := writeFiles(t, files), testenv.Env(t), t.TempDir(), filepath.Join(t.TempDir(), "starts")
	standIn := filepath.Join(t.TempDir(), "terraform-provider-null_standin")
	if err := os.Symlink(testenv.Build(t, testprovider.Main), standIn); err != nil {
		t.Fatal(err)
	}
	for _, version := range versions {
		counting := filepath.Join(t.TempDir(), "counting")
		script := fmt.Appendf(nil, "#!/bin/sh\necho %s >>'%s'\nexec '%s'\n", version, starts, standIn)
		if err := os.WriteFile(counting, script, 0o755); err != nil {
			t.Fatal(err)
		}
		if err := lockstep.AddProvider(mirror, "registry.terraform.io/hashicorp/null", version, counting); err != nil {
			t.Fatal(err)
		}
	}

	report := testenv.Run(t, dir, env, testenv.Tfhost(t), "migrate", "-recursive", "-plan=false", "-plugin-dir="+mirror)
	states, upgraded := strings.Count(report, ") is upgraded"), strings.Count(report, "/main.tf\n")
	if states != roots || upgraded != roots+modules {
		t.Errorf("%d states and %d files are upgraded:\n%s", states, upgraded, report)
	}
	log, err := os.ReadFile(starts)
	if started := slices.Sorted(strings.FieldsSeq(string(log))); err != nil || !slices.Equal(started, versions) {
		t.Errorf("the providers that were started are %v (%v)", started, err)
	}
	proofs := testenv.Run(t, dir, env, testenv.Tfhost(t), "migrate", "-recursive", "-plugin-dir="+mirror)
	if empty := strings.Count(proofs, "changes no object"); empty != roots {
		t.Errorf("%d plans are empty:\n%s", empty, proofs)
	}
}

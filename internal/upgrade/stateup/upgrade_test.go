package stateup

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/workdir"
	"github.com/tfhost/tfhost/statefile"
)

// normalized lists the objects of a state once it is normalized, with no providers, by a root module and a module "m".
func normalized(t *testing.T, registry, root, child, stored string) string {
	t.Helper()
	files := fstest.MapFS{"main.tf": {Data: []byte(root)}, "m/main.tf": {Data: []byte(child)}}
	cfg, diags := config.Load(t.Context(), config.LoadOptions{Dir: workdir.Dir{Path: t.TempDir(), FS: files}})
	state, err := statefile.Decode([]byte(stored))
	if diags.HasErrors() || err != nil {
		t.Fatal(diags, err)
	}
	if _, err := Normalize(t.Context(), state, Options{Config: cfg, Registry: registry}); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for entry := range state.Entries() {
		lines = append(lines, fmt.Sprint(entry, " ", entry.Provider, " ", entry.Object.Dependencies))
	}
	return strings.NewReplacer("registry.", "", `"`, "").Replace(strings.Join(lines, "\n"))
}

func TestNormalize(t *testing.T) {
	for _, c := range []struct{ name, registry, root, child, stored, want string }{
		{
			name: "OpenTofu's host, unless the configuration names Terraform's", registry: addrs.OpenTofuRegistry,
			root: "terraform {\nrequired_providers {\nb = { source = \"registry.terraform.io/hashicorp/b\" }\n}\n}",
			stored: `{"version": 4, "resources": [
				{"mode": "managed", "type": "a", "name": "x", "provider": "provider[\"registry.terraform.io/hashicorp/a\"]", "instances": [{}]},
				{"mode": "managed", "type": "b", "name": "x", "provider": "provider[\"registry.terraform.io/hashicorp/b\"]", "instances": [{}]}]}`,
			want: "a.x provider[opentofu.org/hashicorp/a] []\nb.x provider[terraform.io/hashicorp/b] []",
		},
		{
			name: "a provider from before 0.11 is inherited, unless the module has its own",
			root: `module "m" { source = "./m" }`, child: `provider "b" { region = "x" }`,
			stored: `{"version": 3, "terraform_version": "0.10.8", ` +
				`"modules": [{"path": ["root", "m"], "resources": {"a.x": {"primary": {}}, "b.x": {"primary": {}}}}]}`,
			want: "module.m.a.x provider[terraform.io/hashicorp/a] []\nmodule.m.b.x module.m.provider[terraform.io/hashicorp/b] []",
		},
		{
			name: "a count of 1 gets its index, deposed objects too", root: `resource "a" "x" { count = 1 }`,
			stored: `{"version": 3, "modules": [{"path": ["root"], "resources": {"a.x": {"primary": {}, "deposed": [{}]}}}]}`,
			want:   "a.x[0] provider[terraform.io/hashicorp/a] []\na.x[0] (deposed object 00000001) provider[terraform.io/hashicorp/a] []",
		},
		{
			name: "a dependency on a module loses what would be a cycle, and no more",
			root: "module \"m\" {\nsource = \"./m\"\nin = local.id\n}\nlocals { id = a.x.id }\nresource \"a\" \"x\" { v = module.m.out }",
			child: "variable \"in\" {}\nresource \"a\" \"early\" {}\nresource \"a\" \"other\" {}\n" +
				"resource \"a\" \"late\" {\nb { v = var.in }\n}\noutput \"out\" { value = a.early.id }",
			stored: `{"version": 3, "modules": [{"path": ["root"], "resources": {"a.x": {"depends_on": ["module.m"], "primary": {}}}},
				{"path": ["root", "m"], "resources": {"a.early": {}, "a.late": {}, "a.other": {}}}]}`,
			want: "a.x provider[terraform.io/hashicorp/a] [module.m.a.early module.m.a.other]",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, normalized(t, c.registry, c.root, c.child, c.stored)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

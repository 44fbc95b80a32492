package configup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding/unicode"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/workdir"
	"github.com/tfhost/tfhost/tfproto"
)

// cloud is a provider with what the small real ones lack: sets, nested blocks and attributes as blocks.
func cloud() map[addrs.Provider]Provider {
	rule := schemaOfTypes(map[string]cty.Type{"port": cty.Number, "open": cty.Bool})
	server := schemaOfTypes(map[string]cty.Type{
		"id": cty.String, "name": cty.String, "public_ip": cty.String, "size": cty.Number, "spot": cty.Bool, "password": cty.String,
		"tags": cty.Map(cty.String), "groups": cty.Set(cty.String), "ports": cty.List(cty.Number), "rule": cty.Set(rule.ImpliedType()),
		"user_data": cty.String, "user_name": cty.String,
	})
	server.Attributes["password"].Sensitive = true
	server.Blocks = map[string]*tfproto.NestedBlock{"disk": {Nesting: tfproto.NestingList, Block: *schemaOfTypes(map[string]cty.Type{
		"size": cty.Number, "labels": cty.Map(cty.String),
	})}}
	schema := func(block *tfproto.Block) *tfproto.Schema {
		return &tfproto.Schema{Block: block, Type: block.ImpliedType()}
	}
	named := func(name string) addrs.Provider { return addrs.ImpliedProvider(addrs.TerraformRegistry, name) }
	return map[addrs.Provider]Provider{named("aws"): aws(), named("cloud"): {
		Version: "4.2.0",
		Schema: tfproto.NewProviderSchema(schema(schemaOfTypes(map[string]cty.Type{"region": cty.String})),
			map[addrs.ResourceMode]map[string]*tfproto.Schema{addrs.Managed: {"cloud_server": schema(server)}}),
	}}
}

// aws has those attributes of the real provider's that rules are tested on.
func aws() Provider {
	schema := func(types map[string]cty.Type) *tfproto.Schema {
		block := schemaOfTypes(types)
		return &tfproto.Schema{Block: block, Type: block.ImpliedType()}
	}
	listenerRule := schema(map[string]cty.Type{})
	listenerRule.Block.Blocks = map[string]*tfproto.NestedBlock{"condition": {Nesting: tfproto.NestingSet}}
	cache := schema(map[string]cty.Type{"cluster_mode": cty.String})
	cache.Block.Attributes["description"] = &tfproto.Attribute{Type: cty.String, Required: true}
	return Provider{Version: "6.0.0", Schema: tfproto.NewProviderSchema(schema(map[string]cty.Type{"skip_metadata_api_check": cty.String}),
		map[addrs.ResourceMode]map[string]*tfproto.Schema{addrs.Managed: {
			"aws_db_instance": schema(map[string]cty.Type{
				"id": cty.String, "identifier": cty.String, "db_name": cty.String, "replicate_source_db": cty.String,
			}),
			"aws_lb_listener_rule": listenerRule, "aws_elasticache_replication_group": cache,
			"aws_eip":                 schema(map[string]cty.Type{"domain": cty.String}),
			"aws_launch_template":     schema(map[string]cty.Type{"ebs_optimized": cty.String}),
			"aws_autoscaling_group":   schema(map[string]cty.Type{}),
			"aws_instance":            schema(map[string]cty.Type{"id": cty.String, "primary_network_interface_id": cty.String}),
			"aws_route53_zone":        schema(map[string]cty.Type{}),
			"aws_route":               schema(map[string]cty.Type{}),
			"aws_security_group_rule": schema(map[string]cty.Type{"self": cty.Bool, "cidr_blocks": cty.List(cty.String)}),
		}, addrs.Data: {
			"aws_subnets": schema(map[string]cty.Type{"ids": cty.List(cty.String), "tags": cty.Map(cty.String)}),
		}})}
}

func upgrade(files fstest.MapFS, from Dialect) (*Result, hcl.Diagnostics) {
	root, _ := filepath.Abs("nowhere")
	dir := workdir.Dir{Path: root, DataDir: filepath.Join(root, "no-data"), FS: files}
	tree, diags := Load(Options{Dir: dir, Registry: addrs.TerraformRegistry, From: from})
	if diags.HasErrors() {
		return nil, diags
	}
	return tree.Upgrade(cloud())
}

// TestGolden upgrades the files of each archive. Those under want/ are the ones that must change, and a
// second run must change none. TFHOST_UPDATE=1 rewrites them.
func TestGolden(t *testing.T) {
	for _, name := range testenv.Glob(t, "testdata/*.txtar") {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			files, got := fstest.MapFS{}, &txtar.Archive{Comment: archive.Comment}
			for _, f := range archive.Files {
				if !strings.HasPrefix(f.Name, "want/") {
					files[f.Name], got.Files = &fstest.MapFile{Data: f.Data}, append(got.Files, f)
				}
			}
			for _, f := range mustUpgrade(t, files) {
				files[f.Name] = &fstest.MapFile{Data: f.After}
				got.Files = append(got.Files, txtar.File{Name: "want/" + f.Name, Data: f.After})
			}
			if os.Getenv("TFHOST_UPDATE") == "1" {
				if err := os.WriteFile(name, txtar.Format(got), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(string(txtar.Format(archive)), string(txtar.Format(got))); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			for _, f := range mustUpgrade(t, files) {
				t.Errorf("a second run changed %s:\n%s", f.Name, cmp.Diff(string(f.Before), string(f.After)))
			}
		})
	}
}

func mustUpgrade(t *testing.T, files fstest.MapFS) []File {
	t.Helper()
	result, diags := upgrade(files, Unknown)
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
	return result.Files
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const old, want = "locals {\n  a { b = \"${7 / 2}\" }\n}\n", "locals {\n  a = { b = floor(7 / 2) }\n}\n"
	const heredoc = "locals {\n  a {}\n  b = <<EOF\nx\nEOF\n}\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(old)
	for name, test := range map[string][2]string{
		"BOM":          {"\ufeff" + old, want},
		"UTF-16":       {utf16, want},
		"CRLF":         {crlf(old), crlf(want)},
		"CRLF heredoc": {crlf(heredoc), strings.Replace(heredoc, "a {}", "a = {}", 1)},
	} {
		if got := mustUpgrade(t, fstest.MapFS{"main.tf": {Data: []byte(test[0])}}); len(got) != 1 || string(got[0].After) != test[1] {
			t.Errorf("%s: got %q, want %q", name, got, test[1])
		}
	}
}

func TestTheStateSettlesTheLanguage(t *testing.T) {
	files := fstest.MapFS{"main.tf": {Data: []byte("output \"a\" {\n  value = \"${7 / 2}\"\n}\n")}}
	for release, want := range map[string]string{"0.11.14": "= floor(7 / 2)", "0.12.31": "= 7 / 2"} {
		tree, diags := Load(Options{Dir: workdir.Dir{Path: t.TempDir(), FS: files}})
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		tree.NoteState(".", release, false)
		if result, diags := tree.Upgrade(nil); len(diags) > 0 || !strings.Contains(string(result.Files[0].After), want) {
			t.Errorf("%s: got %q, %v; want %s", release, result.Files, diags, want)
		}
	}
	if _, diags := upgrade(files, Unknown); len(diags) != 1 || diags.HasErrors() {
		t.Errorf("a guess gave %v, want one warning", diags)
	}
}

func TestBadInputIsRefusedWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"a {\n  b = \n": "main.tf:3",
		"locals {\n  a {}\n  b = \"${1 +}\"\n}\n":      "main.tf:3",
		"locals {\n  a {}\n  b = 99999999999999999999": "main.tf:",
		"a = \"\xff\"":                               "not valid UTF-8",
		"a = " + strings.Repeat("[", 1<<20):          "limit",
		"module \"a\" {\n  source = \"./gone\"\n}\n": "gone",
	} {
		if _, diags := upgrade(fstest.MapFS{"main.tf": {Data: []byte(text)}}, Old); !diags.HasErrors() || !strings.Contains(diags.Error(), want) {
			t.Errorf("%.40q: got %v, want an error with %q", text, diags, want)
		}
	}
}

// FuzzUpgrade checks that no text makes the upgrade panic or hang.
func FuzzUpgrade(f *testing.F) {
	for _, name := range testenv.Glob(f, "testdata/*.txtar") {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			f.Add(file.Data, strings.HasSuffix(file.Name, ".json"))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte, isJSON bool) {
		name := "main.tf"
		if isJSON {
			name += ".json"
		}
		for _, from := range []Dialect{Old, Modern} {
			if result, diags := upgrade(fstest.MapFS{name: {Data: text}}, from); (result == nil) != diags.HasErrors() {
				t.Errorf("got %v with %v", result, diags)
			}
		}
	})
}

func TestAnErrorShowsNoValueOfAVariablesFile(t *testing.T) {
	_, diags := upgrade(fstest.MapFS{
		"main.tf":          {Data: []byte(`variable "a" {}`)},
		"terraform.tfvars": {Data: []byte(`"a b" = "hunter2"`)},
	}, Old)
	if !diags.HasErrors() || !strings.Contains(diags.Error(), "terraform.tfvars") || strings.Contains(diags.Error(), "hunter2") {
		t.Errorf("got %v", diags)
	}
}

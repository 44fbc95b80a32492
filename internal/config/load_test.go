package config_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding/unicode"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/workdir"
)

type files = map[string]string

func inMemory(t testing.TB, contents files) config.LoadOptions {
	tree := fstest.MapFS{}
	for name, content := range contents {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return config.LoadOptions{Dir: workdir.Dir{Path: t.TempDir(), FS: tree}}
}

func mustLoad(t testing.TB, options config.LoadOptions) *config.Config {
	t.Helper()
	cfg, diags := config.Load(t.Context(), options)
	if len(diags) > 0 {
		t.Fatal(diags.Errs(), diags)
	}
	return cfg
}

func valueOf(t *testing.T, expr hcl.Expression) cty.Value {
	t.Helper()
	value, diags := expr.Value(nil)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return value
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for name, text := range (files{"main.tf": "locals {\r\n  a = \"é\"\r\n}\r\n", "main.tf.json": "{\"locals\": {\"a\": \"é\"}}\r\n"}) {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{text, "\ufeff" + text, utf16} {
			cfg := mustLoad(t, inMemory(t, files{name: saved}))
			if got := valueOf(t, cfg.Module.Locals["a"].Expr); got.AsString() != "é" {
				t.Errorf("%s saved as %q gives %#v", name, saved, got)
			}
		}
	}
}

func TestOpenTofuFiles(t *testing.T) {
	options := inMemory(t, files{
		"a.tf": `resource "null_resource" "tf" {}`, "a.tofu": `resource "null_resource" "tofu" {}`,
		"a.tf.json": "{}", ".hidden.tf": "not HCL", "a.tf~": "not HCL",
	})
	if got := mustLoad(t, options).Module.Files; !slices.Equal(got, []string{"a.tf", "a.tf.json"}) {
		t.Errorf("Terraform's files are %v", got)
	}
	options.Dialect = config.OpenTofu
	cfg := mustLoad(t, options)
	if !slices.Equal(cfg.Module.Files, []string{"a.tf.json", "a.tofu"}) || cfg.Providers()[0].Hostname != addrs.OpenTofuRegistry {
		t.Errorf("OpenTofu's files are %v, and its providers %v", cfg.Module.Files, cfg.Providers())
	}
}

func TestOverlayReplacesAddsAndHides(t *testing.T) {
	options := inMemory(t, files{"a.tf": "not HCL", "b.tf": "not HCL"})
	options.Overlay = map[string][]byte{"a.tf": []byte("locals { a = 1 }"), "b.tf": nil, "c.tf": {}}
	if got := mustLoad(t, options).Module.Files; !slices.Equal(got, []string{"a.tf", "c.tf"}) {
		t.Errorf("the files are %v", got)
	}
}

func TestModulesOutsideTheRootAndBehindLinks(t *testing.T) {
	top := t.TempDir()
	for name, content := range (files{
		"root/main.tf":         `module "a" { source = "./link" }` + "\n" + `module "b" { source = "../common/real/" }`,
		"common/real/main.tf":  `module "next" { source = "../other" }`,
		"common/other/main.tf": "",
	}) {
		name = filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("../common/real", filepath.Join(top, "root/link")); err != nil {
		t.Skip(err)
	}
	cfg := mustLoad(t, config.LoadOptions{Dir: workdir.Dir{Path: filepath.Join(top, "root")}})
	if cfg.Children["a"].Module != cfg.Children["b"].Module {
		t.Error("one directory was parsed twice")
	}
	if got := cfg.Descendant(addrs.NewModule("a", "next")).Module.Dir; got != "../common/other" {
		t.Errorf("path.module is %q", got)
	}
}

func TestSnapshotGivesTheSameTree(t *testing.T) {
	options := inMemory(t, files{
		"main.tf": `
			variable "release" { const = true }
			locals { constraint = "~> ${var.release}" }
			module "net" {
			  source  = "acme/net/null"
			  version = local.constraint
			  inner   = "./sub"
			}`,
		"installed/main.tf":  `variable "inner" { const = true }` + "\n" + `module "sub" { source = var.inner }`,
		"installed/sub/a.tf": `resource "null_resource" "a" {}`,
	})
	options.Values = func(*config.Module) (map[string]cty.Value, hcl.Diagnostics) {
		return map[string]cty.Value{"release": cty.StringVal("1.2")}, nil
	}
	options.Locate = func(_ context.Context, request config.Request) (config.Location, hcl.Diagnostics) {
		if request.Local != "" {
			return config.Location{Dir: request.Local}, nil
		}
		return config.Location{Dir: "installed", Version: "1.2.3"}, nil
	}
	cfg := mustLoad(t, options)

	data, err := json.Marshal(cfg.Snapshot())
	if err != nil {
		t.Fatal(err)
	}
	var snapshot config.Snapshot
	if err := json.Unmarshal(data, &snapshot); err != nil {
		t.Fatal(err)
	}
	again, diags := snapshot.Load(t.Context())
	if len(diags) > 0 {
		t.Fatal(diags)
	}
	want := []string{
		"module.net: acme/net/null ~> 1.2 = 1.2.3 in installed, 0 resources",
		"module.net.module.sub: ./sub  =  in installed/sub, 1 resources",
	}
	for _, tree := range []*config.Config{cfg, again} {
		var got []string
		for _, c := range slices.Collect(tree.All())[1:] {
			got = append(got, fmt.Sprintf("%s: %s %s = %s in %s, %d resources", c.Path,
				c.Call.Source, c.Call.Version, c.Version, c.Module.Dir, len(c.Module.Resources)))
		}
		if !slices.Equal(got, want) {
			t.Errorf("the tree is %q", got)
		}
	}
}

func TestRequirements(t *testing.T) {
	cfg := mustLoad(t, inMemory(t, files{
		"main.tf": `
			terraform {
			  required_providers {
			    cloud = { source = "acme/aws", version = ">= 2" }
			    tls   = "~> 4.0"
			  }
			}
			module "m" { source = "./m" }
			resource "aws_vpc" "a" { provider = cloud }
			import {
			  to = random_id.a
			  id = "a"
			}`,
		"m/main.tf": "terraform {\nrequired_providers { aws = { source = \"acme/aws\", version = \"< 3\" } }\n}",
	}))
	var got []string
	for _, r := range cfg.Requirements() {
		got = append(got, r.Provider.ForDisplay()+strings.Join(r.Constraints, ", "))
	}
	if want := []string{"acme/aws< 3, >= 2", "hashicorp/random", "hashicorp/tls~> 4.0"}; !reflect.DeepEqual(got, want) {
		t.Errorf("the requirements are %q", got)
	}
}

func BenchmarkLoad(b *testing.B) {
	var text strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&text, "resource \"null_resource\" \"r%d\" {\n  triggers = { a = \"${var.a}-%d\" }\n}\n", i, i)
	}
	options := inMemory(b, files{"main.tf": text.String()})
	for b.Loop() {
		mustLoad(b, options)
	}
}

func FuzzLoad(f *testing.F) {
	for _, name := range testenv.Glob(f, "testdata/errors/*.txtar") {
		for _, content := range readCase(f, name) {
			f.Add(content)
		}
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(text)
		overlay := map[string][]byte{"a.tf": data, "override.tf": data, "b.tf.json": data}
		if cfg, _ := config.Load(t.Context(), config.LoadOptions{Dir: workdir.Dir{Path: dir}, Overlay: overlay}); cfg == nil {
			t.Error("no tree came with the errors")
		}
	})
}

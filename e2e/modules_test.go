package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/registrytest"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// repository makes a git repository with a commit and a tag for each set of files: v1, v2 and so on.
func (t *twins) repository(commits ...map[string]string) string {
	dir := t.TempDir()
	git := func(args ...string) {
		testenv.Run(t, dir, t.env, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	}
	git("init", "--initial-branch=main")
	for i, files := range commits {
		for name, text := range files {
			t.writeFile(filepath.Join(dir, name), text)
		}
		git("add", ".")
		git("commit", "--message=files")
		git("tag", fmt.Sprint("v", i+1))
	}
	return "git::file://" + filepath.ToSlash(dir)
}

func calling(name, source string, more ...string) string {
	return fmt.Sprintf("module %q {\n source = %q\n%s\n}\n", name, source, strings.Join(more, "\n"))
}

func TestModulesAreInstalledAsByTerraform(tt *testing.T) {
	t := newTwins(tt)
	repository := t.repository(
		map[string]string{"main.tf": "# one", "nested/a/main.tf": calling("b", "../b"), "nested/b/main.tf": "# b"},
		map[string]string{"main.tf": "# two"}, map[string]string{"main.tf": "# three"})
	t.registry.Put("/archive.zip", registrytest.Zip(t, map[string]string{"top-1.0/main.tf": calling("inner", repository+"?ref=v2")}))
	t.registry.PublishModule("acme/net/aws", "1.0.0", repository+"?ref=v1")
	t.registry.PublishModule("acme/net/aws", "1.1.0-rc1", repository+"?ref=v2")
	t.registry.PublishModule("acme/zipped/aws", "0.1.0", "../../../../../archive.zip//top-1.0")
	t.registry.Point("/pointer", repository+"//nested/b?ref=v1")
	t.registry.Put("/page", fmt.Appendf(nil, `<html><head><meta name="terraform-get" content="%s/archive.zip"></head></html>`, t.registry.URL))
	absolute := t.TempDir()
	t.writeFile(filepath.Join(absolute, "main.tf"), "# absolute")

	t.write("local/main.tf", calling("registry", "HOST/acme/net/aws//nested/a", `version = "~> 1.0"`))
	t.write("main.tf", calling("local", "./local/")+calling("zipped", "HOST/acme/zipped/aws")+
		calling("prerelease", "HOST/acme/net/aws", `version = "1.1.0-rc1"`)+
		calling("head", repository)+calling("shallow", repository+"//nested/a?ref=v1&depth=1")+
		calling("archive", "https://HOST/archive.zip//*")+calling("pointer", "https://HOST/pointer")+
		calling("page", "https://HOST/page//top-1.0")+calling("absolute", absolute))
	t.run(false, "validate")
	t.run(true, "init")
	if theirs, ours := t.run(true, "modules"); !slices.Equal(strings.Fields(theirs), strings.Fields(ours)) {
		t.Errorf("modules printed\n%s\nand Terraform\n%s", ours, theirs)
	}
	// Terraform's order varies from run to run.
	records := func(document string) []string {
		return slices.Sorted(strings.FieldsFuncSeq(document, func(r rune) bool { return strings.ContainsRune("[]{}", r) }))
	}
	if theirs, ours := t.run(true, "modules", "-json"); !slices.Equal(records(theirs), records(ours)) {
		t.Errorf("modules -json printed\n%s\nand Terraform\n%s", ours, theirs)
	}

	t.registry.PublishModule("acme/net/aws", "1.2.0", repository+"?ref=v3")
	t.run(true, "get")
	t.run(true, "get", "-update")
	t.write("main.tf", calling("local", "./local")+calling("head", repository+"?ref=v1"))
	t.write("local/main.tf", calling("registry", "HOST/acme/net/aws", `version = "< 1.2"`))
	t.run(false, "init", "-get=false")
	t.run(true, "init")

	// Each tool takes what the other installed.
	t.registry.Requests()
	testenv.Run(t, t.ours, t.env, t.terraform, "get")
	testenv.Run(t, t.theirs, t.env, t.tfhost, "get")
	if requests := t.registry.Requests(); len(requests) > 0 {
		t.Errorf("installed modules were sought again at %s", requests[0].URL)
	}
}

func TestInitFromModule(tt *testing.T) {
	t := newTwins(tt)
	repository := t.repository(map[string]string{
		"example/main.tf": calling("child", "./child"), "example/child/main.tf": "# child", "example/.gitignore": "*.tfstate",
	})
	t.run(true, "init", "-from-module="+repository+"//example")
	t.run(false, "init", "-from-module="+repository+"//example")
}

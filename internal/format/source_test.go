package format

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// samples gives the valid configuration files of every scenario, each also with its layout spoilt.
func samples(t *testing.T) [][]byte {
	paths, err := doublestar.FilepathGlob("../../e2e/testdata/scenarios/**/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	var texts [][]byte
	for _, path := range append(paths, "testdata/old-styles.txtar") {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			spoilt := regexp.MustCompile(`(?m)^ +| += +`).ReplaceAll(file.Data, []byte("$0 "))
			for _, text := range [][]byte{file.Data, spoilt} {
				if _, diags := hclsyntax.ParseConfig(text, "", hcl.InitialPos); formattable(file.Name) && !diags.HasErrors() {
					texts = append(texts, text)
				}
			}
		}
	}
	return texts
}

func TestSourceGivesTerraformsBytes(t *testing.T) {
	terraform, dir, texts := testenv.Program(t, "terraform"), t.TempDir(), samples(t)
	path := func(i int) string { return filepath.Join(dir, strconv.Itoa(i)+".tf") }
	for i, text := range texts {
		if err := os.WriteFile(path(i), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	testenv.Run(t, dir, testenv.Env(t), terraform, "fmt")
	for i, text := range texts {
		want, err := os.ReadFile(path(i))
		if err != nil {
			t.Fatal(err)
		}
		got, diags := Source("", text)
		if diff := cmp.Diff(string(want), string(got)); diff != "" || diags.HasErrors() {
			t.Errorf("%v\n%s", diags, diff)
		}
	}
	t.Logf("%d files", len(texts))
}

func TestSourceKeepsTheQuotesThatALineBreakNeeds(t *testing.T) {
	for _, text := range []string{"a = \"${(b) ?\n1 : (2)}\"\n", "a = \"${\n  # why\n  b\n}\"\n"} {
		got, _ := Source("", []byte(text))
		if _, diags := hclsyntax.ParseConfig(got, "", hcl.InitialPos); diags.HasErrors() || len(got) == 0 {
			t.Errorf("%q became %q: %v", text, got, diags)
		}
	}
}

package config_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

func readCase(t testing.TB, name string) files {
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	contents := files{}
	for _, file := range archive.Files {
		contents[file.Name] = string(file.Data)
	}
	return contents
}

// TestErrors wants, of one run, a diagnostic for each "# want REGEXP" on its line, and no other.
func TestErrors(t *testing.T) {
	for _, name := range testenv.Glob(t, "testdata/errors/*.txtar") {
		t.Run(filepath.Base(name), func(t *testing.T) {
			contents := readCase(t, name)
			_, diags := config.Load(t.Context(), inMemory(t, contents))
			for file, content := range contents {
				for n, line := range strings.Split(content, "\n") {
					for _, want := range strings.Split(line, "# want ")[1:] {
						pattern := regexp.MustCompile(fmt.Sprintf(`(?s)^%s:%d,.*%s`, regexp.QuoteMeta(file), n+1, strings.TrimSpace(want)))
						if i := slices.IndexFunc(diags, func(d *hcl.Diagnostic) bool { return pattern.MatchString(d.Error()) }); i >= 0 {
							diags = slices.Delete(diags, i, i+1)
						} else {
							t.Errorf("%s:%d: nothing says %s", file, n+1, want)
						}
					}
				}
			}
			for _, d := range diags {
				t.Errorf("unexpected: %s", d)
			}
		})
	}
}

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// TestMigrateEstates migrates directories whose states the real 0.11.14 and 0.12.31 wrote. Terraform must then plan
// what the estate's plan.txt says, or nothing, and give every output the value that the old release stored.
func TestMigrateEstates(t *testing.T) {
	t.Parallel()
	own, shared := testenv.Glob(t, "testdata/estates/v*"), testenv.Glob(t, "../roundtrip_test/testdata/estates/v*/old")
	for _, estate := range slices.Concat(own, shared) {
		home := strings.TrimSuffix(estate, string(filepath.Separator)+"old")
		t.Run(filepath.Base(home), func(t *testing.T) {
			t.Parallel()
			expected, err := os.ReadFile(filepath.Join(home, "plan.txt"))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				t.Fatal(err)
			}
			checkMigration(t, estate, string(expected))
		})
	}
}

func checkMigration(t *testing.T, estate, expected string) {
	dir, env, mirror := t.TempDir(), testenv.Env(t), "-plugin-dir="+testenv.Mirror(t)
	if err := os.CopyFS(dir, os.DirFS(estate)); err != nil {
		t.Fatal(err)
	}
	before := filesOutsideDataDir(t, dir)
	t.Log(testenv.Run(t, dir, env, testenv.Tfhost(t), "migrate", mirror))
	migrated := filesOutsideDataDir(t, dir)

	plan := planWithTerraform(t, dir, env, mirror)
	var changes []string
	for _, c := range plan.ResourceChanges {
		if actions := strings.ReplaceAll(strings.Trim(fmt.Sprint(c.Change.Actions), "[]"), " ", ","); actions != "no-op" {
			changes = append(changes, c.Address+" "+actions+"\n")
		}
	}
	slices.Sort(changes)
	if diff := cmp.Diff(expected, strings.Join(changes, "")); diff != "" {
		t.Errorf("Terraform's plan (-want +got):\n%s", diff)
	}
	for name, want := range storedOutputs(t, before["terraform.tfstate"]) {
		// 0.11 damaged this one, a map with dots in its keys, when it stored it.
		if got := plan.OutputChanges[name]; filepath.Base(filepath.Dir(estate))+"/"+name != "v3-values/labels" &&
			(got == nil || !cmp.Equal(asStrings(want), asStrings(got.After))) {
			t.Errorf("output %s is %+v, and was %#v", name, got, want)
		}
	}

	testenv.Run(t, dir, env, testenv.Tfhost(t), "migrate", mirror, "-check")
	if diff := cmp.Diff(migrated, filesOutsideDataDir(t, dir)); diff != "" {
		t.Errorf("a second run changed files:\n%s", diff)
	}
	testenv.Run(t, dir, env, testenv.Tfhost(t), "migrate", "-undo")
	if diff := cmp.Diff(before, filesOutsideDataDir(t, dir)); diff != "" {
		t.Errorf("the undo left (-original +now):\n%s", diff)
	}
}

// filesOutsideDataDir leaves out .terraform, and the backups of states.
func filesOutsideDataDir(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, ".terraform/") || strings.HasSuffix(name, ".backup") {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("no files in %s: %v", dir, err)
	}
	return files
}

func planWithTerraform(t *testing.T, dir string, env environ.Env, mirror string) *tfjson.Plan {
	t.Helper()
	terraform, file := testenv.Program(t, "terraform"), filepath.Join(t.TempDir(), "plan")
	env = env.With("TF_DISABLE_PLUGIN_TLS=1")
	testenv.Run(t, dir, env, terraform, "init", "-no-color", "-lockfile=readonly", mirror)
	testenv.Run(t, dir, env, terraform, "plan", "-no-color", "-refresh=false", "-input=false", "-out="+file)
	plan := &tfjson.Plan{}
	plan.UseJSONNumber(true)
	if err := plan.UnmarshalJSON([]byte(testenv.Run(t, dir, env, terraform, "show", "-json", file))); err != nil {
		t.Fatal(err)
	}
	return plan
}

// storedOutputs gives the root module's outputs from a state of format 3 or 4.
func storedOutputs(t *testing.T, state string) map[string]any {
	t.Helper()
	type outputs = map[string]struct{ Value any }
	var parsed struct {
		Outputs outputs
		Modules []struct{ Outputs outputs }
	}
	decoder := json.NewDecoder(strings.NewReader(state))
	decoder.UseNumber()
	if err := decoder.Decode(&parsed); err != nil {
		t.Fatal(err)
	}
	if len(parsed.Modules) > 0 {
		parsed.Outputs = parsed.Modules[0].Outputs
	}
	values := map[string]any{}
	for name, output := range parsed.Outputs {
		values[name] = output.Value
	}
	return values
}

// asStrings gives a JSON value with strings for all its scalars, which is all that 0.11 had.
func asStrings(value any) any {
	switch value := value.(type) {
	case []any:
		list := []any{}
		for _, element := range value {
			list = append(list, asStrings(element))
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for key, element := range value {
			object[key] = asStrings(element)
		}
		return object
	}
	return fmt.Sprint(value)
}

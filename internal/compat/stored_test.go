package compat_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/providers"
	"github.com/tfhost/tfhost/statefile"
)

// The files under testdata/0.1.0 were written by that release, and are never written again: every
// later release must open them. Only the zeros at the end of the journal have been cut short.

// directory is a copy of one of those folders.
type directory struct {
	*tfhost.Workspace
	t    *testing.T
	path string
}

func stored(t *testing.T, name string) directory {
	t.Helper()
	path := t.TempDir()
	if err := os.CopyFS(path, os.DirFS(filepath.Join("testdata", "0.1.0", name))); err != nil {
		t.Fatal(err)
	}
	w, err := tfhost.Open(path, tfhost.Options{Env: []string{}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return directory{w, t, path}
}

func (d directory) must(diags hcl.Diagnostics) {
	d.t.Helper()
	if diags.HasErrors() {
		d.t.Fatal(diags.Errs())
	}
}

func (d directory) read(name string) []byte {
	d.t.Helper()
	data, err := os.ReadFile(filepath.Join(d.path, name))
	if err != nil {
		d.t.Fatal(err)
	}
	return data
}

func (d directory) write(name string, data []byte) {
	d.t.Helper()
	if err := os.WriteFile(filepath.Join(d.path, name), data, 0o600); err != nil {
		d.t.Fatal(err)
	}
}

// expectInFile checks the state file alone, as another tool would read it.
func (d directory) expectInFile(want ...string) {
	d.t.Helper()
	state, err := statefile.Decode(d.read("terraform.tfstate"))
	if err != nil {
		d.t.Fatal(err)
	}
	var got []string
	for entry := range state.Entries() {
		got = append(got, entry.Addr.String())
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		d.t.Errorf("the state has %q, want %q", got, want)
	}
}

func TestStateIsReadWhole(t *testing.T) {
	d := stored(t, "plan")
	state, diags := d.PullState(t.Context())
	d.must(diags)
	again, err := statefile.Encode(state)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(d.read("terraform.tfstate")), string(again)); diff != "" {
		t.Error(diff)
	}
}

// The folder has no configuration: the plan has its own.
func TestSavedPlanIsShownAndApplied(t *testing.T) {
	d := stored(t, "plan")
	plan, diags := d.LoadPlan(t.Context(), "tfplan")
	d.must(diags)

	var text, document bytes.Buffer
	if err := plan.WriteText(&text, tfhost.TextOptions{}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(text.String(), "Plan: 2 to add, 1 to change, 2 to destroy.") {
		t.Errorf("the plan is shown as\n%s", &text)
	}
	if err := plan.WriteJSON(&document); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(changesIn(t, d.read("show.json")), changesIn(t, document.Bytes())); diff != "" {
		t.Errorf("show -json differs from that of 0.1.0:\n%s", diff)
	}

	result, diags := d.Apply(t.Context(), plan, tfhost.ApplyOptions{})
	d.must(diags)
	if result.Added != 2 || result.Changed != 1 || result.Destroyed != 2 {
		t.Errorf("the apply gave %+v", result)
	}
	d.expectInFile(`module.m["a"].terraform_data.created`, "terraform_data.replaced", "terraform_data.updated")
}

func changesIn(t *testing.T, document []byte) []any {
	t.Helper()
	var plan map[string]any
	if err := json.Unmarshal(document, &plan); err != nil {
		t.Fatal(err)
	}
	return []any{plan["variables"], plan["resource_changes"], plan["output_changes"], plan["planned_values"]}
}

func TestJournalIsReplayed(t *testing.T) {
	d := stored(t, "journal")
	_, diags := d.RecoverState(t.Context())
	d.must(diags)
	d.expectInFile("terraform_data.done", "terraform_data.open")
}

func TestJournalNamesAnInterruptedOperation(t *testing.T) {
	d := stored(t, "journal")
	// A kill a moment earlier would have left the journal without its last line.
	lines := bytes.SplitAfter(d.read("terraform.tfstate.journal"), []byte("\n"))
	d.write("terraform.tfstate.journal", bytes.Join(lines[:len(lines)-2], nil))
	_, diags := d.RecoverState(t.Context())
	d.must(diags)
	if len(diags) != 1 || !strings.Contains(diags[0].Error(), "terraform_data.open") {
		t.Errorf("the warnings are %v", diags)
	}
	d.expectInFile("terraform_data.done")
}

func TestPendingWriteIsFinished(t *testing.T) {
	d := stored(t, "pending")
	d.must(d.Lock(t.Context(), "test"))
	d.must(d.Unlock(t.Context()))
	d.expectInFile("terraform_data.a[0]", "terraform_data.moved")
}

func TestMigrationIsUndone(t *testing.T) {
	d := stored(t, "migrated")
	config, state := d.read(".tfhost-migrate/1/1-main.tf.orig"), d.read(".tfhost-migrate/1/4-default.orig")
	restored, diags := d.UndoMigration(t.Context())
	d.must(diags)
	if len(restored) != 2 || !bytes.Equal(d.read("main.tf"), config) || !bytes.Equal(d.read("terraform.tfstate"), state) {
		t.Errorf("the originals are not back, after restoring %q", restored)
	}
}

func TestPoliciesHold(t *testing.T) {
	d := stored(t, "policy")
	plan, diags := d.Plan(t.Context(), tfhost.PlanOptions{})
	d.must(diags)
	changes := plan.Changes()
	if len(changes) != 2 || !changes[0].Actions.Forget() || !changes[1].Actions.CreateBeforeDestroy() {
		t.Errorf("the changes are %+v", changes)
	}
}

// The provider's binary does not exist, so only the cache can give its schema.
func TestSchemaCacheIsUsed(t *testing.T) {
	d := stored(t, "schemas")
	null := addrs.ImpliedProvider(addrs.TerraformRegistry, "null")
	binary := providers.Binary(filepath.Join(d.path, "missing"), "h1:i6oZOXatQdMCqCJMYVQ/OZSPiiJ7vCYB9PF/BIEeXK8=")
	pool := providers.NewPool(providers.Options{CacheDir: d.path, Sources: map[addrs.Provider]providers.Source{null: binary}})
	defer pool.Close()
	schema, diags := pool.Schema(t.Context(), null)
	d.must(diags)
	resource := schema.Resource(addrs.Managed, "null_resource")
	if resource == nil || !resource.Block.Attributes["triggers"].Optional || !resource.Block.Attributes["id"].Computed {
		t.Errorf("null_resource is %+v", resource)
	}
}

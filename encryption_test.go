package tfhost_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost"
)

const encryptedMain = `
variable "passphrase" { sensitive = true }
variable "n" { default = 1 }
terraform {
  encryption {
    key_provider "pbkdf2" "k" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
  }
}
resource "terraform_data" "a" {
  count = var.n
  input = "swordfish"
}`

func passphrase(text string) tfhost.Inputs {
	return tfhost.Inputs{Variables: []tfhost.Variable{tfhost.Var("passphrase", cty.StringVal(text))}}
}

func TestCallersStoreGetsOnlyEncryptedStates(t *testing.T) {
	w := newWorld(t, "")
	w.write("main.tf", encryptedMain)
	// A plan's variables serve for saving and applying it.
	plan, path := w.plan(tfhost.PlanOptions{Inputs: passphrase("correct horse battery")}), filepath.Join(t.TempDir(), "plan")
	w.must(w.SavePlan(t.Context(), plan, path))
	w.must(w.apply(plan))
	saved, err := os.ReadFile(path)
	if err != nil || bytes.Contains(saved, []byte("swordfish")) || bytes.Contains(w.store.data, []byte("swordfish")) {
		t.Fatalf("the plan or the state is in the clear: %v", err)
	}
	if _, diags := w.PullState(t.Context()); !strings.Contains(diags.Error(), "var.passphrase") {
		t.Errorf("with no passphrase: %v", diags)
	}

	other := newWorld(t, "", func(o *tfhost.Options) { o.Inputs, o.State.Store = passphrase("correct horse battery"), w.store })
	other.write("main.tf", encryptedMain)
	plain, diags := other.DecryptState(t.Context(), w.store.data)
	other.must(diags)
	if !bytes.Contains(plain, []byte("swordfish")) || other.plan(tfhost.PlanOptions{}).HasChanges() {
		t.Errorf("another workspace reads %s", plain)
	}
	if _, diags := other.Plan(t.Context(), tfhost.PlanOptions{Inputs: passphrase("another long passphrase")}); !diags.HasErrors() {
		t.Error("a key that was derived earlier stands in for a wrong passphrase")
	}
}

func TestAnEncryptionBlockTellsTheDialect(t *testing.T) {
	w := newWorld(t, "")
	w.write("main.tf", encryptedMain)
	w.must(w.apply(w.plan(tfhost.PlanOptions{Inputs: passphrase("correct horse battery")})))
	settings, _, _ := strings.Cut(encryptedMain, "resource ")
	w.write("main.tf", settings+"removed { from = terraform_data.a }")
	if totals := w.plan(tfhost.PlanOptions{Inputs: passphrase("correct horse battery")}).Totals(); totals != (tfhost.Totals{Forget: 1}) {
		t.Errorf("OpenTofu would forget the object, and the plan has %+v", totals)
	}
}

func TestOneDerivationServesToReadAndToWrite(t *testing.T) {
	store, asked := &memoryStore{}, 0
	ask := func(context.Context, tfhost.VariableQuestion) (string, error) {
		asked++
		return "correct horse battery", nil
	}
	// metaAfter applies in a new workspace, and gives the state's salt and parameters.
	metaAfter := func(main string) string {
		w := newWorld(t, "", func(o *tfhost.Options) { o.Inputs.Ask, o.State.Store = ask, store })
		w.converge(main)
		var envelope struct{ Meta json.RawMessage }
		if err := json.Unmarshal(store.data, &envelope); err != nil {
			t.Fatal(err)
		}
		return string(envelope.Meta)
	}
	first := metaAfter(encryptedMain)
	if metaAfter(strings.Replace(encryptedMain, "default = 1", "default = 2", 1)) != first {
		t.Error("a second key was derived")
	}
	if metaAfter(strings.Replace(encryptedMain, "200000", "200001", 1)) == first {
		t.Error("more iterations did not take effect")
	}
	if asked != 3 {
		t.Errorf("three workspaces asked %d times", asked)
	}
}

func TestEachWorkspaceMayHaveItsOwnKey(t *testing.T) {
	dir := t.TempDir()
	main := `
terraform {
  encryption {
    method "aes_gcm" "m" { keys = { encryption_key = local.key, decryption_key = local.key } }
    state { method = method.aes_gcm.m }
  }
}
locals { key = terraform.workspace == "default" ? range(16) : range(32) }`
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(main), 0o600); err != nil {
		t.Fatal(err)
	}
	workspace, err := tfhost.Open(dir, tfhost.Options{Env: []string{}})
	if err != nil {
		t.Fatal(err)
	}
	defer workspace.Close()
	w := &world{Workspace: workspace, t: t}
	w.must(w.apply(w.plan(tfhost.PlanOptions{})))
	state, diags := w.PullState(t.Context())
	w.must(diags)
	w.must(w.NewWorkspace(t.Context(), "other", state))
	files, diags := w.FindStates(t.Context(), ".")
	w.must(diags)
	trips, diags := w.RoundTripStates(t.Context(), tfhost.RoundTripOptions{Files: files, Workspaces: []string{"default", "other"}})
	if w.must(diags); len(trips) != 4 {
		t.Errorf("got %v", trips)
	}
	theirs, err := os.ReadFile(filepath.Join(dir, "terraform.tfstate"))
	if _, diags := w.DecryptState(t.Context(), theirs); err != nil || !diags.HasErrors() {
		t.Errorf("the key of one workspace opens the state of another: %v", err)
	}
}

package ecosystem

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

const execConfig = `
variable "size" { default = 2 }
module "label" { source = "./label" }
resource "random_integer" "n" {
  min = 1
  max = var.size
}
output "max" { value = random_integer.n.max }
output "secret" {
  value     = module.label.text
  sensitive = true
}
`

func newDriver(t *testing.T, config string) *tfexec.Terraform {
	t.Helper()
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "main.tf"), config)
	writeFile(t, filepath.Join(dir, "label", "main.tf"), "output \"text\" { value = \"hush\" }\n")
	tf, err := tfexec.NewTerraform(dir, testenv.Tfhost(t))
	check(t, err)
	check(t, tf.SetEnv(offlineEnv(t, testenv.Mirror(t))))
	return tf
}

func applied(t *testing.T) *tfexec.Terraform {
	t.Helper()
	tf := newDriver(t, execConfig)
	check(t, tf.Init(t.Context()))
	check(t, tf.Apply(t.Context()))
	return tf
}

// stream runs a call that prints JSON messages, and checks that they decode and include the given types.
func stream(t *testing.T, tf *tfexec.Terraform, call func(io.Writer) error, want ...string) {
	t.Helper()
	var output bytes.Buffer
	check(t, call(&output))
	tf.SetStdout(io.Discard)
	var types []string
	for line := range bytes.Lines(output.Bytes()) {
		_, err := tfjson.UnmarshalLogMessage(line)
		check(t, err)
		var message struct{ Type string }
		check(t, json.Unmarshal(line, &message))
		types = append(types, message.Type)
	}
	for _, kind := range append(want, "version") {
		if !slices.Contains(types, kind) {
			t.Errorf("no %s message among %v", kind, types)
		}
	}
}

// addresses lists the root module's objects in the state.
func addresses(t *testing.T, tf *tfexec.Terraform) string {
	t.Helper()
	state, err := tf.Show(t.Context())
	check(t, err)
	check(t, state.Validate())
	var list []string
	if state.Values != nil {
		for _, r := range state.Values.RootModule.Resources {
			if r.Tainted {
				r.Address += " (tainted)"
			}
			list = append(list, r.Address)
		}
	}
	return strings.Join(list, ", ")
}

func TestExecPlansAndApplies(t *testing.T) {
	tf, ctx := newDriver(t, execConfig), t.Context()
	check(t, tf.Init(ctx, tfexec.Upgrade(true)))

	changes, err := tf.Plan(ctx, tfexec.Out("saved"), tfexec.Var("size=5"), tfexec.Parallelism(3), tfexec.LockTimeout("5s"))
	check(t, err)
	equal(t, "changes", changes, true)
	plan, err := tf.ShowPlanFile(ctx, "saved")
	check(t, err)
	check(t, plan.Validate())
	equal(t, "create", plan.ResourceChanges[0].Change.Actions.Create(), true)
	text, err := tf.ShowPlanFileRaw(ctx, "saved")
	check(t, err)
	equal(t, "summary in "+text, strings.Contains(text, "Plan: 1 to add, 0 to change, 0 to destroy."), true)
	dot, err := tf.Graph(ctx, tfexec.GraphPlan("saved"), tfexec.DrawCycles(true))
	check(t, err)
	equal(t, "node in "+dot, strings.Contains(dot, "random_integer.n"), true)

	check(t, tf.Apply(ctx, tfexec.DirOrPlan("saved")))
	outputs, err := tf.Output(ctx)
	check(t, err)
	equal(t, "max", string(outputs["max"].Value), "5")
	equal(t, "secret", fmt.Sprint(outputs["secret"].Sensitive, string(outputs["secret"].Value)), `true"hush"`)
	check(t, tf.Refresh(ctx, tfexec.Var("size=5")))
	changes, err = tf.Plan(ctx, tfexec.Var("size=5"))
	check(t, err)
	equal(t, "changes after the apply", changes, false)

	check(t, tf.Destroy(ctx))
	equal(t, "objects", addresses(t, tf), "")
}

func TestExecReadsStreams(t *testing.T) {
	tf, ctx := newDriver(t, execConfig), t.Context()
	stream(t, tf, func(w io.Writer) error { return tf.InitJSON(ctx, w) }, "init_output")
	stream(t, tf, func(w io.Writer) error { _, err := tf.PlanJSON(ctx, w); return err }, "planned_change", "change_summary", "outputs")
	stream(t, tf, func(w io.Writer) error { return tf.ApplyJSON(ctx, w) }, "apply_start", "apply_complete", "outputs")
	stream(t, tf, func(w io.Writer) error { return tf.RefreshJSON(ctx, w) }, "refresh_start", "refresh_complete", "outputs")
	stream(t, tf, func(w io.Writer) error { return tf.DestroyJSON(ctx, w) }, "apply_complete", "change_summary")
}

func TestExecDescribes(t *testing.T) {
	tf, ctx := newDriver(t, execConfig), t.Context()
	check(t, tf.Get(ctx))
	check(t, tf.ProvidersLock(ctx, tfexec.FSMirror(testenv.Mirror(t)), tfexec.Provider("hashicorp/random")))
	check(t, tf.Init(ctx))
	const random = "registry.terraform.io/hashicorp/random"
	version, providers, err := tf.Version(ctx, true)
	check(t, err)
	equal(t, "versions", fmt.Sprint(version, " ", providers[random]), "1.15.5 3.9.0")

	schemas, err := tf.ProvidersSchema(ctx)
	check(t, err)
	check(t, schemas.Validate())
	equal(t, "max is required", schemas.Schemas[random].ResourceSchemas["random_integer"].Block.Attributes["max"].Required, true)
	functions, err := tf.MetadataFunctions(ctx)
	check(t, err)
	check(t, functions.Validate())
	equal(t, "upper's result", functions.Signatures["upper"].ReturnType.FriendlyName(), "string")
	dot, err := tf.Graph(ctx)
	check(t, err)
	equal(t, "node in "+dot, strings.Contains(dot, "random_integer.n"), true)

	writeFile(t, filepath.Join(tf.WorkingDir(), "bad.tf"), "output \"bad\" { value = var.absent }\n")
	result, err := tf.Validate(ctx)
	check(t, err)
	check(t, result.Validate())
	equal(t, "errors", result.ErrorCount, 1)
	equal(t, "file", result.Diagnostics[0].Range.Filename, "bad.tf")
}

func TestExecFormats(t *testing.T) {
	tf, ctx := newDriver(t, "locals {\na=1\n}\n"), t.Context()
	text, err := tf.FormatString(ctx, "b=\"${c}\"\n")
	check(t, err)
	equal(t, "text", text, "b = c\n")
	_, files, err := tf.FormatCheck(ctx, tfexec.Recursive(true))
	check(t, err)
	equal(t, "files", fmt.Sprint(files), "[main.tf]")
	check(t, tf.FormatWrite(ctx))
	formatted, _, err := tf.FormatCheck(ctx)
	check(t, err)
	equal(t, "formatted", formatted, true)
}

func TestExecEditsTheState(t *testing.T) {
	tf, ctx := applied(t), t.Context()
	check(t, tf.Taint(ctx, "random_integer.n"))
	equal(t, "after taint", addresses(t, tf), "random_integer.n (tainted)")
	check(t, tf.Untaint(ctx, "random_integer.n"))
	pulled, err := tf.StatePull(ctx)
	check(t, err)
	copied := filepath.Join(t.TempDir(), "copy.tfstate")
	writeFile(t, copied, pulled)
	state, err := tf.ShowStateFile(ctx, copied)
	check(t, err)
	equal(t, "pulled", state.Values.RootModule.Resources[0].Address, "random_integer.n")

	check(t, tf.StateMv(ctx, "random_integer.n", "random_integer.m"))
	equal(t, "after mv", addresses(t, tf), "random_integer.m")
	check(t, tf.StateRm(ctx, "random_integer.m"))
	check(t, tf.Import(ctx, "random_integer.n", "2,1,2"))
	equal(t, "after import", addresses(t, tf), "random_integer.n")
	check(t, tf.StateRm(ctx, "random_integer.n"))
	equal(t, "after rm", addresses(t, tf), "")
	check(t, tf.StatePush(ctx, copied, tfexec.Force(true)))
	equal(t, "after push", addresses(t, tf), "random_integer.n")
}

func TestExecSwitchesWorkspaces(t *testing.T) {
	tf, ctx := applied(t), t.Context()
	check(t, tf.WorkspaceNew(ctx, "copy", tfexec.CopyState("terraform.tfstate")))
	names, current, err := tf.WorkspaceList(ctx)
	check(t, err)
	equal(t, "list", fmt.Sprint(names, " ", current), "[default copy] copy")
	equal(t, "objects", addresses(t, tf), "random_integer.n")
	check(t, tf.WorkspaceSelect(ctx, "default"))
	check(t, tf.WorkspaceDelete(ctx, "copy", tfexec.Force(true)))
	current, err = tf.WorkspaceShow(ctx)
	check(t, err)
	equal(t, "current", current, "default")
}

func TestExecWritesALog(t *testing.T) {
	tf := applied(t)
	path := filepath.Join(t.TempDir(), "log")
	check(t, tf.SetLogPath(path))
	check(t, tf.Refresh(t.Context()))
	log, err := os.ReadFile(path)
	check(t, err)
	equal(t, "a provider call is logged", bytes.Contains(log, []byte("ReadResource")), true)
}

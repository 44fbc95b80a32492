//go:build unix

package storage

import (
	"os"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/tfetest"
)

func (tf tool) expect(command, want string) {
	tf.t.Helper()
	if got := strings.Join(strings.Fields(tf.run(command)), " "); got != want {
		tf.t.Errorf("%s gives %q, want %q", command, got, want)
	}
}

// peerOrSelf gives Terraform in the same directory. With Go alone, tfhost takes its turns too.
func (tf tool) peerOrSelf() tool {
	if testenv.HasProgram(tf.t, "terraform") {
		return tf.terraform()
	}
	return tf
}

// initAlone is init for a configuration that needs no provider.
func (tf tool) initAlone(flags string) string {
	tf.t.Helper()
	return tf.run(tf.initCommand(flags))
}

func (tf tool) initCommand(flags string) string {
	return "init -plugin-dir=" + tf.t.TempDir() + " " + flags
}

func TestTurnsOnWorkspacesOfAServer(t *testing.T) {
	t.Parallel()
	for name, test := range map[string][2]string{
		"prefix": {"remote", `prefix = "app-"`}, "tags": {"cloud", `tags = ["a", "b"]`},
		"bindings": {"cloud", "tags = { a = \"b\" }\nproject = \"p\""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := tfetest.New(tfetest.Options{Processing: 1})
			server.Put("unrelated", tfetest.Workspace{Mode: "local"})
			s := tfeStore(t, server, test[0], test[1])
			ours := s.project(t, changing+`
output "secret" {
  value     = [var.value]
  sensitive = true
}`)
			theirs := ours.peerOrSelf()
			ours.fails(ours.initCommand(""), "No existing workspaces")
			ours.fails("plan", "no default workspace")
			ours.run("workspace new blue")
			ours.run("apply -auto-approve")
			theirs.run("plan -detailed-exitcode")
			theirs.expect("output -raw x", "one in blue")
			theirs.expect("output -json secret", `["one"]`)
			theirs.run("workspace new green")
			theirs.run("apply -auto-approve -var=value=two")
			ours.run("plan -detailed-exitcode -var=value=two")
			ours.run("workspace new red")
			ours.expect("workspace list", "blue green * red")
			theirs.expect("workspace list", "blue green * red")

			elsewhere := s.project(t, changing)
			elsewhere.fails(ours.initCommand(""), "No workspace is selected")
			elsewhere.with("TF_WORKSPACE=green").expect("output -raw x", "two in green")
			if s.kind == "cloud" {
				elsewhere.with("TF_WORKSPACE=unrelated").fails("plan", "lacks the tags")
			}
			ours.fails("workspace delete green", "not empty")
			ours.run("workspace delete -force green")
			theirs.expect("workspace list", "blue * red")
		})
	}
}

func TestCloudBlockByNameAndFromTheEnvironment(t *testing.T) {
	t.Parallel()
	s := tfeStore(t, tfetest.New(tfetest.Options{DefaultMode: "remote"}), "cloud", `name = "one"`)
	ours := s.project(t, changing)
	ours.initAlone("")
	ours.run("plan -out=plan")
	ours.run("apply plan")
	ours.peerOrSelf().run("apply -auto-approve -var=value=two")
	ours.expect("workspace list", "* one")
	ours.fails("workspace new other", `no workspace but "one"`)
	ours.expectWarning("migrate -dry-run", "acme/one", true)

	bare := s.project(t, changing).with("TF_CLOUD_HOSTNAME="+s.link.Address, "TF_CLOUD_ORGANIZATION=acme", "TF_WORKSPACE=one")
	bare.write("backend.tf", "terraform {\n  cloud { token = \""+tfetest.Token+"\" }\n}")
	bare.initAlone("")
	bare.expect("output -raw x", "two in one")

	// A changed block names another workspace, and nothing is copied.
	ours.write("backend.tf", strings.Replace(s.configuration(), `"one"`, `"two"`, 1))
	ours.fails("plan", "Backend initialization required")
	ours.initAlone("")
	ours.expect("workspace show", "two")
	ours.fails("state list", "No state")
}

func TestRemoteExecutionIsRefusedAndItsStateCanBeRead(t *testing.T) {
	t.Parallel()
	server := tfetest.New(tfetest.Options{})
	s := tfeStore(t, server, "remote", `name = "one"`)
	tf := s.project(t, changing)
	tf.initAlone("")
	tf.run("apply -auto-approve")
	server.Put("one", tfetest.Workspace{Mode: "remote"})

	tf.expectWarning(tf.initCommand(""), "Unsupported execution mode", true)
	for _, command := range []string{"plan", "plan -lock=false", "destroy -auto-approve", "state rm terraform_data.x"} {
		tf.fails(command, `Set its execution mode to "local"`)
	}
	reader := s.project(t, `output "x" { value = data.terraform_remote_state.other.outputs.x }`)
	reader.write("backend.tf", s.asDataSource())
	reader.expectWarning("plan", "one in default", true)

	must(t, os.Remove(tf.path("backend.tf")))
	tf.initAlone("-force-copy")
	tf.run("plan -detailed-exitcode")
}

func TestMigrationToWorkspacesWithNoDefault(t *testing.T) {
	t.Parallel()
	server := tfetest.New(tfetest.Options{})
	s := tfeStore(t, server, "remote", `prefix = "app-"`)
	tf := s.project(t, changing)
	must(t, os.Remove(tf.path("backend.tf")))
	tf.run("apply -auto-approve")
	tf.run("workspace new blue")
	tf.run("apply -auto-approve")

	tf.write("backend.tf", s.configuration())
	tf.fails(tf.initCommand("-force-copy"), "TF_WORKSPACE")
	if len(server.Workspaces()) > 0 {
		t.Errorf("a refused migration has made %v", server.Workspaces())
	}
	tf.with("TF_WORKSPACE=main").initAlone("-force-copy")
	tf.expect("workspace list", "* blue main")
	tf.with("TF_WORKSPACE=main").expect("output -raw x", "one in default")

	// The cloud block takes over the very workspaces, under their whole names.
	s.kind, s.block = "cloud", strings.Replace(s.block, `prefix = "app-"`, `tags = ["app"]`, 1)
	tf.write("backend.tf", s.configuration())
	tf.initAlone("")
	tf.peerOrSelf().expect("workspace list", "* app-blue app-main")
	tf.expect("output -raw x", "one in blue")
	if len(server.Workspaces()) != 2 {
		t.Errorf("there are the workspaces %v", server.Workspaces())
	}
}

func TestMigrationToACloudBlockByNameAndBack(t *testing.T) {
	t.Parallel()
	s := tfeStore(t, tfetest.New(tfetest.Options{}), "cloud", `name = "one"`)
	tf := s.project(t, gated)
	tf.write("gate", "")
	must(t, os.Remove(tf.path("backend.tf")))
	tf.run("apply -auto-approve")
	original := tf.readState("terraform.tfstate")

	tf.write("backend.tf", s.configuration())
	tf.initAlone("-force-copy")
	expectKept(t, original, tf.peerOrSelf().pull())

	must(t, os.Remove(tf.path("backend.tf")))
	tf.initAlone("-force-copy")
	tf.expect("workspace show", "one")
	expectKept(t, original, tf.pull())
}

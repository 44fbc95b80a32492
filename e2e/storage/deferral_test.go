//go:build unix

package storage

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

const serverAndRoles = `
terraform {
  required_providers {
    postgresql = { source = "hashicorp/postgresql" }
  }
}

resource "terraform_data" "server" {
  input = { control = %[1]q, data = %[2]q, host = "127.0.0.1", port = %[3]s, roles = ["reader", "writer"] }

  provisioner "local-exec" {
    command = <<-END
      ${self.output.control}/initdb -D ${self.output.data} -U postgres -A trust --no-locale --no-sync &&
      ${self.output.control}/pg_ctl -D ${self.output.data} -l ${self.output.data}/log \
        -o "-h 127.0.0.1 -p ${self.output.port} -k ''" -w start
    END
  }
  provisioner "local-exec" {
    when    = destroy
    command = "${self.output.control}/pg_ctl -D ${self.output.data} -m fast -w stop && rm -r ${self.output.data}"
  }
}

provider "postgresql" {
  host     = terraform_data.server.output.host
  port     = terraform_data.server.output.port
  username = "postgres"
  sslmode  = "disable"
}

resource "postgresql_role" "each" {
  for_each = toset([for role in terraform_data.server.output.roles : "${role}_${substr(terraform_data.server.id, 0, 4)}"])
  name     = each.key
}

resource "postgresql_role" "fixed" { name = "owner" }
`

func TestOneApplyStartsAServerAndConfiguresItsProvider(t *testing.T) {
	t.Parallel()
	pkg, err := filepath.EvalSymlinks(testenv.Package(t, "postgresql"))
	must(t, err)
	// PostgreSQL does not run as root, and another user has no way into the test's own directory.
	home, err := os.MkdirTemp("", "tfhost-server-")
	must(t, err)
	must(t, os.Chmod(home, 0o777))
	control, data := "cd / && "+filepath.Join(pkg, "bin"), filepath.Join(home, "data")
	if os.Geteuid() == 0 {
		control = "cd / && setpriv --reuid=65534 --regid=65534 --clear-groups " + filepath.Join(pkg, "bin")
	}
	t.Cleanup(func() {
		_ = exec.Command("sh", "-c", control+"/pg_ctl -D "+data+" -m immediate stop").Run() //nolint:noctx // The test's context has ended.
		must(t, os.RemoveAll(home))
	})
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	must(t, listener.Close())

	tf := newProject(t, fmt.Sprintf(serverAndRoles, control, data, port)).init("")
	output := tf.run("apply -allow-deferral -auto-approve")
	if !strings.Contains(output, "postgresql_role.fixed waits for terraform_data.server.output.host") || !strings.Contains(output, "4 added") {
		t.Errorf("the apply says:\n%s", output)
	}
	tf.terraform().init("").run("plan -detailed-exitcode")
	if output := tf.run("destroy -auto-approve"); !strings.Contains(output, "4 destroyed") {
		t.Errorf("the destroy says:\n%s", output)
	}
	if _, err := os.Stat(data); err == nil {
		t.Error("the server is still there")
	}
}

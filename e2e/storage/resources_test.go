//go:build unix

package storage

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// step applies with tfhost, which must say what is wanted, after which Terraform must plan no change.
func (tf tool) step(flags, want string) {
	tf.t.Helper()
	if output := tf.run("apply -auto-approve " + flags); !strings.Contains(output, want) {
		tf.t.Fatalf("the apply does not say %q:\n%s", want, output)
	}
	tf.terraform().run("plan -detailed-exitcode " + flags)
}

func TestPostgresServerStopsInAnApply(t *testing.T) {
	testenv.Full(t)
	t.Parallel()
	server := servers.ForTest(t, servers.StartPostgres, "postgresql")
	tf := pgStore(t, server).project(t, gated).init("")
	apply, gate := tf.startToGate("apply -auto-approve")
	server.Kill()
	must(t, gate.Close())
	apply.fails("state recover")
	must(t, server.Restart(t.Context()))
	tf.run("state recover")
	expectKept(t, tf.readState("errored.tfstate"), tf.terraform().pull())
}

func TestRolesAndGrantsInPostgres(t *testing.T) {
	testenv.Full(t)
	t.Parallel()
	server := servers.ForTest(t, servers.StartPostgres, "postgresql")
	sql := func(statement string) string {
		rows, err := server.Query(t.Context(), "postgres", statement)
		must(t, err)
		return strings.Join(rows, " ")
	}
	host, port, _ := net.SplitHostPort(server.Address)
	tf := pgStore(t, server).project(t, fmt.Sprintf(`
provider "postgresql" {
  host     = %q
  port     = %s
  username = "postgres"
  sslmode  = "disable"
}
variable "limit" { default = 5 }
resource "postgresql_role" "app" {
  for_each         = toset(["app_owner", "app_reader"])
  name             = each.key
  login            = true
  connection_limit = var.limit
}
resource "postgresql_database" "app" {
  name  = "app"
  owner = postgresql_role.app["app_owner"].name
}
resource "postgresql_grant" "read" {
  database    = postgresql_database.app.name
  role        = postgresql_role.app["app_reader"].name
  object_type = "database"
  privileges  = ["CONNECT"]
}`, host, port)).init("")

	tf.step("", "4 added")
	tf.step("-var=limit=7", "2 changed")
	sql("ALTER ROLE app_reader NOLOGIN; CREATE ROLE app_legacy")
	tf.step("-var=limit=7", "1 changed")
	tf.write("import.tf", `
import {
  to = postgresql_role.legacy
  id = "app_legacy"
}
resource "postgresql_role" "legacy" { name = "app_legacy" }`)
	tf.step("-var=limit=7", "1 imported")
	if got := sql("SELECT rolname FROM pg_roles WHERE rolcanlogin AND rolconnlimit = 7 ORDER BY 1"); got != "app_owner app_reader" {
		t.Errorf("the server has the roles %q", got)
	}
	tf.step("-destroy", "5 destroyed")
	if got := sql("SELECT rolname FROM pg_roles WHERE rolname LIKE 'app%'"); got != "" {
		t.Errorf("the server still has %q", got)
	}
}

func TestBucketAndObjectsInS3(t *testing.T) {
	testenv.Full(t)
	t.Parallel()
	testenv.Provider(t, "aws")
	server := servers.ForTest(t, servers.StartS3, "seaweedfs")
	tf := s3Store(t, server, nil).project(t, fmt.Sprintf(`
provider "aws" {
  region                      = %q
  s3_use_path_style           = true
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
  endpoints {
    s3        = "http://%[2]s"
    s3control = "http://%[2]s"
    sts       = "http://%[2]s"
    iam       = "http://%[2]s"
  }
}
variable "text" { default = "one" }
resource "aws_s3_bucket" "site" { bucket = "site" }
resource "aws_s3_object" "page" {
  count   = 3
  bucket  = aws_s3_bucket.site.id
  key     = "page${count.index}"
  content = var.text
}`, servers.Region, server.Address)).with("AWS_ENDPOINT_URL=http://" + server.Address).init("")

	tf.step("", "4 added")
	_, err := server.Client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: aws.String("site"), Key: aws.String("page1")})
	must(t, err)
	tf.step("-var=text=two", "1 added, 2 changed")
	tf.step("-destroy", "4 destroyed")
}

// The state is one that the real Terraform 0.11 has written.
func TestOldStateInS3IsUpgradedInPlace(t *testing.T) {
	testenv.Full(t)
	t.Parallel()
	const resources = `
resource "random_pet" "name" {}
resource "null_resource" "x" {
  count    = 2
  triggers = { name = "${random_pet.name.id}" }
}
`
	old := newProject(t, resources).with("TF_CLI_ARGS=")
	old.program = testenv.Program(t, "terraform-0.11")
	old.run("init -plugin-dir=" + testenv.Plugins(t, "0.11"))
	old.run("apply -auto-approve")
	original, err := os.ReadFile(old.path("terraform.tfstate"))
	must(t, err)

	server, table := servers.ForTest(t, servers.StartS3, "seaweedfs"), servers.ForTest(t, servers.StartDynamoDB, "dynalite")
	for _, key := range []string{t.Name(), "env:/blue/" + t.Name()} {
		must(t, server.Put(t.Context(), key, string(original)))
	}
	tf := s3Store(t, server, table).project(t, resources).init("")
	tf.expectWarning("state roundtrip -all-workspaces", "2 ok, 0 failed", true)
	tf.run("state convert -to=0.12 -out=converted.json")
	tf.run("state upgrade -all-workspaces -auto-approve")
	tf.run("state upgrade -all-workspaces -check")
	for _, name := range []string{"default", "blue"} {
		tf.terraform().with("TF_WORKSPACE=" + name).run("plan -detailed-exitcode")
		if kept, err := os.ReadFile(filepath.Join(tf.dir, name+".tfstate.pre-upgrade.backup")); string(kept) != string(original) {
			t.Errorf("the original of %s is not kept: %v", name, err)
		}
	}
}

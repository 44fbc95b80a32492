//go:build unix

package storage

import (
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// store is an empty place for states.
type store struct {
	kind string
	// block is the body of its backend block.
	block string
	// link is the way to a remote store.
	link *servers.Link
	// env is what both programs need in order to reach it.
	env []string
	// oneState says that it has no workspaces, and noLog that it has no room for a journal beside the state.
	oneState, noLog bool
}

func (s store) configuration() string {
	if s.kind == "cloud" {
		return fmt.Sprintf("terraform {\n  cloud {\n%s\n  }\n}\n", s.block)
	}
	return fmt.Sprintf("terraform {\n  backend %q {\n%s\n  }\n}\n", s.kind, s.block)
}

// asDataSource gives a terraform_remote_state with the name "other".
func (s store) asDataSource() string {
	return fmt.Sprintf("data \"terraform_remote_state\" \"other\" {\nbackend = %q\nconfig = {\n%s\n}\n}\n",
		s.kind, strings.Replace(s.block, "workspaces {", "workspaces = {", 1))
}

// project gives tfhost in a new directory that is not initialized.
func (s store) project(t *testing.T, configuration string) tool {
	tf := newProject(t, configuration).with("AWS_ACCESS_KEY_ID="+servers.AccessKey, "AWS_SECRET_ACCESS_KEY="+servers.SecretKey,
		"TF_HTTP_RETRY_WAIT_MIN=0", "TF_HTTP_RETRY_WAIT_MAX=0", "TFHOST_STORE_TIMEOUT=1s").with(s.env...)
	tf.write("backend.tf", s.configuration())
	return tf
}

func nameOf(t *testing.T) string {
	return strings.ToLower(strings.ReplaceAll(filepath.Base(t.Name()), "-", "_"))
}

func localStore(t *testing.T) store {
	dir := t.TempDir()
	return store{kind: "local", block: fmt.Sprintf("path = \"%[1]s/state\"\nworkspace_dir = \"%[1]s/others\"", dir)}
}

func httpStore(t *testing.T) store {
	server := httptest.NewServer(servers.NewStateHandler())
	t.Cleanup(server.Close)
	link := servers.LinkForTest(t, server.Listener.Addr().String())
	block := fmt.Sprintf("address = %[1]q\nlock_address = %[1]q\nunlock_address = %[1]q", "http://"+link.Address+"/state")
	return store{kind: "http", block: block, link: link, oneState: true, noLog: true}
}

func pgStore(t *testing.T, server *servers.Postgres) store {
	// Each has a database of its own, as the lock for creating a state is one for a whole database.
	_, err := server.Query(t.Context(), "postgres", "CREATE DATABASE "+nameOf(t))
	must(t, err)
	link := servers.LinkForTest(t, server.Address)
	return store{kind: "pg", block: fmt.Sprintf("conn_str = %q", servers.PostgresURL(link.Address, nameOf(t))), link: link}
}

// s3Store locks with a lock file, or with the table if there is one.
func s3Store(t *testing.T, server *servers.S3, table *servers.DynamoDB) store {
	link := servers.LinkForTest(t, server.Address)
	lock, tableAddress := "use_lockfile = true", link.Address
	if table != nil {
		lock, tableAddress = fmt.Sprintf("dynamodb_table = %q", servers.LockTable), table.Address
	}
	return store{kind: "s3", link: link, block: fmt.Sprintf(`
    bucket    = %q
    key       = %q
    region    = %q
    endpoints = { s3 = "http://%[4]s", sts = "http://%[4]s", iam = "http://%[4]s", dynamodb = "http://%[5]s" }
    %[6]s

    max_retries                 = 1
    use_path_style              = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    skip_metadata_api_check     = true`, servers.Bucket, t.Name(), servers.Region, link.Address, tableAddress, lock)}
}

// eachBackend runs the tests on every backend. S3, which is slow to start, is left to .ci/full.
func eachBackend(t *testing.T, tests map[string]func(*testing.T, store)) {
	for kind, start := range map[string]func(*testing.T) func(*testing.T) store{
		"local": func(*testing.T) func(*testing.T) store { return localStore },
		"http":  func(*testing.T) func(*testing.T) store { return httpStore },
		"pg": func(t *testing.T) func(*testing.T) store {
			server := servers.ForTest(t, servers.StartPostgres, "postgresql")
			return func(t *testing.T) store { return pgStore(t, server) }
		},
		"s3": func(t *testing.T) func(*testing.T) store {
			testenv.Full(t)
			server := servers.ForTest(t, servers.StartS3, "seaweedfs")
			return func(t *testing.T) store { return s3Store(t, server, nil) }
		},
		"azurerm": func(t *testing.T) func(*testing.T) store {
			testenv.Full(t)
			server := servers.ForTest(t, servers.StartAzurite, "azurite")
			return func(t *testing.T) store { return azureStore(t, server.Address) }
		},
		"gcs": func(t *testing.T) func(*testing.T) store {
			testenv.Full(t)
			server := servers.ForTest(t, servers.StartGCS, "fake-gcs-server")
			return func(t *testing.T) store { return gcsStore(t, server.Address) }
		},
		"dynamodb": func(t *testing.T) func(*testing.T) store {
			testenv.Full(t)
			server, table := servers.ForTest(t, servers.StartS3, "seaweedfs"), servers.ForTest(t, servers.StartDynamoDB, "dynalite")
			return func(t *testing.T) store { return s3Store(t, server, table) }
		},
		"consul": consulStores, "kubernetes": kubernetesStores, "remote": remoteStores, "cloud": cloudStores,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			fresh := start(t)
			for name, test := range tests {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(t, fresh(t))
				})
			}
		})
	}
}

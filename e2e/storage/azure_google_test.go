//go:build unix

package storage

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// azureStore has its blobs at an address, behind a cloud on loopback.
func azureStore(t *testing.T, blobs string) store {
	cloud := servers.AzureForTest(t, blobs)
	return store{
		kind: "azurerm", link: cloud.Link, env: append(cloud.Env, "ARM_ACCESS_KEY="+servers.StorageKey),
		block: fmt.Sprintf("key = %q\nstorage_account_name = %q\ncontainer_name = %q",
			t.Name()+".tfstate", servers.StorageAccount, servers.Bucket),
	}
}

func gcsStore(t *testing.T, address string) store {
	link := servers.LinkForTest(t, address)
	return store{
		kind: "gcs", link: link, env: []string{"GOOGLE_OAUTH_ACCESS_TOKEN=token"},
		block: fmt.Sprintf("prefix = %q\nbucket = %q\nstorage_custom_endpoint = \"http://%s/storage/v1/\"",
			t.Name(), servers.Bucket, link.Address),
	}
}

// The emulators are slow to start, and TestBackends leaves them to .ci/full. This needs Go alone.
func TestCommandsOnStandInsForAzureAndGoogle(t *testing.T) {
	t.Parallel()
	for kind, test := range map[string]struct {
		handler http.Handler
		store   func(*testing.T, string) store
	}{"azurerm": {servers.NewBlobHandler(), azureStore}, "gcs": {servers.NewGCSHandler(), gcsStore}} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(test.handler)
			t.Cleanup(server.Close)
			s := test.store(t, server.Listener.Addr().String())
			tf := s.project(t, changing)
			must(t, os.Remove(tf.path("backend.tf")))
			tf.with("TF_WORKSPACE=blue").run("apply -auto-approve")
			tf.write("backend.tf", s.configuration())
			tf.run("init -force-copy -plugin-dir=" + t.TempDir())
			tf.with("TF_WORKSPACE=blue").run("apply -auto-approve -var=value=two")

			reader := s.project(t, `output "x" { value = data.terraform_remote_state.other.outputs.x }`)
			reader.write("backend.tf", fmt.Sprintf(
				"data \"terraform_remote_state\" \"other\" {\nbackend = %q\nworkspace = \"blue\"\nconfig = {\n%s\n}\n}", s.kind, s.block))
			reader.expectWarning("plan", "two in blue", true)

			tf.run("workspace delete -force blue")
			if listed := strings.TrimSpace(tf.run("workspace list")); listed != "* default" {
				t.Errorf("the workspaces are %q", listed)
			}
		})
	}
}

func TestEachReleasesTheOthersLockOnAzureAndGoogle(t *testing.T) {
	t.Parallel()
	testenv.Full(t)
	for _, s := range []store{
		azureStore(t, servers.ForTest(t, servers.StartAzurite, "azurite").Address),
		gcsStore(t, servers.ForTest(t, servers.StartGCS, "fake-gcs-server").Address),
	} {
		ours, theirs := s.project(t, stuck).init(""), s.project(t, stuck).terraform().init("")
		for _, turn := range [][2]tool{{theirs, ours}, {ours, theirs}} {
			apply, _ := turn[0].startToGate("apply -auto-approve")
			apply.kill()
			var ids []string
			for _, tf := range turn {
				ids = append(ids, regexp.MustCompile(`Info: ID: (\S+)`).FindStringSubmatch(tf.fails("plan", "state lock"))[1])
			}
			if ids[0] != ids[1] {
				t.Errorf("on %s one lock has the IDs %q", s.kind, ids)
			}
			turn[1].run("force-unlock -force " + ids[1])
			turn[0].run("plan")
		}
	}
}

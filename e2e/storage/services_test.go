//go:build unix

package storage

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/tfetest"
)

func consulStores(t *testing.T) func(*testing.T) store {
	server := servers.ForTest(t, servers.StartConsul, "consul")
	return func(t *testing.T) store {
		link := servers.LinkForTest(t, server.Address)
		return store{
			kind: "consul", block: fmt.Sprintf("path = %q\naddress = %q", t.Name(), link.Address), link: link,
			env: []string{"CONSUL_HTTP_TOKEN=" + servers.ConsulToken},
		}
	}
}

// kubernetesStores are left to .ci/full, as the server is slow to start.
func kubernetesStores(t *testing.T) func(*testing.T) store {
	testenv.Full(t)
	server := servers.ForTest(t, servers.StartKubernetes, "kubernetes")
	return func(t *testing.T) store {
		link, file := servers.LinkForTest(t, server.Address), filepath.Join(t.TempDir(), "kubeconfig")
		must(t, os.WriteFile(file, fmt.Appendf(nil, `
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}]
users: [{name: test, user: {token: %s}}]`, link.Address, server.Authority, servers.KubernetesToken), 0o600))
		suffix := strings.ReplaceAll(nameOf(t), "_", "-")
		return store{kind: "kubernetes", link: link, block: fmt.Sprintf("secret_suffix = %q\nconfig_path = %q", suffix, file)}
	}
}

// tfeStore is a remote backend or a cloud block with the arguments of its workspaces block.
func tfeStore(t *testing.T, server *tfetest.Server, kind, workspaces string) store {
	secure := httptest.NewTLSServer(server)
	t.Cleanup(secure.Close)
	certificate, _ := servers.CertificateFiles(t, secure)
	link := servers.LinkForTest(t, secure.Listener.Addr().String())
	return store{
		kind: kind, link: link, env: []string{"SSL_CERT_FILE=" + certificate}, oneState: true, noLog: true,
		block: fmt.Sprintf("token = %q\nhostname = %q\norganization = %q\nworkspaces {\n%s\n}",
			tfetest.Token, link.Address, tfetest.Organization, workspaces),
	}
}

func remoteStores(*testing.T) func(*testing.T) store {
	return func(t *testing.T) store { return tfeStore(t, tfetest.New(tfetest.Options{}), "remote", `name = "one"`) }
}

// cloudStores are left to .ci/full, as tfhost has the same store for them as for the remote backend.
func cloudStores(t *testing.T) func(*testing.T) store {
	testenv.Full(t)
	return func(t *testing.T) store { return tfeStore(t, tfetest.New(tfetest.Options{}), "cloud", `name = "one"`) }
}

// inPieces has a state that is more than one key or one secret holds, even when it is compressed.
const inPieces = `
variable "hashes" {}
output "large" {
  value     = [for i in range(var.hashes) : join("", [for j in range(1000) : base64sha512("${i} ${j}")])]
  sensitive = true
}`

func largeStates(t *testing.T, s store) {
	if s.kind != "consul" && s.kind != "kubernetes" {
		return
	}
	ours := s.project(t, inPieces).init("")
	theirs := ours.terraform()
	for i, hashes := range []int{40, 20, 21, 41, 1} {
		writer, reader := ours, theirs
		if i%2 == 1 {
			writer, reader = theirs, ours
		}
		// Terraform first offers Consul the state in one piece. It fails if the refusal cuts the connection before all is sent.
		command := fmt.Sprint("apply -auto-approve -var=hashes=", hashes)
		apply := writer.start(command)
		for tries := 0; i%2 == 1 && tries < 10 && strings.Contains(apply.output(), "/v1/txn"); tries++ {
			apply = writer.start(command)
		}
		apply.succeeds()
		reader.run(fmt.Sprint("plan -detailed-exitcode -var=hashes=", hashes))
	}
}

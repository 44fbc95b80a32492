//go:build unix

package storage

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// keyProvider is a block named "k", whose key is var.key.
type keyProvider struct{ kind, arguments string }

func openBaoProvider() keyProvider { return keyProvider{"openbao", "key_name = var.key"} }

func awsProvider() keyProvider {
	return keyProvider{"aws_kms", `
      kms_key_id                  = "alias/${var.key}"
      key_spec                    = "AES_256"
      region                      = "us-east-1"
      skip_credentials_validation = true
      skip_requesting_account_id  = true
      endpoints { sts = "http://127.0.0.1:1" }`}
}

func (p keyProvider) project(t *testing.T, env []string) tool {
	return newProject(t, fmt.Sprintf(`
terraform {
  encryption {
    key_provider %[1]q "k" {
      %[2]s
    }
    method "aes_gcm" "m" { keys = key_provider.%[1]s.k }
    state { method = method.aes_gcm.m }
  }
}
variable "key" { default = %[3]q }
variable "n" { default = 3 }
resource "terraform_data" "a" {
  count = var.n
  input = "swordfish"
}`, p.kind, p.arguments, servers.KeyName)).with(env...).with("TFHOST_DIALECT=opentofu")
}

func (tf tool) keepsItsStateUnderTheKey() {
	tf.t.Helper()
	tf.run("apply -auto-approve")
	before, err := os.ReadFile(tf.path("terraform.tfstate"))
	must(tf.t, err)
	tf.run("plan -detailed-exitcode")
	tf.fails("apply -auto-approve -var=n=4 -var=key="+servers.OtherKeyName, "decryption failed")
	after, err := os.ReadFile(tf.path("terraform.tfstate"))
	if err != nil || !bytes.Equal(before, after) || bytes.Contains(after, []byte(secret)) {
		tf.t.Errorf("the state has changed, or is in the clear: %v\n%s", err, after)
	}
}

func (tf tool) takesTurnsWithOpenTofu() {
	tf.t.Helper()
	peer := tf
	peer.program = testenv.Program(tf.t, "tofu")
	peer.expectWarning("apply -auto-approve -var=n=4", "1 added", true)
	tf.run("plan -detailed-exitcode -var=n=4")
}

func TestKeyProvidersWithStandIns(t *testing.T) {
	t.Parallel()
	azure := fmt.Sprintf("vault_uri = %q\nvault_key_name = var.key\nkey_length = 32\n", "https://"+servers.KeyVaultHost)
	for name, provider := range map[string]keyProvider{
		"openbao":         openBaoProvider(),
		"aws":             awsProvider(),
		"gcp":             {"gcp_kms", "kms_encryption_key = \"projects/p/locations/l/keyRings/r/cryptoKeys/${var.key}\"\nkey_length = 32"},
		"azure":           {"azure_vault", azure},
		"azure-symmetric": {"azure_vault", azure + "symmetric = true\nsymmetric_key_size = 256"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			services := servers.KeyServicesForTest(t)
			tf := provider.project(t, services.Env)
			tf.keepsItsStateUnderTheKey()
			before := services.Wrapped()
			tf.run("apply -auto-approve -replace=terraform_data.a[0]")
			if count := services.Wrapped() - before; count != 1 {
				t.Errorf("one apply made %d keys", count)
			}
			t.Run("opentofu", func(t *testing.T) {
				tf.t = t
				tf.takesTurnsWithOpenTofu()
			})
		})
	}
}

func TestOpenBaoKeyProviderWithVault(t *testing.T) {
	t.Parallel()
	testenv.Full(t)
	vault := servers.ForTest(t, servers.StartVault, "vault")
	tf := openBaoProvider().project(t, []string{"VAULT_ADDR=http://" + vault.Address, "VAULT_TOKEN=" + servers.KeyToken})
	tf.keepsItsStateUnderTheKey()
	tf.takesTurnsWithOpenTofu()
	if output := tf.with("BAO_TOKEN=hunter2").fails("plan", "permission denied"); strings.Contains(output, "hunter2") {
		t.Errorf("the token is shown: %s", output)
	}
}

func TestAWSKeyProviderWithMoto(t *testing.T) {
	t.Parallel()
	testenv.Full(t)
	moto := servers.ForTest(t, servers.StartMoto, "moto")
	call := func(operation, body string) (keyID string) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+moto.Address, strings.NewReader(body))
		must(t, err)
		request.Header.Set("X-Amz-Target", "TrentService."+operation)
		// Moto tells the service by the signature's scope, and checks nothing of it.
		request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+servers.AccessKey+"/20200101/us-east-1/kms/aws4_request")
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		var answer struct{ KeyMetadata struct{ KeyID string } }
		must(t, json.NewDecoder(response.Body).Decode(&answer))
		return answer.KeyMetadata.KeyID
	}
	call("CreateAlias", fmt.Sprintf(`{"AliasName": "alias/%s", "TargetKeyId": %q}`, servers.KeyName, call("CreateKey", "{}")))
	// Moto decrypts with whichever key wrapped, so only the stand-in can refuse a wrong one.
	tf := awsProvider().project(t, moto.Env)
	tf.run("apply -auto-approve")
	tf.takesTurnsWithOpenTofu()
}

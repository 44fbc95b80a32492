package encryption_test

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tfhost/tfhost/internal/encryption"
	"github.com/tfhost/tfhost/internal/project"
)

const (
	state = `{"version": 4, "serial": 3, "lineage": "l"}`
	tail  = "\nmethod \"aes_gcm\" \"m\" { keys = key_provider.%s.k }\nstate { method = method.aes_gcm.m }"
	// header begins the script of an external key provider, and key is one in base64.
	header = `echo '{"magic":"OpenTofu-External-Key-Provider","version":1}'; `
	key    = "c3dvcmRmaXNoc3dvcmRmaQ=="
)

func cipherIn(t *testing.T, dir, providerType, arguments string, env ...string) *encryption.Cipher {
	t.Helper()
	settings := fmt.Sprintf("TF_ENCRYPTION=key_provider %q \"k\" {\n%s\n}"+tail, providerType, arguments, providerType)
	env = append(env, "PATH="+os.Getenv("PATH"), settings)
	setup, diags := project.New(project.Options{Dir: dir, Env: env}).Encryption(t.Context(), "default")
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return setup.State
}

func TestEnvelopeAsUsersSaveItOrDamageIt(t *testing.T) {
	cipher := cipherIn(t, t.TempDir(), "pbkdf2", "passphrase = \"correct horse battery\"\niterations = 200000")
	sealed, err := cipher.Seal(t.Context(), []byte(state))
	if err != nil {
		t.Fatal(err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(sealed)
	replaced := func(pattern, with string) []byte { return regexp.MustCompile(pattern).ReplaceAll(sealed, []byte(with)) }
	withMeta := func(meta string) []byte {
		return replaced(`k":"[^"]*`, `k":"`+base64.StdEncoding.EncodeToString([]byte(meta)))
	}
	for _, c := range []struct {
		data []byte
		want string
	}{
		{sealed, ""},
		{wide, ""},
		{append([]byte("\ufeff"), bytes.ReplaceAll(sealed, []byte(`,"`), []byte(",\r\n  \""))...), ""},
		{sealed[:len(sealed)-40], "cut short"},
		{replaced(`"v0"`, `"v1"`), `the format "v1"`},
		{replaced(`"serial":3`, `"serial":4`), "altered"},
		{replaced(`"encrypted_data":"[^"]*`, `"encrypted_data":"`), "altered"},
		{replaced(`pbkdf2\.k`, `pbkdf2.old`), "encrypted_metadata_alias"},
		{withMeta(`{"ciphertext":"eA=="}`), "metadata is damaged"},
		{withMeta(`{"salt":"eA==","iterations":2000000000,"hash_function":"sha512","key_length":32}`), "limit"},
		{[]byte(state), "not encrypted"},
	} {
		plain, _, err := cipher.Open(t.Context(), c.data)
		if c.want == "" && string(plain) != state || c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%q gives %q and %v, want %q", c.data, plain, err, c.want)
		}
	}
}

func TestExternalKeyProviderNeedsNoMetadata(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program is a shell script")
	}
	script := header + `echo '{"keys":{"encryption_key":"` + key + `","decryption_key":"` + key + `"}}'`
	cipher := cipherIn(t, t.TempDir(), "external", fmt.Sprintf(`command = ["sh", "-c", %q]`, script))
	sealed, err := cipher.Seal(t.Context(), []byte(state))
	if err != nil {
		t.Fatal(err)
	}
	renamed := bytes.Replace(sealed, []byte("external.k"), []byte("external.old"), 1)
	if plain, _, err := cipher.Open(t.Context(), renamed); string(plain) != state {
		t.Errorf("a renamed key provider gives %q and %v", plain, err)
	}
}

// OpenTofu crashes on this, so no scenario has it.
func TestKeyProviderThatNeedsItself(t *testing.T) {
	settings := `TF_ENCRYPTION=key_provider "pbkdf2" "k" { chain = key_provider.pbkdf2.k }` + fmt.Sprintf(tail, "pbkdf2")
	_, diags := project.New(project.Options{Dir: t.TempDir(), Env: []string{settings}}).Encryption(t.Context(), "default")
	if !strings.Contains(diags.Error(), "Circular reference") {
		t.Errorf("got %v", diags)
	}
}

func TestOpenBaoOverTLSWithAStandby(t *testing.T) {
	var standby http.Handler
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := fmt.Sprint(r.URL.Path, " ", r.Header.Get("X-Vault-Token"), " ", r.Header.Get("X-Vault-Namespace"), " ", string(body))
		switch request {
		case `/v1/keys/datakey/plaintext/k token team {"bits":128}`:
			standby.ServeHTTP(w, r)
		case `/active token team {"bits":128}`:
			fmt.Fprintf(w, `{"data": {"plaintext": %q, "ciphertext": "vault:v1:x"}}`, key)
		default:
			http.Error(w, request, http.StatusBadRequest)
		}
	}))
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	for _, c := range []struct{ authority, active, want string }{
		{string(authority), server.URL, ""},
		{string(authority), "http://" + server.Listener.Addr().String(), "insecure address"},
		{"", server.URL, "certificate"},
	} {
		standby = http.RedirectHandler(c.active+"/active", http.StatusTemporaryRedirect)
		cipher := cipherIn(t, t.TempDir(), "openbao", "key_name = \"k\"\nkey_length = 16\ntransit_engine_path = \"/keys\"",
			"VAULT_ADDR="+server.URL, "VAULT_TOKEN=other", "BAO_TOKEN=token", "BAO_NAMESPACE=team", "BAO_CACERT_BYTES="+c.authority)
		if err := cipher.Ready(t.Context()); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestExternalKeyProviderIsAskedOnceAndItsOutputIsNeverShown(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program is a shell script")
	}
	for script, want := range map[string]string{
		header + `echo >>calls; echo '{"keys":{"encryption_key":"` + key + `"}}'`: "",
		`echo '{"keys":{"encryption_key":"` + key + `"}}'`:                        "first line",
		header + `echo ` + key:                      "not the JSON object",
		header + `echo {}`:                          "gave no key",
		`echo ` + key + `; echo locked >&2; exit 3`: `exit status 3, and it said "locked"`,
	} {
		dir := t.TempDir()
		cipher := cipherIn(t, dir, "external", fmt.Sprintf(`command = ["sh", "-c", %q]`, script))
		_, err := cipher.Seal(t.Context(), []byte(state))
		if message := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(message, want) || strings.Contains(message, key) {
			t.Errorf("%s gives %v, want %q", script, err, want)
		}
		if want == "" {
			_, err := cipher.AlsoPlain().Seal(t.Context(), []byte(state))
			if calls, _ := os.ReadFile(filepath.Join(dir, "calls")); err != nil || len(calls) != 1 {
				t.Errorf("the program ran %d times: %v", len(calls), err)
			}
		}
	}
}

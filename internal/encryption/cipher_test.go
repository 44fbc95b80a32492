package encryption_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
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
)

func cipherIn(t *testing.T, dir, providerType, arguments string) *encryption.Cipher {
	t.Helper()
	settings := fmt.Sprintf("TF_ENCRYPTION=key_provider %q \"k\" {\n%s\n}"+tail, providerType, arguments, providerType)
	setup, diags := project.New(project.Options{Dir: dir, Env: append(os.Environ(), settings)}).Encryption(t.Context(), "default")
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

func TestExternalKeyProviderIsAskedOnceAndItsOutputIsNeverShown(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program is a shell script")
	}
	const header = `echo '{"magic":"OpenTofu-External-Key-Provider","version":1}'; `
	const key = "c3dvcmRmaXNoc3dvcmRmaQ=="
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

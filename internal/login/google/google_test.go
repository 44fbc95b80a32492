package google_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/login/google"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// standIn answers every request inside the process. Its tokens say how they were obtained.
type standIn struct{ tokens int }

func (s *standIn) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	who := strings.TrimSpace(readable(token) + " " + r.Header.Get("X-Goog-User-Project"))
	switch {
	case r.URL.Path == "/whoami":
		fmt.Fprint(w, who)
	case strings.HasSuffix(r.URL.Path, ":generateAccessToken"):
		s.tokens++
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, `{"accessToken": %q, "expireTime": "2999-01-01T00:00:00Z"}`, fmt.Sprintf("%s by %s with %s", r.URL, who, body))
	default:
		s.tokens++
		proof := readable(r.FormValue("assertion")) + r.FormValue("refresh_token") + r.FormValue("subject_token")
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, "exchanged "+proof)
	}
	return w.Result(), nil
}

// readable gives the claims of a JWT, and any other token as it is.
func readable(token string) string {
	if parts := strings.Split(token, "."); len(parts) == 3 && strings.HasPrefix(token, "ey") {
		claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
		return "signed " + string(claims)
	}
	return token
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// whoami asks twice, and gives what the service saw.
func whoami(t *testing.T, l google.Login, services *standIn) (string, error) {
	client, err := l.Client(t.Context(), &http.Client{Transport: services})
	if err != nil {
		return "", err
	}
	var body []byte
	for range 2 {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://google.localhost/whoami", nil)
		response, err := client.Do(request)
		if err != nil {
			return "", err
		}
		body, _ = io.ReadAll(response.Body)
		response.Body.Close()
	}
	return string(body), nil
}

func serviceAccount(t *testing.T) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	return fmt.Sprintf(`{"type": "service_account", "client_email": "ci@p", "private_key": %q, %s}`, private, tokenURI)
}

const (
	tokenURI = `"token_uri": "https://google.localhost/token"`
	user     = `{"type": "authorized_user", "refresh_token": "mine", "quota_project_id": "payer", ` + tokenURI + `}`
)

func TestEachLogin(t *testing.T) {
	key, dir := serviceAccount(t), t.TempDir()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(key + "\r\n")
	must(t, err)
	for name, text := range map[string]string{
		"key.json": utf16, "oidc": "from-ci", ".config/gcloud/application_default_credentials.json": user,
		"gcloud/application_default_credentials.json": user,
		"federated.json": fmt.Sprintf(`{"type": "external_account", "audience": "a", "subject_token_type": "jwt",
			"token_url": "https://google.localhost/sts", "credential_source": {"file": %q}}`, filepath.Join(dir, "oidc")),
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"access_token": "%s %s", "expires_in": 3600}`, r.Header.Get("Metadata-Flavor"), r.URL.Path)
	}))
	defer metadata.Close()
	home := environ.Env{"HOME=" + dir, "USERPROFILE=" + dir, "APPDATA=" + dir}
	const exchanged = `exchanged signed {"iss":"ci@p"`
	for name, test := range map[string]struct {
		login google.Login
		want  string
	}{
		"a token wins":      {google.Login{AccessToken: "given\n", Credentials: key}, "given"},
		"key":               {google.Login{Credentials: key, Env: home}, exchanged},
		"key in UTF-16":     {google.Login{Credentials: "key.json"}, exchanged},
		"key in the home":   {google.Login{Credentials: "~/key.json", Env: home}, exchanged},
		"workload identity": {google.Login{Env: home.With("GOOGLE_APPLICATION_CREDENTIALS=federated.json")}, "exchanged from-ci"},
		"gcloud":            {google.Login{Env: home}, "exchanged mine payer"},
		"quota project":     {google.Login{Env: home.With("GOOGLE_CLOUD_QUOTA_PROJECT=other")}, "exchanged mine other"},
		"machine": {
			google.Login{Env: environ.Env{"GCE_METADATA_HOST=" + metadata.Listener.Addr().String()}},
			"Google /computeMetadata/v1/instance/service-accounts/default/token",
		},
		"impersonation": {
			google.Login{Credentials: user, Impersonate: "admin@p", Delegates: []string{"step@p"}},
			"https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/admin@p:generateAccessToken by exchanged mine payer with " +
				`{"scope":["https://www.googleapis.com/auth/cloud-platform"],"delegates":["projects/-/serviceAccounts/step@p"]}`,
		},
		"another universe": {
			google.Login{Credentials: `{"universe_domain": "localhost", ` + key[1:], Universe: "localhost"}, `signed {"iss":"ci@p"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.login.Dir, test.login.Env = dir, testenv.Env(t).With(test.login.Env...)
			services := &standIn{}
			got, err := whoami(t, test.login, services)
			must(t, err)
			if !strings.HasPrefix(got, test.want) {
				t.Errorf("the service saw %q, want %q", got, test.want)
			}
			if services.tokens > 1+len(test.login.Delegates) {
				t.Errorf("%d tokens were fetched", services.tokens)
			}
		})
	}
}

func TestBadLoginsAreNamedAndNotRepeated(t *testing.T) {
	for want, l := range map[string]google.Login{
		"credentials is neither":                {Credentials: `{"private_key": "hunter2"`},
		"unknown credential type":               {Credentials: `{"type": "other", "private_key": "hunter2"}`},
		"private key should be":                 {Credentials: `{"type": "service_account", "private_key": "hunter2"}`},
		"the one in use is \"localhost\"":       {Credentials: user, Universe: "localhost"},
		"GOOGLE_APPLICATION_CREDENTIALS names":  {Env: environ.Env{`GOOGLE_APPLICATION_CREDENTIALS={"private_key": "hunter2"}`}},
		"gcloud auth application-default login": {},
	} {
		l.Dir, l.Env = t.TempDir(), testenv.Env(t).With(l.Env...)
		if _, err := whoami(t, l, &standIn{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

package azure_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/login"
	"github.com/tfhost/tfhost/internal/login/azure"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

const (
	resource    = "https://service.localhost"
	application = "ARM_TENANT_ID=tenant ARM_CLIENT_ID=app "
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// machine has stand-ins for all that issues tokens.
type machine struct {
	cloud *servers.Azure
	// issuer is a CI system and a metadata service, whose tokens repeat the request.
	issuer, dir string
}

func newMachine(t *testing.T) machine {
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proof := r.Header.Get("Authorization") + r.Header.Get("Metadata") + r.Header.Get("X-Identity-Header")
		member := map[string]string{"/github": "value", "/devops": "oidcToken", "/msi": "access_token"}[r.URL.Path]
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{%q: "%s?%s,%s", "expires_on": "4102444800"}`, member, r.Method, r.URL.RawQuery, proof)
	}))
	t.Cleanup(issuer.Close)
	m := machine{servers.AzureForTest(t, "127.0.0.1:1"), issuer.URL, t.TempDir()}
	// Neither the developer's own CLI is to be found, nor the machine's own identity.
	t.Setenv("PATH", m.dir)
	t.Setenv("IDENTITY_ENDPOINT", issuer.URL+"/msi")
	t.Setenv("IDENTITY_HEADER", "header")
	return m
}

func (m machine) write(t *testing.T, name, text string) {
	must(t, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o700))
}

// logIn takes variables, in which ISSUER is the issuer's address.
func (m machine) logIn(t *testing.T, variables string) (*azure.Login, error) {
	env := testenv.Env(t).With(m.cloud.Env...).With(strings.Fields(strings.ReplaceAll(variables, "ISSUER", m.issuer))...)
	v := backend.Values{Object: cty.NullVal(cty.DynamicPseudoType), Env: env, Dir: m.dir}
	client := login.NewClient(env)
	t.Cleanup(client.CloseIdleConnections)
	cloud, err := azure.FindCloud(t.Context(), v, client)
	must(t, err)
	return azure.New(v, cloud, client)
}

func (m machine) token(t *testing.T, variables string) (string, error) {
	l, err := m.logIn(t, variables)
	if err != nil {
		return "", err
	}
	token, err := l.Token(t.Context(), resource)
	if err == nil && time.Until(token.Expires) < 30*time.Minute {
		t.Errorf("the token expires at %s", token.Expires)
	}
	return strings.TrimSuffix(token.Value, " "+resource+"/.default"), err
}

func TestEachLogin(t *testing.T) {
	m := newMachine(t)
	m.write(t, "id", "\ufeffapp\r\n")
	m.write(t, "proof", "in-a-file\n")
	const (
		oidc     = application + "ARM_USE_OIDC=true "
		audience = "audience=api%3A%2F%2FAzureADTokenExchange"
		escaped  = "resource=https%3A%2F%2Fservice.localhost"
	)
	for _, test := range [][2]string{
		{oidc + "ARM_CLIENT_SECRET=secret ARM_OIDC_TOKEN=given ARM_USE_MSI=true", "tenant app secret"},
		{"ARM_TENANT_ID=tenant ARM_CLIENT_ID_FILE_PATH=id ARM_CLIENT_SECRET_FILE_PATH=proof", "tenant app in-a-file"},
		{oidc + "ARM_OIDC_TOKEN=given ARM_OIDC_REQUEST_URL=ISSUER/github ARM_OIDC_REQUEST_TOKEN=job", "tenant app given"},
		{oidc + "ARM_OIDC_TOKEN_FILE_PATH=proof", "tenant app in-a-file"},
		{"ARM_USE_AKS_WORKLOAD_IDENTITY=true AZURE_TENANT_ID=t AZURE_CLIENT_ID=pod AZURE_FEDERATED_TOKEN_FILE=proof", "t pod in-a-file"},
		{
			oidc + "ACTIONS_ID_TOKEN_REQUEST_URL=ISSUER/github?x=1 ACTIONS_ID_TOKEN_REQUEST_TOKEN=job",
			"tenant app GET?" + audience + "&x=1,Bearer job",
		},
		{
			oidc + "SYSTEM_OIDCREQUESTURI=ISSUER/devops SYSTEM_ACCESSTOKEN=job ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID=c",
			"tenant app POST?api-version=7.1&" + audience + "&serviceConnectionId=c,Bearer job",
		},
		{"ARM_USE_MSI=true ARM_MSI_ENDPOINT=ISSUER/msi", "GET?api-version=2018-02-01&" + escaped + ",true"},
		{
			application + "ARM_OIDC_TOKEN=unused ARM_USE_MSI=true ARM_MSI_ENDPOINT=ISSUER/msi?api-version=1",
			"GET?api-version=1&client_id=app&" + escaped + ",true",
		},
		{"ARM_USE_MSI=true ARM_MSI_ENDPOINT= ARM_CLIENT_ID=app", "GET?api-version=2019-08-01&client_id=app&" + escaped + ",header"},
	} {
		if got, err := m.token(t, test[0]); err != nil || got != test[1] {
			t.Errorf("%s gives %q, %v, want %q", test[0], got, err, test[1])
		}
	}
}

func TestCertificateSignsAnAssertion(t *testing.T) {
	m := newMachine(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	must(t, err)
	certificate, err := x509.ParseCertificate(der)
	must(t, err)
	for _, encoder := range []*pkcs12.Encoder{pkcs12.LegacyDES, pkcs12.Modern2023} {
		bundle, err := encoder.Encode(key, certificate, nil, "password")
		must(t, err)
		m.write(t, "app.pfx", string(bundle))
		for _, given := range []string{"_PATH=app.pfx", "=" + base64.StdEncoding.EncodeToString(bundle)} {
			token, err := m.token(t, application+"ARM_CLIENT_SECRET=unused ARM_CLIENT_CERTIFICATE_PASSWORD=password ARM_CLIENT_CERTIFICATE"+given)
			must(t, err)
			claims, _ := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
			if !strings.Contains(string(claims), `"iss":"app"`) || !strings.Contains(string(claims), "/tenant/oauth2/v2.0/token") {
				t.Errorf("the assertion has %s", claims)
			}
		}
	}
}

func TestCLI(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	m := newMachine(t)
	m.write(t, "az", `#!/bin/sh
[ -z "$LOGGED_OUT" ] || { echo "Please run az login" >&2; exit 1; }
echo "{\"id\": \"current\", \"tenantId\": \"home\", \"accessToken\": \"$*\", \"expires_on\": 4102444800}"`)
	for variables, tenant := range map[string]string{"": "", "ARM_TENANT_ID=home": "", "ARM_TENANT_ID=other": "--tenant other "} {
		want := "account get-access-token --scope " + resource + "/.default " + tenant + "--output json"
		if got, err := m.token(t, variables); err != nil || got != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
	for variables, want := range map[string]string{"": "current", "ARM_SUBSCRIPTION_ID=given": "given"} {
		l, err := m.logIn(t, variables)
		must(t, err)
		if got, err := l.Subscription(t.Context()); err != nil || got != want {
			t.Errorf("the subscription is %q, %v, want %q", got, err, want)
		}
	}
	if _, err := m.token(t, "LOGGED_OUT=1"); err == nil || !strings.Contains(err.Error(), "az login") {
		t.Errorf("got %v", err)
	}
}

func TestBadLoginsAreNamedAndNotRepeated(t *testing.T) {
	m := newMachine(t)
	m.write(t, "proof", "other")
	for _, test := range [][2]string{
		{"ARM_CLIENT_SECRET=wrong-secret", "no other login is set in full"},
		{"ARM_USE_CLI=false", "use_cli is off"},
		{"ARM_TENANT_ID=a&b", "neither an ID nor a domain"},
		{application + "ARM_CLIENT_SECRET=wrong-secret", "invalid_client"},
		{application + "ARM_CLIENT_SECRET=wrong-secret ARM_CLIENT_SECRET_FILE_PATH=proof", "client_secret and client_secret_file_path differ"},
		{application + "ARM_CLIENT_SECRET_FILE_PATH=absent", "client_secret_file_path: open"},
		{application + "ARM_CLIENT_CERTIFICATE_PATH=proof ARM_CLIENT_CERTIFICATE_PASSWORD=wrong-secret", "PKCS #12"},
		{application + "ARM_USE_AKS_WORKLOAD_IDENTITY=true AZURE_CLIENT_ID=pod", "client_id and AZURE_CLIENT_ID differ"},
		{application + "ARM_USE_OIDC=true ARM_OIDC_REQUEST_URL=ISSUER/other?wrong-secret ARM_OIDC_REQUEST_TOKEN=wrong-secret", "has no token"},
		{"ARM_USE_MSI=true ARM_MSI_ENDPOINT=http://127.0.0.1:1/?wrong-secret", "with the managed identity"},
	} {
		if _, err := m.token(t, test[0]); err == nil || !strings.Contains(err.Error(), test[1]) || strings.Contains(err.Error(), "wrong-secret") {
			t.Errorf("%s gives %v, want %q", test[0], err, test[1])
		}
	}
}

func TestEnvironmentNamesACloud(t *testing.T) {
	for name, want := range map[string]string{
		"": "core.windows.net", "USGovernment": "core.usgovcloudapi.net", "china": "core.chinacloudapi.cn", "german": "",
	} {
		v := backend.Values{Object: cty.NullVal(cty.DynamicPseudoType), Env: []string{"ARM_ENVIRONMENT=" + name}}
		if cloud, err := azure.FindCloud(t.Context(), v, nil); cloud.StorageSuffix != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %+v, %v", name, cloud, err)
		}
	}
}

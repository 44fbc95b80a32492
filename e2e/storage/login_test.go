//go:build unix

package storage

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/tfetest"
)

// loginHost gives a tool that trusts a server, with the default CLI configuration and no browser, and the server's name.
func loginHost(t *testing.T, handler http.Handler) (tool, *httptest.Server, string) {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	certificate, _ := servers.CertificateFiles(t, server)
	tf := newProject(t, "").with("SSL_CERT_FILE="+certificate, "TF_CLI_CONFIG_FILE=", "TF_INPUT=", "TF_CLI_ARGS=", "PATH="+t.TempDir())
	return tf, server, server.Listener.Addr().String()
}

func (tf tool) credentialsPath() string {
	return filepath.Join(tf.env.Home(), ".terraform.d", "credentials.tfrc.json")
}

func (tf tool) expectCredentials(want string) {
	tf.t.Helper()
	data, err := os.ReadFile(tf.credentialsPath())
	must(tf.t, err)
	if got := strings.Join(strings.Fields(string(data)), ""); got != want {
		tf.t.Errorf("the credentials file has %s, want %s", got, want)
	}
}

// startLogin answers the questions with the lines.
func (tf tool) startLogin(host, lines string) *process {
	tf.t.Helper()
	cmd := exec.CommandContext(tf.t.Context(), tf.program, "login", host)
	cmd.Stdin = strings.NewReader(lines)
	return tf.startCommand(cmd)
}

// oauthHost grants a token to whoever follows the code grant with PKCE.
func oauthHost() http.Handler {
	var asked atomic.Pointer[url.Values]
	routes := http.NewServeMux()
	routes.HandleFunc("/.well-known/terraform.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"login.v1": {"client": "cli", "authz": "/authz", "token": "/token",
			"scopes": ["a", "b"], "ports": [21000, 21999]}}`)
	})
	routes.HandleFunc("/authz", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		back := query.Get("redirect_uri")
		local := regexp.MustCompile(`^http://localhost:21\d{3}/login$`).MatchString(back)
		if query.Get("client_id") != "cli" || query.Get("scope") != "a b" || !local {
			http.Error(w, r.URL.RawQuery, http.StatusBadRequest)
			return
		}
		asked.Store(&query)
		http.Redirect(w, r, back+"?code=granted&state="+query.Get("state"), http.StatusFound)
	})
	routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		sum := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		if r.FormValue("code") != "granted" || base64.RawURLEncoding.EncodeToString(sum[:]) != asked.Load().Get("code_challenge") {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"access_token": "hunter2", "token_type": "bearer"}`)
	})
	return routes
}

func visit(t *testing.T, server *httptest.Server, address string) (status int, err error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	must(t, err)
	response, err := server.Client().Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, nil
}

// awaitPage gives the address that a login wants opened.
func (p *process) awaitPage() *url.URL {
	p.t.Helper()
	p.await("state=")
	page, err := url.Parse(regexp.MustCompile(`https://\S+/authz\S+`).FindString(p.stdout.String()))
	must(p.t, err)
	return page
}

func TestLoginByCodeGrant(t *testing.T) {
	t.Parallel()
	ours, server, host := loginHost(t, oauthHost())
	entry := fmt.Sprintf(`{"credentials":{%q:{"token":"hunter2"}}}`, host)
	// Each removes what the other has kept.
	for _, tools := range [][2]tool{{ours, ours.peerOrSelf()}, {ours.peerOrSelf(), ours}} {
		login := tools[0].startLogin(host, "yes\n")
		// Terraform may hang up on the browser once it has the code.
		if status, err := visit(t, server, login.awaitPage().String()); status != http.StatusOK && tools[0].program == ours.program {
			t.Errorf("the browser ends at a page with the status %d: %v", status, err)
		}
		login.succeeds()
		if strings.Contains(login.output(), "hunter2") {
			t.Error("the token is shown")
		}
		ours.expectCredentials(entry)
		if info, err := os.Stat(ours.credentialsPath()); err != nil || info.Mode() != 0o600 {
			t.Errorf("the file is not private: %v", err)
		}
		tools[1].run("logout " + host)
		ours.expectCredentials(`{"credentials":{}}`)
	}
	ours.expectWarning("logout "+host, "No credentials", true)

	login := ours.startLogin(host, "yes\n")
	query := login.awaitPage().Query()
	back := query.Get("redirect_uri")
	if status, err := visit(t, server, back+"?code=granted&state=another"); status != http.StatusBadRequest {
		t.Errorf("another login's state gets the status %d: %v", status, err)
	}
	_, err := visit(t, server, back+"?error=access_denied&state="+query.Get("state"))
	must(t, err)
	login.fails("access_denied")
}

func TestLoginByPastedToken(t *testing.T) {
	t.Parallel()
	tf, _, host := loginHost(t, tfetest.New(tfetest.Options{}))
	tf.write("main.tf", fmt.Sprintf("terraform {\ncloud {\nhostname = %q\norganization = \"acme\"\nworkspaces { name = \"one\" }\n}\n}", host))
	must(t, os.MkdirAll(filepath.Dir(tf.credentialsPath()), 0o700))
	const others = `"other.test":{"more":1,"token":"kept"}},"unknown":true}`
	must(t, os.WriteFile(tf.credentialsPath(), []byte("\ufeff"+`{"credentials":{`+others), 0o644))

	tf.fails(tf.initCommand(""), "tfhost login "+host)
	tf.with("TF_INPUT=0").fails("login "+host, "TF_TOKEN_")
	tf.startLogin(host, "no\n").fails(`not "yes"`)
	tf.startLogin(host, "yes\nwrong\n").fails("not accepted")
	tf.startLogin(host, "yes\n "+tfetest.Token+"\r\n").succeeds()
	tf.expectCredentials(fmt.Sprintf(`{"credentials":{%q:{"token":%q},%s`, host, tfetest.Token, others))
	tf.initAlone("")

	tf.run("logout " + host)
	tf.expectCredentials(`{"credentials":{` + others)
	must(t, os.WriteFile(filepath.Join(tf.env.Home(), ".terraformrc"), fmt.Appendf(nil, `credentials %q { token = "t" }`, host), 0o600))
	tf.fails("login "+host, "written by hand")
	tf.fails("logout "+host, "written by hand")
}

func TestLoginWithACredentialsHelperAndABrowser(t *testing.T) {
	t.Parallel()
	tf, _, host := loginHost(t, tfetest.New(tfetest.Options{}))
	plugins := filepath.Join(tf.env.Home(), ".terraform.d", "plugins")
	must(t, os.MkdirAll(plugins, 0o700))
	for name, content := range map[string]string{
		filepath.Join(tf.env.Home(), ".terraformrc"):         `credentials_helper "test" {}`,
		filepath.Join(plugins, "terraform-credentials-test"): "#!/bin/sh\nread -r token\necho \"$* $token\" >>calls\necho {}\n",
		filepath.Join(tf.env.Get("PATH"), "xdg-open"):        "#!/bin/sh\necho \"$1\" >page\n",
		filepath.Join(tf.env.Get("PATH"), "open"):            "#!/bin/sh\necho \"$1\" >page\n",
	} {
		must(t, os.WriteFile(name, []byte(content), 0o700))
	}
	must(t, syscall.Mkfifo(tf.path("page"), 0o600))
	tf.startLogin(host, "yes\n"+tfetest.Token+"\n").succeeds()
	tf.run("logout " + host)
	for name, want := range map[string]string{
		"page":  "https://" + host + "/app/settings/tokens?source=terraform-login\n",
		"calls": fmt.Sprintf("get %[1]s \nstore %[1]s {\"token\":%[2]q}\nforget %[1]s \n", host, tfetest.Token),
	} {
		if got, err := os.ReadFile(tf.path(name)); err != nil || string(got) != want {
			t.Errorf("%s has %q, %v, want %q", name, got, err, want)
		}
	}
}

package kubernetes_test

import (
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/kubernetes"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
)

type arguments = map[string]cty.Value

var text = cty.StringVal

// refuseWithLogin refuses each request, and gives its login and its namespace as the reason.
func refuseWithLogin(w http.ResponseWriter, r *http.Request) {
	login := r.Header.Get("Authorization")
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		login += "certificate"
	}
	w.WriteHeader(http.StatusForbidden)
	_, _ = fmt.Fprintf(w, `{"message": "%s in %s"}`, login, strings.Split(r.URL.Path, "/")[4])
}

const kubeconfig = `
current-context: one
contexts:
  - {name: one, context: {cluster: here, user: one, namespace: ignored}}
  - {name: two, context: {cluster: here, user: two}}
  - {name: away, context: {cluster: away, user: one}}
clusters:
  - {name: here, cluster: {server: %q, certificate-authority: %q}}
  - {name: away, cluster: {server: "https://127.0.0.1:1"}}
users:
  - {name: one, user: {token: first}}
  - {name: two, user: {tokenFile: token}}
  - {name: command, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: ./login, interactiveMode: Never}}}
`

const loginScript = `#!/bin/sh
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "'"$1$WHO"'"}}'
`

func read(t *testing.T, path string) cty.Value {
	data, err := os.ReadFile(path)
	check(t, err)
	return text(string(data))
}

func TestLogins(t *testing.T) {
	server, proxy := httptest.NewUnstartedServer(http.HandlerFunc(refuseWithLogin)), httptest.NewServer(http.HandlerFunc(refuseWithLogin))
	defer proxy.Close()
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()
	certificate, key := servers.CertificateFiles(t, server)
	dir, host, file := t.TempDir(), text(server.URL), text("config")
	for name, content := range map[string]string{
		"config": fmt.Sprintf(kubeconfig, server.URL, certificate), "chooser": "current-context: two", "token": "second", "login": loginScript,
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
	}
	exec := cty.ObjectVal(arguments{
		"api_version": text("client.authentication.k8s.io/v1"), "command": text("./login"),
		"args": cty.TupleVal([]cty.Value{text("block-")}), "env": cty.ObjectVal(arguments{"WHO": text("own")}),
	})
	for _, test := range []struct {
		want      string
		arguments arguments
		env       environ.Env
	}{
		{"Bearer first in default", arguments{"config_path": text("~/config")}, environ.Env{"HOME=" + dir, "USERPROFILE=" + dir}},
		{"Bearer second in space", nil, environ.Env{"KUBE_CONFIG_PATH=config", "KUBE_CTX=two", "KUBE_NAMESPACE=space"}},
		{"Bearer second in default", arguments{"config_paths": cty.ListVal([]cty.Value{text("chooser"), file})}, nil},
		{"Bearer second in default", arguments{
			"config_path": file, "config_context": text("away"), "config_context_cluster": text("here"), "config_context_auth_info": text("two"),
		}, nil},
		{"Bearer mine in default", arguments{"config_path": file, "config_context": text("two"), "token": text("mine")}, nil},
		{"Bearer first in default", arguments{"config_path": file, "config_context": text("away"), "host": host, "insecure": cty.True}, nil},
		{"Basic dTpw in default", arguments{"host": host, "insecure": cty.True, "username": text("u"), "password": text("p")}, nil},
		{`"certificate in default`, arguments{
			"host": host, "cluster_ca_certificate": read(t, certificate), "client_certificate": read(t, certificate), "client_key": read(t, key),
		}, nil},
		{"unknown authority", arguments{"host": host}, nil},
		{"Bearer t in default", arguments{"host": text("http://127.0.0.1:1"), "proxy_url": text(proxy.URL), "token": text("t")}, nil},
		{"Bearer run in default", arguments{"config_path": file, "config_context_auth_info": text("command")}, environ.Env{"WHO=run"}},
		{"Bearer block-own in default", arguments{"config_path": file, "exec": exec}, environ.Env{"WHO=run"}},
	} {
		if runtime.GOOS == "windows" && test.env.Get("WHO") != "" {
			continue
		}
		place := storetest.Place{Type: "kubernetes", Dir: dir, Env: test.env, Arguments: arguments{"secret_suffix": text("s")}}
		maps.Copy(place.Arguments, test.arguments)
		if _, err := place.Store(t).Read(t.Context()); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestPodsOwnLogin(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"ca.crt", "token"} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("content"), 0o600))
	}
	for _, asked := range []string{"true", ""} {
		config, err := kubernetes.LoadConfig(backend.Values{
			Object: cty.NullVal(kubernetes.Arguments().WithoutOptionalAttributesDeep()),
			Env:    environ.Env{"KUBE_IN_CLUSTER_CONFIG=" + asked, "KUBERNETES_SERVICE_HOST=::1", "KUBERNETES_SERVICE_PORT=1"},
		}, dir)
		check(t, err)
		if config.Host != "https://[::1]:1" || filepath.Dir(config.BearerTokenFile) != dir || filepath.Dir(config.CAFile) != dir {
			t.Errorf("got %v", config)
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	nowhere := text("http://127.0.0.1:1")
	for want, given := range map[string]arguments{
		"secret_suffix is not set":  {"secret_suffix": text(""), "host": nowhere},
		"a dash and a number":       {"secret_suffix": text("a-1"), "host": nowhere},
		"no cluster is named":       {},
		"works only in a pod":       {"in_cluster_config": cty.True},
		"absent":                    {"config_path": text("absent")},
		`namespace "../x"`:          {"namespace": text("../x"), "host": nowhere},
		"labels are not valid":      {"labels": cty.ObjectVal(arguments{"a,b": text("c")}), "host": nowhere},
		"api_version and command":   {"exec": cty.EmptyObjectVal, "host": nowhere},
		`"tfstate-Blue-s" is not v`: {"host": nowhere},
	} {
		place := storetest.Place{Type: "kubernetes", Dir: t.TempDir(), Arguments: arguments{"secret_suffix": text("s")}}
		maps.Copy(place.Arguments, given)
		b, err := place.Connect(t)
		if err == nil {
			_, err = b.Store("Blue")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

package consul_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/servers"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
)

// echo serves what it has been asked with as the state.
func echo(w http.ResponseWriter, r *http.Request) {
	user, password, _ := r.BasicAuth()
	asked := fmt.Sprintf("%s %s %s:%s", r.URL, r.Header.Get("X-Consul-Token"), user, password)
	if r.TLS != nil {
		asked += fmt.Sprint(" certificates=", len(r.TLS.PeerCertificates))
	}
	_ = json.NewEncoder(w).Encode([]struct{ Value []byte }{{[]byte(asked)}})
}

func placeWith(dir string, env environ.Env, arguments map[string]string) storetest.Place {
	place := storetest.Place{Type: "consul", Dir: dir, Env: env, Arguments: map[string]cty.Value{"path": cty.StringVal("p")}}
	for name, text := range arguments {
		place.Arguments[name] = cty.StringVal(text)
	}
	return place
}

func TestArgumentsAndVariables(t *testing.T) {
	plain, secure := httptest.NewServer(http.HandlerFunc(echo)), httptest.NewUnstartedServer(http.HandlerFunc(echo))
	defer plain.Close()
	secure.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	secure.StartTLS()
	defer secure.Close()
	dir := t.TempDir()
	certificate, key := servers.CertificateFiles(t, secure)
	check(t, os.WriteFile(filepath.Join(dir, "token"), []byte("from-file\r\n"), 0o600))
	host, secureHost := plain.Listener.Addr().String(), secure.Listener.Addr().String()

	for want, place := range map[string]storetest.Place{
		"/v1/kv/p?consistent=&dc=east mine me:a:b": placeWith(dir, environ.Env{"CONSUL_HTTP_TOKEN=other", "CONSUL_HTTP_TOKEN_FILE=token"},
			map[string]string{"address": host, "datacenter": "east", "access_token": "mine", "http_auth": "me:a:b"}),
		"/base/v1/kv/p?consistent=&ns=n&partition=x from-file you:": placeWith(dir, environ.Env{
			"CONSUL_HTTP_ADDR=" + plain.URL + "/base", "CONSUL_HTTP_TOKEN=other", "CONSUL_HTTP_TOKEN_FILE=token", "CONSUL_HTTP_AUTH=you",
			"CONSUL_NAMESPACE=n", "CONSUL_PARTITION=x",
		}, nil),
		"/v1/kv/p?consistent=  : certificates=1": placeWith(dir, nil,
			map[string]string{"address": secureHost, "scheme": "https", "ca_file": certificate, "cert_file": certificate, "key_file": key}),
		"/v1/kv/p?consistent=  : certificates=0": placeWith(dir,
			environ.Env{"CONSUL_HTTP_ADDR=" + secureHost, "CONSUL_HTTP_SSL=true", "CONSUL_HTTP_SSL_VERIFY=false"}, nil),
	} {
		if got, err := place.Store(t).Read(t.Context()); err != nil || string(got) != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
	if _, err := placeWith(dir, nil, map[string]string{"address": secure.URL}).Store(t).Read(t.Context()); err == nil {
		t.Error("an unknown certificate is trusted")
	}
}

func TestUnixSocket(t *testing.T) {
	dir, server := t.TempDir(), httptest.NewUnstartedServer(http.HandlerFunc(echo))
	check(t, server.Listener.Close())
	var err error
	server.Listener, err = new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(dir, "s"))
	check(t, err)
	server.Start()
	defer server.Close()
	storetest.Expect(t, placeWith(dir, nil, map[string]string{"address": "unix://s"}).Store(t), []byte("/v1/kv/p?consistent=  :"))
}

func TestAnotherServersNotFoundIsNoEmptyState(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := placeWith("", nil, map[string]string{"address": server.URL}).Store(t).Read(t.Context()); err == nil {
		t.Error("a read succeeds")
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for _, test := range [][3]string{
		{"path", "", "path is not set"}, {"path", "/a", "begins with a slash"}, {"path", "a//b", "empty"}, {"scheme", "ftp", "scheme"},
		{"ca_file", "absent", "authority"}, {"cert_file", "absent", "not a pair"},
	} {
		_, err := placeWith(t.TempDir(), nil, map[string]string{"address": "127.0.0.1:1", test[0]: test[1]}).Connect(t)
		if err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("%q gave %v", test, err)
		}
	}
}

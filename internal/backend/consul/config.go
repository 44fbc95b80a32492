package consul

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/webapi"
)

const defaultAddress = "127.0.0.1:8500"

// newAgent takes what the arguments leave open from the variables that Consul's own tools read.
func newAgent(v backend.Values) (*agent, error) {
	base, addressErr := agentAddress(v)
	header, loginErr := loginHeader(v)
	trust, tlsErr := tlsConfig(v)
	if err := cmp.Or(addressErr, loginErr, tlsErr); err != nil {
		return nil, err
	}
	a := &agent{base: *base, name: base.Host + base.Path, header: header, scope: url.Values{}}
	for key, value := range map[string]string{
		"dc": v.Text("datacenter"), "ns": v.Getenv("CONSUL_NAMESPACE"), "partition": v.Getenv("CONSUL_PARTITION"),
	} {
		if value != "" {
			a.scope.Set(key, value)
		}
	}
	transport := webapi.NewTransport(v, trust)
	if base.Scheme == "unix" {
		a.base, transport.Proxy = url.URL{Scheme: "http", Host: "localhost"}, nil
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", v.Path(a.name))
		}
	}
	a.client = webapi.New(transport)
	return a, nil
}

// agentAddress lets a scheme in the address win, except that http:// does not turn TLS off.
func agentAddress(v backend.Values) (*url.URL, error) {
	scheme := "http"
	if secure, _ := strconv.ParseBool(v.Getenv("CONSUL_HTTP_SSL")); secure {
		scheme = "https"
	}
	scheme = cmp.Or(v.Text("scheme"), scheme)
	address := strings.TrimPrefix(cmp.Or(v.Text("address", "CONSUL_HTTP_ADDR"), defaultAddress), "http://")
	if !strings.Contains(address, "://") {
		address = scheme + "://" + address
	}
	base, err := url.Parse(strings.TrimSuffix(address, "/"))
	if err != nil || base.Scheme != "unix" && (base.Host == "" || base.Scheme != "http" && base.Scheme != "https") {
		return nil, errors.New("address and scheme must make an http, https or unix address, such as " + defaultAddress)
	}
	return base, nil
}

func loginHeader(v backend.Values) (http.Header, error) {
	header, token := http.Header{}, v.Text("access_token")
	if file := v.Getenv("CONSUL_HTTP_TOKEN_FILE"); token == "" && file != "" {
		data, err := os.ReadFile(v.Path(file))
		if err != nil {
			return nil, fmt.Errorf("CONSUL_HTTP_TOKEN_FILE cannot be read: %w", err)
		}
		token = strings.TrimSpace(string(data))
	}
	token = cmp.Or(token, v.Getenv("CONSUL_HTTP_TOKEN"))
	if token != "" {
		header.Set("X-Consul-Token", token)
	}
	if login := v.Text("http_auth", "CONSUL_HTTP_AUTH"); login != "" {
		user, password, _ := strings.Cut(login, ":")
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
	}
	return header, nil
}

func tlsConfig(v backend.Values) (*tls.Config, error) {
	config := &tls.Config{ServerName: v.Getenv("CONSUL_TLS_SERVER_NAME")}
	if host, _, err := net.SplitHostPort(config.ServerName); err == nil {
		config.ServerName = host
	}
	if verify, err := strconv.ParseBool(v.Getenv("CONSUL_HTTP_SSL_VERIFY")); err == nil {
		config.InsecureSkipVerify = !verify
	}
	var err error
	config.RootCAs, err = authorities(v)
	if err != nil {
		return nil, err
	}
	certificate, key := v.Text("cert_file", "CONSUL_CLIENT_CERT"), v.Text("key_file", "CONSUL_CLIENT_KEY")
	if certificate != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(v.Path(certificate), v.Path(key))
		if err != nil {
			return nil, fmt.Errorf("cert_file and key_file are not a pair: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// authorities gives nil for the system's own.
func authorities(v backend.Values) (*x509.CertPool, error) {
	file, dir := v.Text("ca_file", "CONSUL_CACERT"), v.Getenv("CONSUL_CAPATH")
	if file == "" && dir == "" {
		return nil, nil
	}
	files := []string{v.Path(file)}
	if file == "" {
		files, _ = filepath.Glob(filepath.Join(v.Path(dir), "*"))
	}
	pool := x509.NewCertPool()
	for _, name := range files {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("the certificate authority cannot be read: %w", err)
		}
		if !pool.AppendCertsFromPEM(data) {
			return nil, fmt.Errorf("the file %s holds no certificate", name)
		}
	}
	return pool, nil
}

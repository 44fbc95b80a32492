// Package httpstate keeps a state behind a URL, as Terraform's "http" backend does.
package httpstate

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-cleanhttp"
	"github.com/hashicorp/go-retryablehttp"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/statefile"
)

// Arguments is the type of a backend "http" block.
func Arguments() cty.Type {
	return backend.Arguments(
		backend.Of(cty.String, "address", "update_method", "lock_address", "lock_method", "unlock_address", "unlock_method",
			"username", "password", "client_ca_certificate_pem", "client_certificate_pem", "client_private_key_pem"),
		backend.Of(cty.Number, "retry_max", "retry_wait_min", "retry_wait_max"),
		backend.Of(cty.Bool, "skip_cert_verification"),
		backend.Of(cty.Map(cty.String), "headers"),
	)
}

// endpoint is a request to make. Its URL is nil if it is not configured.
type endpoint struct {
	method string
	url    *url.URL
}

type server struct {
	client               *retryablehttp.Client
	update, lock, unlock endpoint
	username, password   string
	headers              http.Header
}

// Open gives the backend that the arguments describe.
func Open(_ context.Context, v backend.Values) (backend.Backend, error) {
	s := &server{username: v.Text("username", "TF_HTTP_USERNAME"), password: v.Text("password", "TF_HTTP_PASSWORD")}
	var errs [5]error
	s.update, errs[0] = newEndpoint("address", v.Text("address", "TF_HTTP_ADDRESS"),
		cmp.Or(v.Text("update_method", "TF_HTTP_UPDATE_METHOD"), http.MethodPost))
	s.lock, errs[1] = newEndpoint("lock_address", v.Text("lock_address", "TF_HTTP_LOCK_ADDRESS"),
		cmp.Or(v.Text("lock_method", "TF_HTTP_LOCK_METHOD"), "LOCK"))
	s.unlock, errs[2] = newEndpoint("unlock_address", v.Text("unlock_address", "TF_HTTP_UNLOCK_ADDRESS"),
		cmp.Or(v.Text("unlock_method", "TF_HTTP_UNLOCK_METHOD"), "UNLOCK"))
	s.headers, errs[3] = newHeaders(v.TextMap("headers"), s.username)
	s.client, errs[4] = newClient(v, s.checkRedirect)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if s.update.url == nil {
		return nil, errors.New("address is not set, and neither is TF_HTTP_ADDRESS")
	}
	return s, nil
}

func newEndpoint(argument, address, method string) (endpoint, error) {
	if address == "" {
		return endpoint{}, nil
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		// The address may hold a password.
		return endpoint{}, fmt.Errorf("%s is not an http or https URL", argument)
	}
	return endpoint{method, parsed}, nil
}

func newClient(v backend.Values, checkRedirect func(*http.Request, []*http.Request) error) (*retryablehttp.Client, error) {
	transport := cleanhttp.DefaultPooledTransport()
	transport.Proxy, transport.ResponseHeaderTimeout = backend.ProxyFunc(v.Proxies()), backend.AnswerTimeout
	var retries, least, most int
	var errs [4]error
	transport.TLSClientConfig, errs[0] = tlsConfig(v)
	retries, errs[1] = v.Count("retry_max", 2, "TF_HTTP_RETRY_MAX")
	least, errs[2] = v.Count("retry_wait_min", 1, "TF_HTTP_RETRY_WAIT_MIN")
	most, errs[3] = v.Count("retry_wait_max", 30, "TF_HTTP_RETRY_WAIT_MAX")
	return &retryablehttp.Client{
		HTTPClient: &http.Client{Transport: transport, CheckRedirect: checkRedirect},
		RetryMax:   retries, RetryWaitMin: time.Duration(least) * time.Second, RetryWaitMax: time.Duration(most) * time.Second,
		CheckRetry: retryablehttp.DefaultRetryPolicy, Backoff: retryablehttp.DefaultBackoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}, cmp.Or(errs[:]...)
}

// checkRedirect does not follow one that turns a write into a GET, whose success would pass for the write's.
// The user's headers may hold a token, and do not go on to another host.
func (s *server) checkRedirect(next *http.Request, via []*http.Request) error {
	if next.Method != via[0].Method || len(via) >= 10 {
		return http.ErrUseLastResponse
	}
	if next.URL.Host != via[0].URL.Host {
		for name := range s.headers {
			next.Header.Del(name)
		}
	}
	return nil
}

func tlsConfig(v backend.Values) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: v.Flag("skip_cert_verification")}
	if authority := v.Text("client_ca_certificate_pem", "TF_HTTP_CLIENT_CA_CERTIFICATE_PEM"); authority != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(authority)) {
			return nil, errors.New("client_ca_certificate_pem holds no certificate")
		}
	}
	certificate := v.Text("client_certificate_pem", "TF_HTTP_CLIENT_CERTIFICATE_PEM")
	key := v.Text("client_private_key_pem", "TF_HTTP_CLIENT_PRIVATE_KEY_PEM")
	if certificate != "" || key != "" {
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
		if err != nil {
			return nil, fmt.Errorf("client_certificate_pem and client_private_key_pem are not a pair: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (s *server) Store(workspace string) (backend.Store, error) {
	if workspace != backend.DefaultWorkspace {
		return backend.Store{}, backend.ErrNoWorkspaces
	}
	return backend.Store{Store: &store{server: s}, KeepsSerials: true}, nil
}

func (s *server) Workspaces(context.Context) ([]string, error) {
	return backend.ListWorkspaces(nil), nil
}

func (s *server) DeleteWorkspace(context.Context, string) error { return backend.ErrNoWorkspaces }

// ForceUnlock leaves it to the server to compare the ID.
func (s *server) ForceUnlock(ctx context.Context, workspace, lockID string) error {
	if workspace != backend.DefaultWorkspace {
		return backend.ErrNoWorkspaces
	}
	if s.unlock.url == nil {
		return errors.New("unlock_address is not set")
	}
	return s.release(ctx, statefile.LockInfo{ID: lockID})
}

func (s *server) Close() error {
	s.client.HTTPClient.CloseIdleConnections()
	return nil
}

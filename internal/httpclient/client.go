// Package httpclient makes the HTTP requests of an installation: with tokens, time-outs and retries.
package httpclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/install/cliconfig"
)

const (
	defaultTimeout = 10 * time.Second
	defaultRetries = 2
	firstDelay     = 250 * time.Millisecond
	longestDelay   = 30 * time.Second
	maxRedirects   = 10
)

// Client is safe for concurrent use.
type Client struct {
	config *cliconfig.Config
	env    environ.Env
	http   *http.Client
	// timeout limits a whole request for a document, and each silence of a download.
	timeout time.Duration
	retries int

	mu    sync.Mutex
	hosts map[svchost.Hostname]*host
}

// NewClient makes no request yet. Close releases the connections of those made later.
func NewClient(env environ.Env, config *cliconfig.Config) *Client {
	c := &Client{
		config: config, env: env, timeout: defaultTimeout, retries: defaultRetries, hosts: map[svchost.Hostname]*host{},
		http: &http.Client{Transport: NewTransport(env), CheckRedirect: CheckRedirect},
	}
	if seconds, err := strconv.Atoi(env.Get("TF_REGISTRY_CLIENT_TIMEOUT")); err == nil && seconds > 0 {
		c.timeout = time.Duration(seconds) * time.Second
	}
	if retries, err := strconv.Atoi(env.Get("TF_REGISTRY_DISCOVERY_RETRY")); err == nil && retries >= 0 {
		c.retries = retries
	}
	return c
}

// Config is the CLI configuration, which has the user's logins.
func (c *Client) Config() *cliconfig.Config { return c.config }

// Close ends idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// NewTransport has the proxies and the certificate authorities that the environment names.
func NewTransport(env environ.Env) *http.Transport {
	transport := &http.Transport{
		Proxy:              backend.ProxyFunc(backend.Values{Env: env}.Proxies()),
		ForceAttemptHTTP2:  true,
		DisableCompression: true,
	}
	if authorities, err := os.ReadFile(env.Get("SSL_CERT_FILE")); err == nil {
		if roots, err := x509.SystemCertPool(); err == nil && roots.AppendCertsFromPEM(authorities) {
			transport.TLSClientConfig = &tls.Config{RootCAs: roots}
		}
	}
	return transport
}

// CheckRedirect is stricter than net/http, which would hand a token to a subdomain or another port.
func CheckRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case len(via) >= maxRedirects:
		return permanent{errors.New("too many redirects")}
	case via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return permanent{errors.New("the server redirects from https to an insecure address")}
	case next.URL.Host != via[0].URL.Host && next.Method == http.MethodPost:
		return permanent{errors.New("the server redirects a login to another host")}
	case next.URL.Host != via[0].URL.Host:
		next.Header.Del("Authorization")
	}
	return nil
}

// statusError is an answer that is not a success.
type statusError struct {
	Code       int
	retryAfter time.Duration
	challenge  string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
}

// IsNotFound reports whether the server said that there is no such thing.
func IsNotFound(err error) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && status.Code == http.StatusNotFound
}

// Challenge gives the WWW-Authenticate header of an answer that asks for a login, and whether the error is such an answer.
func Challenge(err error) (string, bool) {
	status, ok := errors.AsType[*statusError](err)
	if !ok || status.Code != http.StatusUnauthorized {
		return "", false
	}
	return status.challenge, true
}

// Request is a GET or, with a Form, a POST that may be repeated.
type Request struct {
	URL    *url.URL
	Header http.Header
	Form   url.Values
}

func withToken(location *url.URL, token string) Request {
	if token == "" {
		return Request{URL: location}
	}
	return Request{URL: location, Header: http.Header{"Authorization": {"Bearer " + token}}}
}

// permanent is a failure that another attempt would only repeat.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// send makes one attempt. The caller closes the body of a success.
func (c *Client) send(ctx context.Context, r Request) (*http.Response, error) {
	if r.URL.Scheme != "https" && r.URL.Scheme != "http" {
		return nil, permanent{errors.New("the address is not an http or https URL")}
	}
	method := http.MethodGet
	if r.Form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL.String(), strings.NewReader(r.Form.Encode()))
	if err != nil {
		return nil, permanent{errors.New("the address is not valid")}
	}
	request.Header.Set("User-Agent", "tfhost/"+compat.Version+" Terraform/"+compat.TerraformVersion)
	request.Header.Set("X-Terraform-Version", compat.TerraformVersion)
	if r.Form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	maps.Copy(request.Header, r.Header)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, WithoutURL(err)
	}
	if response.StatusCode/100 != 2 {
		response.Body.Close()
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return nil, &statusError{
			Code: response.StatusCode, retryAfter: time.Duration(seconds) * time.Second, challenge: response.Header.Get("WWW-Authenticate"),
		}
	}
	return response, nil
}

// retry runs attempt until it succeeds, fails for good or has used up the retries.
func (c *Client) retry(ctx context.Context, location *url.URL, attempt func() error) error {
	for tries, delay := 1, firstDelay; ; tries, delay = tries+1, min(2*delay, longestDelay) {
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !transient(err):
			return fmt.Errorf("%s: %w", Redact(location), err)
		case tries > c.retries:
			return fmt.Errorf("%s: %w (attempt %d of %[3]d)", Redact(location), err, tries)
		}
		if status, ok := errors.AsType[*statusError](err); ok {
			delay = max(delay, min(status.retryAfter, longestDelay))
		}
		if err := backend.Pause(ctx, delay); err != nil {
			return err
		}
	}
}

func transient(err error) bool {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.Code == http.StatusTooManyRequests || status.Code >= 500 && status.Code != http.StatusNotImplemented
	}
	_, isPermanent := errors.AsType[permanent](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !isPermanent && !untrusted
}

// WithoutURL keeps the address, which may be signed or hold a token, out of an error of net/http.
func WithoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// Redact gives a URL without its user and its query, either of which may be a secret.
func Redact(location *url.URL) string {
	return (&url.URL{Scheme: location.Scheme, Host: location.Host, Path: location.Path}).String()
}

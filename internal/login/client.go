package login

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/hashicorp/go-cleanhttp"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/environ"
)

const (
	// The pause between tries doubles from the first, so the default retries last for 13 seconds.
	defaultRetries = 8
	firstPause     = 50 * time.Millisecond
	longestPause   = 30 * time.Second
	// idleConnections is enough for all that a journal asks at once.
	idleConnections = 32

	// A machine's own metadata service connects at once. Outside the cloud nothing does.
	metadataDialTimeout = 2 * time.Second
	metadataRetries     = 2
)

// NewClient gives a client for a cloud's services, with the environment's proxies and certificate authorities.
// It retries passing faults, and follows no redirect, which could take a token elsewhere. End with CloseIdleConnections.
func NewClient(env environ.Env) (*http.Client, error) {
	retries := uint64(defaultRetries)
	if text := env.Get("TFHOST_STORE_RETRIES"); text != "" {
		var err error
		retries, err = strconv.ParseUint(text, 10, 16)
		if err != nil {
			return nil, fmt.Errorf("TFHOST_STORE_RETRIES must be a whole number, zero or more, and is %q", text)
		}
	}
	transport := cleanhttp.DefaultPooledTransport()
	transport.Proxy, transport.MaxIdleConnsPerHost = backend.ProxyFunc(backend.Values{Env: env}.Proxies()), idleConnections
	if authorities, err := os.ReadFile(env.Get("SSL_CERT_FILE")); err == nil {
		if roots, err := x509.SystemCertPool(); err == nil && roots.AppendCertsFromPEM(authorities) {
			transport.TLSClientConfig = &tls.Config{RootCAs: roots}
		}
	}
	return withRetries(transport, int(retries)), nil
}

// MetadataClient is for the service that gives a machine its identity. It goes through no proxy, and keeps no connection.
func MetadataClient() *http.Client {
	dialer := &net.Dialer{Timeout: metadataDialTimeout}
	return withRetries(&http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}, metadataRetries)
}

func withRetries(transport *http.Transport, retries int) *http.Client {
	transport.ResponseHeaderTimeout = backend.AnswerTimeout
	client := &retryablehttp.Client{
		HTTPClient: &http.Client{Transport: transport, CheckRedirect: stay},
		RetryMax:   retries, RetryWaitMin: firstPause, RetryWaitMax: longestPause,
		CheckRetry: retryablehttp.DefaultRetryPolicy, Backoff: retryablehttp.DefaultBackoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	return &http.Client{Transport: retrying{&retryablehttp.RoundTripper{Client: client}}, CheckRedirect: stay}
}

func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

type retrying struct{ *retryablehttp.RoundTripper }

func (r retrying) CloseIdleConnections() { r.Client.HTTPClient.CloseIdleConnections() }

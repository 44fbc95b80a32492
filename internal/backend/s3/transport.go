package s3

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"golang.org/x/net/http/httpproxy"

	"github.com/tfhost/tfhost/internal/backend"
)

// newHTTPClient gives a client of the kind to which the SDK can add a profile's ca_bundle.
func newHTTPClient(v backend.Values) (*awshttp.BuildableClient, error) {
	var roots *x509.CertPool
	if path := v.Text("custom_ca_bundle", "AWS_CA_BUNDLE"); path != "" {
		bundle, err := os.ReadFile(expand(v, path))
		if err != nil {
			return nil, fmt.Errorf("custom_ca_bundle: %w", err)
		}
		roots = x509.NewCertPool()
		if !roots.AppendCertsFromPEM(bundle) {
			return nil, fmt.Errorf("custom_ca_bundle: %s holds no certificate", path)
		}
	}
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.Proxy, t.ResponseHeaderTimeout = backend.ProxyFunc(proxiesOf(v)), backend.AnswerTimeout
		t.TLSClientConfig.RootCAs, t.TLSClientConfig.InsecureSkipVerify = roots, v.Flag("insecure")
	}), nil
}

// proxiesOf lays the arguments over the environment's proxies. An empty argument turns a proxy off.
func proxiesOf(v backend.Values) httpproxy.Config {
	proxies := v.Proxies()
	if v.Has("http_proxy") {
		proxies.HTTPProxy = v.Text("http_proxy")
	}
	switch {
	case v.Has("https_proxy"):
		proxies.HTTPSProxy = v.Text("https_proxy")
	case !v.OpenTofu:
		// For Terraform, http_proxy was once the only such argument.
		proxies.HTTPSProxy = cmp.Or(proxies.HTTPSProxy, v.Text("http_proxy"))
	}
	proxies.NoProxy = cmp.Or(v.Text("no_proxy"), proxies.NoProxy)
	return proxies
}

// connections remembers what a client has dialled, as the SDK's has no way to close its idle ones.
type connections struct {
	mu   sync.Mutex
	open map[*connection]bool
}

type connection struct {
	net.Conn
	owner *connections
}

func (c *connection) Close() error {
	c.owner.mu.Lock()
	delete(c.owner.open, c)
	c.owner.mu.Unlock()
	return c.Conn.Close()
}

func (all *connections) watch(t *http.Transport) {
	dial := t.DialContext
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		watched := &connection{conn, all}
		all.mu.Lock()
		defer all.mu.Unlock()
		all.open[watched] = true
		return watched, nil
	}
}

func (all *connections) close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for c := range all.open {
		_ = c.Conn.Close()
	}
}

package httpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"

	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/internal/install/cliconfig"
)

const maxDocumentSize = 64 << 20

// Document is a small answer, read whole.
type Document struct {
	Body   []byte
	Header http.Header
	// URL is where it came from after redirects, and so the base of the URLs in it.
	URL *url.URL
}

// Get reads a document, with no token.
func (c *Client) Get(ctx context.Context, location *url.URL) (Document, error) {
	return c.Fetch(ctx, Request{URL: location})
}

// Fetch reads the document that answers a request.
func (c *Client) Fetch(ctx context.Context, request Request) (doc Document, err error) {
	err = c.retry(ctx, request.URL, func() error {
		ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, c.timedOut())
		defer cancel()
		response, err := c.send(ctx, request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		doc = Document{Header: response.Header, URL: response.Request.URL}
		doc.Body, err = io.ReadAll(io.LimitReader(response.Body, maxDocumentSize+1))
		if len(doc.Body) > maxDocumentSize {
			return permanent{fmt.Errorf("the answer is longer than the limit of %d MiB", maxDocumentSize>>20)}
		}
		return err
	})
	return doc, err
}

func (c *Client) timedOut() error {
	return fmt.Errorf("no answer within %s; TF_REGISTRY_CLIENT_TIMEOUT gives more seconds", c.timeout)
}

// Decode reads the body as JSON.
func (d Document) Decode(into any) error {
	if err := json.Unmarshal(d.Body, into); err != nil {
		return fmt.Errorf("%s: the answer is not the JSON that the protocol calls for: %w", Redact(d.URL), err)
	}
	return nil
}

// Resolve gives the URL that a reference in the document stands for.
func (d Document) Resolve(reference string) (*url.URL, error) {
	location, err := d.URL.Parse(reference)
	if err != nil || reference == "" {
		return nil, fmt.Errorf("%s: the answer lacks a URL, or has an invalid one", Redact(d.URL))
	}
	return location, nil
}

// host is what is asked only once about a registry or a mirror.
type host struct {
	token    func() (string, error)
	services func() (Offer, error)
}

func (c *Client) host(ctx context.Context, name svchost.Hostname) *host {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hosts[name] == nil {
		c.hosts[name] = &host{
			token:    sync.OnceValues(func() (string, error) { return c.config.Token(ctx, name) }),
			services: sync.OnceValues(func() (Offer, error) { return c.discover(ctx, name) }),
		}
	}
	return c.hosts[name]
}

// Token gives the user's token for a registry, or nothing.
func (c *Client) Token(ctx context.Context, hostname string) (string, error) {
	name, err := svchost.ForComparison(hostname)
	if err != nil {
		return "", err
	}
	return c.host(ctx, name).token()
}

// GetAs reads a document with the token of a host, if the user has one.
func (c *Client) GetAs(ctx context.Context, name svchost.Hostname, location *url.URL) (Document, error) {
	token, err := c.host(ctx, name).token()
	if err != nil {
		return Document{}, err
	}
	doc, err := c.Fetch(ctx, withToken(location, token))
	if status, ok := errors.AsType[*statusError](err); ok && (status.Code == http.StatusUnauthorized || status.Code == http.StatusForbidden) {
		if token != "" {
			return doc, fmt.Errorf("%w: check that the token for %s is valid and has access", err, name.ForDisplay())
		}
		variable := cliconfig.TokenVariable(name)
		return doc, fmt.Errorf("%w: give a token in a credentials block of the CLI configuration, or in %s", err, variable)
	}
	return doc, err
}

// Call reads a document below the base URL of one of a registry's services, such as "providers.v1".
func (c *Client) Call(ctx context.Context, hostname, service string, path ...string) (Document, error) {
	name, err := svchost.ForComparison(hostname)
	if err != nil {
		return Document{}, err
	}
	offer, err := c.Discover(ctx, name)
	if err != nil {
		return Document{}, err
	}
	base := offer.First(service)
	if base == nil {
		return Document{}, fmt.Errorf("%s is not a registry of this kind: it does not offer %s", hostname, service)
	}
	return c.GetAs(ctx, name, base.JoinPath(path...))
}

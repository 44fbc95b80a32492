// Package oci reads artifacts from registries of the OCI Distribution protocol.
package oci

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/tfhost/tfhost/internal/httpclient"
)

// maxTagPages ends a list whose pages lead round in a circle.
const maxTagPages = 1000

// Repository is one repository of a registry. It is safe for concurrent use.
type Repository struct {
	client     *httpclient.Client
	host, name string

	mu sync.Mutex
	// authorization is the header that last answered the registry's challenge.
	authorization string
}

// Open takes an address of the form HOST/PATH. It makes no request yet.
func Open(client *httpclient.Client, address string) (*Repository, error) {
	const segment = `[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*`
	host, name, _ := strings.Cut(address, "/")
	parsed, err := url.Parse("https://" + host)
	if err != nil || host == "" || parsed.Host != host || !regexp.MustCompile("^"+segment+"(/"+segment+")*$").MatchString(name) {
		return nil, fmt.Errorf("%q is not the address of an OCI repository: write HOST/PATH, in lower case and with no tag", address)
	}
	return &Repository{client: client, host: host, name: name}, nil
}

// String is HOST/PATH.
func (r *Repository) String() string { return r.host + "/" + r.name }

func (r *Repository) url(kind, reference string) *url.URL {
	host := r.host
	if host == "docker.io" {
		host = "registry-1.docker.io"
	}
	return &url.URL{Scheme: "https", Host: host, Path: "/v2/" + r.name + "/" + kind + "/" + reference}
}

func (r *Repository) get(ctx context.Context, location *url.URL, accept string) (doc httpclient.Document, err error) {
	err = r.authorized(ctx, func(header http.Header) error {
		header.Set("Accept", accept)
		doc, err = r.client.Fetch(ctx, httpclient.Request{URL: location, Header: header})
		return err
	})
	return doc, err
}

// Tags lists all of the repository's tags.
func (r *Repository) Tags(ctx context.Context) ([]string, error) {
	var tags []string
	first, nextLink := r.url("tags", "list"), regexp.MustCompile(`<([^>]*)>[^,]*rel="?next`)
	location := first
	for range maxTagPages {
		doc, err := r.get(ctx, location, "application/json")
		if err != nil {
			return nil, err
		}
		var page struct{ Tags []string }
		if err := doc.Decode(&page); err != nil {
			return nil, err
		}
		tags = append(tags, page.Tags...)
		next := nextLink.FindStringSubmatch(doc.Header.Get("Link"))
		if next == nil {
			return tags, nil
		}
		location, err = doc.Resolve(next[1])
		if err != nil {
			return nil, err
		}
		if location.Scheme != first.Scheme || location.Host != first.Host {
			return nil, fmt.Errorf("%s: the list of tags goes on at another host, which must not get the login", r)
		}
	}
	return nil, fmt.Errorf("%s: the list of tags has more than the limit of %d pages", r, maxTagPages)
}

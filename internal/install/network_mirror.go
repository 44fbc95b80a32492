package install

import (
	"context"
	"errors"
	"net/url"

	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/versions"
)

// mirrorIndex is a mirror's index.json, and mirrorVersion its VERSION.json.
type (
	mirrorIndex struct {
		Versions map[string]struct{} `json:"versions"`
	}
	mirrorVersion struct {
		Archives map[Platform]mirrorArchive `json:"archives"`
	}
	mirrorArchive struct {
		Hashes []string `json:"hashes"`
		URL    string   `json:"url"`
	}
)

type networkMirror struct {
	client *httpclient.Client
	base   *url.URL
	host   svchost.Hostname
}

// NetworkMirror is the source that asks a server of the provider mirror protocol.
func NetworkMirror(client *httpclient.Client, location string) (Source, error) {
	base, err := url.Parse(location)
	if err != nil || base.Scheme != "https" || base.Host == "" {
		return nil, errors.New("the address of a network mirror must be an https:// URL")
	}
	host, err := svchost.ForComparison(base.Host)
	if err != nil {
		host = svchost.Hostname(base.Host) // An IPv6 address, for which no token can be configured.
	}
	return networkMirror{client, base, host}, nil
}

func (m networkMirror) get(ctx context.Context, p addrs.Provider, name string) (httpclient.Document, error) {
	doc, err := m.client.GetAs(ctx, m.host, m.base.JoinPath(p.Hostname, p.Namespace, p.Type, name+".json"))
	if httpclient.IsNotFound(err) {
		err = errNotFound
	}
	return doc, err
}

func (m networkMirror) List(ctx context.Context, provider addrs.Provider) (Listing, error) {
	doc, err := m.get(ctx, provider, "index")
	if err != nil {
		return Listing{}, err
	}
	var index mirrorIndex
	err = doc.Decode(&index)
	var listing Listing
	for text := range index.Versions {
		if version, err := versions.Parse(text); err == nil {
			listing.Versions = append(listing.Versions, version)
		}
	}
	return listing, err
}

func (m networkMirror) Locate(ctx context.Context, release Release) (Package, error) {
	doc, err := m.get(ctx, release.Provider, release.Version.String())
	if err != nil {
		return Package{}, err
	}
	var version mirrorVersion
	if err := doc.Decode(&version); err != nil {
		return Package{}, err
	}
	archive, ok := version.Archives[release.Platform]
	if !ok {
		return Package{}, errNotFound
	}
	location, err := doc.Resolve(archive.URL)
	return Package{url: location, promised: archive.Hashes}, err
}

func (m networkMirror) Describe(addrs.Provider) string {
	return "the mirror " + httpclient.Redact(m.base)
}

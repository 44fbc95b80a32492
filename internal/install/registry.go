package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/checksum"
	"github.com/tfhost/tfhost/internal/install/versions"
)

// Registry is the source that asks the registry at each provider's own hostname.
func Registry(client *httpclient.Client) Source { return registry{client} }

type registry struct{ client *httpclient.Client }

// downloadAnswer is a registry's description of one package.
type downloadAnswer struct {
	Protocols    []string `json:"protocols"`
	Filename     string   `json:"filename"`
	DownloadURL  string   `json:"download_url"`
	Shasum       string   `json:"shasum"`
	ShasumsURL   string   `json:"shasums_url"`
	SignatureURL string   `json:"shasums_signature_url"`
	UseToken     bool     `json:"use_registry_credentials"`
	SigningKeys  struct {
		Keys []signingKey `json:"gpg_public_keys"`
	} `json:"signing_keys"`
}

func (r registry) call(ctx context.Context, p addrs.Provider, path ...string) (httpclient.Document, error) {
	doc, err := r.client.Call(ctx, p.Hostname, "providers.v1", append([]string{p.Namespace, p.Type}, path...)...)
	if httpclient.IsNotFound(err) {
		err = errNotFound
	}
	return doc, err
}

func (r registry) List(ctx context.Context, provider addrs.Provider) (Listing, error) {
	doc, err := r.call(ctx, provider, "versions")
	if err != nil {
		return Listing{}, err
	}
	var answer struct {
		Versions []struct{ Version string }
		Warnings []string
	}
	err = doc.Decode(&answer)
	listing := Listing{Warnings: answer.Warnings}
	for _, listed := range answer.Versions {
		// No constraint could select a version that does not parse.
		if version, err := versions.Parse(listed.Version); err == nil {
			listing.Versions = append(listing.Versions, version)
		}
	}
	return listing, err
}

func (r registry) Locate(ctx context.Context, release Release) (Package, error) {
	system, arch := release.Platform.split()
	doc, err := r.call(ctx, release.Provider, release.Version.String(), "download", system, arch)
	if err != nil {
		return Package{}, err
	}
	var answer downloadAnswer
	if err := doc.Decode(&answer); err != nil {
		return Package{}, err
	}
	if len(answer.Protocols) > 0 && !slices.ContainsFunc(answer.Protocols, supportedProtocol) {
		return Package{}, fmt.Errorf("it speaks plugin protocol %s, and tfhost speaks 5 and 6: allow another version in its constraints",
			strings.Join(answer.Protocols, " and "))
	}
	pkg := Package{promised: []string{checksum.ArchiveScheme + strings.ToLower(answer.Shasum)}}
	pkg.url, err = doc.Resolve(answer.DownloadURL)
	if err != nil {
		return Package{}, err
	}
	if answer.UseToken {
		pkg.token, err = r.client.Token(ctx, release.Provider.Hostname)
		if err != nil {
			return Package{}, err
		}
	}
	// OpenTofu's registry lists providers whose authors have given it no key.
	unsigned := len(answer.SigningKeys.Keys) == 0 && release.Provider.Hostname == addrs.OpenTofuRegistry
	pkg.signature, err = r.checksums(ctx, doc, answer, unsigned)
	if err != nil {
		return Package{}, err
	}
	if sum, listed := pkg.signature.sums[answer.Filename]; !listed || !strings.EqualFold(sum, answer.Shasum) {
		return Package{}, fmt.Errorf("the list of checksums does not have the checksum that the registry gives for %q", answer.Filename)
	}
	return pkg, nil
}

func supportedProtocol(version string) bool {
	major, _, _ := strings.Cut(version, ".")
	return major == "5" || major == "6"
}

// checksums gets the release's list, and checks its signature if it must have one.
func (r registry) checksums(ctx context.Context, doc httpclient.Document, answer downloadAnswer, unsigned bool) (*signature, error) {
	list, err := r.read(ctx, doc, answer.ShasumsURL)
	if err != nil {
		return nil, err
	}
	if unsigned {
		return &signature{sums: parseSums(list)}, nil
	}
	detached, err := r.read(ctx, doc, answer.SignatureURL)
	if err != nil {
		return nil, err
	}
	return verifySignature(list, detached, answer.SigningKeys.Keys)
}

func (r registry) read(ctx context.Context, doc httpclient.Document, reference string) ([]byte, error) {
	location, err := doc.Resolve(reference)
	if err != nil {
		return nil, err
	}
	file, err := r.client.Get(ctx, location)
	return file.Body, err
}

func (registry) Describe(provider addrs.Provider) string { return "the registry " + provider.Hostname }

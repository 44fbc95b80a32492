package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/cliconfig"
	"github.com/tfhost/tfhost/internal/install/oci"
	"github.com/tfhost/tfhost/internal/install/versions"
)

// A version of a provider is an index, with a manifest for each platform.
const (
	providerArtifact = "application/vnd.opentofu.provider"
	platformArtifact = "application/vnd.opentofu.provider-target"
)

// ociMirror has a repository for each provider, and a tag for each version. A tag has "_" for a version's "+".
type ociMirror struct {
	client   *httpclient.Client
	template hcl.Expression

	mu sync.Mutex
	// opened are kept for their logins.
	opened map[addrs.Provider]*oci.Repository
}

func newOCIMirror(client *httpclient.Client, method cliconfig.Method) (Source, error) {
	if method.Location == "" {
		return nil, errors.New("an oci_mirror block needs a repository_template")
	}
	template, diags := hclsyntax.ParseTemplate([]byte(method.Location), "repository_template", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, fmt.Errorf("the template of an oci_mirror is not valid: %w", diags)
	}
	for _, part := range method.Varying() {
		if !slices.ContainsFunc(template.Variables(), func(t hcl.Traversal) bool { return t.RootName() == part }) {
			return nil, fmt.Errorf("the repository_template of an oci_mirror must use ${%s}, unless its include allows only one %[1]s", part)
		}
	}
	return &ociMirror{client: client, template: template, opened: map[addrs.Provider]*oci.Repository{}}, nil
}

func (m *ociMirror) repository(p addrs.Provider) (*oci.Repository, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.opened[p] != nil {
		return m.opened[p], nil
	}
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{
		"hostname": cty.StringVal(p.Hostname), "namespace": cty.StringVal(p.Namespace), "type": cty.StringVal(p.Type),
	}}
	var address string
	if diags := gohcl.DecodeExpression(m.template, scope, &address); diags.HasErrors() {
		return nil, fmt.Errorf("the template of an oci_mirror can use only hostname, namespace and type: %w", diags[0])
	}
	repository, err := oci.Open(m.client, address)
	m.opened[p] = repository
	return repository, err
}

func (m *ociMirror) List(ctx context.Context, provider addrs.Provider) (Listing, error) {
	repository, err := m.repository(provider)
	if err != nil {
		return Listing{}, err
	}
	tags, err := repository.Tags(ctx)
	if httpclient.IsNotFound(err) {
		return Listing{}, errNotFound
	}
	var listing Listing
	for _, tag := range tags {
		// A tag such as "1.2" is a moving name for a release, and no version.
		if version, err := versions.Parse(strings.ReplaceAll(tag, "_", "+")); err == nil && tagOf(version) == tag {
			listing.Versions = append(listing.Versions, version)
		}
	}
	return listing, err
}

func tagOf(version versions.Version) string { return strings.ReplaceAll(version.String(), "+", "_") }

func (m *ociMirror) Locate(ctx context.Context, release Release) (Package, error) {
	repository, err := m.repository(release.Provider)
	if err != nil {
		return Package{}, err
	}
	index, err := repository.Tagged(ctx, tagOf(release.Version), providerArtifact)
	if httpclient.IsNotFound(err) {
		return Package{}, errNotFound
	} else if err != nil {
		return Package{}, err
	}
	fitting := slices.DeleteFunc(index.Manifests, func(d oci.Descriptor) bool {
		return d.ArtifactType != platformArtifact || Platform(d.Platform.OS+"_"+d.Platform.Architecture) != release.Platform
	})
	switch {
	case len(fitting) == 0:
		return Package{}, errNotFound
	case len(fitting) > 1:
		return Package{}, fmt.Errorf("%s has %d packages of this version for %s", repository, len(fitting), release.Platform)
	}
	manifest, err := repository.ByDigest(ctx, fitting[0].Digest, platformArtifact)
	if err != nil {
		return Package{}, err
	}
	layer, err := manifest.Zip()
	download := func(ctx context.Context, name string, progress func(done, total int64)) error {
		return repository.Download(ctx, layer, name, progress)
	}
	// The digest is locked too, as a list of one checksum that nobody has signed.
	return Package{download: download, signature: &signature{sums: map[string]string{release.archiveName(): layer.Sum()}}}, err
}

func (m *ociMirror) Describe(provider addrs.Provider) string {
	repository, err := m.repository(provider)
	if err != nil {
		return "an OCI mirror"
	}
	return "the OCI repository " + repository.String()
}

package oci

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/internal/httpclient"
	"github.com/tfhost/tfhost/internal/install/checksum"
)

const (
	imageType = "application/vnd.oci.image.manifest.v1+json"
	indexType = "application/vnd.oci.image.index.v1+json"
	zipType   = "archive/zip"

	digestScheme = "sha256:"
)

// Manifest is an image manifest, which has Layers, or an index, which has Manifests.
type Manifest struct {
	ArtifactType      string
	Layers, Manifests []Descriptor
}

// Descriptor names a layer or a manifest by its content.
type Descriptor struct {
	MediaType, ArtifactType, Digest string
	Platform                        struct{ OS, Architecture string }
}

// Sum is the SHA-256 sum of the content, in hexadecimal.
func (d Descriptor) Sum() string { return strings.TrimPrefix(d.Digest, digestScheme) }

func checkDigest(digest string) error {
	if !regexp.MustCompile("^" + digestScheme + "[0-9a-f]{64}$").MatchString(digest) {
		return fmt.Errorf("%q is not a digest of the form sha256:HEX", digest)
	}
	return nil
}

// Tagged reads the manifest that a tag names now. It must be of the type of artifact.
func (r *Repository) Tagged(ctx context.Context, tag, artifactType string) (Manifest, error) {
	if !regexp.MustCompile(`^\w[\w.-]{0,127}$`).MatchString(tag) {
		return Manifest{}, fmt.Errorf("%q is not a valid tag", tag)
	}
	return r.manifest(ctx, tag, artifactType)
}

// ByDigest is Tagged for a digest, which the manifest must match.
func (r *Repository) ByDigest(ctx context.Context, digest, artifactType string) (Manifest, error) {
	if err := checkDigest(digest); err != nil {
		return Manifest{}, err
	}
	return r.manifest(ctx, digest, artifactType)
}

func (r *Repository) manifest(ctx context.Context, reference, artifactType string) (Manifest, error) {
	var m Manifest
	doc, err := r.get(ctx, r.url("manifests", reference), imageType+", "+indexType)
	if err != nil {
		return m, err
	}
	if strings.HasPrefix(reference, digestScheme) && reference != fmt.Sprintf("%s%x", digestScheme, sha256.Sum256(doc.Body)) {
		return m, r.mismatch(reference)
	}
	if err := doc.Decode(&m); err != nil {
		return m, err
	}
	if m.ArtifactType != artifactType {
		return m, fmt.Errorf("%s of %s is an artifact of the type %q, and must be of %q",
			reference, r, cmp.Or(m.ArtifactType, "none"), artifactType)
	}
	return m, nil
}

func (r *Repository) mismatch(digest string) error {
	return fmt.Errorf("what %s gives for %s does not have that digest: it is damaged, or was tampered with", r, digest)
}

// Zip gives the layer that holds the package. Layers of other types, such as a README, are passed over.
func (m Manifest) Zip() (Descriptor, error) {
	zips := slices.DeleteFunc(slices.Clone(m.Layers), func(layer Descriptor) bool { return layer.MediaType != zipType })
	if len(zips) != 1 {
		return Descriptor{}, fmt.Errorf("the manifest has %d layers of the type %s, and must have one", len(zips), zipType)
	}
	return zips[0], checkDigest(zips[0].Digest)
}

// Download saves a layer as a file, and checks it against its digest. progress is as for httpclient's Download.
func (r *Repository) Download(ctx context.Context, layer Descriptor, name string, progress func(done, total int64)) error {
	err := r.authorized(ctx, func(header http.Header) error {
		return r.client.Save(ctx, httpclient.Request{URL: r.url("blobs", layer.Digest), Header: header}, name, progress)
	})
	if err != nil {
		return err
	}
	hash, err := checksum.Archive(ctx, name)
	if err == nil && hash != checksum.ArchiveScheme+layer.Sum() {
		return r.mismatch(layer.Digest)
	}
	return err
}

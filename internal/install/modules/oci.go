package modules

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"

	"github.com/tfhost/tfhost/internal/install/oci"
)

const moduleArtifact = "application/vnd.opentofu.modulepkg"

// ociPackage gets the package at oci://HOST/PATH, by ?tag= or ?digest=.
func (f *Fetcher) ociPackage(ctx context.Context, from *url.URL, to string) error {
	query := from.Query()
	tag, digest := query.Get("tag"), query.Get("digest")
	switch {
	case from.User != nil:
		return errors.New("a login for an OCI registry goes in an oci_credentials block of the CLI configuration, and not in the address")
	case from.RawQuery != "" && (len(query) != 1 || tag+digest == "" || len(query["tag"])+len(query["digest"]) != 1):
		return errors.New("an oci:// address takes either one tag or one digest, as in ?tag=1.0.0, and nothing else")
	}
	repository, err := oci.Open(f.client, from.Host+from.Path)
	if err != nil {
		return err
	}
	var manifest oci.Manifest
	if digest != "" {
		manifest, err = repository.ByDigest(ctx, digest, moduleArtifact)
	} else {
		manifest, err = repository.Tagged(ctx, cmp.Or(tag, "latest"), moduleArtifact)
	}
	if err != nil {
		return err
	}
	layer, err := manifest.Zip()
	if err != nil {
		return err
	}
	archive := to + "-archive"
	defer os.Remove(archive)
	if err := repository.Download(ctx, layer, archive, nil); err != nil {
		return err
	}
	return decompressors()["zip"].Decompress(to, archive, true, 0)
}

package modules

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const locationHeader = "X-Terraform-Get"

// httpTransport gets a package over HTTP. hops counts the servers that have pointed elsewhere.
func (f *Fetcher) httpTransport(pkg Source, hops int) transport {
	return transport{
		file: func(ctx context.Context, from *url.URL, to string) error {
			return f.client.Download(ctx, from, pkg.token, to, nil)
		},
		dir: func(ctx context.Context, from *url.URL, to string) error {
			if pkg.isArchive {
				return f.httpArchive(ctx, from, pkg.token, to)
			}
			return f.followPointer(ctx, from, to, hops)
		},
	}
}

// httpArchive gets a package that is known to be an archive, though its address does not tell the format.
func (f *Fetcher) httpArchive(ctx context.Context, from *url.URL, token, to string) error {
	archive := to + "-archive"
	if err := f.client.Download(ctx, from, token, archive, nil); err != nil {
		return err
	}
	var failures []error
	for _, format := range []string{"zip", "tar.gz", "tar.bz2", "tar.xz"} {
		err := decompressors()[format].Decompress(to, archive, true, 0)
		if err == nil {
			return nil
		}
		failures = append(failures, fmt.Errorf("as %s: %w", format, err), os.RemoveAll(to))
	}
	return fmt.Errorf("the package cannot be unpacked:\n%w", errors.Join(failures...))
}

// followPointer asks a URL that is no archive where the module is, and gets it from there.
func (f *Fetcher) followPointer(ctx context.Context, from *url.URL, to string, hops int) error {
	if hops >= maxIndirections {
		return fmt.Errorf("servers have pointed elsewhere %d times, which is the limit", hops)
	}
	address, err := f.client.WithLogin(*from)
	if err != nil {
		return err
	}
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&terraform-get=1", "&")
	doc, err := f.client.Get(ctx, address)
	if err != nil {
		return err
	}
	source, err := redirected(doc, cmp.Or(doc.Header.Get(locationHeader), metaPointer(doc.Body)))
	if err != nil {
		return err
	}
	if source.subdir == "" {
		return f.download(ctx, source, to, hops+1)
	}
	whole := to + "-whole"
	if err := f.download(ctx, source, whole, hops+1); err != nil {
		return err
	}
	subdir, err := moduleDir(whole, source.subdir)
	if err != nil {
		return err
	}
	return os.CopyFS(to, os.DirFS(filepath.Join(whole, subdir)))
}

// metaPointer gives the content of a page's <meta name="terraform-get">, or nothing.
func metaPointer(page []byte) string {
	decoder := xml.NewDecoder(bytes.NewReader(page))
	decoder.Strict = false
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return ""
		}
		if element, ok := token.(xml.StartElement); ok && strings.EqualFold(element.Name.Local, "meta") {
			attributes := map[string]string{}
			for _, attribute := range element.Attr {
				attributes[strings.ToLower(attribute.Name.Local)] = attribute.Value
			}
			if attributes["name"] == "terraform-get" {
				return attributes["content"]
			}
		}
	}
}

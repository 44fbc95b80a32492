package modules

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/bgentry/go-netrc/netrc"
)

const locationHeader = "X-Terraform-Get"

func (f *Fetcher) httpFile(ctx context.Context, from *url.URL, to string) error {
	address, err := f.withLogin(*from)
	if err != nil {
		return err
	}
	return f.client.Download(ctx, address, to, nil)
}

// followPointer asks a URL that is no archive where the module is, and gets it from there.
func (f *Fetcher) followPointer(ctx context.Context, from *url.URL, to string, hops int) error {
	if hops >= maxIndirections {
		return fmt.Errorf("servers have pointed elsewhere %d times, which is the limit", hops)
	}
	address, err := f.withLogin(*from)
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
		return f.download(ctx, source.location, to, hops+1)
	}
	whole := to + "-whole"
	if err := f.download(ctx, source.location, whole, hops+1); err != nil {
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

// withLogin adds the user and password that the user's netrc file has for an address without any.
func (f *Fetcher) withLogin(address url.URL) (*url.URL, error) {
	name := ".netrc"
	if runtime.GOOS == "windows" {
		name = "_netrc"
	}
	if f.env.Get("NETRC") == "" && f.env.Home() == "" {
		return &address, nil
	}
	name = cmp.Or(f.env.Get("NETRC"), filepath.Join(f.env.Home(), name))
	data, err := os.ReadFile(name)
	if address.User != nil || err != nil {
		return &address, nil
	}
	logins, err := netrc.Parse(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid netrc file", name)
	}
	machine := logins.FindMachine(address.Host)
	if machine == nil {
		machine = logins.FindMachine(address.Hostname())
	}
	if machine != nil {
		address.User = url.UserPassword(machine.Login, machine.Password)
	}
	return &address, nil
}

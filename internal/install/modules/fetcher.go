package modules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	getter "github.com/hashicorp/go-getter/v2"
	goversion "github.com/hashicorp/go-version"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/httpclient"
)

const (
	maxArchiveFiles = 1 << 20
	maxIndirections = 10
)

// Fetcher downloads module packages. It is safe for concurrent use.
type Fetcher struct {
	client *httpclient.Client
	env    environ.Env

	versions memo[tfaddr.ModulePackage, []*goversion.Version]
}

// NewFetcher gives a fetcher whose git, S3 and Cloud Storage access follow env.
func NewFetcher(client *httpclient.Client, env environ.Env) *Fetcher {
	return &Fetcher{client: client, env: env}
}

// memo does the work for each key once, however many ask at a time.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, work func() (V, error)) (V, error) {
	m.mu.Lock()
	if m.results == nil {
		m.results = map[K]func() (V, error){}
	}
	if m.results[key] == nil {
		m.results[key] = sync.OnceValues(work)
	}
	result := m.results[key]
	m.mu.Unlock()
	return result()
}

// transport moves the bytes of one kind of address, to a destination that does not exist yet.
// go-getter does the rest: it tells archives from directories, checks sums and unpacks.
// Its own transports would read the process's environment, and retry nothing.
type transport struct {
	dir, file func(ctx context.Context, from *url.URL, to string) error
}

func (t transport) Get(ctx context.Context, r *getter.Request) error {
	return t.dir(ctx, r.URL(), r.Dst)
}

func (t transport) GetFile(ctx context.Context, r *getter.Request) error {
	return t.file(ctx, r.URL(), r.Dst)
}

func (transport) Mode(context.Context, *url.URL) (getter.Mode, error) { return getter.ModeDir, nil }

func (transport) Detect(*getter.Request) (bool, error) { return true, nil }

// download puts a whole package into dir. hops counts the servers that have pointed elsewhere.
func (f *Fetcher) download(ctx context.Context, pkg Source, dir string, hops int) error {
	forced, rest := splitGetter(pkg.location)
	address, err := url.Parse(rest)
	if err != nil {
		return errors.New("the address is not a valid URL")
	}
	var t transport
	switch kind := cmp.Or(forced, address.Scheme); kind {
	case "git", "ssh":
		// go-getter would take the name of git's helper in HELPER::ADDRESS for one of its own.
		if helper, _ := splitGetter(rest); helper != "" {
			return f.clone(ctx, address, dir)
		}
		t = transport{dir: f.clone, file: f.cloneFile}
	case "http", "https":
		t = f.httpTransport(pkg, hops)
	case "s3":
		t = transport{dir: f.s3Dir, file: f.s3File}
	case "gcs":
		t = transport{dir: f.gcsDir, file: f.gcsFile}
	case "oci":
		return f.ociPackage(ctx, address, dir)
	case "file":
		t = transport{dir: linkDir, file: copyFile}
	default:
		return fmt.Errorf("modules from %q are not supported: use git, an HTTP archive, S3, Cloud Storage, OCI or a registry", kind)
	}
	if format := address.Query().Get("archive"); format != "" && format != "false" && getter.Decompressors[format] == nil {
		return fmt.Errorf("%q is not an archive format: use zip, tar, tar.gz, tar.bz2, tar.xz or tar.zst", format)
	}
	client := getter.Client{Getters: []getter.Getter{t}, Decompressors: decompressors()}
	_, err = client.Get(ctx, &getter.Request{Src: rest, Dst: dir, GetMode: getter.ModeDir})
	return err
}

func decompressors() map[string]getter.Decompressor {
	return getter.LimitedDecompressors(maxArchiveFiles, httpclient.MaxPackageSize)
}

// moduleDir finds a module in a package. subdir may be a pattern that matches one directory.
func moduleDir(pkg, subdir string) (string, error) {
	matches, err := fs.Glob(os.DirFS(pkg), cmp.Or(subdir, "."))
	if err != nil || len(matches) != 1 {
		return "", fmt.Errorf("the package has no single subdirectory %q", subdir)
	}
	return matches[0], nil
}

func localPath(address *url.URL) string {
	if drive := filepath.FromSlash(strings.TrimPrefix(address.Path, "/")); filepath.IsAbs(drive) {
		return drive
	}
	return filepath.FromSlash(address.Path)
}

func linkDir(_ context.Context, from *url.URL, to string) error {
	dir := localPath(from)
	if _, err := os.ReadDir(dir); err != nil {
		return err
	}
	if os.Symlink(dir, to) == nil {
		return nil
	}
	return os.CopyFS(to, os.DirFS(dir))
}

func copyFile(_ context.Context, from *url.URL, to string) error {
	file, err := os.Open(localPath(from))
	if err != nil {
		return err
	}
	defer file.Close()
	return saveFile(to, file)
}

func saveFile(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

package checksum

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/tfhost/tfhost/internal/atomicfile"
)

const cacheFormat = "tfhost package hash 1"

// A file system's clock ticks as slowly as every two seconds, and a second change within
// one tick leaves no trace in a file's times. So younger files are not remembered.
const settleTime = 2 * time.Second

// Cache remembers the hash of a directory for as long as none of its files changes identity,
// size or times. The zero value remembers nothing.
type Cache struct {
	// Dir holds one small file for each package directory. Any of them may be deleted or damaged.
	Dir string

	now func() time.Time
}

// stamp is what the file system says of one file. Nobody can set changed to a time of their choice.
type stamp struct {
	device, inode           uint64
	size, modified, changed int64
}

// Files gives the "h1:" hash of an unpacked package.
func (c Cache) Files(ctx context.Context, dir string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	files, err := dirhash.DirFiles(dir, "")
	if err != nil {
		return "", err
	}
	started := c.time()
	stamps, changed, err := stampFiles(dir, files)
	if err != nil {
		return "", err
	}
	if hash, ok := c.load(dir, stamps); ok {
		return hash, nil
	}
	hash, err := hashFiles(ctx, dir, files)
	if err == nil && started.Sub(changed) > settleTime {
		c.store(dir, stamps, hash)
	}
	return hash, err
}

func (c Cache) time() time.Time {
	if c.now != nil {
		return c.now()
	}
	return time.Now()
}

// stampFiles describes all the files, and gives the time of the latest change to any.
func stampFiles(dir string, files []string) (string, time.Time, error) {
	var all strings.Builder
	var latest int64
	for _, name := range files {
		s, err := stampFile(filepath.Join(dir, name))
		if err != nil {
			return "", time.Time{}, fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
		}
		fmt.Fprintf(&all, "%q %d\n", name, s)
		latest = max(latest, s.changed)
	}
	return all.String(), time.Unix(0, latest), nil
}

// entry seals a hash to the stamps that it holds for, so that a stale entry and a damaged one both fail to match.
func entry(stamps, hash string) string {
	return fmt.Sprintf("%s\n%s\n%x\n", cacheFormat, hash, sha256.Sum256([]byte(stamps+hash)))
}

func (c Cache) path(dir string) string {
	return filepath.Join(c.Dir, fmt.Sprintf("%x", sha256.Sum256([]byte(dir))))
}

func (c Cache) load(dir, stamps string) (string, bool) {
	if c.Dir == "" {
		return "", false
	}
	data, err := os.ReadFile(c.path(dir))
	hash, _, _ := strings.Cut(strings.TrimPrefix(string(data), cacheFormat+"\n"), "\n")
	return hash, err == nil && string(data) == entry(stamps, hash)
}

// store may fail: the package is then hashed again next time.
func (c Cache) store(dir, stamps, hash string) {
	if c.Dir != "" && os.MkdirAll(c.Dir, 0o700) == nil {
		_ = atomicfile.Write(c.path(dir), []byte(entry(stamps, hash)), 0o600)
	}
}

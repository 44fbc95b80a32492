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

// A second change within one tick of a file system's clock leaves no trace in a file's times, so a file is remembered
// only if it was read after that tick. A clock that gives whole seconds may tick every two, and others do within 20 ms.
const coarseTick, fineTick = 2 * time.Second, 100 * time.Millisecond

// worthWaiting is the size of a package from which reading it again costs more than a fineTick.
const worthWaiting = 100 << 20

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
	state, err := stampFiles(dir, files)
	if err != nil {
		return "", err
	}
	if hash, ok := c.load(dir, state.stamps); ok {
		return hash, nil
	}
	if wait := state.settled().Sub(c.time()); c.Dir != "" && state.size >= worthWaiting && wait <= fineTick {
		time.Sleep(wait)
	}
	isSettled := !c.time().Before(state.settled())
	hash, err := hashFiles(ctx, dir, files)
	if err == nil && isSettled {
		c.store(dir, state.stamps, hash)
	}
	return hash, err
}

// Moved keeps what is remembered of a directory that has been renamed. If it fails, the package is hashed again.
func (c Cache) Moved(from, to string) {
	parent, parentErr := filepath.EvalSymlinks(filepath.Dir(from))
	to, err := filepath.EvalSymlinks(to)
	if c.Dir != "" && parentErr == nil && err == nil {
		_ = os.Rename(c.path(filepath.Join(parent, filepath.Base(from))), c.path(to))
	}
}

func (c Cache) time() time.Time {
	if c.now != nil {
		return c.now()
	}
	return time.Now()
}

// packageState describes all the files of a package.
type packageState struct {
	stamps string
	size   int64
	// changed is the time of the latest change to any.
	changed time.Time
}

// settled gives the time from which a further change would show.
func (p packageState) settled() time.Time {
	if p.changed.Nanosecond() == 0 {
		return p.changed.Add(coarseTick)
	}
	return p.changed.Add(fineTick)
}

func stampFiles(dir string, files []string) (packageState, error) {
	var all strings.Builder
	var size, latest int64
	for _, name := range files {
		s, err := stampFile(filepath.Join(dir, name))
		if err != nil {
			return packageState{}, fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
		}
		fmt.Fprintf(&all, "%q %d\n", name, s)
		size, latest = size+s.size, max(latest, s.changed)
	}
	return packageState{all.String(), size, time.Unix(0, latest)}, nil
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

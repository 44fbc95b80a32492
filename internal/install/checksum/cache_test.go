package checksum

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/dirhash"
)

type fixture struct {
	*testing.T
	cache     Cache
	dir, file string
}

// newFixture gives a package that has been hashed once, by a clock that is ahead by age.
func newFixture(t *testing.T, age time.Duration) fixture {
	f := fixture{T: t, dir: t.TempDir(), cache: Cache{Dir: t.TempDir(), now: func() time.Time { return time.Now().Add(age) }}}
	f.file = filepath.Join(f.dir, "terraform-provider-x")
	f.must(os.WriteFile(f.file, []byte("first"), 0o755))
	f.checkHash()
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) checkHash() {
	f.Helper()
	want, err := dirhash.HashDir(f.dir, "", dirhash.Hash1)
	f.must(err)
	if got, err := f.cache.Files(f.Context(), f.dir); err != nil || got != want {
		f.Errorf("got %s, %v; want %s", got, err, want)
	}
}

// remembered uses a cancelled context, with which no file can be read.
func (f fixture) remembered() bool {
	ctx, cancel := context.WithCancel(f.Context())
	cancel()
	_, err := f.cache.Files(ctx, f.dir)
	return err == nil
}

func TestOnlyASettledPackageIsRemembered(t *testing.T) {
	if !newFixture(t, time.Hour).remembered() {
		t.Error("an unchanged package was read again")
	}
	if newFixture(t, -time.Hour).remembered() {
		t.Error("a package was remembered before a further change would have shown")
	}
}

func TestAChangeThatKeepsSizeAndModificationTimeIsSeen(t *testing.T) {
	f := newFixture(t, time.Hour)
	info, err := os.Stat(f.file)
	f.must(err)
	before, err := stampFile(f.file)
	f.must(err)
	for after := before; after.changed == before.changed; { // Until the file system's clock has ticked.
		f.must(os.WriteFile(f.file, []byte("other"), 0o755))
		f.must(os.Chtimes(f.file, time.Time{}, info.ModTime()))
		after, err = stampFile(f.file)
		f.must(err)
	}
	f.checkHash()
	f.must(os.WriteFile(filepath.Join(f.dir, "stray"), nil, 0o644))
	f.checkHash()
}

func TestDamageToTheCacheIsHarmless(t *testing.T) {
	f := newFixture(t, time.Hour)
	entries, err := filepath.Glob(filepath.Join(f.cache.Dir, "*"))
	if err != nil || len(entries) != 1 {
		t.Fatalf("the cache has %v, %v", entries, err)
	}
	good, err := os.ReadFile(entries[0])
	f.must(err)
	for i := 0; i < len(good); i += 7 {
		flipped := []byte(string(good))
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, good[:i]} {
			f.must(os.WriteFile(entries[0], damaged, 0o600))
			if f.remembered() {
				t.Fatalf("this entry was believed: %q", damaged)
			}
		}
	}
	f.checkHash()
}

func TestAClockOfWholeSecondsIsGivenLongerToTick(t *testing.T) {
	for changed, want := range map[time.Time]time.Duration{time.Unix(7, 0): coarseTick, time.Unix(7, 1): fineTick} {
		if got := (packageState{changed: changed}).settled().Sub(changed); got != want {
			t.Errorf("a change at %v settles in %v, want %v", changed, got, want)
		}
	}
}

func TestARenamedPackageIsRememberedAndAnotherInItsPlaceIsNot(t *testing.T) {
	f := newFixture(t, time.Hour)
	from := f.dir
	f.dir = filepath.Join(t.TempDir(), "moved")
	f.must(os.Rename(from, f.dir))
	f.cache.Moved(from, f.dir)
	if !f.remembered() {
		t.Error("a renamed package was read again")
	}
	copied := filepath.Join(t.TempDir(), "copied")
	f.must(os.CopyFS(copied, os.DirFS(f.dir)))
	f.cache.Moved(f.dir, copied)
	f.dir = copied
	if f.remembered() {
		t.Error("other files were taken for those that had been read")
	}
}

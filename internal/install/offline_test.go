package install

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/install/lockfile"
	"github.com/tfhost/tfhost/internal/install/versions"
	"github.com/tfhost/tfhost/internal/testkit/registrytest"
)

func TestProvidersAtHand(t *testing.T) {
	thing, absent := addrs.ImpliedProvider(addrs.TerraformRegistry, "thing"), addrs.ImpliedProvider(addrs.TerraformRegistry, "absent")
	w, mirror := Workdir{Dir: t.TempDir(), CacheDir: t.TempDir(), Registry: addrs.TerraformRegistry}, Directory(t.TempDir())
	w.DataDir = filepath.Join(w.Dir, ".terraform")
	old, newer := Release{thing, versions.Version{Major: 1}, CurrentPlatform}, Release{thing, versions.Version{Major: 2}, CurrentPlatform}
	for path, content := range map[string][]byte{
		filepath.Join(mirror.path(old), "terraform-provider-thing"): []byte("old"),
		filepath.Join(mirror.providerPath(thing), newer.archiveName()): registrytest.Zip(t,
			map[string]string{"terraform-provider-thing": "newer"}),
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(constraints versions.Constraints, want string) {
		t.Helper()
		found, diags := w.AtHand(t.Context(), []string{string(mirror)}, Requirements{thing: constraints, absent: nil})
		program, _ := os.ReadFile(found[thing].Path)
		if got := string(program) + diags.Error(); !strings.Contains(got, want) || !diags.HasErrors() && len(found) != 1 {
			t.Errorf("got %v, %q; want %q", found, got, want)
		}
	}
	expect(nil, "newer")
	expect(versions.Exactly(old.Version), "old")
	if written, _ := os.ReadDir(w.Dir); len(written) > 0 {
		t.Errorf("%v was written", written)
	}
	lock := func(hashes ...string) {
		if diags := w.SaveLocks(lockfile.Locks{thing: {Version: old.Version, Hashes: hashes}}); diags.HasErrors() {
			t.Fatal(diags)
		}
	}
	lock()
	expect(nil, "old")
	lock("h1:other")
	expect(nil, "matches none of the locked checksums")
}

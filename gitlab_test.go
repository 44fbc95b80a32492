package tfhost_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/statefile"
)

// gitLab keeps one version of a state for each serial, refuses a repeat, and serves the highest.
type gitLab struct {
	mu       sync.Mutex
	versions map[uint64][]byte
	highest  uint64
	// forgetful makes it accept writes and keep none. written is called after each write that it keeps.
	forgetful bool
	written   func()
}

func (g *gitLab) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if r.Method == http.MethodGet {
		_, _ = w.Write(g.versions[g.highest])
		return
	}
	body, _ := io.ReadAll(r.Body)
	var state struct{ Serial uint64 }
	switch err := json.Unmarshal(body, &state); {
	case err != nil || g.versions[state.Serial] != nil:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case !g.forgetful:
		g.versions[state.Serial], g.highest = body, max(g.highest, state.Serial)
		g.written()
	}
}

func (g *gitLab) change(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

func (g *gitLab) served() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return string(g.versions[g.highest])
}

// The output is named "serial" so that only the state's own can be taken for it.
const oldState = `{"version": 3, "terraform_version": "0.11.14", "modules": [{"path": ["root"], "resources": {},
  "outputs": {"serial": {"type": "string", "value": "a"}}}], "serial": 7, "lineage": "old"}`

func oldStateAt(serial string) string {
	return strings.Replace(oldState, `"serial": 7`, `"serial": `+serial, 1)
}

// onGitLab is a directory of Terraform 0.11 with its state on such a server.
type onGitLab struct {
	*tfhost.Workspace
	*gitLab
	t   *testing.T
	dir string
}

func newOnGitLab(t *testing.T) onGitLab {
	server := &gitLab{versions: map[uint64][]byte{7: []byte(oldState)}, highest: 7, written: func() {}}
	listening := httptest.NewServer(server)
	t.Cleanup(listening.Close)
	dir := t.TempDir()
	w, err := tfhost.Open(dir, tfhost.Options{Env: []string{"TF_HTTP_ADDRESS=" + listening.URL}})
	if err != nil {
		t.Fatal(err)
	}
	d := onGitLab{w, server, t, dir}
	d.write("main.tf", "terraform {\n  backend \"http\" {}\n}\n\noutput \"serial\" {\n  value = \"${\"a\"}\"\n}\n")
	return d
}

func (d onGitLab) write(name, text string) {
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600); err != nil {
		d.t.Error(err)
	}
}

func (d onGitLab) must(diags hcl.Diagnostics) {
	d.t.Helper()
	if diags.HasErrors() {
		d.t.Fatal(diags.Errs())
	}
}

func (d onGitLab) migrate() hcl.Diagnostics {
	_, diags := d.Migrate(d.t.Context(), tfhost.MigrateOptions{UpgradeConfigOptions: tfhost.UpgradeConfigOptions{PluginDirs: []string{"."}}})
	return diags
}

func (d onGitLab) undo() hcl.Diagnostics {
	_, diags := d.UndoMigration(d.t.Context())
	return diags
}

func (d onGitLab) init(options tfhost.BackendOptions) {
	d.t.Helper()
	_, diags := d.Init(d.t.Context(), tfhost.InitOptions{PluginDirs: []string{"."}, Backend: options})
	d.must(diags)
}

func (d onGitLab) expect(want string) {
	d.t.Helper()
	if got := d.served(); got != want {
		d.t.Errorf("the server gives\n%s\nwant\n%s", got, want)
	}
}

func TestUndoOnGitLabIsANewVersion(t *testing.T) {
	d := newOnGitLab(t)
	d.must(d.migrate())
	d.must(d.undo())
	d.expect(oldStateAt("9"))
	d.must(d.migrate())
	d.must(d.undo())
	d.expect(oldStateAt("11"))
}

func TestUndoThatDidNotTakeCanBeRepeated(t *testing.T) {
	d := newOnGitLab(t)
	d.must(d.migrate())
	d.change(func() { d.forgetful = true })
	if !d.undo().HasErrors() {
		t.Fatal("the undo reports a success, and the server still has the new state")
	}
	d.change(func() { d.forgetful = false })
	d.must(d.undo())
	d.expect(oldStateAt("9"))
}

func TestUndoOnGitLabGoesOnAfterACrash(t *testing.T) {
	d := newOnGitLab(t)
	d.must(d.migrate())
	// The undo that died had restored the state, and not yet the files.
	d.change(func() { d.versions[9], d.highest = []byte(oldStateAt("9")), 9 })
	d.must(d.undo())
	d.expect(oldStateAt("9"))
}

func TestRollbackOnGitLabIsANewVersion(t *testing.T) {
	d := newOnGitLab(t)
	// Once the state is written, a directory in the manifest's place keeps the run from finishing.
	manifest := filepath.Join(d.dir, ".tfhost-migrate", "1", "manifest.json")
	d.change(func() {
		d.written = func() {
			_ = os.Remove(manifest)
			_ = os.Mkdir(manifest, 0o700)
		}
	})
	if diags := d.migrate(); !diags.HasErrors() || diags[len(diags)-1].Summary != "Nothing was changed" {
		t.Fatalf("the migration gives %v", diags.Errs())
	}
	d.expect(oldStateAt("9"))
}

func TestForcedPushOnGitLabIsServed(t *testing.T) {
	for _, lineage := range []string{"old", "other"} {
		for _, serial := range []uint64{2, 7} {
			d := newOnGitLab(t)
			d.init(tfhost.BackendOptions{})
			pushed := statefile.New()
			pushed.Lineage, pushed.Serial = lineage, serial

			d.change(func() { d.forgetful = true })
			if !d.PushState(t.Context(), pushed, tfhost.PushStateOptions{Force: true}).HasErrors() {
				t.Errorf("lineage %s, serial %d: a push that the server dropped is a success", lineage, serial)
			}
			d.change(func() { d.forgetful = false })
			d.must(d.PushState(t.Context(), pushed, tfhost.PushStateOptions{Force: true}))
			got, err := statefile.Decode([]byte(d.served()))
			if err != nil || got.Serial != 8 || got.Lineage != lineage || len(got.Outputs) != 0 {
				t.Errorf("lineage %s, serial %d: the server gives %s", lineage, serial, d.served())
			}
		}
	}
}

func TestCopyToGitLabIsServed(t *testing.T) {
	d := newOnGitLab(t)
	local := strings.Replace(oldStateAt("2"), `"old"`, `"other"`, 1)
	d.write("terraform.tfstate", local)
	d.init(tfhost.BackendOptions{ForceCopy: true})
	d.expect(strings.Replace(local, `"serial": 2`, `"serial": 8`, 1))
}

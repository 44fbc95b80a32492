package providers

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
)

// run is one pool of the test provider's binary, with a log of its own.
type run struct {
	*Pool
	t     *testing.T
	cloud testprovider.Cloud
}

func newRun(t *testing.T, cacheDir, hash, version string, env ...string) run {
	path := filepath.Join(t.TempDir(), "terraform-provider-test_v"+version)
	if err := os.Symlink(testenv.Build(t, testprovider.Main), path); err != nil {
		t.Fatal(err)
	}
	cloud := t.TempDir()
	pool := NewPool(Options{
		CacheDir: cacheDir, Env: append(env, "TESTPROVIDER_CLOUD="+cloud),
		Sources: map[addrs.Provider]Source{testprovider.Address(): Binary(path, hash)},
	})
	t.Cleanup(pool.Close)
	return run{pool, t, testprovider.Cloud(cloud)}
}

func must[T any](value T, diags hcl.Diagnostics) T {
	if diags.HasErrors() {
		panic(diags)
	}
	return value
}

// hasNested tells the schema of protocol 6 from that of 5.
func (r run) hasNested() bool {
	return must(r.Schema(r.t.Context(), testprovider.Address())).Resource(addrs.Managed, "test_nested") != nil
}

func (r run) configure(pool *Pool) {
	provider := must(pool.Acquire(r.t.Context(), testprovider.Address()))
	must(0, provider.Configure(r.t.Context(), cty.ObjectVal(map[string]cty.Value{"label": cty.NullVal(cty.String)})))
	provider.Close()
}

func (r run) expect(want string) {
	r.t.Helper()
	r.Close()
	if got := strings.Join(r.cloud.Calls(), " "); got != want {
		r.t.Errorf("the calls were %q, want %q", got, want)
	}
}

func TestOneProcessServesUntilASecondConfiguration(t *testing.T) {
	r := newRun(t, "", "h1:a", "6.0.0")
	r.Prestart(t.Context(), testprovider.Address())
	r.hasNested()
	shared := must(r.Unconfigured(t.Context(), testprovider.Address()))
	r.configure(r.Pool)
	if _, err := shared.CallFunction(t.Context(), "echo", []cty.Value{cty.True}); err != nil {
		t.Errorf("releasing the configuration ended the shared process: %v", err)
	}
	r.Stop(t.Context())
	r.configure(r.Pool)
	apply := r.Fresh()
	r.configure(apply)
	apply.Close()
	r.expect("start schema configure function echo stop start configure start configure")
	if _, err := shared.CallFunction(t.Context(), "echo", []cty.Value{cty.True}); err == nil {
		t.Error("the shared process outlived the pool")
	}
	if _, diags := r.Acquire(t.Context(), testprovider.Address()); !diags.HasErrors() {
		t.Error("a closed pool started a process")
	}
}

func TestSchemaCache(t *testing.T) {
	dir := t.TempDir()
	ask := func(hash, want string) {
		t.Helper()
		r := newRun(t, dir, hash, "6.0.0")
		if !r.hasNested() {
			t.Error("the schema is wrong")
		}
		r.expect(want)
	}
	ask("h1:a", "start schema")
	ask("h1:a", "")
	ask("h1:b", "start schema")
	ask("", "start schema")
	ask("", "start schema")

	path := schemaCache(dir).path("h1:a")
	sound, _ := os.ReadFile(path)
	other, _ := os.ReadFile(schemaCache(dir).path("h1:b"))
	flipped := slices.Clone(sound)
	flipped[len(flipped)/2] ^= 1
	for _, damaged := range [][]byte{nil, sound[:len(sound)/2], flipped, other} {
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		ask("h1:a", "start schema")
		ask("h1:a", "")
	}

	dir = path // Not a directory, so nothing can be kept.
	ask("h1:a", "start schema")
}

func TestParallelRunsShareTheCache(t *testing.T) {
	dir := t.TempDir()
	var runs sync.WaitGroup
	for range 6 {
		r := newRun(t, dir, "h1:a", "6.0.0")
		runs.Go(func() {
			r.hasNested()
			r.Close()
		})
	}
	runs.Wait()
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || schemaCache(dir).load("h1:a") == nil {
		t.Errorf("the cache has %v", entries)
	}
}

func TestRefreshSchemas(t *testing.T) {
	dir := t.TempDir()
	first := newRun(t, dir, "h1:a", "6.0.0")
	first.hasNested()
	if first.RefreshSchemas(t.Context()) {
		t.Error("a schema that was just fetched changed")
	}
	first.expect("start schema")

	same := newRun(t, dir, "h1:a", "6.0.0")
	same.hasNested()
	for range 2 {
		if same.RefreshSchemas(t.Context()) {
			t.Error("the same schema changed")
		}
	}
	same.expect("start schema")

	// The same package now gives another schema.
	changed := newRun(t, dir, "h1:a", "5.0.0")
	if !changed.hasNested() || !changed.RefreshSchemas(t.Context()) || changed.hasNested() {
		t.Error("the stale schema stayed")
	}
	changed.Close()
	if newRun(t, dir, "h1:a", "5.0.0").hasNested() {
		t.Error("the stale schema stayed on disk")
	}
}

func TestFailuresComeAtUse(t *testing.T) {
	r := newRun(t, "", "", "6.0.0", "TESTPROVIDER_FAULTS=start=exit")
	absent := addrs.ImpliedProvider(addrs.TerraformRegistry, "absent")
	r.Prestart(t.Context(), testprovider.Address(), absent)
	for provider, want := range map[addrs.Provider]string{testprovider.Address(): "injected exit", absent: "tfhost init"} {
		if _, diags := r.Schema(t.Context(), provider); !strings.Contains(diags.Error(), want) {
			t.Errorf("%s: %v", provider, diags)
		}
	}
	// Closing does not wait out the start's time limit.
	frozen := newRun(t, "", "", "6.0.0", "TESTPROVIDER_FAULTS=start=freeze")
	frozen.Prestart(t.Context(), testprovider.Address())
	frozen.Close()
}

func TestReattached(t *testing.T) {
	const entry = `{"Protocol":"grpc","Pid":1,"Test":true,"Addr":{"Network":"unix","String":"socket"}}`
	for text, want := range map[string]string{
		`{"test":` + entry + `}`:         "",
		`{"a/b/c/d":` + entry + `}`:      "invalid provider address",
		`{"test":{"Protocol":"netrpc"}}`: `must be "grpc"`,
		`{"test":{"Protocol":"grpc"}}`:   `must be "unix" or "tcp"`,
		`{`:                              "not the JSON",
	} {
		sources, err := Reattached(environ.Env{"TF_REATTACH_PROVIDERS=" + text}, addrs.TerraformRegistry)
		if _, found := sources[testprovider.Address()]; found != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, %v", text, sources, err)
		}
	}
}

func TestAPlanAndItsApplyAskForTheSchemaOnce(t *testing.T) {
	r := newRun(t, "", "h1:a", "6.0.0")
	apply := r.Fresh()
	defer apply.Close()
	r.Prestart(t.Context(), testprovider.Address())
	apply.Prestart(t.Context(), testprovider.Address())
	must(apply.Unconfigured(t.Context(), testprovider.Address()))
	must(r.Unconfigured(t.Context(), testprovider.Address()))
	r.expect("start schema start")
}

func TestTheSharedCacheServesANewMachine(t *testing.T) {
	ask := func(own, shared, want string) {
		t.Helper()
		r := newRun(t, own, "h1:a", "6.0.0")
		r.options.SharedCacheDir = shared
		r.hasNested()
		r.expect(want)
	}
	shared, restored := filepath.Join(t.TempDir(), "new"), t.TempDir()
	ask(t.TempDir(), shared, "start schema")
	if err := os.CopyFS(restored, os.DirFS(shared)); err != nil {
		t.Fatal(err)
	}
	ask(t.TempDir(), restored, "")

	own, unwritable := t.TempDir(), schemaCache(shared).path("h1:a")
	ask(own, unwritable, "start schema")
	ask(own, unwritable, "")
}

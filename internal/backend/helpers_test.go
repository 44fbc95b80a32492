package backend_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

const stateName = "terraform.tfstate"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func succeed(t testing.TB, diags hcl.Diagnostics) {
	t.Helper()
	if diags.HasErrors() {
		t.Fatal(diags)
	}
}

func address(name string) addrs.AbsResourceInstance {
	return addrs.AbsResourceInstance{Resource: addrs.Resource{Type: "test_object", Name: name}}
}

// set is an edit that stores an object of about a disk block.
func set(name, id string) backend.Edit {
	return backend.Edit{
		Addr:     address(name),
		Provider: addrs.AbsProviderConfig{Provider: addrs.ImpliedProvider(addrs.TerraformRegistry, "test")},
		Object:   &statefile.Object{Attributes: fmt.Appendf(nil, `{"id":%q,"value":%q}`, id, strings.Repeat(id, 400/len(id)))},
	}
}

func edited(state *statefile.State, edits ...backend.Edit) *statefile.State {
	state = state.Clone()
	for _, edit := range edits {
		if edit.Object == nil {
			state.RemoveObject(edit.Addr, edit.Deposed)
		} else {
			state.SetObject(edit.Addr, edit.Deposed, edit.Provider, edit.Object)
		}
	}
	return state
}

func stateWith(edits ...backend.Edit) *statefile.State {
	state := edited(statefile.New(), edits...)
	state.Lineage, state.Serial = "11111111-2222-4333-8444-555555555555", 3
	return state
}

func encode(t testing.TB, state *statefile.State) []byte {
	t.Helper()
	data, err := statefile.Encode(state)
	check(t, err)
	return data
}

func readState(t testing.TB, dir, name string) *statefile.State {
	t.Helper()
	state, err := statefile.ReadFile(filepath.Join(dir, name))
	check(t, err)
	return state
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// unsynced spares a test the real syncs, which prove nothing to it.
type unsynced struct{ disk.OS }

func (unsynced) SyncDir(string) error { return nil }

func (u unsynced) OpenFile(path string, flag int) (disk.File, error) {
	file, err := u.OS.OpenFile(path, flag)
	return unsyncedFile{file}, err
}

type unsyncedFile struct{ disk.File }

func (unsyncedFile) Sync() error { return nil }

func options(fsys disk.FS, dir string) backend.Options {
	path := filepath.Join(dir, stateName)
	return backend.Options{
		Store: local.NewStore(fsys, path, "").Declared(), Disk: fsys, Locking: &backend.Locking{Info: backend.NewLockInfo("apply", nil)},
		JournalPath: path + ".journal", OriginalPath: path + ".original", ErroredPath: filepath.Join(dir, "errored.tfstate"),
		Interval: time.Hour,
	}
}

func openWith(t testing.TB, o backend.Options) *backend.Session {
	t.Helper()
	session, diags := backend.Open(t.Context(), o)
	succeed(t, diags)
	t.Cleanup(func() { session.Close(t.Context()) })
	return session
}

func open(t testing.TB, dir string) *backend.Session {
	t.Helper()
	return openWith(t, options(unsynced{}, dir))
}

func read(t testing.TB, dir string) *backend.Session {
	t.Helper()
	o := options(unsynced{}, dir)
	o.ReadOnly = true
	return openWith(t, o)
}

// interrupted gives the addresses that a session warns of, with spaces between.
func interrupted(session *backend.Session) string {
	var found []string
	for _, warning := range session.Warnings() {
		if strings.Contains(warning.Summary, "was interrupted") {
			found = append(found, diag.Address(warning))
		}
	}
	return strings.Join(found, " ")
}

// perform is one operation, from its intent to its result.
func perform(t testing.TB, journal *backend.Journal, op plan.Op, edit backend.Edit) {
	t.Helper()
	intent, err := journal.Intend(t.Context(), edit.Addr, edit.Deposed, op)
	check(t, err)
	check(t, journal.Record(t.Context(), intent, edit))
}

func finish(t testing.TB, journal *backend.Journal, final *statefile.State) {
	t.Helper()
	_, diags := journal.Finish(t.Context(), final)
	succeed(t, diags)
}

// crashed gives a directory as a killed apply leaves it: "old" is in the state, "done" only in
// the journal, and "flying" was being created.
func crashed(t *testing.T) string {
	d := newFaultyDisk(t, map[string][]byte{stateName: encode(t, stateWith(set("old", "o")))}, func(int) bool { return false })
	session := openWith(t, options(d, d.dir))
	journal := session.BeginApply(t.Context(), session.State())
	perform(t, journal, plan.Create, set("done", "d"))
	_, err := journal.Intend(t.Context(), address("flying"), "", plan.Create)
	check(t, err)
	dir := dirWith(t, d.aftermaths(0)["a kill"])
	finish(t, journal, session.State())
	return dir
}

func readFile(t testing.TB, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	check(t, err)
	return data
}

func writeFile(t testing.TB, dir, name string, data []byte) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
}

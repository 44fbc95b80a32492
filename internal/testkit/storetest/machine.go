package storetest

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

// NewMachine gives the options of a run on a machine that has seen no other.
func NewMachine(t *testing.T, store backend.Store) backend.Options {
	dir := t.TempDir()
	return backend.Options{
		Store: store, Disk: disk.OS{}, Locking: &backend.Locking{Info: backend.NewLockInfo("apply", nil)},
		JournalPath: filepath.Join(dir, "journal"), OriginalPath: filepath.Join(dir, "original"),
		ErroredPath: filepath.Join(dir, "errored.tfstate"),
	}
}

// Succeed ends the test if there is an error.
func Succeed(t *testing.T, diags hcl.Diagnostics) {
	t.Helper()
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
}

// Address is that of the object with a name.
func Address(name string) addrs.AbsResourceInstance {
	return addrs.AbsResourceInstance{Resource: addrs.Resource{Type: "test_object", Name: name}}
}

// Created is the result of creating an object. Its ID is its name.
func Created(name string) backend.Edit {
	return backend.Edit{
		Addr: Address(name), Provider: addrs.AbsProviderConfig{Provider: addrs.ImpliedProvider(addrs.TerraformRegistry, "test")},
		Object: &statefile.Object{Attributes: fmt.Appendf(nil, `{"id":%q,"note":"é \u003c"}`, name)},
	}
}

// Create is an operation from its intent to its result. In between it does the work.
func Create(ctx context.Context, journal *backend.Journal, name string, work func()) error {
	intent, err := journal.Intend(ctx, Address(name), "", plan.Create)
	if err != nil {
		return err
	}
	work()
	return journal.Record(ctx, intent, Created(name))
}

// Sees gives the names of a session's objects, and then each that it warns of with a question mark, as in "a b c?".
func Sees(session *backend.Session) string {
	var names []string
	for _, addr := range session.State().Addresses() {
		names = append(names, addr.Resource.Name)
	}
	for _, warning := range session.Warnings() {
		if name, ok := strings.CutPrefix(diag.Address(warning), "test_object."); ok {
			names = append(names, name+"?")
		} else {
			names = append(names, "("+warning.Summary+")")
		}
	}
	return strings.Join(names, " ")
}

// Look gives what a plan on a new machine sees in a store, with no regard to its lock.
func Look(t *testing.T, store backend.Store) string {
	t.Helper()
	options := NewMachine(t, store)
	options.Locking = nil
	session, diags := backend.Open(t.Context(), options)
	if len(diags) > 0 {
		t.Fatalf("%s: %s", diags[0].Summary, diags[0].Detail)
	}
	defer session.Close(t.Context())
	return Sees(session)
}

// world is what exists, and what runs have reported complete.
type world struct{ made, reported []string }

// apply creates those of the objects that the state lacks and no warning names, as the engine and a careful user would.
func (w *world) apply(ctx context.Context, options backend.Options, names ...string) hcl.Diagnostics {
	session, diags := backend.Open(ctx, options)
	if diags.HasErrors() {
		return diags
	}
	seen, final := strings.Fields(Sees(session)), session.State()
	journal := session.BeginApply(ctx, final)
	var err error
	for _, name := range names {
		if err != nil || slices.Contains(seen, name) {
			continue
		}
		found := slices.Contains(seen, name+"?") && slices.Contains(w.made, name)
		err = Create(ctx, journal, name, func() {
			Created(name).Apply(final)
			if !found {
				w.made = append(w.made, name)
			}
		})
		if err == nil {
			w.reported = append(w.reported, name)
		}
	}
	_, diags = journal.Finish(ctx, final)
	return slices.Concat(diag.FromError("Cannot record", err), diags, session.Close(ctx))
}

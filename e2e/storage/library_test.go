//go:build unix

package storage

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/statefile"
)

// memoryStore takes a number of writes, and refuses the rest.
type memoryStore struct {
	data          []byte
	writes, locks int
	locked        bool
}

func (*memoryStore) Location() string { return "memory" }

func (m *memoryStore) Read(context.Context) ([]byte, error) { return m.data, nil }

func (m *memoryStore) Write(_ context.Context, data []byte) error {
	m.writes--
	if m.writes < 0 || !m.locked {
		return errors.New("refused")
	}
	m.data = data
	return nil
}

func (m *memoryStore) Lock(context.Context, statefile.LockInfo) error {
	m.locked = true
	m.locks++
	return nil
}

func (m *memoryStore) Unlock(context.Context) error {
	m.locked = false
	return nil
}

func TestCallersOwnStoreGetsTheLockAndTheJournal(t *testing.T) {
	t.Parallel()
	tf, store, ctx := newProject(t, `resource "terraform_data" "x" {}`), &memoryStore{writes: 1}, t.Context()
	succeed := func(diags hcl.Diagnostics) {
		t.Helper()
		if diags.HasErrors() {
			t.Fatal(diags)
		}
	}
	w, err := tfhost.Open(tf.dir, tfhost.Options{Env: tf.env.With("TFHOST_STORE_TIMEOUT=0s"), State: tfhost.StateOptions{Store: store}})
	must(t, err)
	defer w.Close()

	succeed(w.Lock(ctx, "apply"))
	plan, diags := w.Plan(ctx, tfhost.PlanOptions{})
	succeed(diags)
	_, diags = w.Apply(ctx, plan, tfhost.ApplyOptions{})
	if !diags.HasErrors() || store.locks != 1 || !store.locked {
		t.Fatalf("the lock was taken %d times, and the apply gave %v", store.locks, diags)
	}
	succeed(w.Unlock(ctx))

	store.writes = 1
	_, diags = w.RecoverState(ctx)
	succeed(diags)
	stored, err := statefile.Decode(store.data)
	must(t, err)
	if _, err := os.Stat(tf.path("terraform.tfstate")); err == nil || stored.Len() != 1 || store.locked {
		t.Errorf("the store has %d objects and is locked: %t; a local state: %v", stored.Len(), store.locked, err)
	}
}

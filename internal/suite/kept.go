package suite

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/states"
	"github.com/tfhost/tfhost/statefile"
)

// A kept state is a directory of its own in this one of the data directory, with these two files and the state's journal.
const (
	keptDirectory = "tests"
	stateName     = "terraform.tfstate"
	recordName    = "run.json"
)

// kept is a test's state on the disk. Its lock is held for as long as it is open, which tells a test under way from one that has died.
type kept struct {
	dir     string
	session *backend.Session
}

func keptRoot(runner *operation.Runner) string {
	return filepath.Join(runner.Project.DataDir(), keptDirectory)
}

func keepNew(ctx context.Context, runner *operation.Runner) (*kept, hcl.Diagnostics) {
	var dir string
	err := disk.MakeDir(disk.OS{}, keptRoot(runner))
	if err == nil {
		dir, err = os.MkdirTemp(keptRoot(runner), "")
	}
	if err == nil {
		err = disk.OS{}.SyncDir(keptRoot(runner))
	}
	if err != nil {
		return nil, diag.Errorf("Cannot keep the test's state", "Nothing was applied, since a crash would have lost it: %s.", err)
	}
	return openKept(ctx, runner, dir)
}

func openKept(ctx context.Context, runner *operation.Runner, dir string) (*kept, hcl.Diagnostics) {
	// The options of the workspace are for its own state.
	manager := *runner.States
	manager.Options, manager.Hold = states.Options{}, &states.Hold{}
	request := states.Request{Operation: "test", File: filepath.Join(dir, stateName), OwnFile: true, Backup: local.NoBackup}
	session, diags := manager.Open(ctx, request)
	if diags.HasErrors() {
		return nil, diags
	}
	// The warnings are of interrupted operations, and worded for a state that lives on.
	return &kept{dir, session}, nil
}

// isInUse reports whether a test under way has the state in a directory.
func isInUse(ctx context.Context, dir string) bool {
	store := local.NewStore(disk.OS{}, filepath.Join(dir, stateName), local.NoBackup)
	err := store.Lock(ctx, statefile.LockInfo{Operation: "test"})
	if err == nil {
		_ = store.Unlock(ctx)
	}
	return errors.As(err, new(*statefile.LockedError))
}

func (k *kept) write(ctx context.Context, r *record) hcl.Diagnostics {
	if err := r.conceal(ctx, k.session); err != nil {
		return diag.FromError("Cannot keep the test's state", err)
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = disk.Replace(disk.OS{}, filepath.Join(k.dir, recordName), data)
	}
	return diag.FromError("Cannot keep the test's state", err)
}

// interrupted names the operations that have no result.
func (k *kept) interrupted() hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, op := range k.session.Interrupted() {
		advice := "The object is in the test's state, so it is destroyed with the others."
		switch op.Verb {
		case journal.VerbCreate:
			advice = "The object may exist, and no state has it. Look for it, and delete it if it is there."
		case journal.VerbInvoke:
			advice = "The action may have run wholly, partly or not at all, and nothing undoes it."
		}
		diags = diags.Extend(diag.About(diag.Warningf("An operation on "+op.Addr.String()+" was interrupted",
			"The test had asked the provider to %s, and has no result for it. %s", op, advice), op.Addr))
	}
	return diags
}

// close releases the state, and removes it if it has nothing left to tell.
func (k *kept) close(ctx context.Context, isEmpty bool) hcl.Diagnostics {
	if !isEmpty {
		return k.session.Close(ctx)
	}
	// Without its record nobody takes the directory for a leftover, even once it is unlocked.
	if err := os.Remove(filepath.Join(k.dir, recordName)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return diag.FromError("Cannot remove the test's state", err).Extend(k.session.Close(ctx))
	}
	return k.session.Close(ctx).Extend(diag.FromError("Cannot remove the test's state", os.RemoveAll(k.dir)))
}

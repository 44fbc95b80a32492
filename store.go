package tfhost

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/disk"
	"github.com/tfhost/tfhost/internal/backend/local"
	"github.com/tfhost/tfhost/internal/diag"
	"github.com/tfhost/tfhost/internal/trace"
	"github.com/tfhost/tfhost/statefile"
)

// StateOptions say where the state is and how it is locked. The zero value uses the
// configuration's backend and the selected workspace, and fails at once if the state is locked.
type StateOptions struct {
	// Store keeps the state in place of the configuration's backend.
	Store statefile.Store
	// Workspace names the workspace to use in place of TF_WORKSPACE and the selected one.
	Workspace string

	// Path is the file to read the state from, and OutPath the one to write it to if that is
	// another. BackupPath takes the previous state, unless it is "-". With a backend other than
	// the local one, the three are ignored.
	Path, OutPath, BackupPath string

	// NoLock leaves the state unlocked, which is unsafe if others may use it meanwhile.
	NoLock bool
	// LockTimeout is how long to wait for another run's lock.
	LockTimeout time.Duration
}

// stateRequest says which state an operation wants, and for what.
type stateRequest struct {
	// operation names the work to those whom the lock keeps out. With none the state is only read.
	operation string
	// workspace, or the local file, is opened in place of the current workspace.
	workspace, file string
	// recorded is the backend of a saved plan, to be opened in place of the directory's.
	recorded json.RawMessage
	// backup is the path for a local state's backup, if the options give none.
	backup string
	// datedBackup names the backup by the time if nothing else does, so that it outlives the next write.
	datedBackup bool
	// replacing says that the caller does not build on the state, so that an emptied file is no obstacle.
	replacing bool
}

// openState gives a session that the caller must close, unless there are errors.
// For an operation, the diagnostics tell of what earlier runs left unfinished.
func (w *Workspace) openState(ctx context.Context, request stateRequest) (session *backend.Session, diags hcl.Diagnostics) {
	if request.file == "" && request.workspace == "" {
		request.workspace, diags = w.WorkspaceName()
		if diags.HasErrors() {
			return nil, diags
		}
	}
	if w.held != nil && request.file == "" && request.workspace == w.held.workspace {
		diags = w.checkHeldBackend(request)
		if diags.HasErrors() {
			return nil, diags
		}
		session = w.held.session.Share()
	} else if session, diags = w.newSession(ctx, request); diags.HasErrors() {
		return nil, diags
	}
	if request.operation != "" {
		diags = append(diags, session.Warnings()...)
	}
	return session, diags
}

func (w *Workspace) newSession(ctx context.Context, request stateRequest) (*backend.Session, hcl.Diagnostics) {
	defer trace.Phase(ctx, "load state")()
	if request.file != "" {
		return w.openFile(ctx, w.path(request.file), request)
	}
	if w.options.State.Store != nil {
		return backend.Open(ctx, w.sessionOptions(w.options.State.Store, request))
	}
	chosen, diags := w.settingsFor(request)
	if diags.HasErrors() {
		return nil, diags
	}
	place, diags := w.connectBackend(ctx, chosen)
	if diags.HasErrors() {
		return nil, diags
	}
	if files, ok := place.(*local.Backend); ok {
		return w.openLocal(ctx, files.PathOf(request.workspace), request)
	}
	session, diags := w.openIn(ctx, place, request)
	if diags.HasErrors() {
		_ = place.Close()
		return nil, diags
	}
	session.OnClose(place.Close)
	return session, diags
}

// openIn opens a workspace of a backend, with no regard to the options' paths.
func (w *Workspace) openIn(ctx context.Context, place backend.Backend, request stateRequest) (*backend.Session, hcl.Diagnostics) {
	store, err := place.Store(request.workspace)
	if err != nil {
		return nil, diag.Errorf("Cannot open the state", "The workspace is %q, and %s.", request.workspace, err)
	}
	options := w.sessionOptions(store, request)
	if _, isFile := store.(*local.Store); !isFile && options.Locking != nil {
		options.Locking.LeftPath = options.JournalPath + ".lock"
		options.Locking.ForceUnlock = func(ctx context.Context, id string) error { return place.ForceUnlock(ctx, request.workspace, id) }
	}
	return backend.Open(ctx, options)
}

// openLocal opens a workspace's file, or those that the options name in its place.
func (w *Workspace) openLocal(ctx context.Context, path string, request stateRequest) (*backend.Session, hcl.Diagnostics) {
	given := w.options.State
	path = w.path(cmp.Or(given.Path, path))
	if given.OutPath == "" || request.operation == "" || local.SameFile(path, w.path(given.OutPath)) {
		return w.openFile(ctx, path, request)
	}
	source, diags := w.openFile(ctx, path, stateRequest{})
	if diags.HasErrors() {
		return nil, diags
	}
	options := w.sessionOptions(w.fileStore(w.path(given.OutPath), request), request)
	options.Source = source.State()
	return backend.Open(ctx, options)
}

func (w *Workspace) openFile(ctx context.Context, path string, request stateRequest) (*backend.Session, hcl.Diagnostics) {
	store := w.fileStore(path, request)
	session, diags := backend.Open(ctx, w.sessionOptions(store, request))
	if diags.HasErrors() || request.operation == "" || request.replacing {
		return session, diags
	}
	if err := store.CheckNotEmptied(); err != nil {
		return nil, append(diag.Errorf("The state file is empty", "%s.", err), session.Close(ctx)...)
	}
	return session, diags
}

func (w *Workspace) fileStore(path string, request stateRequest) *local.Store {
	backup := cmp.Or(w.options.State.BackupPath, request.backup)
	for second := time.Now().Unix(); backup == "" && request.datedBackup; second++ {
		name := fmt.Sprintf("%s.%d.backup", path, second)
		if _, err := os.Lstat(name); err != nil {
			backup = name
		}
	}
	if backup != "" && backup != local.NoBackup {
		backup = w.path(backup)
	}
	return local.NewStore(disk.OS{}, path, backup)
}

// sessionOptions put the side files of a local state beside it, and those of any other in the
// data directory, but for the backup from before an upgrade: that must outlive the directory.
func (w *Workspace) sessionOptions(store statefile.Store, request stateRequest) backend.Options {
	const original = ".pre-upgrade.backup"
	options := backend.Options{
		Store: store, ReadOnly: request.operation == "", Disk: disk.OS{},
		JournalPath: store.Location() + ".journal", OriginalPath: store.Location() + original,
		ErroredPath: w.path("errored.tfstate"),
	}
	if _, isFile := store.(*local.Store); !isFile {
		sum := sha256.Sum256([]byte(store.Location()))
		options.JournalPath = filepath.Join(w.dataDir(), "journals", fmt.Sprintf("%x.journal", sum[:12]))
		options.OriginalPath = w.path(request.workspace + ".tfstate" + original)
	}
	if seconds, err := strconv.ParseUint(w.env.Get("TF_STATE_PERSIST_INTERVAL"), 10, 31); err == nil {
		options.Interval = time.Duration(seconds) * time.Second
	}
	if !options.ReadOnly && !w.options.State.NoLock {
		options.Locking = &backend.Locking{
			Info: backend.NewLockInfo(request.operation, w.env), Timeout: w.options.State.LockTimeout,
			Waiting: func(holder statefile.LockInfo) { w.emit(LockEvent{Holder: holder}) },
		}
	}
	return options
}

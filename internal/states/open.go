package states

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

// Request says which state an operation wants, and for what.
type Request struct {
	// Operation names the work to those whom the lock keeps out. With none the state is only read.
	Operation string
	// Workspace, or the local File, is opened in place of the current workspace.
	Workspace, File string
	// OwnFile has the File go by this directory's encryption, as a workspace's state does.
	OwnFile bool
	// Recorded is the backend of a saved plan, to be opened in place of the directory's.
	Recorded json.RawMessage
	// Backup is the path for a local state's backup, if the options give none.
	Backup string
	// DatedBackup names the backup by the time if nothing else does, so that it outlives the next write.
	DatedBackup bool
	// Replacing says that the caller does not build on the state, so that an emptied file is no obstacle.
	Replacing bool
	// Adopting says that the workspace is meant to become one of the directory's, and Leaving that
	// it is only locked in order to be copied or deleted.
	Adopting, Leaving bool
}

// Open gives a session that the caller must close, unless there are errors.
// For an operation, the diagnostics tell of what earlier runs left unfinished.
func (m *Manager) Open(ctx context.Context, request Request) (session *backend.Session, diags hcl.Diagnostics) {
	if request.File == "" && request.Workspace == "" {
		request.Workspace, diags = m.WorkspaceName()
		if diags.HasErrors() {
			return nil, diags
		}
	}
	if m.Hold.session != nil && request.File == "" && request.Workspace == m.Hold.workspace {
		diags = m.checkHeldBackend(ctx, request)
		if diags.HasErrors() {
			return nil, diags
		}
		session = m.Hold.session.Share()
	} else {
		session, diags = m.newSession(ctx, request)
		if diags.HasErrors() {
			return nil, diags
		}
	}
	if request.Operation != "" {
		diags = append(diags, session.Warnings()...)
	}
	return session, diags
}

func (m *Manager) newSession(ctx context.Context, request Request) (*backend.Session, hcl.Diagnostics) {
	defer trace.Phase(ctx, "load state")()
	if request.File != "" {
		return m.openFile(ctx, m.Project.Path(request.File), request)
	}
	if m.Options.Store != nil {
		return m.open(ctx, m.sessionOptions(backend.Store{Store: m.Options.Store}, request), request)
	}
	chosen, diags := m.settingsFor(ctx, request)
	if diags.HasErrors() {
		return nil, diags
	}
	place, diags := m.Connect(ctx, chosen)
	if diags.HasErrors() {
		return nil, diags
	}
	if store, err := place.Store(request.Workspace); err == nil && store.File != "" {
		return m.openLocal(ctx, store.File, request)
	}
	session, diags := m.openIn(ctx, place, request)
	if diags.HasErrors() {
		_ = place.Close()
		return nil, diags
	}
	session.OnClose(place.Close)
	return session, diags
}

// openIn opens a workspace of a backend, with no regard to the options' paths.
func (m *Manager) openIn(ctx context.Context, place backend.Backend, request Request) (*backend.Session, hcl.Diagnostics) {
	store, diags := storeOf(place, request.Workspace)
	if diags.HasErrors() {
		return nil, diags
	}
	if diags := admit(ctx, store, request); diags.HasErrors() {
		return nil, diags
	}
	options := m.sessionOptions(store, request)
	if !store.LockLapses && options.Locking != nil {
		options.Locking.LeftPath = options.JournalPath + ".lock"
		options.Locking.ForceUnlock = func(ctx context.Context, id string) error { return place.ForceUnlock(ctx, request.Workspace, id) }
	}
	return m.open(ctx, options, request)
}

func storeOf(place backend.Backend, workspace string) (backend.Store, hcl.Diagnostics) {
	store, err := place.Store(workspace)
	if err != nil {
		return store, diag.Errorf("Cannot open the state", "The workspace is %q, and %s.", workspace, err)
	}
	return store, nil
}

// openLocal opens a workspace's file, or those that the options name in its place.
func (m *Manager) openLocal(ctx context.Context, path string, request Request) (*backend.Session, hcl.Diagnostics) {
	given := m.Options
	path = m.Project.Path(cmp.Or(given.Path, path))
	if given.OutPath == "" || request.Operation == "" || local.SameFile(path, m.Project.Path(given.OutPath)) {
		return m.openFile(ctx, path, request)
	}
	source, diags := m.openFile(ctx, path, Request{Workspace: request.Workspace})
	if diags.HasErrors() {
		return nil, diags
	}
	options := m.sessionOptions(m.fileStore(m.Project.Path(given.OutPath), request).Declared(), request)
	options.Source = source.State()
	session, more := m.open(ctx, options, request)
	return session, append(diags, more...)
}

func (m *Manager) openFile(ctx context.Context, path string, request Request) (*backend.Session, hcl.Diagnostics) {
	store := m.fileStore(path, request)
	session, diags := m.open(ctx, m.sessionOptions(store.Declared(), request), request)
	if diags.HasErrors() || request.Operation == "" || request.Replacing {
		return session, diags
	}
	if err := store.CheckNotEmptied(); err != nil {
		return nil, append(diag.Errorf("The state file is empty", "%s.", err), session.Close(ctx)...)
	}
	return session, diags
}

func (m *Manager) fileStore(path string, request Request) *local.Store {
	backup := cmp.Or(m.Options.BackupPath, request.Backup)
	for second := time.Now().Unix(); backup == "" && request.DatedBackup; second++ {
		name := fmt.Sprintf("%s.%d.backup", path, second)
		if _, err := os.Lstat(name); err != nil {
			backup = name
		}
	}
	if backup != "" && backup != local.NoBackup {
		backup = m.Project.Path(backup)
	}
	return local.NewStore(disk.OS{}, path, backup)
}

// sessionOptions put the side files of a local state beside it, and those of any other in the
// data directory, but for the backup from before an upgrade: that must outlive the directory.
func (m *Manager) sessionOptions(store backend.Store, request Request) backend.Options {
	const original = ".pre-upgrade.backup"
	options := backend.Options{
		Store: store, ReadOnly: request.Operation == "", Disk: disk.OS{}, Env: m.Project.Env,
		JournalPath: store.File + ".journal", OriginalPath: store.File + original,
		ErroredPath: m.Project.Path("errored.tfstate"),
	}
	if store.File == "" {
		sum := sha256.Sum256([]byte(store.Location()))
		options.JournalPath = filepath.Join(m.Project.DataDir(), "journals", fmt.Sprintf("%x.journal", sum[:12]))
		options.OriginalPath = m.Project.Path(request.Workspace + ".tfstate" + original)
	}
	if seconds, err := strconv.ParseUint(m.Project.Env.Get("TF_STATE_PERSIST_INTERVAL"), 10, 31); err == nil {
		options.Interval = time.Duration(seconds) * time.Second
	}
	if !options.ReadOnly && !m.Options.NoLock {
		options.Locking = &backend.Locking{
			Info: backend.NewLockInfo(request.Operation, m.Project.Env), Timeout: m.Options.LockTimeout,
			Waiting: m.tellWaiting,
		}
	}
	return options
}

func (m *Manager) tellWaiting(holder statefile.LockInfo) {
	if m.Waiting != nil {
		m.Waiting(holder)
	}
}

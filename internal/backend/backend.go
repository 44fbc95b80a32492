// Package backend keeps a state safe in a statefile.Store: it takes the lock, replays and
// writes the journal, and keeps backups. The stores themselves are in the packages below it.
package backend

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/statefile"
)

// DefaultWorkspace cannot be deleted, and always exists unless the backend gives ErrNoDefaultWorkspace.
const DefaultWorkspace = "default"

// Store is the place of one state, with what it can do beyond keeping that.
type Store struct {
	statefile.Store
	// Log is room for the journal beside the state. Without one, an apply writes the whole state for each group of operations.
	Log journal.Log
	// File is the state's path if it is on this machine. Its journal is then a file beside it, and nothing more.
	File string
	// BackUpAs is set if the store keeps a backup of the state that it overwrites. It has that backup hold other bytes.
	BackUpAs func(data []byte)
	// LockLapses says that the lock ends with the process that has it, so that a dead run never leaves one.
	LockLapses bool
	// KeepsSerials says that the server may keep a version for each serial and serve the highest, as GitLab does.
	// A state then replaces another only under a higher serial.
	KeepsSerials bool

	// LockID, if it is set, gives the ID of the lock that the store holds, where that is the server's choice.
	LockID func() string
	// Name, if it is set, is the server's own for the workspace, which may differ from the local one.
	Name string
	// Admit, if it is set, is called before a run that may write, and says why there can be none. With adopt,
	// the run is meant to make a new workspace, or to make one of the server's a workspace of this directory.
	Admit func(ctx context.Context, adopt bool) error
}

// HeldID gives the ID by which others know the lock that the store holds, having taken it with info.
func (s Store) HeldID(info statefile.LockInfo) string {
	if s.LockID == nil {
		return info.ID
	}
	return s.LockID()
}

// Backend is a place with one state for each workspace. The names that it is given are valid.
type Backend interface {
	// Store gives the store of a workspace, which need not exist yet. It contacts nothing.
	Store(workspace string) (Store, error)
	// Workspaces lists the default workspace, if the backend has one, and then by name the others that exist.
	Workspaces(ctx context.Context) ([]string, error)
	// DeleteWorkspace removes a workspace other than the default one, with its state.
	DeleteWorkspace(ctx context.Context, workspace string) error
	// ForceUnlock releases a lock that another run has left, if it has that ID.
	ForceUnlock(ctx context.Context, workspace, lockID string) error
	// Close ends the connections of the backend and of its stores.
	Close() error
}

// ListWorkspaces puts names in the order of Backend.Workspaces, with the default one.
func ListWorkspaces(names []string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return name == DefaultWorkspace })
	slices.Sort(names)
	return slices.Insert(slices.Compact(names), 0, DefaultWorkspace)
}

// CheckWorkspaceName refuses a name that is not one plain segment of a path and of a URL.
func CheckWorkspaceName(name string) error {
	if name == "" || name == "." || name == ".." || url.PathEscape(name) != name {
		return fmt.Errorf("%q cannot name a workspace: use letters, digits, and any of - _ . ~", name)
	}
	return nil
}

// Sentence makes an error the detail of a diagnostic.
func Sentence(err error) string {
	text := err.Error()
	// The names of arguments and of the product keep their case.
	if word, _, _ := strings.Cut(text, " "); slices.Contains([]string{"the", "this", "a", "there", "no"}, word) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "?") {
		text += "."
	}
	return text
}

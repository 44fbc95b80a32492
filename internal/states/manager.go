// Package states opens, locks, reads and writes the states of a project: it chooses the backend, the workspace and the side
// files, and hands out sessions of the package backend.
package states

import (
	"time"

	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/statefile"
)

// Options has the fields that the library's StateOptions describes.
type Options struct {
	Store     statefile.Store
	Workspace string

	Path, OutPath, BackupPath string

	NoLock      bool
	LockTimeout time.Duration
}

// Manager opens the states of one project.
type Manager struct {
	Project *project.Project
	Options Options
	// Hold has the state from Lock until Unlock. Several managers of one directory may share it, one after another.
	Hold *Hold
	// Waiting, if set, is told that another run has the lock that this one waits for.
	Waiting func(holder statefile.LockInfo)
	// Foreseen has states, by their Location, that terraform_remote_state is given in place of the stored ones.
	Foreseen map[string]*statefile.State
}

// New gives a project's manager, and has the project read terraform_remote_state through it.
func New(p *project.Project, options Options) *Manager {
	m := &Manager{Project: p, Options: options, Hold: &Hold{}}
	p.ReadRemoteState, p.WorkspaceName = m.readRemote, m.currentWorkspace
	return m
}

// Package project is a directory as it is read: its dialect, its configuration, its variables, and the modules and providers
// that are installed in it. It knows nothing of where the state is.
package project

import (
	"io"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/builtin"
	"github.com/tfhost/tfhost/internal/encryption"
	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/internal/policy"
	"github.com/tfhost/tfhost/internal/workdir"
)

// Options say where a project is, and what it has beside its files. Only Dir must be set.
type Options struct {
	// Dir is the absolute path of the root module.
	Dir string
	Env environ.Env
	// FS holds the configuration in place of Dir, which still takes all that is written.
	FS fs.FS
	// Overlay has files of the root module that are never written, and Secrets the values that go with them.
	Overlay map[string][]byte
	Secrets []Variable
	// TestDirectory is empty for the default one.
	TestDirectory string
	// Inputs go with every use of the root's variables, before those that the use gives. See Give.
	Inputs Inputs
	// Policies add to those in tfhost.hcl.
	Policies  []policy.Declaration
	InProcess []InProcess
	// Log takes the providers' logs.
	Log    io.Writer
	Events Events
	// Sources collects the files that are read. It may outlive the project.
	Sources *Sources
	// Memory may outlive the project too.
	Memory *Memory
}

// Project is a directory for the length of one command, during which its dialect stays the same.
type Project struct {
	Options
	// ReadRemoteState serves terraform_remote_state. The package states sets it.
	ReadRemoteState builtin.StateReader
	// WorkspaceName gives the current workspace's name. The package states sets it too.
	WorkspaceName func() string

	encryptionMu sync.Mutex
	encryption   map[string]*encryption.Setup

	// WithQueries has the configuration loaded together with its query files.
	WithQueries bool

	dialect func() (DialectChoice, hcl.Diagnostics)
}

// New reads nothing yet.
func New(options Options) *Project {
	p := &Project{Options: options, encryption: map[string]*encryption.Setup{}}
	if p.Memory == nil {
		p.Memory = &Memory{}
	}
	if p.Sources == nil {
		p.Sources = &Sources{}
	}
	p.dialect = sync.OnceValues(p.detectDialect)
	return p
}

// At gives the project of another directory, with the same environment, providers and variables. It tells of no events.
func (p *Project) At(dir string) *Project {
	other := New(Options{Dir: dir, Env: p.Env, InProcess: p.InProcess, Log: p.Log, Memory: p.Memory})
	other.ReadRemoteState, other.WorkspaceName = p.ReadRemoteState, p.WorkspaceName
	for _, variable := range p.Inputs.Variables {
		if variable.File != "" {
			variable.File = p.Path(variable.File)
		}
		other.Inputs.Variables = append(other.Inputs.Variables, variable)
	}
	return other
}

// Path resolves a path that the user gave against the project's directory.
func (p *Project) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Dir, name)
}

// ShortPath gives a path from the project's directory, if it lies below that.
func (p *Project) ShortPath(path string) string {
	if relative, err := filepath.Rel(p.Dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// DataDir is where providers, modules and the backend's settings are kept.
func (p *Project) DataDir() string {
	if dir := p.Env.Get("TF_DATA_DIR"); dir != "" {
		return p.Path(dir)
	}
	return p.Path(".terraform")
}

// Files is what the configuration and its functions read from.
func (p *Project) Files() workdir.Dir {
	return workdir.Dir{Path: p.Dir, FS: p.FS, DataDir: p.DataDir()}
}

// cachePath gives a directory of the user's cache, or nothing if the user has none.
func (p *Project) cachePath(name string) string {
	if base := p.Env.CacheDir(); base != "" {
		return filepath.Join(base, "tfhost", name)
	}
	return ""
}

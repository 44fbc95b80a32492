package tfhost

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost/internal/environ"
	"github.com/tfhost/tfhost/stack"
)

// Options say how a workspace meets the world. The zero value behaves as the command does.
type Options struct {
	// Env is the environment, as NAME=VALUE entries, for tfhost, providers and provisioners.
	// If it is nil, the process's is copied.
	Env []string
	// FS holds the configuration in place of the directory, which still takes all that is written.
	FS fs.FS
	// Stack declares resources in Go, beside any that the configuration's files have. Open takes it as it is then.
	Stack *stack.Stack
	// Events is told of progress. It is called by one goroutine at a time, and holds up the run.
	Events func(Event)
	// InProcess are providers that run inside this process, in place of any binary with the same address.
	InProcess []InProcessProvider
	// Log takes the providers' logs, if TF_LOG or TF_LOG_PROVIDER in Env asks for them.
	// It must be safe for concurrent use.
	Log io.Writer
	// Policies add to those in tfhost.hcl.
	Policies []Policy
	// State says where the state is and how it is locked.
	State StateOptions
}

// Workspace is one root module with its providers and its state.
// It runs one operation at a time; any number of workspaces may run at once.
type Workspace struct {
	dir      string
	env      environ.Env
	options  Options
	declared declaredStack

	eventMu sync.Mutex
	// held is the state from Lock until Unlock.
	held *heldState
	warm warmProviders

	sourcesMu sync.Mutex
	sources   map[string]*hcl.File
}

// Open gives the workspace of a directory. It reads nothing yet.
func Open(dir string, options Options) (*Workspace, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("open workspace: %w", err)
	}
	if info, err := os.Stat(abs); err != nil {
		return nil, fmt.Errorf("open workspace: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("open workspace: %s is not a directory", dir)
	}
	if options.Env == nil {
		options.Env = os.Environ()
	}
	declared, err := declare(options.Stack)
	if err != nil {
		return nil, fmt.Errorf("open workspace: %w", err)
	}
	return &Workspace{dir: abs, env: options.Env, options: options, declared: declared}, nil
}

// Close releases all that the workspace holds.
func (w *Workspace) Close() error {
	w.coolDown()
	if diags := w.Unlock(context.Background()); diags.HasErrors() {
		return diags
	}
	return nil
}

// path resolves a path that the user gave against the workspace's directory.
func (w *Workspace) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

// dataDir is where providers, modules and the backend's settings are kept.
func (w *Workspace) dataDir() string {
	if dir := w.env.Get("TF_DATA_DIR"); dir != "" {
		return w.path(dir)
	}
	return w.path(".terraform")
}

func (w *Workspace) emit(event Event) {
	if w.options.Events != nil {
		w.eventMu.Lock()
		defer w.eventMu.Unlock()
		w.options.Events(event)
	}
}

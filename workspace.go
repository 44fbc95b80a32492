package tfhost

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/tfhost/tfhost/internal/operation"
	"github.com/tfhost/tfhost/internal/policy"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/internal/states"
	"github.com/tfhost/tfhost/internal/statetool"
	"github.com/tfhost/tfhost/stack"
	"github.com/tfhost/tfhost/statefile"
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
	// TestDirectory is where test files are, besides the directory itself. If it is empty, that is "tests".
	TestDirectory string
	// Inputs set root variables for every call, before those that the call itself is given. A backend or encryption block
	// that uses a variable needs them, since such calls as Lock, Outputs and LoadPlan take none of their own.
	Inputs Inputs
}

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

// InProcessProvider is a terraform-plugin-go server that runs inside this process. It is not installed,
// and has no entry in the lock file. It sees this process's directory and environment, not the workspace's.
type InProcessProvider struct {
	// Source is its address, as in required_providers: "example.com/team/thing".
	Source string
	// Exactly one of these is set. It is called wherever a binary would be started, which is once for each
	// provider configuration in each plan and each apply, and must give a new server every time.
	Protocol5 func() tfprotov5.ProviderServer
	Protocol6 func() tfprotov6.ProviderServer
}

// Policy says how the objects at an address are replaced and deleted, as a lifecycle block in
// tfhost.hcl does. Terraform knows nothing of policies, and does not keep to them.
type Policy struct {
	// Address is a managed resource, an instance or a module, or a pattern as in PlanOptions. A step without a key stands for
	// all its instances. It follows moved blocks, and must match something in the configuration or the state.
	Address string

	// RetainOnDelete forgets the object where it would be deleted.
	RetainOnDelete bool
	// ReplaceOnChanges replaces the object when it changes at one of these paths, such as "size" or "tags.*".
	ReplaceOnChanges []string
	// CreateBeforeReplace makes the new object first, and deletes the old one last, if the whole run had no error.
	CreateBeforeReplace bool
	// DetachBeforeReplace first updates each dependent to take its references to the object out.
	DetachBeforeReplace bool
	// PreventDestroy refuses a plan that would destroy the object, also if its block is gone.
	PreventDestroy bool
	// IgnoreChanges adds to the block's ignore_changes, with paths such as "size" or `tags["Owner"]`. "*" is the whole object.
	IgnoreChanges []string
}

// Workspace is one root module with its providers and its state.
// It runs one operation at a time; any number of workspaces may run at once.
type Workspace struct {
	options   Options
	directory project.Options

	// These outlast an operation: the files that were read, the encryption keys, the state from Lock until Unlock,
	// and the providers of a coming apply.
	sources project.Sources
	memory  project.Memory
	hold    states.Hold
	warm    operation.Warm

	eventMu sync.Mutex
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
	w := &Workspace{options: options}
	w.directory = project.Options{
		Dir: abs, Env: options.Env, FS: options.FS, TestDirectory: options.TestDirectory, Inputs: options.Inputs.forProject(),
		Log: options.Log, Events: w.projectEvents(), Sources: &w.sources, Memory: &w.memory,
	}
	if err := options.declareIn(&w.directory); err != nil {
		return nil, fmt.Errorf("open workspace: %w", err)
	}
	return w, nil
}

// stackFile is the name under which a stack is part of the root module. It is never written.
const stackFile = "tfhost-stack.tf.json"

// declareIn adds to a directory what the options declare in Go.
func (o Options) declareIn(directory *project.Options) error {
	directory.InProcess = convertEach(o.InProcess, func(p InProcessProvider) project.InProcess { return project.InProcess(p) })
	for _, p := range o.Policies {
		directory.Policies = append(directory.Policies, policy.Declaration{
			Address: p.Address, RetainOnDelete: p.RetainOnDelete, ReplaceOnChanges: p.ReplaceOnChanges,
			CreateBeforeReplace: p.CreateBeforeReplace, DetachBeforeReplace: p.DetachBeforeReplace,
			PreventDestroy: p.PreventDestroy, IgnoreChanges: p.IgnoreChanges,
		})
	}
	if o.Stack == nil {
		return nil
	}
	file, secrets, err := o.Stack.Configuration()
	directory.Overlay = map[string][]byte{stackFile: file}
	for name, value := range secrets {
		directory.Secrets = append(directory.Secrets, project.Variable{Name: name, Value: value})
	}
	return err
}

// Close releases all that the workspace holds.
func (w *Workspace) Close() error {
	w.warm.Close()
	if diags := w.Unlock(context.Background()); diags.HasErrors() {
		return diags
	}
	return nil
}

// Sources gives the files that the workspace has read, by the names that diagnostics use,
// so that a diagnostic can be shown with its source line.
func (w *Workspace) Sources() map[string]*hcl.File {
	return w.sources.All()
}

// states gives the directory and its states for one call. Each call starts afresh, since the files may have changed.
func (w *Workspace) states() *states.Manager {
	manager := states.New(project.New(w.directory), states.Options(w.options.State))
	manager.Hold = &w.hold
	manager.Waiting = func(holder statefile.LockInfo) { w.emit(LockEvent{Holder: holder}) }
	return manager
}

func (w *Workspace) project() *project.Project { return w.states().Project }

func (w *Workspace) stateTool() *statetool.Tool { return statetool.New(w.states()) }

func (w *Workspace) runner() *operation.Runner {
	manager := w.states()
	return &operation.Runner{Project: manager.Project, States: manager, Events: w.engineEvents(), Warm: &w.warm}
}

// convertEach carries a list between an exported type and its counterpart below. Nil stays nil.
func convertEach[From, To any](list []From, convert func(From) To) []To {
	if list == nil {
		return nil
	}
	return convertForJSON(list, convert)
}

// convertForJSON is convertEach for a list that JSON must show as [] when it is empty.
func convertForJSON[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}

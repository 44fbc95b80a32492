package tfhost

import (
	"time"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/engine"
	"github.com/tfhost/tfhost/internal/install"
	"github.com/tfhost/tfhost/internal/install/modules"
	"github.com/tfhost/tfhost/internal/project"
	"github.com/tfhost/tfhost/statefile"
)

// Event is something that happened during an operation. Later releases may add kinds.
type Event interface{ event() }

// Action is what is being done to an object.
type Action string

// The actions of an ObjectEvent.
const (
	ActionRefresh   Action = "refresh"
	ActionImport    Action = "import"
	ActionRead      Action = "read"
	ActionCreate    Action = "create"
	ActionUpdate    Action = "update"
	ActionDelete    Action = "delete"
	ActionForget    Action = "forget"
	ActionProvision Action = "provision"
	ActionOpen      Action = "open"
	ActionRenew     Action = "renew"
	ActionClose     Action = "close"
)

// Stage is how far an action has got.
type Stage string

// The stages of an ObjectEvent or an InvocationEvent. Only provisioners and invocations have output.
const (
	StageStarted   Stage = "started"
	StageOutput    Stage = "output"
	StageCompleted Stage = "completed"
	StageFailed    Stage = "failed"
)

// ObjectEvent tells of an action on one object. A change is completed only once it is safely recorded.
type ObjectEvent struct {
	Addr    addrs.AbsResourceInstance
	Deposed addrs.DeposedKey
	Action  Action
	Stage   Stage
	// IDKey and IDValue are the attribute that best names the object, if it has one that is not sensitive.
	IDKey, IDValue string
	// Provisioner is the provisioner's type, and Output one line that it printed.
	Provisioner, Output string
	// Elapsed is the time since the action started.
	Elapsed time.Duration
}

func (ObjectEvent) event() {}

// WorkEvent opens a plan or an apply, and says how many objects it will refresh or how many operations it will run.
type WorkEvent struct {
	Applying bool
	Total    int
}

func (WorkEvent) event() {}

// LockEvent says that another run has the state's lock, and that this one waits for it.
type LockEvent struct {
	// Holder is zero if the store cannot tell who.
	Holder statefile.LockInfo
}

func (LockEvent) event() {}

// InitPhase is a part of Init's work.
type InitPhase string

// The phases, in order. One with nothing to do may be left out.
const (
	InitCopy      InitPhase = "copy"
	InitModules   InitPhase = "modules"
	InitBackend   InitPhase = "backend"
	InitProviders InitPhase = "providers"
)

// InitEvent opens a phase of Init.
type InitEvent struct{ Phase InitPhase }

func (InitEvent) event() {}

// ModuleEvent tells of a module that is being installed.
type ModuleEvent struct {
	Module addrs.Module
	// Source has no secrets, and Version is set for a module from a registry.
	// Dir is empty when a download starts, and set once the module is installed.
	Source, Version, Dir string
}

func (ModuleEvent) event() {}

// PackageStage is how far a provider's package has got.
type PackageStage string

// A package is fetched in the first three stages, or else reused from the directory or taken from the plugin cache.
const (
	PackageFetching    PackageStage = "fetching"
	PackageDownloading PackageStage = "downloading"
	PackageFetched     PackageStage = "fetched"
	PackageReused      PackageStage = "reused"
	PackageCached      PackageStage = "cached"
)

// ProviderEvent tells of a provider's package that is being installed, locked or mirrored.
type ProviderEvent struct {
	Provider          addrs.Provider
	Version, Platform string
	Stage             PackageStage
	// Done and Total are the bytes of a download. Total is negative if it is not known.
	Done, Total int64
	// KeyID names the OpenPGP key that signed a fetched package, if one did.
	KeyID string
}

func (ProviderEvent) event() {}

func newProviderEvent(p install.Progress) ProviderEvent {
	stages := [...]PackageStage{
		install.Fetching: PackageFetching, install.Downloading: PackageDownloading, install.Fetched: PackageFetched,
		install.Reused: PackageReused, install.Cached: PackageCached,
	}
	return ProviderEvent{
		Provider: p.Provider, Version: p.Version.String(), Platform: string(p.Platform),
		Stage: stages[p.Step], Done: p.Done, Total: p.Total, KeyID: p.KeyID,
	}
}

func (w *Workspace) emit(event Event) {
	if w.options.Events != nil {
		w.eventMu.Lock()
		defer w.eventMu.Unlock()
		w.options.Events(event)
	}
}

func (w *Workspace) projectEvents() project.Events {
	return project.Events{
		Phase:    func(phase project.Phase) { w.emit(InitEvent{Phase: InitPhase(phase)}) },
		Module:   func(progress modules.Progress) { w.emit(ModuleEvent(progress)) },
		Provider: func(progress install.Progress) { w.emit(newProviderEvent(progress)) },
	}
}

func (w *Workspace) engineEvents() engine.Events {
	if w.options.Events == nil {
		return engine.Events{}
	}
	return engine.Events{
		Work:       func(applying bool, total int) { w.emit(WorkEvent{Applying: applying, Total: total}) },
		Invocation: w.emitInvocation,
		List:       w.emitList,
		Object: func(e engine.Event) {
			w.emit(ObjectEvent{
				Addr: e.Addr, Deposed: e.Deposed, Action: Action(e.Action), Stage: Stage(e.Stage),
				IDKey: e.IDKey, IDValue: e.IDValue, Provisioner: e.Provisioner, Output: e.Output, Elapsed: e.Elapsed,
			})
		},
	}
}
